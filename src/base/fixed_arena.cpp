// Stacks allocations in an arena, and takes freed ones off the top.
#include "base/fixed_arena.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/os/heap.h"

namespace accy {
namespace {

// Lies just below each allocation, and holds the arena's state from before it. It is alike on every target.
struct alignas(8) Mark {
  uint32_t used;
  uint32_t newest : 31;
  uint32_t is_freed : 1;
};

constexpr size_t kLargestArena = INT32_MAX;

// The offset of the next allocation in an arena at `base`.
size_t next_offset(uintptr_t base, size_t used, size_t alignment) {
  const size_t earliest = used + sizeof(Mark);
  return earliest + (-(base + earliest) & ((alignment - 1) | (alignof(Mark) - 1)));
}

void* push_allocation(void* context, size_t size, size_t alignment) {
  accy_arena& arena = *static_cast<accy_arena*>(context);
  const size_t offset = next_offset(reinterpret_cast<uintptr_t>(arena.memory), arena.used, alignment);
  const size_t end = size <= SIZE_MAX - offset ? offset + size : SIZE_MAX;

  arena.needed = std::max(arena.needed, end);
  if (arena.memory == nullptr || end > arena.size || end > kLargestArena) return nullptr;

  auto* pointer = static_cast<uint8_t*>(arena.memory) + offset;
  reinterpret_cast<Mark*>(pointer)[-1] = {arena.used, arena.newest & INT32_MAX, 0};
  arena.used = static_cast<uint32_t>(end);
  arena.newest = static_cast<uint32_t>(offset);
  return pointer;
}

void pop_allocations(void* context, void* pointer, size_t) {
  accy_arena& arena = *static_cast<accy_arena*>(context);
  static_cast<Mark*>(pointer)[-1].is_freed = 1;

  while (arena.newest != 0) {
    const Mark& mark = reinterpret_cast<Mark*>(static_cast<uint8_t*>(arena.memory) + arena.newest)[-1];
    if (mark.is_freed == 0) return;
    arena.used = mark.used;
    arena.newest = mark.newest;
  }
}

}  // namespace

accy_allocator fixed_arena_allocator(accy_arena* arena) { return {arena, push_allocation, pop_allocations}; }

#ifndef ACCY_NO_OS

accy_allocator ArenaMeter::allocator() { return {this, allocate, os::kHeap.free}; }

void* ArenaMeter::allocate(void*, size_t size, size_t alignment) {
  return os::kHeap.allocate(nullptr, size, alignment);
}

bool ArenaMeter::charge(const Footprint& size, size_t alignment) {
  is_exact &= !is_narrow || size.is_narrow_known;
  used = next_offset(0, static_cast<size_t>(used), alignment) +
         (is_narrow ? size.narrow_bytes : size.bytes - size.host_only_bytes);
  is_full |= used > kLargestArena;
  return !is_full;
}

#endif

}  // namespace accy
