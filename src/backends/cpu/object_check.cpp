// Links an object without an image.
#include "backends/cpu/object_check.h"

#include "backends/cpu/linker.h"

namespace accy::cpu {

Status ObjectCheck::check(const char* entry, Convention convention) {
  if (bool& is_linked = is_linked_[static_cast<size_t>(convention)]; !is_linked) {
    Linker linker(globals_.object(), convention, Allocator());
    ACCY_TRY(linker.lay_out());
    ACCY_TRY(linker.link(nullptr, nullptr));
    is_linked = true;
  }

  Elf64_Sym function;
  return find_entry(globals_, entry, convention, &function);
}

}  // namespace accy::cpu
