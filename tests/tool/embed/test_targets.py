"""Objects for other machines and systems link with those targets' own code. Nothing here is run."""

import glob
import itertools
import re
import shutil
import struct
import unittest

from embedding import EMBED, Embedding
from workspace import INCLUDE

# The stand-in for the library keeps the links free of any C runtime.
START = """#include "app.h"
accy_status accy_registry_decode_without_library(const void* bytes, size_t size, const accy_registry_options* options,
                                                 accy_registry** out) { return ((const uint8_t*)bytes)[size - 1]; }
int start(void) { return app_registry(NULL, NULL); }
"""

ARM_HARD = ["--target=thumbv7em-none-eabihf", "-mfpu=fpv4-sp-d16"]


def riscv(architecture, abi):
    return [f"--target=riscv{architecture[2:4]}", f"-march={architecture}", f"-mabi={abi}", "-mno-relax"]


# The triple given to accy, clang's options for the same ABI, and GNU's linker for it.
X86_LD, AARCH64_LD, ARM_LD = ["x86_64-linux-gnu-ld"], ["aarch64-linux-gnu-ld"], ["arm-none-eabi-ld"]
RISCV64_LD, RISCV32_LD = ["riscv64-linux-gnu-ld"], ["riscv64-linux-gnu-ld", "-melf32lriscv"]
ELF_TARGETS = [
    ("x86_64-unknown-linux-gnu", ["--target=x86_64-linux", "-fcf-protection"], X86_LD),
    ("aarch64-linux-gnu", ["--target=aarch64-linux", "-mbranch-protection=standard"], AARCH64_LD),
    ("arm-none-eabi", ["--target=thumbv7m-none-eabi"], ARM_LD),
    ("thumbv7em-none-eabihf", ARM_HARD, ARM_LD),
    ("riscv64-linux-gnu", riscv("rv64gc", "lp64d"), RISCV64_LD),
    ("riscv64a23-unknown-linux-gnu", riscv("rv64gc", "lp64d"), RISCV64_LD),
    ("riscv64gc-unknown-none-elf", riscv("rv64gc", "lp64d"), RISCV64_LD),
    ("riscv64-unknown-elf-lp64", riscv("rv64imac", "lp64"), RISCV64_LD),
    ("riscv32imac-unknown-none-elf", riscv("rv32imac", "ilp32"), RISCV32_LD),
    ("riscv32imafc-unknown-none-elf", riscv("rv32imafc", "ilp32f"), RISCV32_LD),
    ("riscv32-unknown-elf-ilp32d", riscv("rv32gc", "ilp32d"), RISCV32_LD),
]


