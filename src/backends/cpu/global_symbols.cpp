// Keeps an object's global symbols in a hash table with open addressing.
#include "backends/cpu/global_symbols.h"

#include <bit>

namespace accy::cpu {
namespace {

// FNV-1a, which can go on from a stem to its suffix.
uint32_t hash_text(const char* text, uint32_t hash = 2166136261) {
  for (; *text != '\0'; ++text) {
    hash = (hash ^ static_cast<uint8_t>(*text)) * 16777619;
  }
  return hash;
}

}  // namespace

Status GlobalSymbols::open(Bytes bytes) {
  ACCY_TRY(object_.open(bytes));
  // At least half of the cells stay empty, so that a search soon ends.
  ACCY_TRY(cells_.allocate(std::bit_ceil(2 * object_.symbol_count() + 1)));

  for (uint32_t index = 0; index < object_.symbol_count(); ++index) {
    const Elf64_Sym symbol = object_.symbol(index);
    if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL || !object_.is_defined(symbol)) continue;

    uint32_t& cell = cell_of(object_.name(symbol), "");
    if (cell == 0) cell = index + 1;
  }
  return {};
}

bool GlobalSymbols::find(const char* stem, const char* suffix, Elf64_Sym* out_symbol) const {
  const uint32_t cell = cell_of(stem, suffix);
  if (cell != 0) *out_symbol = object_.symbol(cell - 1);
  return cell != 0;
}

uint32_t& GlobalSymbols::cell_of(const char* stem, const char* suffix) const {
  const size_t length = std::strlen(stem);

  for (size_t at = hash_text(suffix, hash_text(stem));; ++at) {
    uint32_t& cell = cells_[at & (cells_.size() - 1)];
    if (cell == 0) return cell;

    const char* name = object_.name(object_.symbol(cell - 1));
    if (std::strncmp(name, stem, length) == 0 && std::strcmp(name + length, suffix) == 0) return cell;
  }
}

}  // namespace accy::cpu
