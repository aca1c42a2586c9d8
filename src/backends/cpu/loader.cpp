// Maps, fills and seals an image, in two system calls.
#include "backends/cpu/loader.h"

#include "backends/cpu/imports.h"
#include "base/os/processor.h"

namespace accy::cpu {
namespace {

// Machine code starts a cache line into its page, as a sanitizer reads the bytes before a function.
constexpr size_t kMachineCodeOffset = 64;

}  // namespace

Status LoadedObject::load() {
  const uint16_t machine = globals_.object().machine();
  if (machine != os::kHostMachine) {
    return ACCY_FAIL(LOAD_FAILED, "the object is for %s, but this processor is %s", machine_name(machine),
                     machine_name(os::kHostMachine));
  }

  ACCY_TRY(linker_.lay_out());
  ACCY_TRY(os::map_pages(linker_.image_size(), &pages_));
  ACCY_TRY(linker_.link(pages_.data(), import_address));
  return os::seal_as_code(pages_.first(linker_.sealed_size()));
}

Status LoadedObject::find_function(const char* entry, void** out_function) const {
  Elf64_Sym function;
  ACCY_TRY(find_entry(globals_, entry, convention_, &function));
  *out_function = &pages_[linker_.offset_of(function)];
  return {};
}

Status load_machine_code(Bytes code, os::Pages* out_pages, void** out_function) {
  if (code.empty()) return ACCY_FAIL(LOAD_FAILED, "the machine code is empty");

  os::Pages pages;
  ACCY_TRY(os::map_pages(kMachineCodeOffset + code.size(), &pages));
  std::memcpy(&pages[kMachineCodeOffset], code.data(), code.size());

  const Status status = os::seal_as_code(pages);
  if (status.ok()) {
    *out_pages = pages;
    *out_function = &pages[kMachineCodeOffset];
  } else {
    os::unmap_pages(pages);
  }
  return status;
}

}  // namespace accy::cpu
