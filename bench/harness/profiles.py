# SPDX-License-Identifier: GPL-2.0
"""Records the programs' profiles, and derives the others from them."""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from .cases import Recorded, Workload
from .machine import BenchError, Guest, Machine

PROGRAMS = ("redis", "memcached", "xz", "scatter", "fill")
STALL_NS = 50_000


@dataclass(frozen=True)
class Recordings:
    """Keeps each profile in `directory`, where a user may also put their own."""

    machine: Machine
    directory: Path
    # Those that are recorded as a whole
    services: Sequence[Workload] = ()

    def _guest(self, program: str) -> Guest:
        for each in self.services:
            if each.name == program:
                script = f"cbmm record -o $WORK/out.csv -- {each.command} >&2\ncat $WORK/out.csv"
                options = "--host-root", "--memory", str(each.memory_mb)
                return Guest(script, vm_options=options, programs=each.programs)
        return Guest(f"record {program}", vm_options=("--host-root",), programs=(program,))

    def __call__(self, program: str) -> list[str]:
        """The rows in canonical form, less those of `exe`."""
        file = self.directory / f"{program}.csv"
        if not file.exists():
            print(f"recording {file}", file=sys.stderr, flush=True)
            profile = self.machine.boot(self._guest(program))
            self.directory.mkdir(parents=True, exist_ok=True)
            file.write_text(profile)
        done = subprocess.run(
            [self.machine.cbmm, "check", file], capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise BenchError(done.stderr.strip())
        # A guest has the executables elsewhere, and runs nothing else under the profile.
        return [row for row in done.stdout.splitlines()[1:] if not row.startswith("exe,")]


def _nanoseconds(row: str) -> int:
    return int(row.rpartition(",")[2].removesuffix("ns"))


def whole(recorded: Recorded, program: str) -> Sequence[str]:
    return recorded(program)


def as_recorded(recorded: Recorded, program: str) -> Sequence[str]:
    """Without density rows, as are all below: these show what the benefits do alone."""
    return [row for row in recorded(program) if not row.startswith("density,")]


def with_stall(recorded: Recorded, program: str) -> Sequence[str]:
    """As `cbmm record --stall 50us`, which also drops eager rows: they would stall mmap."""
    rows = [
        f"{row.rpartition(',')[0]},{min(_nanoseconds(row), STALL_NS)}ns"
        if row.startswith("stall,")
        else row
        for row in as_recorded(recorded, program)
        if not row.startswith("eager,")
    ]
    return [*rows, f"stall,any,,,{STALL_NS}ns"]


def without_stall(recorded: Recorded, program: str) -> Sequence[str]:
    """Without eager rows too, which would move time out of the faults that are timed."""
    rows = as_recorded(recorded, program)
    return [row for row in rows if not row.startswith(("stall,", "eager,"))]


def _mean_benefit(rows: Sequence[str]) -> float:
    return fmean([_nanoseconds(row) for row in rows if row.startswith("huge,")] or [0])


def per_program(recorded: Recorded, program: str) -> Sequence[str]:
    return [f"huge,any,,,{_mean_benefit(recorded(program)):.0f}ns"]


def one_for_all(recorded: Recorded, _: str) -> Sequence[str]:
    return [f"huge,any,,,{fmean(_mean_benefit(recorded(each)) for each in PROGRAMS):.0f}ns"]
