"""Writes the inputs of the cases, at any size. Every entry computes y = a + b, so that one check serves all."""

import json
import struct
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COMPILE = ["cc", "-fPIC", "-c", f"-I{ROOT}/include"]

PTX_HEAD = ".version 7.0\n.target sm_75\n.address_size 64\n"
PARAMETERS = "a: f32[n], b: f32[n]"
SIGNATURE = 'args = ["out y: f32[n]", "in a: f32[n]", "in b: f32[n]"]\n'
GEOMETRY = 'grid = ["ceil_div(n, 256)"]\nblock = [256]\n'


def run(folder: Path, *command: str | Path) -> None:
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def pack(folder: Path, *inputs: str) -> None:
    run(folder, "accy", "pack", *inputs, "-o", "app.accy")


def ptx_entry(name: str, lines: int = 100) -> str:
    body = "".join(f"\tadd.s32 %r1, %r2, {line};\n" for line in range(lines))
    return f".visible .entry {name}(.param .u64 y, .param .u64 a, .param .u64 b)\n{{\n{body}\tret;\n}}\n"


def kernel(name: str, *variants: str, geometry: str = GEOMETRY) -> str:
    return f'[[kernel]]\nname = "{name}"\n{SIGNATURE}{geometry}' + "".join(variants)


def variant(file: str, entry: str) -> str:
    return f'[[kernel.variant]]\nfile = "{file}"\nentry = "{entry}"\n'


def one_kernel(folder: Path, _size: int) -> None:
    run(folder, *COMPILE, "-O2", ROOT / "bench/overhead/add.c")
    (folder / "accy.toml").write_text(kernel("k0", variant("add.o", "add")))
    pack(folder, "accy.toml")


def kernels(folder: Path, count: int) -> None:
    """Each has a PTX file of its own, and all share one for the CPU. `old.toml` suits format 10."""
    one_kernel(folder, count)
    names = [f"k{index}" for index in range(count)]
    for name in names:
        (folder / f"{name}.ptx").write_text(PTX_HEAD + ptx_entry(name))

    both = (kernel(name, variant(f"{name}.ptx", name), variant("add.o", "add")) for name in names)
    (folder / "accy.toml").write_text("".join(both))
    pack(folder, "accy.toml")

    fixed_grid = "grid = [1]\nblock = [256]\n"
    old = (kernel(name, variant(f"{name}.ptx", name), geometry=fixed_grid) for name in names)
    (folder / "old.toml").write_text("".join(old))
    run(folder, "accy", "pack", "old.toml", "--format", "v10", "-o", "old.bin")


def modules(folder: Path, count: int, variables: str = "") -> None:
    """One PTX file and one CPU object, each of which holds all the kernels."""
    names = [f"k{index}" for index in range(count)]
    (folder / "all.ptx").write_text(PTX_HEAD + "".join(map(ptx_entry, names)))
    calls = "".join(f"ACCY_KERNEL({name}) {{ return add(call, first_group, end_group); }}\n" for name in names)
    (folder / "all.c").write_text((ROOT / "bench/overhead/add.c").read_text() + variables + calls)
    run(folder, *COMPILE, "all.c")

    for manifest, file in ("ptx.toml", "all.ptx"), ("cpu.toml", "all.o"):
        (folder / manifest).write_text("".join(kernel(name, variant(file, name)) for name in names))
    pack(folder, "cpu.toml")
    run(folder, "accy", "pack", "ptx.toml", "-o", "ptx.accy")


def modules_with_variables(folder: Path, count: int) -> None:
    modules(folder, count, "int counter;\n")


def versions(folder: Path, count: int) -> None:
    one_kernel(folder, count)
    texts = (kernel("k0", f"version = {version + 1}\n", variant("add.o", "add")) for version in range(count))
    (folder / "accy.toml").write_text("".join(texts))
    pack(folder, "accy.toml")


def variants(folder: Path, count: int) -> None:
    """Only the last suits a call."""
    one_kernel(folder, count)
    choosy = (variant("add.o", "add") + f'where = ["n == {100 + index}"]\n' for index in range(count - 1))
    (folder / "accy.toml").write_text(kernel("k0", *choosy, variant("add.o", "add")))
    pack(folder, "accy.toml")


def linked_kernels(folder: Path, count: int) -> None:
    texts = (kernel(f"k{index}", f'[[kernel.variant]]\nsymbol = "k{index}"\n') for index in range(count))
    (folder / "accy.toml").write_text("".join(texts))
    pack(folder, "accy.toml")


