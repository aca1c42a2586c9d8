"""The examples of the reference pages work as written. It needs an installed accy."""

import json
import re

from fixtures import npy
from manual import Reader, block, page_text
from workspace import toml_table

LENGTH = 1504
COMPILE = "cc -O3 -fPIC $(pkg-config --cflags accy) -c"
LINK = "$(pkg-config --cflags --libs accy)"

# saxpy with a slice's pointer and length for each buffer, as Rust passes them. It stores only y[0] = a.
RUST_PTX = """.version 7.0
.target sm_75
.address_size 64
.visible .entry saxpy(.param .f32 a, .param .u64 x, .param .u64 x_len, .param .u64 b, .param .u64 b_len,
                      .param .u64 y, .param .u64 y_len) {
  .reg .f32 %value;
  .reg .u64 %address;
  ld.param.f32 %value, [a];
  ld.param.u64 %address, [y];
  st.f32 [%address], %value;
  ret;
}
"""

SCAN = """#include <accy_kernel.h>
#define BUFFER(index) ((float*)call->args[index].as.pointer)
#define EACH(i) \\
  const accy_kernel_range items = accy_kernel_items(call, first_group, end_group, call->args[0].length); \\
  for (uint64_t i = items.begin; i < items.end; ++i)
ACCY_KERNEL(scan_blocks) {
  EACH(i) BUFFER(2)[i / 256] = BUFFER(0)[i] = BUFFER(1)[i] + (i % 256 ? BUFFER(0)[i - 1] : 0);
  return 0;
}
ACCY_KERNEL(scan_sums) {
  for (uint64_t i = 1; i < call->args[0].length; ++i) BUFFER(0)[i] += BUFFER(0)[i - 1];
  return 0;
}
ACCY_KERNEL(add_offsets) {
  EACH(i) BUFFER(0)[i] += i < 256 ? 0 : BUFFER(1)[i / 256 - 1];
  return 0;
}
"""

SCAN_KERNELS = {
    "scan_blocks": (["out y: f32[n]", "in x: f32[n]", "out sums: f32[ceil_div(n, 256)]"], "ceil_div(n, 256)"),
    "scan_sums": (["inout sums: f32[n]"], 1),
    "add_offsets": (["inout y: f32[n]", "in sums: f32[ceil_div(n, 256)]"], "ceil_div(n, 256)"),
}

GATHER = """#include <accy.h>
#include <stdio.h>
static float table[50257 * 768], out[2 * 768];
int main(void) {{
  const int64_t tokens[] = {{50256, 3}};
  const uint64_t count = 2;
  accy_device* device;
  if (accy_device_open("cpu", NULL, &device)) return 1;
  table[50256 * 768] = 5;
  table[3 * 768 + 767] = 7;
  {}
  printf("%d %g %g\\n", status, out[0], out[2 * 768 - 1]);
}}
"""

SCALE_CUDA = """extern "C" __global__ void scale(float* y, const float* x, float a) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < 2048) y[i] = a * x[i];
}
"""


class Page(Reader):
    def setUp(self):
        super().setUp()
        self.write("x.npy", npy(range(LENGTH)))
        self.write("b.npy", npy([7] * LENGTH))

    def write_saxpy(self):
        """The manifests page's kernel, with the files that it names."""
        self.write("accy.toml", block("manifests.md", "[[kernel]]"))
        self.copy("examples/c/saxpy", "saxpy.c", "saxpy.cu")
        self.replace("saxpy.cu", "unsigned long long n", "unsigned n")
        self.shell(f"{COMPILE} saxpy.c; {COMPILE} -march=x86-64-v3 saxpy.c -o saxpy.avx2.o; nvcc -ptx saxpy.cu")

    def write_pagerank(self):
        """A ring of four nodes, whose ranks grow by `base` in each trip."""
        self.write("pagerank.prog", block("programs.md", "program pagerank"))
        self.write("src.npy", npy([0, 1, 2, 3], "<i4"))
        self.write("dst.npy", npy([1, 2, 3, 0], "<i4"))
        self.write("share.npy", npy([1] * 4))
        self.write("start.npy", npy([1, 2, 3, 4]))

    def assert_saxpy(self):
        self.assertEqual(self.floats("y.npy", LENGTH), [2 * i + 7 for i in range(LENGTH)])

    def first_variant(self, target):
        (entry,) = self.entries("app.accy", "--for", target)
        return entry["variants"][0]["label"]


