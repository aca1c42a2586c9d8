/* Opening registries, finding and describing entries, and linked kernels. The arguments are the
 * bundle that linked.toml describes, and that manifest. */
#include <stdlib.h>
#include <string.h>

#include "support/arguments.h"
#include "support/format10_encoder.h"

#define STORE_KERNEL(name, number)                   \
  ACCY_KERNEL(name) {                                \
    *(uint32_t*)call->args[0].as.pointer = (number); \
    return 0;                                        \
  }
STORE_KERNEL(store_one, 1)
STORE_KERNEL(store_two, 2)
STORE_KERNEL(store_ten, 10)

static const accy_linked_kernel kLinked[] = {{"store_two", store_two, &store_two_accy_abi},
                                             {"store_one", store_one, &store_one_accy_abi},
                                             {"store_ten", store_ten, &store_ten_accy_abi}};

static const char* bundle_path;
static const char* manifest_path;
static uint8_t* bundle;
static size_t bundle_size;
static accy_device* device;

#define LINKED_OPTIONS(...)                                                                         \
  SIZED(accy_registry_options, .linked_kernels = kLinked, .linked_kernel_count = COUNT_OF(kLinked), \
        __VA_ARGS__)
#define WHICH(...) SIZED(accy_entry_options, __VA_ARGS__)

static accy_registry* decode(const void* bytes, size_t size, const accy_registry_options* options) {
  accy_registry* registry = NULL;
  assert_ok(accy_registry_decode(bytes, size, options, &registry));
  return registry;
}

static uint32_t run_number(accy_registry* registry, const accy_entry_options* which) {
  uint32_t number = 0;
  accy_executable* executable = NULL;
  assert_ok(accy_executable_load(device, registry, "number", which, &executable));
  assert_ok(accy_run(executable, ARGS(OUTPUTS(accy_slice_host(&number, 1, ACCY_U32)))));
  accy_executable_release(executable);
  return number;
}

static accy_entry* open_entry(accy_registry* registry, const char* name, const accy_entry_options* which,
                              accy_entry_info* out_info) {
  size_t index = SIZE_MAX;
  accy_entry* entry = NULL;
  assert_ok(accy_registry_find(registry, name, which, &index));
  assert_ok(accy_entry_open(registry, index, &entry));

  out_info->struct_size = sizeof *out_info;
  assert_ok(accy_entry_describe(entry, out_info));
  assert_string_equal(out_info->name, name);
  return entry;
}

/* ---- Opening ---- */

static void a_copying_decode_outlives_the_bytes(void** state) {
  const test_guarded guarded = test_guarded_new(bundle, bundle_size);
  accy_registry* registry = decode(guarded.bytes, guarded.size, LINKED_OPTIONS());
  test_guarded_free(guarded);

  assert_ok(accy_registry_verify(registry));
  assert_int_equal(run_number(registry, NULL), 10);
  accy_registry_release(registry);
}

static void a_decode_in_place_makes_one_small_allocation(void** state) {
  test_allocator allocator;
  test_allocator_init(&allocator);
  accy_registry* registry = decode(
      bundle, bundle_size, LINKED_OPTIONS(.flags = ACCY_REGISTRY_BORROW, .allocator = &allocator.interface));
  assert_int_equal(allocator.requests, 1);
  assert_true(allocator.live_bytes < bundle_size / 2);

  accy_registry_release(registry);
  assert_int_equal(allocator.live_blocks, 0);
}

static void a_bundle_is_read_from_any_address(void** state) {
  uint8_t* memory = malloc(bundle_size + 64);
  assert_non_null(memory);

  for (size_t offset = 1; offset < 64; ++offset) {
    memcpy(memory + offset, bundle, bundle_size);
    for (uint32_t flags = 0; flags <= ACCY_REGISTRY_BORROW; ++flags) {
      accy_registry* registry = decode(memory + offset, bundle_size, LINKED_OPTIONS(.flags = flags));
      assert_ok(accy_registry_verify(registry));
      assert_int_equal(run_number(registry, NULL), 10);
      accy_registry_release(registry);
    }
  }
  free(memory);
}

static void a_file_is_mapped_and_not_copied(void** state) {
  test_allocator allocator;
  test_allocator_init(&allocator);
  accy_registry* registry = NULL;
  assert_ok(
      accy_registry_open_file(bundle_path, LINKED_OPTIONS(.allocator = &allocator.interface), &registry));
  assert_true(allocator.live_bytes < bundle_size / 2);

  assert_ok(accy_registry_verify(registry));
  assert_int_equal(run_number(registry, NULL), 10);
  accy_registry_release(registry);
  assert_int_equal(allocator.live_blocks, 0);
}

