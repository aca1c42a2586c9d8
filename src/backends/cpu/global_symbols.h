// The symbols that an object defines for other files, found by name.
#pragma once

#include "backends/cpu/elf_object.h"
#include "base/arena.h"

namespace accy::cpu {

class GlobalSymbols {
 public:
  // The object and the arena outlive this.
  Status index(const ElfObject& object, Arena& arena);

  const ElfObject& object() const { return *object_; }

  // Finds the first whose name is `stem` followed by `suffix`.
  bool find(const char* stem, const char* suffix, Elf64_Sym* out_symbol) const;

 private:
  const char* name(uint32_t symbol_index) const { return object_->name(object_->symbol(symbol_index)); }

  const ElfObject* object_ = nullptr;
  std::span<uint32_t> by_name_;
};

}  // namespace accy::cpu