class CpuKernels(Page):
    def test_the_kernel_builds_and_runs_with_its_variant(self):
        source, variant = block("cpu-kernels.md", "ACCY_KERNEL"), block("cpu-kernels.md", "[[kernel.variant]]")
        keys = re.search(r"/\* (.*) \*/", source)[1].replace("], ", "]\n")
        self.write("scale.c", source)
        self.write("accy.toml", f'[[kernel]]\nname = "scale"\n{keys}\nfiles = ["scale.o"]\n{variant}')

        self.shell(re.search(r"`(cc .*scale\.c)`", page_text("cpu-kernels.md"))[1])
        self.shell(re.search("# (cc .*)", variant)[1] + " $(pkg-config --cflags accy) scale.c -o scale.avx2.o")
        self.shell("accy pack accy.toml -o app.accy; accy run app.accy scale x=x.npy a=3 y=y.npy")
        self.assertEqual(self.floats("y.npy", LENGTH), [3 * i for i in range(LENGTH)])
        self.assertEqual(
            [self.first_variant("x86-64-v2"), self.first_variant("x86-64-v3")], ["scale.o", "scale.avx2.o"]
        )


class Manifests(Page):
    def test_the_manifest_runs_on_each_device(self):
        self.write_saxpy()
        self.accy("pack", "accy.toml", "-o", "app.accy")
        self.assertEqual(self.first_variant("x86-64-v3"), "saxpy.avx2.o")

        for device in "cpu", "cuda":
            self.write("y.npy", "")
            self.shell(f"{block('command.md', 'accy run FILE').splitlines()[1]} --device {device}")
            self.assert_saxpy()

    def test_the_error_is_quoted_exactly(self):
        self.write_saxpy()
        self.replace("accy.toml", "in b: f32", "in b: fp32")
        result = self.refused(["pack", "accy.toml", "-o", "app.accy"])
        self.assertEqual(result.stderr, block("manifests.md", "unknown type"))

    def test_the_importing_page_quotes_its_error(self):
        self.write("saxpy.cu", 'extern "C" __global__ void saxpy(float* y, const float* x, float a) { *y = a * *x; }')
        self.shell(block("cuda.md", "nvcc -ptx"))
        for file in "saxpy.sm_90.cubin", "saxpy.ptx":
            args = ["out y: f32[n]", "in x: f32[n]", "a: f32"]
            self.write(
                "accy.toml", toml_table("kernel", dict(name="saxpy", args=args, grid=[1], block=[1], files=[file]))
            )
            self.accy("pack", "accy.toml", "-o", "app.accy")

        self.replace("accy.toml", "a: f32", "a: f64")
        self.refused(
            ["pack", "accy.toml", "-o", "app.accy"], block("importing.md", "does not match").partition("...")[0]
        )

    def test_a_variant_takes_its_own_parameters(self):
        self.write("saxpy_rust.ptx", RUST_PTX)
        head = block("manifests.md", "[[kernel]]").partition("files =")[0]
        self.write("accy.toml", head + block("manifests.md", "params ="))
        self.shell("accy pack accy.toml -o app.accy; accy run app.accy saxpy x=x.npy b=b.npy a=2.5 y=y.npy")
        self.assertEqual(self.floats("y.npy", LENGTH)[0], 2.5)

    def test_the_c_api_page_infers_only_the_height(self):
        keys = block("c-api.md", "args =")
        self.write("accy.toml", f'[[kernel]]\nname = "crop"\n{keys}grid = [1]\nvariant = [{{ symbol = "crop" }}]\n')
        self.accy("pack", "accy.toml", "-o", "app.accy")
        (entry,) = self.entries("app.accy")
        self.assertEqual((entry["dims"], entry["scalars"]), (["height", "width", "stride"], []))


