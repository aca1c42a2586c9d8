// The caller's allocator, and reference-counted objects that live in it.
#pragma once

#include <cstddef>
#include <new>
#include <utility>

#include "base/footprint.h"
#include "base/os/atomic.h"
#include "base/os/heap.h"
#include "base/status.h"

namespace accy {

class Allocator {
 public:
  // Null means the heap.
  explicit Allocator(const accy_allocator* functions = nullptr)
      : functions_(functions != nullptr ? *functions : os::kHeap) {}

  // `size` is not 0. The memory is not cleared.
  Status allocate(Footprint size, size_t alignment, void** out_pointer) const;

  bool is_heap() const { return functions_.allocate == os::kHeap.allocate; }

  // Whether the requests are firmware's, or are counted as firmware's.
  bool serves_firmware() const { return !kHasOs || is_metered(); }

  // Takes the size that was asked for. Null does nothing.
  void free(void* pointer, size_t size) const {
    if (pointer != nullptr) functions_.free(functions_.context, pointer, size);
  }

  template <typename T, typename... Arguments>
  Status create(T** out_object, Arguments&&... arguments) const {
    void* memory = nullptr;
    ACCY_TRY(allocate(footprint_of<T>(), alignof(T), &memory));
    *out_object = new (memory) T(std::forward<Arguments>(arguments)...);
    return {};
  }

  // The allocator may be a member of the object.
  template <typename T>
  void destroy(T* object) const {
    const Allocator survivor = *this;
    object->~T();
    survivor.free(object, sizeof(T));
  }

 private:
  bool is_metered() const;

  accy_allocator functions_;
};

// The base of a handle. A type that derives from it has a `destroy()`, which the last release calls.
class Counted {
 public:
  void add_reference() { references_.add(1); }
  bool drop_reference() { return references_.subtract(1) == 0; }

 private:
  Atomic<uint32_t> references_{1};
};

template <typename T>
T* retain(T* object) {
  if (object != nullptr) object->add_reference();
  return object;
}

template <typename T>
void release(T* object) {
  if (object != nullptr && object->drop_reference()) object->destroy();
}

// One reference, released when it goes out of scope.
template <typename T>
class Reference {
 public:
  Reference() = default;
  explicit Reference(T* object) : object_(retain(object)) {}
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;
  ~Reference() { release(object_); }

  T* get() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }

  void reset(T* object) { release(std::exchange(object_, retain(object))); }

  // Where a function that makes an object leaves it. The reference must be empty.
  T** receive() { return &object_; }

  // Hands the reference to the caller.
  T* take() { return std::exchange(object_, nullptr); }

 private:
  T* object_ = nullptr;
};

}  // namespace accy
