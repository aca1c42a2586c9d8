// Maps and protects anonymous memory.
#include "base/os/pages.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>

#include "base/bytes.h"
#include "base/checked.h"

namespace accy::os {
namespace {

// A small mapping is about to be written all over, and filling it at once is cheaper than a fault a page.
constexpr size_t kLargestPopulatedSize = 16 << 10;

// A multiple of every page size.
constexpr uint64_t kLargestPageSize = 64 << 10;

void* allocate_pages(void*, size_t size, size_t) {
  Pages pages;
  return map_pages(size, &pages).ok() ? pages.data() : nullptr;
}

void free_pages(void*, void* pointer, size_t size) { unmap_pages({static_cast<uint8_t*>(pointer), size}); }

}  // namespace

const accy_allocator kPageAllocator = {nullptr, allocate_pages, free_pages};

Status map_pages(size_t size, Pages* out_pages) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (size <= kLargestPopulatedSize ? MAP_POPULATE : 0);
  void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (start == MAP_FAILED) {
    return ACCY_FAIL(OUT_OF_MEMORY, "cannot map %zu bytes: %s", size, std::strerror(errno));
  }

  *out_pages = {static_cast<uint8_t*>(start), size};
  return {};
}

void unmap_pages(Pages pages) {
  if (!pages.empty()) munmap(pages.data(), pages.size());
}

Status seal_as_code(Pages pages) {
  char* start = reinterpret_cast<char*>(pages.data());
  __builtin___clear_cache(start, start + pages.size());

  if (mprotect(start, pages.size(), PROT_READ | PROT_EXEC) != 0) {
    return ACCY_FAIL(LOAD_FAILED,
                     "the system denies executable memory (%s); link the kernel into the program instead",
                     std::strerror(errno));
  }
  return {};
}

void prefer_huge_pages(void* start, size_t size) {
  const uint64_t begin = align_up(address_of(start), kLargestPageSize);
  const uint64_t end = (address_of(start) + size) & ~(kLargestPageSize - 1);
  if (begin < end) madvise(pointer_at(begin), end - begin, MADV_HUGEPAGE);
}

}  // namespace accy::os
