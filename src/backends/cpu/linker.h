// Links one relocatable object into an image. The check and the loader take the same steps.
#pragma once

#include "backends/cpu/object_rules.h"
#include "backends/cpu/relocation.h"
#include "base/owned_array.h"

namespace accy::cpu {

// The image holds code, the table of stubs and addresses, and constants; then, on their own pages, variables.
class Linker {
 public:
  using ImportAddress = uint64_t (*)(const char* name);

  // The object outlives the linker.
  Linker(const ElfObject& object, Convention convention, const Allocator& allocator)
      : object_(object), convention_(convention), section_offsets_(allocator), symbol_places_(allocator) {}

  // Whether the object's image would have bytes that its code can write.
  static bool has_variables(const ElfObject& object);

  // Gives everything its offset in the image.
  Status lay_out();

  // Of a function that find_entry has accepted.
  uint32_t offset_of(const Elf64_Sym& function) const {
    return section_offsets_[function.st_shndx] + static_cast<uint32_t>(function.st_value);
  }
  uint32_t image_size() const { return end_; }
  // The image's first bytes, which are never written once it is linked.
  uint32_t sealed_size() const { return sealed_size_; }

  // Fills in a page-aligned image that is all zero. With a null image it only checks, and gives the same
  // answer, as nothing that can fail depends on where the image or an import lies.
  Status link(uint8_t* image, ImportAddress import_address);

 private:
  enum class Part : uint8_t { kNone, kCode, kConstants, kVariables };

  // Offsets in the image, where nothing lies at 0.
  struct SymbolPlaces {
    uint32_t common;
    uint32_t stub;  // its slot follows it
  };

  struct Resolved {
    uint64_t address = 0;
    bool in_image = true;
    bool is_data = false;
    bool is_absent = false;  // weak, and nothing defines it
  };

  static Part part_of(const ElfObject& object, const Elf64_Shdr& section);
  Status reserve(uint64_t size, uint64_t alignment, uint32_t* out_offset);
  Status place_sections(Part part);
  Status place_commons();

  Status resolve(uint32_t symbol_index, Resolved* out_resolved) const;
  Status resolve_undefined(const Elf64_Sym& symbol, Resolved* out_resolved) const;
  Status find_stub(uint32_t symbol_index, uint64_t* out_address);
  Status find_referent(const Relocation& relocation, uint32_t symbol_index, uint64_t* out_address);
  uint64_t distance(Relocation::Origin origin, uint64_t referent, uint64_t place) const;
  Status relocate(const Elf64_Rela& entry, uint32_t section_index);
  Status relocate_section(const Elf64_Shdr& relocations);

  uint64_t address(uint32_t offset) const { return address_of(image_) + offset; }

  const ElfObject& object_;
  Convention convention_;

  OwnedArray<uint32_t> section_offsets_;  // 0 for a section that is left out
  OwnedArray<SymbolPlaces> symbol_places_;
  uint32_t table_offset_ = 0;
  uint32_t stub_count_ = 0;
  uint32_t sealed_size_ = 0;
  uint32_t end_ = 0;

  uint8_t* image_ = nullptr;
  ImportAddress import_address_ = nullptr;
};

}  // namespace accy::cpu
