// Finds an object's entry, and refuses by name the features that the loader lacks.
#include "backends/cpu/object_rules.h"

#include "base/cpu_features.h"

namespace accy::cpu {
namespace {

// What follows a kernel's name in the name of its ABI record.
constexpr char kAbiSuffix[] = "_accy_abi";

// LLVM's compact relocations, which are newer than most copies of <elf.h>.
constexpr uint32_t kCompactRelocations = 0x40000014;

Status check_symbol(const ElfObject& object, const Elf64_Sym& symbol) {
  switch (ELF64_ST_TYPE(symbol.st_info)) {
    case STT_TLS:
      // The assembler's own labels, such as "$d" and ".LANCHOR0", would mean nothing to the user.
      if (std::strspn(object.name(symbol), "$.") != 0) return {};
      return ACCY_FAIL(LOAD_FAILED, "'%s' is thread-local, which a carried kernel's variables cannot be",
                       object.name(symbol));
    case STT_GNU_IFUNC:
      return ACCY_FAIL(LOAD_FAILED,
                       "'%s' is an indirect function (ifunc or target_clones); pack one variant for each "
                       "processor instead",
                       object.name(symbol));
    default:
      return {};
  }
}

bool lists_constructors(const Elf64_Shdr& section, const char* name) {
  return section.sh_type == SHT_INIT_ARRAY || section.sh_type == SHT_FINI_ARRAY ||
         section.sh_type == SHT_PREINIT_ARRAY || std::strncmp(name, ".ctors", 6) == 0 ||
         std::strncmp(name, ".dtors", 6) == 0;
}

Status check_section(const Elf64_Shdr& section, const char* name) {
  constexpr uint64_t kWritableCode = SHF_WRITE | SHF_EXECINSTR;

  if (lists_constructors(section, name)) {
    return ACCY_FAIL(LOAD_FAILED,
                     "section '%s' holds constructors or destructors, which a carried kernel cannot have; "
                     "give globals constant initialisers, and compile without -fsanitize or --coverage",
                     name);
  }
  if ((section.sh_flags & SHF_TLS) != 0) return ACCY_FAIL(LOAD_FAILED, "section '%s' is thread-local", name);
  if ((section.sh_flags & kWritableCode) == kWritableCode) {
    return ACCY_FAIL(LOAD_FAILED, "section '%s' is both writable and executable", name);
  }
  if ((section.sh_flags & SHF_EXECINSTR) != 0 && std::strcmp(name, ".note.GNU-stack") == 0) {
    return ACCY_FAIL(LOAD_FAILED,
                     "the object needs an executable stack, as for a pointer to a nested function; pass that "
                     "function its variables instead");
  }
  if (section.sh_type == SHT_REL || section.sh_type == kCompactRelocations) {
    return ACCY_FAIL(LOAD_FAILED, "section '%s' holds relocations in a form other than RELA", name);
  }
  return {};
}

Status check_abi(const GlobalSymbols& globals, const char* entry) {
  const ElfObject& object = globals.object();
  Elf64_Sym record;
  if (!globals.find(entry, kAbiSuffix, &record)) {
    return ACCY_FAIL(LOAD_FAILED, "the object has no '%s%s'; define the kernel with ACCY_KERNEL(%s)", entry,
                     kAbiSuffix, entry);
  }

  // A record that takes no room in the file holds 0.
  const Bytes contents = object.contents(object.section(record.st_shndx));
  const uint32_t version =
      contains(contents, record.st_value, sizeof version) ? load<uint32_t>(&contents[record.st_value]) : 0;
  if (version != ACCY_KERNEL_ABI_VERSION) {
    return ACCY_FAIL(LOAD_FAILED, "'%s' was compiled for kernel ABI %u, but this accy has ABI %d", entry,
                     version, ACCY_KERNEL_ABI_VERSION);
  }
  return {};
}

bool starts_an_instruction(const ElfObject& object, const Elf64_Sym& function) {
  const Elf64_Shdr section = object.section(function.st_shndx);
  return section.sh_type == SHT_PROGBITS && (section.sh_flags & SHF_ALLOC) != 0 &&
         function.st_value < section.sh_size &&
         (object.machine() != kMachineAarch64 || function.st_value % 4 == 0);
}

}  // namespace

Status check_self_contained(const ElfObject& object) {
  // Symbols come first, as their names say more than a section's.
  for (uint32_t index = 0; index < object.symbol_count(); ++index) {
    ACCY_TRY(check_symbol(object, object.symbol(index)));
  }

  for (uint32_t index = 0; index < object.section_count(); ++index) {
    const Elf64_Shdr section = object.section(index);
    ACCY_TRY(check_section(section, object.name(section)));
  }
  return {};
}

Status find_entry(const GlobalSymbols& globals, const char* entry, Convention convention,
                  Elf64_Sym* out_function) {
  const ElfObject& object = globals.object();
  if (!globals.find(entry, "", out_function) || !object.is_global_function(*out_function)) {
    return ACCY_FAIL(LOAD_FAILED, "the object defines no global function '%s'", entry);
  }
  if (!starts_an_instruction(object, *out_function)) {
    return ACCY_FAIL(LOAD_FAILED, "'%s' does not point at an instruction of the object", entry);
  }

  return convention == Convention::kKernel ? check_abi(globals, entry) : Status{};
}

}  // namespace accy::cpu
