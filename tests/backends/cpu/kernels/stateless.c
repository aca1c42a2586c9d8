/* Two kernels of an object without variables, which is large enough for its checksum to be remembered. */
#include "accy_kernel.h"

static const uint8_t kTable[8192] = {1, 2, 3};

ACCY_KERNEL(table_address) {
  *(uint64_t*)call->args[0].as.pointer = (uintptr_t)kTable;
  return 0;
}

ACCY_KERNEL(table_end) {
  *(uint64_t*)call->args[0].as.pointer = (uintptr_t)kTable + sizeof kTable;
  return 0;
}