def large_code(folder: Path, lines: int) -> None:
    (folder / "k0.ptx").write_text(PTX_HEAD + ptx_entry("k0", lines))
    (folder / "accy.toml").write_text(kernel("k0", variant("k0.ptx", "k0")))
    pack(folder, "accy.toml")


def pipeline(folder: Path, stages: int) -> None:
    one_kernel(folder, stages)
    temporaries = [f"t{stage}: f32[n]" for stage in range(stages - 1)]
    calls = [f"k0(t{stage}, a, b)" for stage in range(stages - 1)] + ["k0(y, a, b)"]
    with (folder / "accy.toml").open("a") as manifest:
        manifest.write(f'[[pipeline]]\nname = "long"\n{SIGNATURE}')
        manifest.write(f"temporaries = {json.dumps(temporaries)}\nstages = {json.dumps(calls)}\n")
    pack(folder, "accy.toml")


def write_programs(folder: Path, text: str) -> None:
    (folder / "app.prog").write_text(text)
    pack(folder, "app.prog")


def long_program(folder: Path, steps: int) -> None:
    """Each step also reads the value of a tenth of the program earlier, so that many are alive at once."""
    lines = [f"v{step} = max(v{step - 1}, v{max(step - 1 - steps // 10, 0)})\n" for step in range(1, steps)]
    write_programs(folder, f"program long({PARAMETERS}) {{\nv0 = add(a, b)\n{''.join(lines)}return v{steps - 1} }}")


def calling_program(folder: Path, count: int) -> None:
    """Calls as many different kernels as it has steps."""
    kernels(folder, count)
    calls = "".join(f"y = max(y, k{index}(a, b))\n" for index in range(1, count))
    (folder / "app.prog").write_text(f"program long({PARAMETERS}) {{\ny = k0(a, b)\n{calls}return y }}")
    pack(folder, "accy.toml", "app.prog")


def programs(folder: Path, count: int) -> None:
    texts = (f"program k{index}({PARAMETERS}) {{ y = add(a, b) return y }}\n" for index in range(count))
    write_programs(folder, "".join(texts))


def loop(folder: Path, trips: int) -> None:
    body = f"y = repeat {trips} (r = add(a, b)) {{ yield max(r, a) }} return y"
    write_programs(folder, f"program long({PARAMETERS}) {{ {body} }}")


def write_array(path: Path, shape: tuple[int, int], is_fortran: bool = False) -> None:
    header = repr({"descr": "<f4", "fortran_order": is_fortran, "shape": shape}).ljust(117).encode() + b"\n"
    ones = struct.pack("<f", 1) * shape[0] * shape[1]
    path.write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + ones)


def arrays(folder: Path, length: int) -> None:
    one_kernel(folder, length)
    shape = (min(length, 1000), max(length // 1000, 1))
    write_array(folder / "rows.npy", shape)
    write_array(folder / "columns.npy", shape, is_fortran=True)


def search_space(folder: Path, candidates: int) -> None:
    one_kernel(folder, candidates)
    buffers = ", ".join(f'{{ kind = "{kind}_f32", len = "elements" }}' for kind in ("out", "in", "in"))
    (folder / "kernel.toml").write_text(
        f'[kernel]\nname = "add"\nentry = "add"\n[dims.block_x]\nvalues = {list(range(1, candidates + 1))}\n'
        f'[bench]\nelements = 1024\ngrid_x = "ceil_div(elements, block_x)"\nargs = [{buffers}]\n'
    )
    run(folder, "accy", "plan", "kernel.toml", "--code", "add.o", "-o", "plan/plan.json")


def measured_space(folder: Path, candidates: int) -> None:
    search_space(folder, candidates)
    run(folder, "accy", "bench", "plan/plan.json")


def tuning_table(folder: Path, count: int) -> None:
    one_kernel(folder, count)
    record = {
        "device": "Example GPU, sm_90", "family": "gather", "family_version": 1, "dtype": "f32", "index_bits": 32,
        "target": "accy.kernel.indexing.gather_family_32_f32", "median_ns": 900, "runner_up_median_ns": 1000,
        "samples": 30,
    }
    records = [record | {"extents": {"axis": 8, "count": 64 + index, "inner": 3, "outer": 2}} for index in range(count)]
    (folder / "table.json").write_text(json.dumps({"schema": "accy.tuning", "version": 1, "records": records}))
