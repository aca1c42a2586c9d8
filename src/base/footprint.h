// The size of a request for memory, here and in firmware with 32-bit pointers.
#pragma once

#include <type_traits>

#include "accy.h"
#include "base/checked.h"

namespace accy {

// A type's size where pointers have 32 bits, or 0 if it does not say. Classes say so in `kNarrowSize`.
template <typename T>
constexpr uint64_t narrow_size() {
  if constexpr (requires { T::kNarrowSize; }) {
    return T::kNarrowSize;
  } else if constexpr (std::is_pointer_v<T>) {
    return sizeof(uint32_t);
  } else {
    const bool is_fixed =
        std::is_arithmetic_v<T> || std::is_same_v<T, accy_slice> || std::is_same_v<T, accy_kernel_arg>;
    return is_fixed ? sizeof(T) : 0;
  }
}

#ifdef ACCY_NO_OS

// Firmware needs only its own sizes, and its compiler checks those that were declared for it.
using Footprint = uint64_t;

constexpr uint64_t bytes_here(Footprint footprint) { return footprint; }

template <typename T>
constexpr Footprint footprint_of() {
#if __SIZEOF_POINTER__ == 4 && (defined(__arm__) || defined(__riscv))
  static_assert(narrow_size<T>() == 0 || narrow_size<T>() == sizeof(T), "set kNarrowSize to the type's size");
#endif
  return sizeof(T);  // NOLINT(bugprone-sizeof-expression): an array may be of pointers.
}

#else

struct Footprint {
  // Plain bytes are as many everywhere.
  constexpr Footprint(uint64_t size = 0) : bytes(size), narrow_bytes(size) {}
  constexpr Footprint(uint64_t here, uint64_t narrow, bool known)
      : bytes(here), narrow_bytes(narrow), is_narrow_known(known) {}

  uint64_t bytes;
  uint64_t narrow_bytes;
  bool is_narrow_known = true;
  // The part of `bytes` that 64-bit firmware lacks. Only an object that is allocated alone may have one.
  uint32_t host_only_bytes = 0;
};

constexpr uint64_t bytes_here(const Footprint& footprint) { return footprint.bytes; }

template <typename T>
constexpr Footprint footprint_of() {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): an array may be of pointers.
  Footprint footprint = {sizeof(T), narrow_size<T>(), narrow_size<T>() != 0};
  if constexpr (requires { T::kHostOnlySize; }) footprint.host_only_bytes = T::kHostOnlySize;
  return footprint;
}

constexpr Footprint operator+(const Footprint& a, const Footprint& b) {
  return {a.bytes + b.bytes, a.narrow_bytes + b.narrow_bytes, a.is_narrow_known && b.is_narrow_known};
}

constexpr Footprint operator*(uint64_t count, const Footprint& item) {
  return {count * item.bytes, count * item.narrow_bytes, item.is_narrow_known};
}

constexpr Footprint align_up(const Footprint& size, uint64_t alignment) {
  return {align_up(size.bytes, alignment), align_up(size.narrow_bytes, alignment), size.is_narrow_known};
}

#endif

}  // namespace accy
