// The loader and the object check, against what compilers write. The arguments are the objects' paths.
#include <elf.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "backends/cpu/half_conversions.h"
#include "backends/cpu/loader.h"
#include "backends/cpu/object_check.h"
#include "backends/cpu/relocation.h"
#include "base/os/processor.h"
#include "kernels/self_check.h"
#include "support/support.h"

namespace accy::cpu {
namespace {

std::vector<std::string> object_paths;

// The paths whose file names start with `prefix`; there is at least one.
std::vector<std::string> objects_named(const std::string& prefix) {
  std::vector<std::string> found;
  for (const std::string& path : object_paths) {
    if (path.find("/" + prefix) != std::string::npos) found.push_back(path);
  }
  assert_false(found.empty());
  return found;
}

std::vector<uint8_t> read_object(const std::string& path) {
  size_t size = 0;
  uint8_t* bytes = test_read_file(path.c_str(), &size);
  std::vector<uint8_t> object(bytes, bytes + size);
  std::free(bytes);
  return object;
}

accy_status check(Bytes object, const char* entry, Convention convention = Convention::kKernel) {
  ObjectCheck check;
  const Status status = check.open(object);
  return status.ok() ? check.check(entry, convention).code : status.code;
}

struct Image {
  Status load(Bytes bytes, const char* name, Convention convention = Convention::kKernel) {
    ACCY_TRY(globals.open(bytes));
    ACCY_TRY(object.emplace(globals, convention, Allocator()).load());
    pages = object->pages();
    return object->find_function(name, &entry);
  }

