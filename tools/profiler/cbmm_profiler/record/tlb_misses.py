# SPDX-License-Identifier: GPL-2.0
"""Samples the addresses that miss the TLB, with perf, where the PMU can report them."""

import os
import subprocess
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ..messages import note
from ..perf import has_pmu, perf_accepts
from ..units import BLOCK
from .memory import Program
from .pids import proc_is_outer


class Source(NamedTuple):
    events: str
    # One sample stands for this many events.
    period: int
    # In the lines of perf script that are misses of the last TLB level.
    marker: str


# Intel's names are from the kernel's tools/perf/pmu-events. AMD's IBS and Arm's SPE sample
# operations of every kind, and tell of each whether it missed.
SOURCES = (
    Source("mem_inst_retired.stlb_miss_loads:upp,mem_inst_retired.stlb_miss_stores:upp", 20011, ""),
    Source("mem_uops_retired.stlb_miss_loads:upp,mem_uops_retired.stlb_miss_stores:upp", 20011, ""),
    Source("ibs_op/cnt_ctl=1/", 1 << 20, "TLB L2 miss"),
    Source("arm_spe/load_filter=1,store_filter=1,event_filter=0x20/u", 1 << 14, "tlb-miss"),
)


def record_arguments(source: Source, data: Path) -> list[str]:
    sampling = ["--event", source.events, "--count", str(source.period), "--data"]
    return ["record", "--no-buildid", "--no-bpf-event", *sampling, "--output", str(data)]


def find_source(scratch: Path) -> Source | None:
    if not has_pmu():
        return None
    if proc_is_outer():
        # perf looks up in /proc the very numbers that it gives to the kernel.
        note("perf cannot follow processes through an outer PID namespace's /proc")
        return None
    trial = scratch / "trial.data"
    return next((s for s in SOURCES if perf_accepts(*record_arguments(s, trial))), None)


class MissSampler:
    """Samples some processes, and all that they start from now on."""

    def __init__(self, source: Source, pids: list[int], scratch: Path) -> None:
        self.source, self._data = source, scratch / "perf.data"
        # perf samples the processes for as long as a command of its own runs. This one tells us
        # that sampling has begun, and ends when we close its input, not at Ctrl-C.
        self._perf = subprocess.Popen(
            ["perf", *record_arguments(source, self._data), "--pid", ",".join(map(str, pids))]
            + ["--", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._perf.stdout
        self._started = bool(self._perf.stdout.readline())

    def close(self) -> None:
        if self._perf.returncode is None:
            self._perf.communicate()

    def credit(self, programs: list[Program]) -> bool:
        """Add the misses to the blocks that had them. False if there are none to go by."""
        self.close()
        misses = self._count() if self._started else Counter()
        credited = 0
        # The last program of a process gets its misses, and a mapping its share of a block's.
        for program in reversed(programs):
            blocks = program.blocks()
            touched: Counter[int] = Counter()
            for block in blocks:
                touched[block.address // BLOCK] += block.touched
            counts = {number: misses.pop((program.pid, number), 0) for number in touched}
            for block in blocks:
                number = block.address // BLOCK
                block.tlb_misses = counts[number] * block.touched // touched[number]
                credited += block.tlb_misses
        if not credited:
            note("perf sampled no TLB misses; using accessed bits alone")
        return credited > 0

    def _count(self) -> Counter[tuple[int, int]]:
        """Misses by process and block number."""
        misses: Counter[tuple[int, int]] = Counter()
        command = ["perf", "script", "--input", str(self._data), "--itrace=t"]
        with subprocess.Popen(
            [*command, "--fields", "pid,event,addr,data_src"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as script:
            for line in map(os.fsdecode, script.stdout or ()):
                if self.source.marker in line and len(fields := line.split()) >= 3:
                    misses[int(fields[0]), int(fields[2], 16) // BLOCK] += self.source.period
        return misses