static void a_path_that_is_no_registry_is_named(void** state) {
  accy_registry* registry = NULL;
  assert_refused(accy_registry_open_file("no such file.accy", NULL, &registry), ACCY_ERROR_IO,
                 "no such file.accy");
  assert_refused(accy_registry_open_file("..", NULL, &registry), ACCY_ERROR_IO, "..");
  assert_refused(accy_registry_open_file(manifest_path, NULL, &registry), ACCY_ERROR_INVALID_REGISTRY,
                 "linked.toml");
  assert_null(registry);
}

/* ---- Look-up ---- */

static void the_newest_version_is_the_default(void** state) {
  accy_registry* registry = decode(bundle, bundle_size, LINKED_OPTIONS());
  assert_ok(accy_device_check(device, registry));
  assert_int_equal(run_number(registry, NULL), 10);
  assert_int_equal(run_number(registry, WHICH(.version = 0)), 10);
  assert_int_equal(run_number(registry, WHICH(.version = 1)), 1);
  assert_int_equal(run_number(registry, WHICH(.version = 2, .kind = ACCY_KIND_KERNEL)), 2);
  accy_registry_release(registry);
}

static void what_is_absent_is_not_found(void** state) {
  accy_registry* registry = decode(bundle, bundle_size, NULL);
  size_t index = 0;
  assert_refused(accy_registry_find(registry, "numbe", NULL, &index), ACCY_ERROR_NOT_FOUND, "numbe");
  assert_refused(accy_registry_find(registry, "numbers", NULL, &index), ACCY_ERROR_NOT_FOUND, "numbers");
  assert_refused(accy_registry_find(registry, "", NULL, &index), ACCY_ERROR_NOT_FOUND);
  assert_refused(accy_registry_find(registry, "%s%n", NULL, &index), ACCY_ERROR_NOT_FOUND, "%s%n");
  assert_refused(accy_registry_find(registry, "number", WHICH(.version = 3), &index), ACCY_ERROR_NOT_FOUND,
                 "3");
  assert_refused(accy_registry_find(registry, "number", WHICH(.kind = ACCY_KIND_PIPELINE), &index),
                 ACCY_ERROR_NOT_FOUND, "pipeline");

  static char long_name[100000];
  memset(long_name, 'x', sizeof long_name - 1);
  assert_refused(test_run(device, registry, long_name, ARGS()), ACCY_ERROR_NOT_FOUND);
  accy_registry_release(registry);
}

static void the_kind_tells_a_kernel_from_a_pipeline_of_one_name(void** state) {
  static format10_blob blob;
  const format10_entry entry = format10_text_entry("scan", 1, ACCY_FORMAT_CUDA_PTX, "code");
  const format10_pipeline pipeline = format10_one_stage_pipeline("scan", 2, "scan");
  format10_encode(&entry, 1, &pipeline, 1, &blob);
  accy_registry* registry = decode(blob.bytes, blob.size, NULL);

  assert_refused(accy_registry_find(registry, "scan", NULL, &(size_t){0}), ACCY_ERROR_INVALID_ARGUMENT,
                 "scan", "kind");
  for (accy_entry_kind kind = ACCY_KIND_KERNEL; kind <= ACCY_KIND_PIPELINE; ++kind) {
    accy_entry_info info;
    accy_entry_release(open_entry(registry, "scan", WHICH(.kind = kind), &info));
    assert_int_equal(info.kind, kind);
    assert_int_equal(info.version, kind == ACCY_KIND_KERNEL ? 1 : 2);
  }
  accy_registry_release(registry);
}

