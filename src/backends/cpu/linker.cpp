// Lays out an object's sections and applies its relocations, checking every range.
#include "backends/cpu/linker.h"

#include <algorithm>

#include "backends/cpu/imports.h"
#include "base/checked.h"
#include "base/cpu_features.h"

namespace accy::cpu {
namespace {

// Every part of an image stays within reach of 32-bit displacements.
constexpr uint64_t kMaxImageSize = uint64_t{1} << 30;

// The smallest page, which is all that a mapping promises; also the page of AArch64's ADRP.
constexpr uint64_t kPageSize = 4096;

// Keeps offset 0 free to mean "none", and gives tools that read just before a function something to read.
constexpr uint32_t kFirstOffset = 16;

constexpr uint32_t kTableEntrySize = kStubSize + sizeof(uint64_t);

uint64_t largest_page_size(uint16_t machine) { return machine == kMachineAarch64 ? 65536 : kPageSize; }

uint64_t page_of(uint64_t address) { return address & ~(kPageSize - 1); }

bool starts_with(const char* text, const char* prefix) {
  return std::strncmp(text, prefix, std::strlen(prefix)) == 0;
}

// Nothing unwinds through a kernel, so its tables go, and their pointers into the C++ runtime with them.
bool serves_unwinding(const char* name) {
  return starts_with(name, ".eh_frame") || starts_with(name, ".sframe") ||
         starts_with(name, ".gcc_except_table") || starts_with(name, ".data.DW.ref.") ||
         starts_with(name, ".data.rel.local.DW.ref.");
}

}  // namespace

Linker::Part Linker::part_of(const ElfObject& object, const Elf64_Shdr& section) {
  if ((section.sh_flags & SHF_ALLOC) == 0) return Part::kNone;
  if (section.sh_type != SHT_PROGBITS && section.sh_type != SHT_NOBITS) return Part::kNone;
  if ((section.sh_flags & SHF_EXECINSTR) != 0) return Part::kCode;

  const char* name = object.name(section);
  if (serves_unwinding(name)) return Part::kNone;

  // The dot matters: with -fdata-sections, ".data.rel.rows" holds the variable `rows`.
  const bool only_relocated = std::strcmp(name, ".data.rel.ro") == 0 || starts_with(name, ".data.rel.ro.");
  return (section.sh_flags & SHF_WRITE) == 0 || only_relocated ? Part::kConstants : Part::kVariables;
}

bool Linker::has_variables(const ElfObject& object) {
  for (uint32_t index = 0; index < object.section_count(); ++index) {
    const Elf64_Shdr section = object.section(index);
    if (section.sh_size != 0 && part_of(object, section) == Part::kVariables) return true;
  }
  for (uint32_t index = 0; index < object.symbol_count(); ++index) {
    if (object.symbol(index).st_shndx == SHN_COMMON) return true;
  }
  return false;
}

Status Linker::reserve(uint64_t size, uint64_t alignment, uint32_t* out_offset) {
  if (alignment > kPageSize || (alignment & (alignment - 1)) != 0) {
    return ACCY_FAIL(LOAD_FAILED, "the alignment is %" PRIu64 ", not a power of two up to %" PRIu64,
                     alignment, kPageSize);
  }

  const uint64_t offset = align_up(end_, std::max<uint64_t>(alignment, 1));
  if (size > kMaxImageSize - offset) return ACCY_FAIL(LOAD_FAILED, "code and data take more than 1 GiB");

  *out_offset = static_cast<uint32_t>(offset);
  end_ = static_cast<uint32_t>(offset + size);
  return {};
}

Status Linker::place_sections(Part part) {
  for (uint32_t index = 0; index < object_.section_count(); ++index) {
    const Elf64_Shdr section = object_.section(index);
    if (part_of(object_, section) != part) continue;

    // Assembly may leave code unaligned, though AArch64 needs 4 bytes.
    const uint64_t alignment = std::max<uint64_t>(section.sh_addralign, part == Part::kCode ? 4 : 1);
    ACCY_TRY(reserve(section.sh_size, alignment, &section_offsets_[index]),
             "section '%s': ", object_.name(section));
  }
  return {};
}

Status Linker::place_commons() {
  for (uint32_t index = 0; index < object_.symbol_count(); ++index) {
    const Elf64_Sym symbol = object_.symbol(index);
    if (symbol.st_shndx != SHN_COMMON) continue;

    // A common symbol's value is its alignment.
    ACCY_TRY(reserve(symbol.st_size, symbol.st_value, &symbol_places_[index].common),
             "variable '%s': ", object_.name(symbol));
  }
  return {};
}

Status Linker::lay_out() {
  ACCY_TRY(check_self_contained(object_));
  ACCY_TRY(section_offsets_.allocate(object_.section_count()));
  ACCY_TRY(symbol_places_.allocate(object_.symbol_count()));

  end_ = kFirstOffset;
  ACCY_TRY(place_sections(Part::kCode));
  ACCY_TRY(reserve(uint64_t{object_.symbol_count()} * kTableEntrySize, kTableEntrySize, &table_offset_));
  ACCY_TRY(place_sections(Part::kConstants));
  sealed_size_ = end_;

  const auto first_variable = static_cast<uint32_t>(align_up(end_, largest_page_size(object_.machine())));
  end_ = first_variable;
  ACCY_TRY(place_sections(Part::kVariables));
  return place_commons();
}

Status Linker::resolve_undefined(const Elf64_Sym& symbol, Resolved* out_resolved) const {
  const char* name = object_.name(symbol);
  if (std::strcmp(name, "_GLOBAL_OFFSET_TABLE_") == 0) {
    out_resolved->address = address(table_offset_);
    return {};
  }

  out_resolved->in_image = false;
  if (!is_import(name, object_.machine(), convention_)) {
    out_resolved->is_absent = true;
    return ELF64_ST_BIND(symbol.st_info) == STB_WEAK ? Status{} : refuse_import(name);
  }

  out_resolved->is_data = std::strcmp(name, kStackGuardName) == 0;
  if (image_ != nullptr) out_resolved->address = import_address_(name);
  return {};
}

Status Linker::resolve(uint32_t symbol_index, Resolved* out_resolved) const {
  const Elf64_Sym symbol = object_.symbol(symbol_index);
  if (symbol.st_shndx == SHN_UNDEF) return resolve_undefined(symbol, out_resolved);

  if (symbol.st_shndx == SHN_ABS) {
    *out_resolved = {.address = symbol.st_value, .in_image = false, .is_data = true};
  } else if (symbol.st_shndx == SHN_COMMON) {
    out_resolved->address = address(symbol_places_[symbol_index].common);
  } else if (object_.is_defined(symbol) && section_offsets_[symbol.st_shndx] != 0 &&
             symbol.st_value <= object_.section(symbol.st_shndx).sh_size) {
    out_resolved->address = address(section_offsets_[symbol.st_shndx]) + symbol.st_value;
  } else {
    return ACCY_FAIL(LOAD_FAILED, "'%s' lies outside the object's code and data", object_.name(symbol));
  }
  return {};
}

Status Linker::find_stub(uint32_t symbol_index, uint64_t* out_address) {
  uint32_t& stub = symbol_places_[symbol_index].stub;
  if (stub == 0) {
    Resolved resolved;
    ACCY_TRY(resolve(symbol_index, &resolved));

    stub = table_offset_ + stub_count_++ * kTableEntrySize;
    const uint64_t entry[] = {stub_code(object_.machine()), resolved.address};
    if (image_ != nullptr) std::memcpy(image_ + stub, entry, sizeof entry);
  }

  *out_address = address(stub);
  return {};
}

Status Linker::find_referent(const Relocation& relocation, uint32_t symbol_index, uint64_t* out_address) {
  using Referent = Relocation::Referent;
  if (relocation.referent == Referent::kTable) {
    *out_address = address(table_offset_);
    return {};
  }
  if (relocation.referent == Referent::kSlot) {
    ACCY_TRY(find_stub(symbol_index, out_address));
    *out_address += kStubSize;
    return {};
  }

  Resolved resolved;
  ACCY_TRY(resolve(symbol_index, &resolved));
  *out_address = resolved.address;
  if (resolved.in_image || relocation.origin == Relocation::Origin::kZero) return {};

  // What lies outside the image may be any distance away. An absent symbol's address is 0, and its stub's is
  // not.
  const bool takes_stub = relocation.referent == Referent::kCallee ||
                          (relocation.referent == Referent::kNearby && !resolved.is_absent);
  if (takes_stub && !resolved.is_data) {
    return find_stub(symbol_index, out_address);
  }
  return refuse_fixed_address(object_.name(object_.symbol(symbol_index)));
}

uint64_t Linker::distance(Relocation::Origin origin, uint64_t referent, uint64_t place) const {
  switch (origin) {
    case Relocation::Origin::kZero:
      break;
    case Relocation::Origin::kPlace:
      return referent - place;
    case Relocation::Origin::kPlacePage:
      return page_of(referent) - page_of(place);
    case Relocation::Origin::kOwnPage:
      return referent - page_of(referent);
    case Relocation::Origin::kTable:
      return referent - address(table_offset_);
    case Relocation::Origin::kTablePage:
      return referent - page_of(address(table_offset_));
  }
  return referent;
}

Status Linker::relocate(const Elf64_Rela& entry, uint32_t section_index) {
  const auto symbol_index = static_cast<uint32_t>(ELF64_R_SYM(entry.r_info));
  const auto type = static_cast<uint32_t>(ELF64_R_TYPE(entry.r_info));
  if (type == 0) return {};
  if (symbol_index >= object_.symbol_count()) {
    return ACCY_FAIL(LOAD_FAILED, "a relocation names symbol %u, which does not exist", symbol_index);
  }

  const char* name = object_.name(object_.symbol(symbol_index));
  Relocation relocation;
  ACCY_TRY(find_relocation(object_.machine(), type, name, &relocation));
  if (!contains(object_.contents(object_.section(section_index)), entry.r_offset, relocation.size())) {
    return ACCY_FAIL(LOAD_FAILED, "a reference to '%s' lies outside its section", name);
  }

  // On AArch64 such an addend belongs inside the slot, and each symbol has only one.
  if (relocation.referent == Relocation::Referent::kSlot && entry.r_addend != 0 &&
      object_.machine() == kMachineAarch64) {
    return ACCY_FAIL(LOAD_FAILED, "a table entry for '%s' with an offset is not supported", name);
  }

  uint64_t referent = 0;
  ACCY_TRY(find_referent(relocation, symbol_index, &referent));
  const uint32_t place = section_offsets_[section_index] + static_cast<uint32_t>(entry.r_offset);
  const uint64_t value =
      distance(relocation.origin, referent + static_cast<uint64_t>(entry.r_addend), address(place));

  uint8_t discarded[8] = {};
  if (!relocation.encode(value, image_ != nullptr ? image_ + place : discarded)) {
    return ACCY_FAIL(LOAD_FAILED, "'%s' is too far or misaligned for relocation type %u", name, type);
  }
  return {};
}

Status Linker::relocate_section(const Elf64_Shdr& relocations) {
  if (relocations.sh_info >= object_.section_count() || relocations.sh_entsize != sizeof(Elf64_Rela) ||
      relocations.sh_size % sizeof(Elf64_Rela) != 0) {
    return ACCY_FAIL(LOAD_FAILED, "section '%s' is damaged", object_.name(relocations));
  }
  if (section_offsets_[relocations.sh_info] == 0) return {};

  const Bytes entries = object_.contents(relocations);
  for (size_t at = 0; at < entries.size(); at += sizeof(Elf64_Rela)) {
    ACCY_TRY(relocate(load<Elf64_Rela>(&entries[at]), relocations.sh_info));
  }
  return {};
}

Status Linker::link(uint8_t* image, ImportAddress import_address) {
  image_ = image;
  import_address_ = import_address;

  for (uint32_t index = 0; image != nullptr && index < object_.section_count(); ++index) {
    const Bytes contents = object_.contents(object_.section(index));
    if (section_offsets_[index] != 0)
      std::copy(contents.begin(), contents.end(), image + section_offsets_[index]);
  }

  for (uint32_t index = 0; index < object_.section_count(); ++index) {
    const Elf64_Shdr section = object_.section(index);
    if (section.sh_type == SHT_RELA) ACCY_TRY(relocate_section(section));
  }
  return {};
}

}  // namespace accy::cpu
