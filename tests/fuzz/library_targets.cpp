// Feeds the registry decoders and the object loader. Nothing that they load is ever run.
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>

#include "backends/cpu/loader.h"
#include "backends/cpu/object_check.h"
#include "base/os/processor_quota.h"
#include "format/bundle_layout.h"
#include "fuzz/reseal.h"
#include "fuzz/targets.h"
#include "fuzz/temporary_file.h"

extern "C" bool is_edge_list(char* text);

namespace accy::fuzz {
namespace {

// A sanitizer sees only what is read, so all that the API points to is read.
void touch(const void* bytes, size_t size) { bundle::checksum({static_cast<const uint8_t*>(bytes), size}); }

void touch(const char* text) { touch(text, std::strlen(text)); }

accy_device* shared_device() {
  static accy_device* const device = [] {
    const accy_device_options options = {.struct_size = sizeof options, .thread_count = 1};
    accy_device* opened = nullptr;
    require(accy_device_open("cpu", &options, &opened) == ACCY_OK, "the CPU opens");
    return opened;
  }();
  return device;
}

void read_arguments(const accy_entry* entry, const accy_entry_info& info) {
  for (uint32_t index = 0; index < info.dim_count; ++index) {
    touch(info.dim_names[index]);
  }

  for (uint32_t index = 0; index < info.output_count + info.input_count + info.scalar_count; ++index) {
    accy_argument_info argument = {.struct_size = sizeof argument};
    require(accy_entry_argument(entry, index, &argument) == ACCY_OK, "every counted argument is there");

    touch(argument.name);
    for (uint32_t axis = 0; axis < argument.rank; ++axis) {
      touch(argument.shape[axis]);
    }
  }
}

void read_variants(const accy_entry* entry, const accy_entry_info& info) {
  for (uint32_t index = 0; index < info.variant_count; ++index) {
    accy_variant_info variant = {.struct_size = sizeof variant};
    if (accy_entry_variant(entry, index, &variant) != ACCY_OK) continue;

    touch(variant.entry_point);
    touch(variant.code, variant.code_size);
  }
}

void use_by_name(accy_registry* registry, const accy_entry_info& info) {
  const accy_entry_options options = {
      .struct_size = sizeof options, .version = info.version, .kind = info.kind};

  size_t index = 0;
  if (accy_registry_find(registry, info.name, &options, &index) == ACCY_OK) {
    require(index < accy_registry_entry_count(registry), "a found entry exists");
  }

  const void* code = nullptr;
  size_t size = 0;
  if (accy_registry_code(registry, info.name, ACCY_FORMAT_CUDA_PTX, &options, &code, &size) == ACCY_OK) {
    touch(code, size);
  }

  accy_executable* executable = nullptr;
  accy_executable_load(shared_device(), registry, info.name, &options, &executable);
  accy_executable_release(executable);
}

bool read_entry(accy_registry* registry, size_t index) {
  accy_entry* entry = nullptr;
  if (accy_entry_open(registry, index, &entry) != ACCY_OK) return false;

  accy_entry_info info = {.struct_size = sizeof info};
  require(accy_entry_describe(entry, &info) == ACCY_OK, "an open entry can be described");
  read_arguments(entry, info);
  read_variants(entry, info);
  use_by_name(registry, info);

  accy_entry_release(entry);
  return true;
}

bool decode(Bytes input) {
  const accy_registry_options options = {.struct_size = sizeof options, .flags = ACCY_REGISTRY_BORROW};
  accy_registry* registry = nullptr;
  const accy_status status = accy_registry_decode(input.data(), input.size(), &options, &registry);
  require(status != ACCY_ERROR_OUT_OF_MEMORY, "no count is believed before it is checked");
  if (status != ACCY_OK) return false;

  bool is_whole = accy_registry_verify(registry) == ACCY_OK;
  for (size_t index = 0; index < accy_registry_entry_count(registry); ++index) {
    is_whole = read_entry(registry, index) && is_whole;
  }

  accy_registry_release(registry);
  return is_whole;
}

bool decode_resealed(Bytes input) {
  std::vector<uint8_t> bytes(input.begin(), input.end());
  reseal(bytes);
  return decode(bytes);
}

bool load_object(Bytes input) {
  cpu::ObjectCheck check;
  if (!check.open(input).ok()) return false;
  check.list_functions([](const char* name) { touch(name); });

  cpu::GlobalSymbols globals;
  require(globals.open(input).ok(), "what the check opens, the loader opens");
  cpu::LoadedObject object(globals, cpu::Convention::kKernel, Allocator());
  void* function = nullptr;
  if (!object.load().ok() || !object.find_function("saxpy", &function).ok()) return false;

  require(check.check("saxpy", cpu::Convention::kKernel).ok(), "what loads also packs");
  return true;
}

// The input is /proc/self/cgroup, then a "|", and then what each of one group's files holds.
bool read_quota(Bytes input) {
  const std::string text(input.begin(), input.end());
  const size_t bar = text.find('|');
  // A group's path must not lead out of the made-up tree.
  if (bar == std::string::npos || text.contains("..")) return false;

  const std::filesystem::path root = temporary_file("cgroup");
  std::filesystem::create_directories(root / "cpu/group");
  std::ofstream(root / "membership") << text.substr(0, bar);
  for (const char* file : {"cpu.max", "cpu/group/cpu.cfs_quota_us", "cpu/group/cpu.cfs_period_us"}) {
    std::ofstream(root / file) << text.substr(bar + 1);
  }

  const uint32_t quota = os::processor_quota((root / "membership").c_str(), root.c_str());
  require(quota != 0, "a quota leaves one processor");
  return quota != UINT32_MAX;
}

bool read_edges(Bytes input) { return is_edge_list(std::string(input.begin(), input.end()).data()); }

}  // namespace

void require(bool holds, const char* promise) {
  if (holds) return;

  std::fprintf(stderr, "broken promise: %s (last error: %s)\n", promise, accy_last_error());
  std::abort();
}

std::vector<Target> library_targets() {
  return {{"bundle", decode},      {"resealed", decode_resealed}, {"format10", decode},
          {"object", load_object}, {"cgroup", read_quota},        {"edge_list", read_edges}};
}

}  // namespace accy::fuzz
