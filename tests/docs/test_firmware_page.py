"""The firmware page's commands build the example, and then a program of one's own. It needs an installed accy."""

import re
import shutil

from command import ROOT
from manual import Reader, block

SOURCES = ["cmake", "cross", "examples", "include", "pkgconfig", "src"]
EXAMPLE = "examples/c/firmware"

# The page's block has the arena and the options.
MAIN = """#include <stdalign.h>
#include "app.h"
#include "board.h"
static int16_t samples[256] = {{[70] = 18, [71] = 18}};
static int32_t peaks[4];
int main(void) {{
  {}
  accy_registry* registry;
  accy_device* device;
  accy_executable* envelope;
  accy_slice input = accy_slice_host_const(samples, 256, ACCY_I16), output = accy_slice_host(peaks, 4, ACCY_I32);
  accy_scalar offset = accy_scalar_i32(0);
  accy_args args = {{sizeof args, &input, 1, &output, 1, &offset, 1}};
  if (app_registry(&registry_options, &registry) || accy_device_open("cpu", &device_options, &device) ||
      accy_executable_load(device, registry, "envelope", NULL, &envelope) || accy_run(envelope, &args)) return 1;
  board_print_number((uint32_t)peaks[1]);
  return arena.needed != sizeof memory;
}}
"""

LINK = f"""arm-none-eabi-gcc -mcpu=cortex-m3 -mthumb -Os -Iinclude -I. -I{EXAMPLE} --specs=nano.specs -nostartfiles \
  -T {EXAMPLE}/cortex_m.ld main.c {EXAMPLE}/kernels.c {EXAMPLE}/board_cortex_m.c app.o build-m3/src/api/libaccy.a \
  -Wl,--gc-sections -o own"""


class Firmware(Reader):
    def test_the_example_and_a_program_of_ones_own_run_under_qemu(self):
        self.need("arm-none-eabi-gcc", "qemu-system-arm")
        for folder in SOURCES:
            shutil.copytree(ROOT / folder, self.folder / folder, ignore=shutil.ignore_patterns("target", ".zig-cache"))
        self.copy(".", "meson.build", "meson_options.txt", "LICENSE")

        *building, running = block("firmware.md", "meson setup").splitlines()
        running += " 2>&1 </dev/null"
        self.shell("\n".join(building))
        self.assertEqual(self.shell(running), block("firmware.md", "peaks:"))

        self.copy(EXAMPLE, "accy.toml")
        self.write("main.c", MAIN.format(block("firmware.md", "accy_arena_allocator")))
        self.shell(block("firmware.md", "accy pack") + LINK)
        self.assertEqual(self.shell(re.sub(r"-kernel \S+", "-kernel own", running)), "18")
