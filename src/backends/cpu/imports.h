// The symbols that a carried kernel may leave undefined.
#pragma once

#include "backends/cpu/object_rules.h"

namespace accy::cpu {

// The only import that is data: AArch64's stack protector reads it.
inline constexpr char kStackGuardName[] = "__stack_chk_guard";

// The position of `name` in one of the lists of import_names.h, or -1.
int find_import(const char* list, const char* name);

// The answer is the same on every host.
bool is_import(const char* name, uint16_t machine, Convention convention);

// Always fails, with advice where the name shows what went wrong.
Status refuse_import(const char* name);

// The address in this process of an import of the host's machine.
uint64_t import_address(const char* name);

}  // namespace accy::cpu
