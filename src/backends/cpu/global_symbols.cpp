// Sorts an object's global symbols, and searches them by halves.
#include "backends/cpu/global_symbols.h"

#include <algorithm>

namespace accy::cpu {

Status GlobalSymbols::index(const ElfObject& object, Arena& arena) {
  object_ = &object;
  ACCY_TRY(arena.array(object.symbol_count(), &by_name_));

  size_t count = 0;
  for (uint32_t index = 0; index < object.symbol_count(); ++index) {
    const Elf64_Sym symbol = object.symbol(index);
    if (ELF64_ST_BIND(symbol.st_info) != STB_LOCAL && object.is_defined(symbol)) by_name_[count++] = index;
  }
  by_name_ = by_name_.first(count);

  std::sort(by_name_.begin(), by_name_.end(), [this](uint32_t first, uint32_t second) {
    const int order = std::strcmp(name(first), name(second));
    return order != 0 ? order < 0 : first < second;
  });
  return {};
}

bool GlobalSymbols::find(const char* stem, const char* suffix, Elf64_Sym* out_symbol) const {
  const size_t length = std::strlen(stem);
  const auto compare = [&](uint32_t symbol_index) {
    const int order = std::strncmp(name(symbol_index), stem, length);
    return order != 0 ? order : std::strcmp(name(symbol_index) + length, suffix);
  };

  const auto found = std::partition_point(by_name_.begin(), by_name_.end(),
                                          [&](uint32_t symbol_index) { return compare(symbol_index) < 0; });
  if (found == by_name_.end() || compare(*found) != 0) return false;

  *out_symbol = object_->symbol(*found);
  return true;
}

}  // namespace accy::cpu
