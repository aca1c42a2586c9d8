// Turns carried code into executable memory, which is never writable at the same time.
#pragma once

#include "backends/cpu/global_symbols.h"
#include "backends/cpu/linker.h"
#include "base/os/pages.h"

namespace accy::cpu {

// A relocatable object for the host's machine, linked into pages of its own.
class LoadedObject {
 public:
  // The symbols outlive this.
  LoadedObject(const GlobalSymbols& globals, Convention convention, const Allocator& allocator)
      : globals_(globals), convention_(convention), linker_(globals.object(), convention, allocator) {}
  LoadedObject(const LoadedObject&) = delete;
  LoadedObject& operator=(const LoadedObject&) = delete;
  ~LoadedObject() { os::unmap_pages(pages_); }

  Status load();

  // After `load`, any thread may call these.
  Status find_function(const char* entry, void** out_function) const;
  os::Pages pages() const { return pages_; }

 private:
  const GlobalSymbols& globals_;
  Convention convention_;
  Linker linker_;
  os::Pages pages_;
};

// Code that needs no relocation, and whose entry is its first byte. The caller unmaps the pages.
Status load_machine_code(Bytes code, os::Pages* out_pages, void** out_function);

}  // namespace accy::cpu