class Programs(Page):
    def test_the_pipeline_sums(self):
        self.write("scan.c", SCAN)
        kernels = (
            toml_table("kernel", dict(name=name, args=args, grid=[grid], files=["scan.o"]))
            for name, (args, grid) in SCAN_KERNELS.items()
        )
        self.write("accy.toml", "".join(kernels) + block("programs.md", "[[pipeline]]"))
        self.shell(f"{COMPILE} scan.c; accy pack accy.toml -o app.accy; accy run app.accy prefix_sum x=x.npy y=y.npy")
        self.assertEqual(self.floats("y.npy", LENGTH), [i * (i + 1) / 2 for i in range(LENGTH)])

    def test_the_program_ranks(self):
        self.write_pagerank()
        self.shell(block("programs.md", "accy pack pagerank.prog"))
        for found, expected in zip(self.floats("rank.npy", 4), [3.05, 4.05, 1.05, 2.05], strict=True):
            self.assertAlmostEqual(found, expected, places=4)

    def test_lowering_prints_the_quoted_call(self):
        command, call = block("programs.md", "$ accy lower").splitlines()
        self.write("take.prog", "program take(d: f32[2, 8, 3], i: i32[5]) { y = gather(d, i, axis=1) return y }")
        self.assertIn(call, self.shell(command.removeprefix("$ ")))


class Indexing(Page):
    def test_the_lookup_compiles_and_gathers(self):
        self.write("main.c", GATHER.format(block("indexing.md", "accy_gather(")))
        self.assertEqual(self.shell(f"cc -Wall -Werror main.c {LINK}; ./a.out"), "0 5 7\n")

    def test_bad_indices_give_the_tabled_results(self):
        rows = re.findall(
            r"\| `ACCY_BAD_INDEX_(\w+)`.*\| `(\[.*\])` \| `(\w+)`(?:, (.*))? \|", page_text("indexing.md")
        )
        self.assertEqual(len(rows), 4)
        for policy, expected, status, position in rows:
            call = f"""const float data[] = {{10, 20, 30}};
              const int32_t indices[] = {{0, -1, 3, -4}};
              accy_index_options options = {{sizeof options, .bad_index = ACCY_BAD_INDEX_{policy}}};
              accy_status status = accy_gather(device, accy_slice_host(out, 4, ACCY_F32),
                  accy_slice_host_const(data, 3, ACCY_F32), accy_slice_host_const(indices, 4, ACCY_I32),
                  (accy_index_shape){{1, 3, 1}}, &options);
              printf("[%g, %g, %g, %g] %s\\n", out[0], out[1], out[2], out[3], accy_last_error());
              return status != {status};"""
            self.write("main.c", GATHER.format(call))
            output = self.shell(f"cc main.c {LINK}; ./a.out")
            self.assertTrue(output.startswith(expected) and position in output, output)

    def test_the_schedule_names_can_be_called(self):
        gather, scatter_add = block("indexing.md", "accy.kernel.indexing").split()
        self.write(
            "app.prog",
            f"program both(d: f32[9], i: i32[n], bins: i32[100]) {{\n"
            f"  y = {gather}(d, i)\n  z = {scatter_add}(bins, i, i)\n  return y, z\n}}",
        )
        lowered = self.accy("lower", "app.prog")
        self.assertTrue(gather in lowered and scatter_add in lowered, lowered)


