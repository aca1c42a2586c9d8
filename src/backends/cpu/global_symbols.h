// The symbols that an object defines for other files, found by name.
#pragma once

#include "backends/cpu/elf_object.h"
#include "base/owned_array.h"

namespace accy::cpu {

class GlobalSymbols {
 public:
  explicit GlobalSymbols(const Allocator& allocator = Allocator()) : cells_(allocator) {}

  // Opens the object, whose bytes outlive this.
  Status open(Bytes bytes);

  const ElfObject& object() const { return object_; }

  // Finds the first whose name is `stem` followed by `suffix`.
  bool find(const char* stem, const char* suffix, Elf64_Sym* out_symbol) const;

 private:
  // The cell that holds this name, or else the empty one where it belongs.
  uint32_t& cell_of(const char* stem, const char* suffix) const;

  ElfObject object_;
  OwnedArray<uint32_t> cells_;  // a symbol's index plus 1, or 0
};

}  // namespace accy::cpu
