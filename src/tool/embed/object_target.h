// The kind of object file that a target triple's linker takes.
#pragma once

#include <cstdint>
#include <string>

namespace accy::tool {

enum class Container : uint8_t { kElf, kMachO, kCoff };

// Mach-O's own numbers.
enum class ApplePlatform : uint8_t { kMacOs = 1, kIos = 2, kIosSimulator = 7 };

struct ObjectTarget {
  Container container = Container::kElf;
  uint16_t machine = 0;  // ELF's number, whatever the container
  bool is_64_bit = true;
  uint32_t elf_flags = 0;
  ApplePlatform platform = ApplePlatform::kMacOs;
  bool exports_unasked = false;  // as MinGW's linkers do, from a DLL that names no export
};

// Takes triples as gcc, clang and rustc spell them, and an empty one for this machine. Throws UsageError.
ObjectTarget parse_object_target(const std::string& triple);

}  // namespace accy::tool
