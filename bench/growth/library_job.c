/* library_job JOB SIZE FILE [ENTRY]: one verified job of the C API. Each entry computes y = a + b. */
#include "../overhead/problem.h"

#include <string.h>

ACCY_KERNEL_DECLARE(add);

static accy_device* device;
static accy_registry* registry;
static Problem problem;

static accy_executable* load(const char* name) {
  accy_executable* executable = NULL;
  check(accy_executable_load(device, registry, name, NULL, &executable));
  return executable;
}

static void run_entry(const char* name, uint64_t count) {
  accy_executable* executable = load(name);
  for (uint64_t call = 0; call < count; ++call) {
    check(accy_run(executable, &problem.args));
  }
  verify(&problem);
  accy_executable_release(executable);
}

static void run_each_kernel(uint64_t count) {
  for (uint64_t index = 0; index < count; ++index) {
    char name[32];
    snprintf(name, sizeof name, "k%llu", (unsigned long long)index);
    run_entry(name, 1);
  }
}

/* All are alive at once, each with its own copy of the arguments. */
static void hold_bindings(const char* name, uint64_t count) {
  accy_executable* executable = load(name);
  accy_bindings** bindings = (accy_bindings**)calloc(count, sizeof *bindings);
  if (bindings == NULL) exit(1);

  for (uint64_t index = 0; index < count; ++index) {
    check(accy_bindings_prepare(executable, &problem.args, NULL, &bindings[index]));
  }
  for (uint64_t index = 0; index < count; ++index) {
    check(accy_launch(bindings[index], NULL));
    check(accy_bindings_complete(bindings[index]));
    verify(&problem);
    accy_bindings_release(bindings[index]);
  }

  free((void*)bindings);
  accy_executable_release(executable);
}

static void fill_and_copy(uint64_t length) {
  accy_buffer* buffers[2];
  check(accy_buffer_allocate(device, ACCY_MEMORY_DEVICE, length, ACCY_F32, &buffers[0]));
  check(accy_buffer_allocate(device, ACCY_MEMORY_PINNED, length, ACCY_F32, &buffers[1]));

  check(accy_fill(device, accy_buffer_slice(buffers[0]), accy_scalar_f32(3), NULL));
  check(accy_copy(device, accy_buffer_slice(buffers[1]), accy_buffer_slice(buffers[0]), NULL));
  check(accy_stream_synchronize(device, NULL));
  if (((const float*)accy_buffer_host_pointer(buffers[1]))[length - 1] != 3) exit(1);

  accy_buffer_release(buffers[0]);
  accy_buffer_release(buffers[1]);
}

static accy_status run(const char* job, uint64_t size, const char* entry) {
  if (strcmp(job, "once") == 0) {
    run_entry(entry, 1);
  } else if (strcmp(job, "repeat") == 0) {
    run_entry(entry, size);
  } else if (strcmp(job, "each") == 0 || strcmp(job, "linked") == 0) {
    run_each_kernel(size);
  } else if (strcmp(job, "hold") == 0) {
    hold_bindings(entry, size);
  } else if (strcmp(job, "copy") == 0) {
    fill_and_copy(size);
  } else {
    return strcmp(job, "check") == 0 ? accy_device_check(device, registry) : ACCY_ERROR_INVALID_ARGUMENT;
  }
  return ACCY_OK;
}

static int compare_symbols(const void* first, const void* second) {
  return strcmp(((const accy_linked_kernel*)first)->symbol, ((const accy_linked_kernel*)second)->symbol);
}

/* Links k0, k1 ... to one function, in a table that is sorted as the header of `accy embed` is. */
static const accy_linked_kernel* link_kernels(uint64_t count) {
  enum { kMostKernels = 1 << 16 };
  static char symbols[kMostKernels][8];
  static accy_linked_kernel table[kMostKernels];
  if (count > kMostKernels) exit(2);

  for (unsigned index = 0; index < count; ++index) {
    snprintf(symbols[index], sizeof symbols[index], "k%u", index);
    table[index] = (accy_linked_kernel){symbols[index], add, &add_accy_abi};
  }
  qsort(table, count, sizeof table[0], compare_symbols);
  return table;
}

int main(int argc, char** argv) {
  if (argc < 4) return 2;

  const uint64_t size = strtoull(argv[2], NULL, 10);
  const uint64_t linked_count = strcmp(argv[1], "linked") == 0 ? size : 0;
  const accy_registry_options options = {sizeof options, .linked_kernels = link_kernels(linked_count),
                                         .linked_kernel_count = linked_count};

  set_up_problem(&problem, kLength);
  check(accy_device_open("cpu", NULL, &device));
  check(accy_registry_open_file(argv[3], &options, &registry));
  check(run(argv[1], size, argv[4]));

  accy_registry_release(registry);
  accy_device_release(device);
  return 0;
}
