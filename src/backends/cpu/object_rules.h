// What an object must and must not hold to be carried as a kernel.
#pragma once

#include "backends/cpu/global_symbols.h"

namespace accy::cpu {

enum class Convention : uint8_t {
  kKernel,    // accy_kernel.h: `NAME_accy_abi` must hold a known version
  kFormat10,  // integer arguments, then the geometry
};

// Refuses what needs a full dynamic linker: thread-local storage, constructors and indirect functions.
Status check_self_contained(const ElfObject& object);

// The function lies inside a section of code, and has the ABI record that the convention asks for.
Status find_entry(const GlobalSymbols& globals, const char* entry, Convention convention,
                  Elf64_Sym* out_function);

}  // namespace accy::cpu
