// Reads target triples.
#include "tool/embed/object_target.h"

#include <elf.h>

#include <algorithm>
#include <vector>

#include "base/cpu_features.h"
#include "tool/support/error.h"

namespace accy::tool {
namespace {

constexpr const char* kHostTriple =
#if defined(__x86_64__)
    "x86_64-linux-gnu";
#elif defined(__aarch64__)
    "aarch64-linux-gnu";
#elif defined(__ARM_PCS_VFP)
    "arm-linux-gnueabihf";
#elif defined(__arm__)
    "arm-linux-gnueabi";
#elif defined(__riscv) && __riscv_xlen == 64
    "riscv64-linux-gnu";
#else
    "this machine";
#endif

class Triple {
 public:
  explicit Triple(std::string_view text) : text_(text) {
    for (size_t start = 0; start <= text.size(); start += parts_.back().size() + 1) {
      parts_.push_back(text.substr(start, text.find('-', start) - start));
    }
  }

  // "x86-64", as `accy inspect --for` spells it, has a dash of its own.
  std::string_view architecture() const { return text_.starts_with("x86-64") ? "x86_64" : parts_.front(); }
  std::string_view last() const { return parts_.back(); }

  // Whether a part after the architecture starts with one of these; a version may follow it.
  bool has(std::initializer_list<std::string_view> prefixes) const {
    return std::any_of(parts_.begin() + 1, parts_.end(), [&](std::string_view part) {
      return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return part.starts_with(prefix); });
    });
  }

  [[noreturn]] void refuse() const {
    throw UsageError(
        "cannot write an object for '{}'. Targets are little-endian x86_64, aarch64, arm, riscv32 "
        "and riscv64 with ELF, and x86_64 and aarch64 on macOS, iOS and Windows; for any other, "
        "name an output that ends in .c",
        text_);
  }

 private:
  std::string_view text_;
  std::vector<std::string_view> parts_;
};

// The ABI is a last part such as "lp64d", or else follows from the letters of "riscv32imafc" or from the OS.
uint32_t riscv_flags(const Triple& triple) {
  std::string_view letters = triple.architecture().substr(std::string_view("riscv64").size());
  if (triple.last().starts_with("lp64") || triple.last().starts_with("ilp32")) {
    letters = triple.last().substr(triple.last().find_last_of("24") + 1);
  } else if (letters.starts_with("a2") ||  // an application profile, such as RVA23
             (letters.empty() && triple.has({"linux", "freebsd", "netbsd", "openbsd"}))) {
    letters = "g";
  }
  letters = letters.substr(0, letters.find('_'));

  if (letters.starts_with('e')) return EF_RISCV_RVE;
  if (letters.find_first_of("gd") != letters.npos) return EF_RISCV_FLOAT_ABI_DOUBLE;
  return letters.find('f') != letters.npos ? EF_RISCV_FLOAT_ABI_SINGLE : EF_RISCV_FLOAT_ABI_SOFT;
}

ObjectTarget processor_of(const Triple& triple) {
  const std::string_view name = triple.architecture();
  if (name == "x86_64" || name == "amd64") return {.machine = kMachineX86_64};
  if (name == "aarch64" || name == "arm64") return {.machine = kMachineAarch64};

  const bool is_big_endian = name.find("eb") != name.npos || name.ends_with("be");
  if (is_big_endian || name.starts_with("arm64")) triple.refuse();

  if (name.starts_with("arm") || name.starts_with("thumb")) {
    const uint32_t float_abi = triple.last().ends_with("hf") ? EF_ARM_ABI_FLOAT_HARD : EF_ARM_ABI_FLOAT_SOFT;
    return {.machine = kMachineArm, .is_64_bit = false, .elf_flags = EF_ARM_EABI_VER5 | float_abi};
  }

  if (!name.starts_with("riscv32") && !name.starts_with("riscv64")) triple.refuse();
  return {
      .machine = kMachineRiscV, .is_64_bit = name.starts_with("riscv64"), .elf_flags = riscv_flags(triple)};
}

ApplePlatform apple_platform(const Triple& triple) {
  if (triple.has({"darwin", "macos"})) return ApplePlatform::kMacOs;
  if (!triple.has({"ios"}) || triple.has({"macabi"})) triple.refuse();

  const bool is_simulator = triple.has({"sim"}) || triple.architecture() == "x86_64";
  return is_simulator ? ApplePlatform::kIosSimulator : ApplePlatform::kIos;
}

}  // namespace

ObjectTarget parse_object_target(const std::string& triple) {
  const Triple parts(triple.empty() ? kHostTriple : triple.c_str());
  ObjectTarget target = processor_of(parts);

  if (parts.has({"apple", "darwin", "macos", "ios"})) {
    target.container = Container::kMachO;
    target.platform = apple_platform(parts);
  } else if (parts.has({"windows", "mingw", "cygwin", "msys", "uefi"})) {
    target.container = Container::kCoff;
    target.exports_unasked = parts.has({"mingw", "cygwin", "cygnus", "msys", "gnu"});
  }

  const bool is_desktop_processor = target.machine == kMachineX86_64 || target.machine == kMachineAarch64;
  if (target.container != Container::kElf && !is_desktop_processor) parts.refuse();
  if (is_desktop_processor && parts.last().ends_with("32") && !parts.has({"mingw"})) parts.refuse();
  return target;
}

}  // namespace accy::tool
