// Frames a registry as a COFF object. Each struct's defaults are the fields that never vary.
#include "base/cpu_features.h"
#include "tool/embed/object_writer.h"

namespace accy::tool {
namespace {

constexpr uint16_t kCoffX86_64 = 0x8664;
constexpr uint16_t kCoffArm64 = 0xaa64;

constexpr uint32_t kInitializedData = 0x40;
constexpr uint32_t kReadable = 0x40000000;
constexpr uint32_t kForTheLinkerOnly = 0x200 | 0x800;

constexpr uint32_t aligned_to(uint32_t alignment) { return (std::countr_zero(alignment) + 1U) << 20; }

struct FileHeader {
  uint16_t machine = 0;
  uint16_t section_count = 0;
  uint32_t timestamp = 0;  // so that equal inputs give equal bytes
  uint32_t symbols_offset = 0;
  uint32_t symbol_count = 2;
  uint16_t optional_header_size = 0;
  uint16_t flags = 0;
};

constexpr uint32_t kDataOffset = 2 * EmbeddedSection::kAlignment;

struct SectionHeader {
  char name[8] = ".rdata";
  uint32_t memory_size_and_address[2] = {};
  uint32_t size = 0;
  uint32_t offset = kDataOffset;
  uint32_t relocations_and_lines[3] = {};
  uint32_t flags = kInitializedData | kReadable | aligned_to(EmbeddedSection::kAlignment);
};

static_assert(sizeof(FileHeader) + 2 * sizeof(SectionHeader) <= kDataOffset);

struct [[gnu::packed]] Symbol {
  uint32_t short_name = 0;
  uint32_t name = 0;
  uint32_t value = 0;
  uint16_t section = 1;
  uint16_t type = 0;
  uint8_t storage_class = 2;  // external
  uint8_t auxiliary_count = 0;
};

}  // namespace

ObjectFrame coff_frame(const ObjectTarget& target, const EmbeddedSection& section) {
  // The table of names starts with its own size, which its offsets count.
  std::string names(sizeof(uint32_t), '\0');
  const Symbol data = {.name = append_name(names, section.data_symbol())};
  const Symbol size = {.name = append_name(names, section.size_symbol()), .value = section.size_offset()};

  // COFF has no hidden symbols. Microsoft's linker exports only what it is told to, and warns of this option.
  ObjectFrame frame;
  if (target.exports_unasked) {
    frame.tail = " -exclude-symbols:" + section.data_symbol() + "," + section.size_symbol();
  }
  const SectionHeader options = {.name = {'.', 'd', 'r', 'e', 'c', 't', 'v', 'e'},
                                 .size = static_cast<uint32_t>(frame.tail.size()),
                                 .offset = kDataOffset + section.size(),
                                 .flags = kForTheLinkerOnly | aligned_to(1)};

  const FileHeader header = {.machine = target.machine == kMachineX86_64 ? kCoffX86_64 : kCoffArm64,
                             .section_count = static_cast<uint16_t>(target.exports_unasked ? 2 : 1),
                             .symbols_offset = options.offset + options.size};
  append_fields(frame.head, header, SectionHeader{.size = section.size()});
  if (target.exports_unasked) append_fields(frame.head, options);
  frame.head.resize(kDataOffset);

  append_fields(frame.tail, data, size, static_cast<uint32_t>(names.size()));
  frame.tail += names.substr(sizeof(uint32_t));
  return frame;
}

}  // namespace accy::tool
