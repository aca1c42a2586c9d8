// Imports relocatable CPU objects, refusing what the loader would.
#include "backends/cpu/object_check.h"
#include "base/cpu_features.h"
#include "tool/import/entry_names.h"
#include "tool/import/importers.h"
#include "tool/import/variant_editor.h"

namespace accy::tool {
namespace {

class CpuObjectFile final : public CodeFile {
 public:
  explicit CpuObjectFile(Source source) : CodeFile(std::move(source)) {
    check(object_.open(bytes()));
    object_.list_functions([&](const char* name) { names_.add(name); });
  }

 private:
  void apply(VariantEditor& editor) const override {
    Variant& variant = editor.variant();
    variant.entry_point = names_[names_.find(variant.entry_point)].c_str();

    const bool is_format10 = (variant.flags & kFormat10Convention) != 0;
    check(object_.check(variant.entry_point,
                        is_format10 ? cpu::Convention::kFormat10 : cpu::Convention::kKernel));

    const uint16_t machine = object_.machine();
    const uint16_t required = variant.requirements.machine;
    if (required != kMachineAny && required != machine) {
      throw Error("is compiled for {}, but `requires` is for {}", machine_name(machine),
                  machine_name(required));
    }
    variant.requirements.machine = machine;
  }

  EntryNames names_;
  mutable cpu::ObjectCheck object_;
};

}  // namespace

std::unique_ptr<CodeFile> import_cpu_object(CodeFile::Source source) {
  return std::make_unique<CpuObjectFile>(std::move(source));
}

}  // namespace accy::tool
