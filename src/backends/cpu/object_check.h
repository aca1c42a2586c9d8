// Says whether the loader can link a relocatable ELF object, whichever machine asks.
#pragma once

#include "backends/cpu/global_symbols.h"
#include "backends/cpu/object_rules.h"

namespace accy::cpu {

// Each check refuses, with ACCY_ERROR_LOAD_FAILED and the cause, what the loader on the object's own machine
// would refuse.
class ObjectCheck {
 public:
  // Checks only the object's tables. The bytes need no alignment, and outlive this.
  Status open(Bytes bytes) { return globals_.open(bytes); }

  uint16_t machine() const { return globals_.object().machine(); }

  // Shows `visit` the name of each global function, as the object spells it.
  template <typename Visit>
  void list_functions(Visit visit) const {
    const ElfObject& object = globals_.object();
    for (uint32_t index = 0; index < object.symbol_count(); ++index) {
      const Elf64_Sym symbol = object.symbol(index);
      if (object.is_global_function(symbol)) visit(object.name(symbol));
    }
  }

  // The object is linked once for each convention, however many entries are checked.
  Status check(const char* entry, Convention convention);

 private:
  GlobalSymbols globals_;
  bool is_linked_[2] = {};
};

}  // namespace accy::cpu