  GlobalSymbols globals;
  std::optional<LoadedObject> object;
  os::Pages pages;
  void* entry = nullptr;
};

accy_status load_and_unload(Bytes object, const char* entry) { return Image().load(object, entry).code; }

void assert_both_refuse(Bytes object, const char* entry, const char* text) {
  assert_refused(check(object, entry), ACCY_ERROR_LOAD_FAILED, text);
  assert_refused(load_and_unload(object, entry), ACCY_ERROR_LOAD_FAILED, text);
}

void runs_what_each_compiler_writes_under_each_set_of_flags(void**) {
  for (const std::string& path : objects_named("runs_")) {
    const std::vector<uint8_t> object = read_object(path);
    Image image;
    if (check(object, "self_check") != ACCY_OK) fail_msg("%s: %s", path.c_str(), last_message());
    assert_ok(image.load(object, "self_check").code);

    const int32_t result = reinterpret_cast<accy_kernel_function>(image.entry)(nullptr, 0, 1);
    if (result != kAllPassed) fail_msg("%s: the check on line %d failed", path.c_str(), result);
  }
}

void gives_each_load_its_own_variables(void**) {
  const std::vector<uint8_t> object = read_object(objects_named("runs_c_")[0]);
  Image images[2];
  for (Image& image : images) {
    assert_ok(image.load(object, "self_check").code);
  }

  // The check fails once its variables have changed.
  for (const Image& image : images) {
    const auto kernel = reinterpret_cast<accy_kernel_function>(image.entry);
    assert_int_equal(kernel(nullptr, 0, 1), kAllPassed);
    assert_int_not_equal(kernel(nullptr, 0, 1), kAllPassed);
  }
}

std::string permissions_at(const void* pointer) {
  FILE* maps = std::fopen("/proc/self/maps", "r");
  assert_non_null(maps);

  std::string permissions;
  for (char line[4096]; std::fgets(line, sizeof line, maps) != nullptr;) {
    char* rest = line;
    const uint64_t begin = std::strtoull(rest, &rest, 16);
    const uint64_t end = std::strtoull(rest + 1, &rest, 16);
    if (begin <= address_of(pointer) && address_of(pointer) < end) permissions.assign(rest + 1, 3);
  }
  std::fclose(maps);
  return permissions;
}

void leaves_no_page_both_writable_and_executable(void**) {
  const std::vector<uint8_t> object = read_object(objects_named("runs_c_")[0]);
  Image image;
  assert_ok(image.load(object, "self_check").code);
  assert_true(permissions_at(image.entry) == "r-x");
  assert_true(permissions_at(&image.pages.back()) == "rw-");

  assert_ok(load_machine_code(object, &image.pages, &image.entry).code);
  assert_true(permissions_at(image.entry) == "r-x");
  assert_memory_equal(image.entry, object.data(), object.size());
  os::unmap_pages(image.pages);
}

void refuses_by_name_what_it_cannot_link(void**) {
  const char* const cases[][2] = {
      {"thread_local", "'per_thread' is thread-local"},
      {"indirect_function", "'chosen' is an indirect function"},
      {"constructor", "constructors"},
      {"unknown_import", "needs 'from_elsewhere'"},
      {"heap", "needs 'malloc'"},
      {"fixed_address", "-fPIC"},
      {"unknown_relocation", "relocation type"},
      {"over_aligned", "8192"},
      {"too_large", "1 GiB"},
      {"writable_code", "'.patched' is both writable and executable"},
      {"executable_stack_gcc", "executable stack"},
      {"absent_nearby", "'absent' at a fixed address"},
      {"future_abi", "ABI 99"},
      {"lto", "-fno-lto"},
  };
  for (const auto& [name, text] : cases) {
    for (const std::string& path : objects_named(std::string("refused_") + name)) {
      assert_both_refuse(read_object(path), "kernel", text);
    }
  }
}

void refuses_a_wrong_entry(void**) {
  const std::vector<uint8_t> object = read_object(objects_named("refused_nothing")[0]);
  assert_ok(check(object, "kernel"));
  assert_both_refuse(object, "kerne", "no global function 'kerne'");
  assert_both_refuse(object, "kernel_accy_abi", "no global function");
  assert_both_refuse(object, "not_a_kernel", "ACCY_KERNEL(not_a_kernel)");
}

void refuses_other_kinds_of_file(void**) {
  constexpr size_t kClassOffset = 4;
  constexpr size_t kTypeOffset = 16;
  constexpr size_t kMachineOffset = 18;
  const auto with_byte = [](size_t offset, uint16_t value) {
    std::vector<uint8_t> object = read_object(objects_named("refused_nothing")[0]);
    object[offset] = static_cast<uint8_t>(value);
    return object;
  };

  assert_both_refuse(with_byte(0, 'x'), "kernel", "not an ELF object");
  assert_both_refuse(with_byte(kClassOffset, 1), "kernel", "64-bit");
  assert_both_refuse(with_byte(kTypeOffset, 3), "kernel", "compile with -c");
  assert_both_refuse(with_byte(kMachineOffset, kMachineRiscV), "kernel", "riscv");

  const uint16_t other = os::kHostMachine == kMachineX86_64 ? kMachineAarch64 : kMachineX86_64;
  assert_refused(load_and_unload(with_byte(kMachineOffset, other), "kernel"), ACCY_ERROR_LOAD_FAILED,
                 machine_name(other));
  Image image;
  assert_refused(load_machine_code({}, &image.pages, &image.entry).code, ACCY_ERROR_LOAD_FAILED, "empty");
}

void format_10_needs_no_abi_record_and_may_use_the_heap(void**) {
  const std::vector<uint8_t> object = read_object(objects_named("refused_heap")[0]);
  assert_ok(check(object, "not_a_kernel", Convention::kFormat10));

  Image image;
  assert_ok(image.load(object, "kernel", Convention::kFormat10).code);
  assert_int_equal(reinterpret_cast<accy_kernel_function>(image.entry)(nullptr, 0, 1), 1);
}

void lists_global_functions(void**) {
  const std::vector<uint8_t> object = read_object(objects_named("refused_constructor")[0]);
  ObjectCheck check;
  assert_ok(check.open(object).code);

  std::vector<std::string> names;
  check.list_functions([&](const char* name) { names.emplace_back(name); });
  std::sort(names.begin(), names.end());
  assert_true(names == (std::vector<std::string>{"kernel", "not_a_kernel"}));
}

void refuses_every_truncation_without_reading_past_it(void**) {
  const std::vector<uint8_t> object = read_object(objects_named("runs_c_O2")[0]);
  const test_guarded guarded = test_guarded_new(nullptr, object.size());

  for (size_t size = 0; size < object.size(); ++size) {
    uint8_t* start = guarded.bytes + object.size() - size;
    std::copy_n(object.begin(), size, start);
    assert_both_refuse({start, size}, "self_check", "");
  }
  test_guarded_free(guarded);
}

void check_and_loader_agree_on_every_damaged_byte(void**) {
  const std::vector<uint8_t> object = read_object(objects_named("runs_c_O2")[0]);
  const test_guarded guarded = test_guarded_new(object.data(), object.size());
  const Bytes damaged(guarded.bytes, guarded.size);

  uint64_t random = 1;
  size_t refusals = 0;
  for (size_t at = 0; at < object.size(); ++at) {
    guarded.bytes[at] ^= static_cast<uint8_t>(1 << test_random(&random) % 8);
    const accy_status status = check(damaged, "self_check");
    assert_int_equal(load_and_unload(damaged, "self_check"), status);
    refusals += status != ACCY_OK ? 1 : 0;
    guarded.bytes[at] = object[at];
  }

  assert_in_range(refusals, 500, object.size() - 500);
  test_guarded_free(guarded);
}

// Each reach is the one that the machine's ELF supplement gives.
void refuses_a_distance_that_its_field_cannot_hold(void**) {
  const struct {
    uint16_t machine;
    uint32_t type;
    uint64_t reach;
    uint64_t step;
  } cases[] = {{kMachineX86_64, R_X86_64_PC32, 1ULL << 31, 1},
               {kMachineAarch64, R_AARCH64_CALL26, 1 << 27, 4},
               {kMachineAarch64, R_AARCH64_CONDBR19, 1 << 20, 4},
               {kMachineAarch64, R_AARCH64_TSTBR14, 1 << 15, 4},
               {kMachineAarch64, R_AARCH64_ADR_PREL_PG_HI21, 1ULL << 32, 4096}};

  for (const auto& [machine, type, reach, step] : cases) {
    Relocation relocation;
    uint8_t field[4] = {};
    assert_ok(find_relocation(machine, type, "far", &relocation).code);
    assert_true(relocation.encode(reach - step, field) && relocation.encode(0 - reach, field));
    assert_false(relocation.encode(reach, field) || relocation.encode(0 - reach - step, field));
  }
}

// The value of a positive half, where infinity's bits stand for the next power of two.
double half_value(int bits, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int exponent = bits >> fraction_bits;
  const int fraction = bits % (1 << fraction_bits) + (exponent == 0 ? 0 : 1 << fraction_bits);
  return std::ldexp(fraction, std::max(exponent, 1) - bias - fraction_bits);
}

void converts_every_half_and_rounds_to_nearest_even(void**) {
  for (const auto& [fraction_bits, infinity] : {std::pair{10, 0x7C00}, std::pair{7, 0x7F80}}) {
    for (int bits = 0; bits < infinity; ++bits) {
      const double value = half_value(bits, fraction_bits);
      const double midpoint = (value + half_value(bits + 1, fraction_bits)) / 2;
      assert_int_equal(narrow(-value, fraction_bits).bits, 0x8000 | bits);
      assert_int_equal(narrow(std::nextafter(midpoint, 0), fraction_bits).bits, bits);
      assert_int_equal(narrow(midpoint, fraction_bits).bits, bits + bits % 2);
      assert_int_equal(narrow(std::nextafter(midpoint, HUGE_VAL), fraction_bits).bits, bits + 1);
      if (fraction_bits == 10) assert_true(widen_f16_bits(static_cast<uint16_t>(0x8000 | bits)) == -value);
    }

    assert_int_equal(narrow(1e300, fraction_bits).bits, infinity);
    assert_int_equal(narrow(HUGE_VAL, fraction_bits).bits, infinity);
    assert_in_range(narrow(std::nan(""), fraction_bits).bits, infinity + 1, 0x7FFF);
  }

  assert_true(std::isinf(widen_f16_bits(0x7C00)) && std::isnan(widen_f16_bits(0x7C01)));
}

}  // namespace
}  // namespace accy::cpu

int main(int argument_count, char** arguments) {
  using namespace accy::cpu;
  object_paths.assign(arguments + 1, arguments + argument_count);

  const CMUnitTest tests[] = {
      cmocka_unit_test(runs_what_each_compiler_writes_under_each_set_of_flags),
      cmocka_unit_test(gives_each_load_its_own_variables),
      cmocka_unit_test(leaves_no_page_both_writable_and_executable),
      cmocka_unit_test(refuses_by_name_what_it_cannot_link),
      cmocka_unit_test(refuses_a_wrong_entry),
      cmocka_unit_test(refuses_other_kinds_of_file),
      cmocka_unit_test(format_10_needs_no_abi_record_and_may_use_the_heap),
      cmocka_unit_test(lists_global_functions),
      cmocka_unit_test(refuses_every_truncation_without_reading_past_it),
      cmocka_unit_test(check_and_loader_agree_on_every_damaged_byte),
      cmocka_unit_test(refuses_a_distance_that_its_field_cannot_hold),
      cmocka_unit_test(converts_every_half_and_rounds_to_nearest_even),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
