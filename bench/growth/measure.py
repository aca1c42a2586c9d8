"""Prints each case's processor time and peak memory on a small input, a usual one, and one ten times that."""

import argparse
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cases import INTERFACES, Case, Input
from inputs import ROOT

# Noise only adds time, so the least of a few runs counts. A slow case is steady enough with fewer.
MOST_RUNS = 5
ENOUGH_SECONDS = 0.5

# Leaves room for a logarithm, and for a large input that misses the caches.
ALLOWANCE = 2

ROW = "{:<5} {:<31} {:>19} {:>16} {:>16} {:>16} {:>13}  {}"


@dataclass
class Cost:
    seconds: float
    peak_kibibytes: int

    def __str__(self) -> str:
        return f"{self.seconds * 1e3:.1f} {self.peak_kibibytes / 1024:6.1f}"


def run_once(command: list[str], folder: Path) -> Cost:
    # A child's peak includes what it inherits, so its parent must be small.
    timed = ["/usr/bin/time", "--format=%M", "--output=peak", *command]
    with (folder / "errors").open("w") as errors:
        process = subprocess.Popen(timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
    _, process.returncode, usage = os.wait4(process.pid, 0)

    if process.returncode != 0:
        sys.exit(f"{' '.join(command)} failed in {folder.name}\n{(folder / 'errors').read_text()}")
    return Cost(usage.ru_utime + usage.ru_stime, int((folder / "peak").read_text()))


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch

    def folder_of(self, source: Input, size: int) -> Path:
        folder = self.scratch / f"{source.write.__name__}-{size}"
        if not folder.exists():
            folder.mkdir()
            source.write(folder, size)
        return folder

    def measure(self, case: Case, size: int) -> Cost:
        folder = self.folder_of(case.input, size)
        command = [word.format(size=size, root=ROOT) for word in case.command.split()]

        runs: list[Cost] = []
        while len(runs) < MOST_RUNS and sum(run.seconds for run in runs) < ENOUGH_SECONDS:
            runs.append(run_once(command, folder))
        return Cost(min(run.seconds for run in runs), max(run.peak_kibibytes for run in runs))

    def print_row(self, interface: str, case: Case) -> bool:
        """Says whether the case grows as it should."""
        source = case.input
        small, usual, large = (self.measure(case, size) for size in (source.small, source.usual, 10 * source.usual))
        time, memory = large.seconds / usual.seconds, large.peak_kibibytes / usual.peak_kibibytes
        is_sound = max(time, memory) <= ALLOWANCE * case.needed_growth

        size = f"{source.usual:,} {source.unit}" if source.unit else ""
        cells = [str(small), str(usual), str(large), f"{time:.1f}x {memory:5.1f}x", "" if is_sound else "TOO STEEP"]
        print(ROW.format(interface, case.feature, size, *cells).rstrip(), flush=True)
        return is_sound


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="keeps the rows whose interface and feature have one of these")
    arguments = parser.parse_args()

    rows = [(interface, case) for interface, cases in INTERFACES.items() for case in cases]
    rows = [row for row in rows if any(word in f"{row[0]} {row[1].feature}" for word in arguments.words or [""])]
    if not rows:
        parser.error(f"no row has {' or '.join(arguments.words)}")

    print(ROW.format("", "", "", "small", "usual", "ten times", "growth", "").rstrip())
    print(ROW.format("", "", "usual size", *["ms    MiB"] * 3, "time memory", "").rstrip())
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        steep_count = [bench.print_row(*row) for row in rows].count(False)
    print(f"{steep_count} of {len(rows)} rows grow more than {ALLOWANCE} times as fast as their jobs need")


if __name__ == "__main__":
    main()