static void code_of_every_format_is_handed_out_by_name_and_version(void** state) {
  enum { kFormats = ACCY_FORMAT_WEBASSEMBLY_MODULE + 1 };
  static format10_blob blob;
  format10_entry entries[kFormats + 1];
  for (accy_format format = 0; format < kFormats; ++format) {
    entries[format] = format10_text_entry("blur", 1, format, accy_format_name(format));
  }
  entries[kFormats] = format10_text_entry("blur", 2, ACCY_FORMAT_METAL_MSL, "newer");
  format10_encode(entries, COUNT_OF(entries), NULL, 0, &blob);
  accy_registry* registry = decode(blob.bytes, blob.size, NULL);

  const void* code = NULL;
  size_t size = 0;
  for (size_t i = 0; i < COUNT_OF(entries); ++i) {
    assert_ok(accy_registry_code(registry, "blur", entries[i].format, WHICH(.version = entries[i].version),
                                 &code, &size));
    assert_int_equal(size, entries[i].payload_size);
    assert_memory_equal(code, entries[i].payload, size);
  }

  assert_ok(accy_registry_code(registry, "blur", ACCY_FORMAT_METAL_MSL, NULL, &code, &size));
  assert_memory_equal(code, "newer", 5);
  assert_refused(
      accy_registry_code(registry, "blur", ACCY_FORMAT_WEBGPU_WGSL, WHICH(.version = 2), &code, &size),
      ACCY_ERROR_NOT_FOUND, "blur", "webgpu_wgsl");
  accy_registry_release(registry);
}

/* ---- Listing ---- */

static void each_listed_entry_is_found_at_its_index(void** state) {
  accy_registry* registry = decode(bundle, bundle_size, NULL);
  assert_int_equal(accy_registry_entry_count(registry), 4);

  accy_entry* entry = NULL;
  for (size_t i = 0; i < 4; ++i) {
    accy_entry_info info = {.struct_size = sizeof info};
    size_t index = SIZE_MAX;
    assert_ok(accy_entry_open(registry, i, &entry));
    assert_ok(accy_entry_describe(entry, &info));
    assert_ok(
        accy_registry_find(registry, info.name, WHICH(.version = info.version, .kind = info.kind), &index));
    assert_int_equal(index, i);
    accy_entry_release(entry);
  }

  assert_refused(accy_entry_open(registry, 4, &entry), ACCY_ERROR_OUT_OF_RANGE, "4");
  assert_null(entry);
  accy_registry_release(registry);
}

static void check_argument(const accy_entry* entry, size_t index, const accy_argument_info* expected) {
  accy_argument_info found = {.struct_size = sizeof found};
  assert_ok(accy_entry_argument(entry, index, &found));

  assert_string_equal(found.name, expected->name);
  assert_int_equal(found.role, expected->role);
  assert_int_equal(found.dtype, expected->dtype);
  assert_int_equal(found.size, expected->size);
  assert_int_equal(found.at_least, expected->at_least);
  if (found.role != ACCY_ROLE_SCALAR) assert_int_equal(found.alignment, expected->alignment);
  assert_int_equal(found.rank, expected->rank);
  for (size_t axis = 0; axis < found.rank; ++axis) {
    assert_string_equal(found.shape[axis], expected->shape[axis]);
  }
}

static void a_signature_lists_what_the_caller_passes(void** state) {
  const accy_argument_info expected[] = {
      {0, ACCY_ROLE_INOUT, "state", ACCY_I64, 8, 8, 0, 1, (const char*[]){"2"}},
      {0, ACCY_ROLE_OUT, "tile", ACCY_F32, 4, 64, 0, 2, (const char*[]){"rows", "2 * columns"}},
      {0, ACCY_ROLE_OUT_ZEROED, "counts", ACCY_U32, 4, 4, 0, 1, (const char*[]){"columns"}},
      {0, ACCY_ROLE_IN, "image", ACCY_U8, 1, 1, 1, 1, (const char*[]){"rows * stride"}},
      {0, ACCY_ROLE_SCALAR, "gain", ACCY_F16, 2},
      {0, ACCY_ROLE_SCALAR, "settings", ACCY_BYTES, 12}};
  accy_registry* registry = decode(bundle, bundle_size, NULL);
  accy_entry_info info;
  accy_entry* entry = open_entry(registry, "described", NULL, &info);
  accy_registry_release(registry);

  assert_int_equal(info.output_count, 3);
  assert_int_equal(info.input_count, 1);
  assert_int_equal(info.scalar_count, 2);
  assert_int_equal(info.dim_count, 3);
  for (size_t i = 0; i < 3; ++i) {
    assert_non_null(strstr("rows stride columns", info.dim_names[i]));
    assert_string_not_equal(info.dim_names[i], info.dim_names[(i + 1) % 3]);
  }

  for (size_t i = 0; i < COUNT_OF(expected); ++i) {
    check_argument(entry, i, &expected[i]);
  }
  assert_refused(accy_entry_argument(entry, COUNT_OF(expected), SIZED(accy_argument_info)),
                 ACCY_ERROR_OUT_OF_RANGE);
  accy_entry_release(entry);
}

