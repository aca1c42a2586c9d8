// One array in an allocation of its own, where an arena's spare room would be wasted.
#pragma once

#include <memory>
#include <span>

#include "base/allocator.h"

namespace accy {

template <typename T>
class OwnedArray {
 public:
  explicit OwnedArray(const Allocator& allocator) : allocator_(allocator) {}
  OwnedArray(const OwnedArray&) = delete;
  OwnedArray& operator=(const OwnedArray&) = delete;
  ~OwnedArray() { allocator_.free(items_.data(), items_.size_bytes()); }

  // Call it once. The items are value-initialised, and no destructor is ever run.
  Status allocate(uint32_t count) {
    static_assert(std::is_trivially_destructible_v<T>);
    if (count == 0) return {};

    void* memory = nullptr;
    ACCY_TRY(allocator_.allocate(uint64_t{count} * sizeof(T), alignof(T), &memory));
    items_ = {static_cast<T*>(memory), count};
    std::uninitialized_value_construct(items_.begin(), items_.end());
    return {};
  }

  size_t size() const { return items_.size(); }
  T& operator[](size_t index) const { return items_[index]; }

 private:
  Allocator allocator_;
  std::span<T> items_;
};

}  // namespace accy
