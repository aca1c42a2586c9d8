// Whole pages of memory, which may be turned into code.
#pragma once

#include <cstddef>
#include <span>

#include "base/status.h"

namespace accy::os {

using Pages = std::span<uint8_t>;

// Writable, not executable, and all zero. `size` is not 0.
Status map_pages(size_t size, Pages* out_pages);

// Empty pages do nothing.
void unmap_pages(Pages pages);

// Gives each allocation a mapping of its own.
extern const accy_allocator kPageAllocator;

// Makes the first pages of a mapping executable, and takes away the right to write them.
Status seal_as_code(Pages pages);

// Asks that a large block of the heap be backed by huge pages.
void prefer_huge_pages(void* start, size_t size);

}  // namespace accy::os
