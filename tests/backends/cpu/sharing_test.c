/* What the kernels of one carried object share. The argument is the bundle of kernels/sharing.toml. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/arguments.h"

enum { kTableSize = 8192, kThreadCount = 4, kRaceCount = 200 };

static const char* path;
static accy_device* device;

static accy_registry* open_registry(const accy_allocator* allocator) {
  accy_registry* registry = NULL;
  assert_ok(accy_registry_open_file(path, SIZED(accy_registry_options, .allocator = allocator), &registry));
  return registry;
}

static accy_executable* load(accy_registry* registry, const char* name) {
  accy_executable* executable = NULL;
  assert_ok(accy_executable_load(device, registry, name, NULL, &executable));
  return executable;
}

static uint64_t result_of(accy_executable* executable) {
  uint64_t y[1] = {0};
  assert_ok(accy_run(executable, ARGS(OUTPUTS(HOST(y, ACCY_U64)))));
  return y[0];
}

static accy_status run_once(accy_registry* registry, const char* name, uint64_t* out_result) {
  return test_run(device, registry, name, ARGS(OUTPUTS(accy_slice_host(out_result, 1, ACCY_U64))));
}

static void an_object_without_variables_is_linked_once_for_its_registry(void** state) {
  (void)state;
  accy_registry* registries[] = {open_registry(NULL), open_registry(NULL)};
  accy_executable* start = load(registries[0], "table_address");
  accy_executable* end = load(registries[0], "table_end");
  accy_executable* other = load(registries[1], "table_address");
  accy_registry_release(registries[0]);
  accy_registry_release(registries[1]);

  const uint64_t address = result_of(start);
  assert_int_not_equal(result_of(other), address);
  assert_int_equal(result_of(end), address + kTableSize);

  accy_executable_release(start);
  accy_executable_release(other);
  assert_int_equal(result_of(end), address + kTableSize);
  accy_executable_release(end);
}

static void variables_belong_to_one_executable_and_all_its_kernels(void** state) {
  (void)state;
  accy_registry* registry = open_registry(NULL);
  accy_executable* first = load(registry, "add_eleven");
  accy_executable* second = load(registry, "add_eleven");

  assert_int_equal(result_of(first), 111);
  assert_int_equal(result_of(first), 122);
  assert_int_equal(result_of(second), 111);
  accy_executable_release(first);
  accy_executable_release(second);

  uint64_t result = 0;
  assert_ok(run_once(registry, "add_ten", &result));
  assert_int_equal(result, 110);
  accy_registry_release(registry);
}

static void preparing_takes_nothing_from_the_registrys_allocator(void** state) {
  (void)state;
  test_allocator allocator;
  test_allocator_init(&allocator);
  accy_registry* registry = open_registry(&allocator.interface);
  const size_t requests = allocator.requests;

  uint64_t start = 0;
  uint64_t end = 0;
  assert_ok(run_once(registry, "table_address", &start));
  assert_ok(run_once(registry, "table_end", &end));
  assert_int_equal(end, start + kTableSize);
  assert_ok(run_once(registry, "add_eleven", &end));
  assert_int_equal(allocator.requests, requests);

  accy_registry_release(registry);
  assert_int_equal(allocator.live_blocks, 0);
}

static void an_arena_gets_back_all_that_an_executable_took(void** state) {
  (void)state;
  static unsigned char memory[1 << 16];
  accy_arena arena = {memory, sizeof memory};
  const accy_allocator allocator = accy_arena_allocator(&arena);
  accy_registry* registry = open_registry(&allocator);
  accy_device* own = NULL;
  assert_ok(accy_device_open("cpu", SIZED(accy_device_options, .allocator = &allocator), &own));

  const size_t used = arena.used;
  uint64_t y[1];
  assert_ok(test_run(own, registry, "table_address", ARGS(OUTPUTS(HOST(y, ACCY_U64)))));
  assert_ok(test_run(own, registry, "add_eleven", ARGS(OUTPUTS(HOST(y, ACCY_U64)))));
  assert_int_equal(arena.used, used);

  accy_device_release(own);
  accy_registry_release(registry);
}

static bool is_mapped(uint64_t address) {
  const uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
  return msync((void*)(uintptr_t)(address - address % page_size), 1, MS_ASYNC) == 0;
}

static void the_code_is_unmapped_with_its_registry(void** state) {
  (void)state;
  accy_registry* registry = open_registry(NULL);
  uint64_t address = 0;
  assert_ok(run_once(registry, "table_address", &address));
  assert_true(is_mapped(address));

  accy_registry_release(registry);
  assert_false(is_mapped(address));
}

static void a_damaged_object_is_refused_for_each_of_its_kernels(void** state) {
  (void)state;
  size_t size = 0;
  uint8_t* bytes = test_read_file(path, &size);
  const uint8_t table_start[64] = {1, 2, 3};
  uint8_t* table = memmem(bytes, size, table_start, sizeof table_start);
  assert_non_null(table);
  table[0] = 9;

  accy_registry* registry = NULL;
  uint64_t result = 0;
  assert_ok(accy_registry_decode(bytes, size, NULL, &registry));
  assert_refused(run_once(registry, "table_address", &result), ACCY_ERROR_INVALID_REGISTRY, "checksum");
  assert_refused(run_once(registry, "table_end", &result), ACCY_ERROR_INVALID_REGISTRY, "checksum");
  assert_ok(run_once(registry, "add_one", &result));
  accy_registry_release(registry);
  free(bytes);
}

typedef struct Racer {
  pthread_t thread;
  pthread_barrier_t* start;
  accy_registry* registry;
  accy_status status;
  uint64_t address;
} Racer;

static void* race(void* context) {
  Racer* racer = context;
  pthread_barrier_wait(racer->start);
  racer->status = run_once(racer->registry, "table_address", &racer->address);
  return NULL;
}

static void threads_that_race_to_link_an_object_end_with_one_copy(void** state) {
  (void)state;
  pthread_barrier_t start;
  assert_int_equal(pthread_barrier_init(&start, NULL, kThreadCount), 0);

  for (int round = 0; round < kRaceCount; ++round) {
    accy_registry* registry = open_registry(NULL);
    Racer racers[kThreadCount];
    for (int index = 0; index < kThreadCount; ++index) {
      racers[index] = (Racer){.start = &start, .registry = registry};
      assert_int_equal(pthread_create(&racers[index].thread, NULL, race, &racers[index]), 0);
    }
    for (int index = 0; index < kThreadCount; ++index) {
      assert_int_equal(pthread_join(racers[index].thread, NULL), 0);
      assert_int_equal(racers[index].status, ACCY_OK);
      assert_int_equal(racers[index].address, racers[0].address);
    }
    accy_registry_release(registry);
  }

  pthread_barrier_destroy(&start);
}

int main(int argument_count, char** arguments) {
  if (argument_count != 2 || accy_device_open("cpu", NULL, &device) != ACCY_OK) return 2;
  path = arguments[1];

  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_object_without_variables_is_linked_once_for_its_registry),
      cmocka_unit_test(variables_belong_to_one_executable_and_all_its_kernels),
      cmocka_unit_test(preparing_takes_nothing_from_the_registrys_allocator),
      cmocka_unit_test(an_arena_gets_back_all_that_an_executable_took),
      cmocka_unit_test(the_code_is_unmapped_with_its_registry),
      cmocka_unit_test(a_damaged_object_is_refused_for_each_of_its_kernels),
      cmocka_unit_test(threads_that_race_to_link_an_object_end_with_one_copy),
  };
  const int failures = cmocka_run_group_tests(tests, NULL, NULL);
  accy_device_release(device);
  return failures;
}