class Targets(Embedding):
    def setUp(self):
        super().setUp()
        self.need("clang")
        self.embed_answer()
        self.write("start.c", START)
        self.write("byte.c", "const char one_byte = 1;\n")

    def compile(self, triple, flags):
        self.accy(*EMBED, "-o", "app.o", "--target", triple)
        self.succeed("clang", *flags, "-ffreestanding", INCLUDE, "-c", "start.c", "byte.c")

    def abi(self, name):
        """The file's machine, its flags, and its control-flow protection."""
        return re.findall(r"(?:Class|Machine|Flags|feature): .*", self.succeed("readelf", "-hn", name))

    def assert_links_in_any_order(self, linker):
        command = [*linker, "--fatal-warnings", "-e", "start", "-o", "linked"]
        self.succeed(
            *command,
            "start.o",
            "--unresolved-symbols=ignore-all",
            "--defsym=app_accy_data=start",
            "--defsym=app_accy_size=start",
        )
        abi = self.abi("linked")

        for order in itertools.permutations(["app.o", "byte.o", "start.o"]):
            self.succeed(*command, *order)
            self.assert_read_only("linked")
            self.assertEqual(self.abi("linked"), abi)

    def test_elf_with_lld(self):
        self.need("ld.lld")
        for triple, flags, _ in ELF_TARGETS:
            with self.subTest(triple):
                self.compile(triple, flags)
                self.assert_links_in_any_order(["ld.lld"])

    def test_elf_with_gnu_ld(self):
        for triple, flags, linker in ELF_TARGETS:
            with self.subTest(triple):
                self.need(linker[0])
                self.compile(triple, flags)
                self.assert_links_in_any_order(linker)

    def test_the_float_abi_is_in_the_flags(self):
        for triple, flags in {
            "arm-linux-gnueabihf": "hard-float",
            "arm-none-eabi": "soft-float",
            "riscv32e": "RVE",
        }.items():
            self.accy(*EMBED, "-o", "app.o", "--target", triple)
            self.assertIn(flags, self.succeed("readelf", "-h", "app.o"))

    def test_each_spelling_of_windows_gives_coff(self):
        for triple in ["x86_64-pc-cygwin", "x86_64-pc-msys", "x86_64-unknown-uefi"]:
            self.accy(*EMBED, "-o", "app.o", "--target", triple)
            self.assertEqual(self.read("app.o")[:2], b"\x64\x86", triple)

    def assert_size_follows_registry(self, name):
        size = len(self.read("app.accy"))
        end = self.assert_holds_registry(name) + size + -size % 8
        self.assertEqual(struct.unpack_from("<Q", self.read(name), end), (size,))

    def test_mach_o_with_lld(self):
        # Debian installs this linker under its version's name only.
        linker = shutil.which("ld64.lld") or max(glob.glob("/usr/bin/ld64.lld-*"), default="ld64.lld")
        self.need(linker, "llvm-nm")
        for triple, architecture, platform in [
            ("x86_64-apple-macos11", "x86_64", "macos"),
            ("arm64-apple-macos11", "arm64", "macos"),
            ("arm64-apple-ios14", "arm64", "ios"),
            ("arm64-apple-ios14-simulator", "arm64", "ios-simulator"),
        ]:
            with self.subTest(triple):
                self.compile(triple, [f"--target={triple}"])
                options = ["-arch", architecture, "-platform_version", platform, "14", "14", "-dylib", "-dead_strip"]
                self.succeed(linker, *options, "byte.o", "app.o", "start.o", "-o", "linked")

                self.assert_size_follows_registry("linked")
                symbols = self.succeed("llvm-nm", "-m", "linked")
                self.assertRegex(symbols, r"[048c]0 \(__TEXT,__const\) non-external .*_app_accy_data")

    def test_coff_with_lld(self):
        self.need("lld-link", "llvm-readobj")
        for triple in ["x86_64-pc-windows-msvc", "aarch64-pc-windows-msvc"]:
            with self.subTest(triple):
                self.compile(triple, [f"--target={triple}"])
                options = ["/entry:start", "/subsystem:console", "/nodefaultlib", "/WX", "/out:linked.exe"]
                self.succeed("lld-link", *options, "byte.o", "app.o", "start.o")

                self.assert_size_follows_registry("linked.exe")
                self.assertNotIn("MEM_WRITE", self.succeed("llvm-readobj", "--sections", "app.o"))

    def test_a_mingw_dll_holds_the_registry_and_does_not_export_it(self):
        self.need("x86_64-w64-mingw32-ld", "llvm-readobj")
        for triple in ["x86_64-w64-mingw32", "x86_64-pc-windows-gnu"]:
            with self.subTest(triple):
                self.compile(triple, [f"--target={triple}"])
                options = ["--shared", "-e", "start", "--gc-sections", "--fatal-warnings", "-o", "linked.dll"]
                self.succeed("x86_64-w64-mingw32-ld", *options, "byte.o", "app.o", "start.o")

                self.assert_size_follows_registry("linked.dll")
                exports = re.findall(r"Name: (\w+)", self.succeed("llvm-readobj", "--coff-exports", "linked.dll"))
                self.assertIn("start", exports)
                self.assertEqual([name for name in exports if name.startswith("app_")], [])


if __name__ == "__main__":
    unittest.main()
