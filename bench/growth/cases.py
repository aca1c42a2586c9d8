"""What is measured: each feature through each interface, with its input's usual size."""

from collections.abc import Callable
from dataclasses import dataclass

import inputs


@dataclass(frozen=True)
class Input:
    write: Callable[..., None]  # takes a folder and a size
    usual: int
    unit: str
    small: int = 2


@dataclass(frozen=True)
class Case:
    feature: str
    input: Input
    command: str  # runs in the input's folder; `{size}` is its size, and `{root}` the repository
    needed_growth: int = 10  # how many times the work that ten times the input asks for


KERNELS = Input(inputs.kernels, 500, "kernels")
MODULES = Input(inputs.modules, 200, "kernels")
STATEFUL_MODULES = Input(inputs.modules_with_variables, 200, "kernels")
VERSIONS = Input(inputs.versions, 500, "versions")
VARIANTS = Input(inputs.variants, 200, "variants")
LINKED = Input(inputs.linked_kernels, 500, "kernels")
LARGE_CODE = Input(inputs.large_code, 100_000, "lines")
PIPELINE = Input(inputs.pipeline, 1000, "stages")
LONG_PROGRAM = Input(inputs.long_program, 2000, "steps")
CALLING_PROGRAM = Input(inputs.calling_program, 300, "kernels")
PROGRAMS = Input(inputs.programs, 500, "programs")
LOOP = Input(inputs.loop, 100_000, "trips")
ARRAYS = Input(inputs.arrays, 1_000_000, "elements")
LARGE_SPACE = Input(inputs.search_space, 500, "candidates")
SPACE = Input(inputs.search_space, 100, "candidates")
MEASURED_SPACE = Input(inputs.measured_space, 100, "candidates")
TABLE = Input(inputs.tuning_table, 1000, "records")
CALLS = Input(inputs.one_kernel, 1_000_000, "calls")
FEWER_CALLS = Input(inputs.one_kernel, 20_000, "calls")
ELEMENTS = Input(inputs.one_kernel, 1_000_000, "elements")
INDICES = Input(inputs.one_kernel, 20_000, "indices", small=64)

COMMAND = [
    Case("pack kernels", KERNELS, "accy pack accy.toml -o out"),
    Case("pack one PTX file's kernels", MODULES, "accy pack ptx.toml -o out"),
    Case("pack one object's kernels", MODULES, "accy pack cpu.toml -o out"),
    Case("pack versions", VERSIONS, "accy pack accy.toml -o out"),
    Case("pack variants", VARIANTS, "accy pack accy.toml -o out"),
    Case("pack a large kernel", LARGE_CODE, "accy pack accy.toml -o out"),
    Case("pack a bundle again", KERNELS, "accy pack app.accy -o out"),
    Case("pack a pipeline", PIPELINE, "accy pack accy.toml -o out"),
    Case("pack a long program", LONG_PROGRAM, "accy pack app.prog -o out"),
    Case("pack a program's calls", CALLING_PROGRAM, "accy pack accy.toml app.prog -o out"),
    Case("pack programs", PROGRAMS, "accy pack app.prog -o out"),
    Case("pack to format 10", KERNELS, "accy pack old.toml --format v10 -o out"),
    Case("pack from format 10", KERNELS, "accy pack old.bin -o out"),
    Case("pack a tuning table", TABLE, "accy pack app.accy --tuning table.json -o out"),
    Case("embed kernels", KERNELS, "accy embed app.accy --name app -o out.o --header out.h"),
    Case("embed one PTX file's kernels", MODULES, "accy embed ptx.accy --name app -o out.o"),
    Case("embed linked kernels", LINKED, "accy embed app.accy --name app -o out.o --header out.h"),
    Case("embed a large kernel", LARGE_CODE, "accy embed app.accy --name app -o out.o"),
    Case("embed as C", LARGE_CODE, "accy embed app.accy --name app -o out.c"),
    Case("inspect", KERNELS, "accy inspect app.accy"),
    Case("inspect --json", KERNELS, "accy inspect app.accy --json"),
    Case("inspect --for", KERNELS, "accy inspect app.accy --for sm_90"),
    Case("inspect one PTX file's kernels", MODULES, "accy inspect ptx.accy"),
    Case("inspect versions", VERSIONS, "accy inspect app.accy --for x86-64-v3"),
    Case("inspect variants", VARIANTS, "accy inspect app.accy --for x86-64-v3"),
    Case("inspect format 10", KERNELS, "accy inspect old.bin --for sm_90"),
    Case("inspect a long program", LONG_PROGRAM, "accy inspect app.accy --json"),
    Case("run", ARRAYS, "accy run app.accy k0 a=rows.npy b=rows.npy y=out.npy"),
    Case("run, Fortran order", ARRAYS, "accy run app.accy k0 a=columns.npy b=columns.npy y=out.npy"),
    Case("lower a long program", LONG_PROGRAM, "accy lower app.prog"),
    Case("lower programs", PROGRAMS, "accy lower app.prog"),
    *(Case(f"bindgen for {name}", KERNELS, f"accy bindgen app.accy --lang {name}") for name in ("c", "rust", "zig")),
    Case("bindgen versions", VERSIONS, "accy bindgen app.accy --lang c"),
    Case("plan", LARGE_SPACE, "accy plan kernel.toml --code add.o -o out/plan.json"),
    Case("bench", SPACE, "accy bench plan/plan.json --fresh"),
    Case("bench --merge", MEASURED_SPACE, "accy bench plan/plan.json --merge plan/results.json -o out.json"),
    Case("tune", INDICES, "accy tune scatter_add axis={size} count={size} --device cpu --repeats 10 -o out.json"),
    Case("tune --merge", TABLE, "accy tune --merge table.json table.json -o out.json"),
    Case("devices", Input(inputs.one_kernel, 1, "", small=1), "accy devices", needed_growth=1),
]

