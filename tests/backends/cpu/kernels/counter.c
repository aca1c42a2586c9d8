/* Two kernels that share a variable. */
#include "accy_kernel.h"

static uint64_t counter = 100;

ACCY_KERNEL(add_one) {
  *(uint64_t*)call->args[0].as.pointer = counter += 1;
  return 0;
}

ACCY_KERNEL(add_ten) {
  *(uint64_t*)call->args[0].as.pointer = counter += 10;
  return 0;
}