static void variants_are_listed_in_order(void** state) {
  accy_registry* registry = decode(bundle, bundle_size, NULL);
  accy_entry_info info;
  accy_entry* entry = open_entry(registry, "described", NULL, &info);
  assert_int_equal(info.variant_count, 2);

  accy_variant_info variant = {.struct_size = sizeof variant};
  assert_ok(accy_entry_variant(entry, 1, &variant));
  assert_int_equal(variant.format, ACCY_FORMAT_CPU_LINKED);
  assert_string_equal(variant.entry_point, "store_two");
  assert_null(variant.code);
  assert_refused(accy_entry_variant(entry, 2, &variant), ACCY_ERROR_OUT_OF_RANGE);

  accy_entry_release(entry);
  accy_registry_release(registry);
}

/* ---- Linked kernels ---- */

static void check_newest_is_refused(const accy_linked_kernel* linked, size_t count, accy_status status,
                                    const char* cause) {
  accy_registry* registry =
      decode(bundle, bundle_size,
             SIZED(accy_registry_options, .linked_kernels = linked, .linked_kernel_count = count));
  uint32_t number = 0;
  assert_refused(test_run(device, registry, "number", ARGS(OUTPUTS(accy_slice_host(&number, 1, ACCY_U32)))),
                 status, "store_ten", cause);
  assert_refused(accy_device_check(device, registry), status, "number", "store_ten");

  assert_int_equal(number, 0);
  assert_int_equal(run_number(registry, WHICH(.version = 2)), 2);
  accy_registry_release(registry);
}

static void a_kernel_that_is_not_linked_is_named(void** state) {
  check_newest_is_refused(kLinked, 2, ACCY_ERROR_NOT_FOUND, "linked");
}

static void a_kernel_of_another_abi_version_is_refused(void** state) {
  const uint32_t later = 77;
  const accy_linked_kernel linked[] = {kLinked[0], kLinked[1], {"store_ten", store_ten, &later}};
  check_newest_is_refused(linked, COUNT_OF(linked), ACCY_ERROR_UNSUPPORTED_VERSION, "77");
}

static void the_first_of_a_symbol_counts_in_a_table_of_any_order(void** state) {
  const accy_linked_kernel first = {"store_ten", store_one, &store_one_accy_abi};
  const accy_linked_kernel tables[][4] = {{kLinked[1], first, kLinked[2], kLinked[0]},
                                          {first, kLinked[1], kLinked[2], kLinked[0]}};

  for (size_t index = 0; index < COUNT_OF(tables); ++index) {
    accy_registry* registry =
        decode(bundle, bundle_size,
               SIZED(accy_registry_options, .linked_kernels = tables[index], .linked_kernel_count = 4));
    assert_int_equal(run_number(registry, WHICH(.version = 1)), 1);
    assert_int_equal(run_number(registry, WHICH(.version = 2)), 2);
    assert_int_equal(run_number(registry, WHICH(.version = 10)), 1);
    accy_registry_release(registry);
  }
}

int main(int argc, char** argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_copying_decode_outlives_the_bytes),
      cmocka_unit_test(a_decode_in_place_makes_one_small_allocation),
      cmocka_unit_test(a_bundle_is_read_from_any_address),
      cmocka_unit_test(a_file_is_mapped_and_not_copied),
      cmocka_unit_test(a_path_that_is_no_registry_is_named),
      cmocka_unit_test(the_newest_version_is_the_default),
      cmocka_unit_test(the_first_of_a_symbol_counts_in_a_table_of_any_order),
      cmocka_unit_test(what_is_absent_is_not_found),
      cmocka_unit_test(the_kind_tells_a_kernel_from_a_pipeline_of_one_name),
      cmocka_unit_test(code_of_every_format_is_handed_out_by_name_and_version),
      cmocka_unit_test(each_listed_entry_is_found_at_its_index),
      cmocka_unit_test(a_signature_lists_what_the_caller_passes),
      cmocka_unit_test(variants_are_listed_in_order),
      cmocka_unit_test(a_kernel_that_is_not_linked_is_named),
      cmocka_unit_test(a_kernel_of_another_abi_version_is_refused),
  };
  if (argc != 3 || accy_device_open("cpu", NULL, &device) != ACCY_OK) return 1;
  bundle_path = argv[1];
  manifest_path = argv[2];
  bundle = test_read_file(bundle_path, &bundle_size);

  const int failed = cmocka_run_group_tests(tests, NULL, NULL);
  free(bundle);
  accy_device_release(device);
  return failed;
}