LIBRARY = [
    Case("open a file, run one kernel", KERNELS, "library_job once 1 app.accy k1", needed_growth=1),
    Case("check a device", KERNELS, "library_job check 1 app.accy"),
    Case("load and run each kernel", KERNELS, "library_job each {size} app.accy"),
    Case("the same, from one object", MODULES, "library_job each {size} app.accy"),
    Case("the same, with variables", STATEFUL_MODULES, "library_job each {size} app.accy"),
    Case("load and run each linked kernel", LINKED, "library_job linked {size} app.accy"),
    Case("choose among variants", VARIANTS, "library_job once 1 app.accy k0"),
    Case("load and run a program's calls", CALLING_PROGRAM, "library_job once 1 app.accy long"),
    Case("load and run each program", PROGRAMS, "library_job each {size} app.accy"),
    Case("load and run a pipeline", PIPELINE, "library_job once 1 app.accy long"),
    Case("load and run a long program", LONG_PROGRAM, "library_job once 1 app.accy long"),
    Case("run a loop", LOOP, "library_job once 1 app.accy long"),
    Case("accy_run", FEWER_CALLS, "library_job repeat {size} app.accy k0"),
    Case("hold copying bindings", FEWER_CALLS, "library_job hold {size} app.accy k0"),
    Case("allocate, fill and copy", ELEMENTS, "library_job copy {size} app.accy"),
]


def contender_cases(library: str) -> list[Case]:
    """What every language can do, through its contender in bench/languages."""
    job = f"contender_job {{root}}/{library}"
    return [
        Case("describe each entry", KERNELS, f"{job} describe {{size}} app.accy"),
        Case("the same, in format 10", KERNELS, f"{job} describe {{size}} old.bin"),
        *(Case(name, CALLS, f"{job} {name} {{size}}") for name in ("launch", "rebind")),
        *(Case(name, ELEMENTS, f"{job} {name} {{size}}") for name in ("gather", "scatter", "scatter_add")),
    ]


INTERFACES = {
    "accy": COMMAND,
    "C": LIBRARY + contender_cases("build/bench/languages/libgenerated.so"),
    "Rust": contender_cases("build-checks/bench-languages/rust/release/libcontender.so"),
    "Zig": contender_cases("build-checks/bench-languages/zig/lib/libcontender.so"),
}