class Tuning(Page):
    def setUp(self):
        super().setUp()
        self.write("kernel.toml", block("tuning.md", "[dims.block_x]"))
        self.write("scale.c", block("cpu-kernels.md", "ACCY_KERNEL"))
        self.listing, self.compiling, self.prebuilt = block("tuning.md", "accy plan kernel.toml").splitlines()

    def assert_winner_packs(self):
        self.accy("pack", "--tuning", "run/results.json", "-o", "winner.accy")
        self.assertEqual([entry["name"] for entry in self.entries("winner.accy")], ["scale"])

    def test_a_compiled_plan_has_a_winner(self):
        self.assertEqual(len(self.shell(self.listing).splitlines()), 6)
        self.shell(self.compiling)
        self.shell(re.sub(r" \[.*", "", block("tuning.md", "[--budget")))
        self.assert_winner_packs()

    def test_a_prebuilt_plan_is_split_among_four_gpus(self):
        # The simulated driver interprets each thread, and no GPU has groups of 4,096.
        self.replace("kernel.toml", "elements = 100000", "elements = 2048\nwarmup = 1\nrepeats = 10")
        self.replace("kernel.toml", "[256, 4096]", "[256, 512]")
        self.write("scale.cu", SCALE_CUDA)
        self.shell("mkdir ptx; nvcc -ptx scale.cu; for n in 1 4 8; do cp scale.ptx ptx/unroll$n.ptx; done")
        self.shell(self.prebuilt)
        self.shell(block("tuning.md", "--shard"), "CUDA_SIM_DEVICES=86,86,86,86")
        self.assert_winner_packs()

    def test_each_tune_command_measures_its_subject(self):
        self.write_saxpy()
        self.write_pagerank()
        self.shell("nvcc -ptx --use_fast_math saxpy.cu -o fast.ptx")
        self.replace("accy.toml", '"saxpy.ptx"', '"saxpy.ptx", "fast.ptx"')
        self.accy("pack", "accy.toml", "pagerank.prog", "-o", "app.accy")

        # The sizes shrink to suit the simulated driver, which is the default device here.
        commands = re.sub(r"=(\d{6,})", lambda size: f"={size[1][:3]}", block("tuning.md", "accy tune scatter_add"))
        outputs = [self.shell(line.replace("accy tune", "accy tune --repeats 10")) for line in commands.splitlines()]
        subjects = ["axis 100, count 100, inner 16", "axis 100, count 4,", "saxpy.ptx"]
        for output, subject in zip(outputs[:3], subjects, strict=True):
            self.assertIn(subject, output)
        self.assertEqual(json.loads(self.read("tuning.json"))["schema"], "accy.tuning")
        self.assertEqual(len(self.entries("app.accy")), 2)

    def test_the_table_is_packed_whole(self):
        self.write_saxpy()
        self.write("tuning.json", block("tuning.md", '"schema"'))
        self.accy("pack", "accy.toml", "--tuning", "tuning.json", "-o", "app.accy")

        (registry,) = json.loads(self.accy("inspect", "app.accy", "--json"))["registries"]
        written = json.loads(self.read("tuning.json"))["records"]
        self.assertCountEqual([record["target"] for record in registry["tuning"]], [r["target"] for r in written])


class Command(Page):
    def setUp(self):
        super().setUp()
        self.write_saxpy()
        self.write("accy.toml", block("manifests.md", "[[kernel]]").partition("files =")[0] + 'files = ["saxpy.o"]\n')
        self.accy("pack", "accy.toml", "-o", "app.accy")

    def test_inspect_prints_the_quoted_listing(self):
        command, _, listing = block("command.md", "$ accy inspect").partition("\n")
        found = self.shell(command.removeprefix("$ "))
        self.assertEqual(*(re.sub(r"\d+ bytes", "N bytes", text) for text in (found, listing)))

    def test_an_embedded_registry_opens(self):
        include, _, body = block("embedding.md", "app_registry").partition("\n")
        self.write("main.c", f"{include}\nint main(void) {{{body}return status; }}")
        self.shell(block("embedding.md", "accy embed") + "./a.out")
