# SPDX-License-Identifier: GPL-2.0
"""By how much does recording slow a program that runs on base pages anyway?

A program loses the CPU time that it uses in addition, mostly to set accessed bits again. Where no
other CPU is free it also loses the time that the recorder takes, so that is counted in full.

Two copies, one of them recorded, share one CPU. Run one after the other they can differ by 15% for
other reasons: what else the machine does, and whether a hypervisor has taken the free memory away.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import median

from cbmm_profiler.native import key_values
from cbmm_profiler.record.session import Options, record
from cbmm_profiler.record.target import Launched

from .workload import WORKLOAD

CASES = (
    ["-p", "random", "-n", "2e7", "hot:256"],
    ["-p", "strided", "-n", "3e8", "hot:1024"],
)
REPEATS = 5
TARGET = 0.05


def cpu_s(report: str) -> float:
    times = key_values(report)
    return float(times["fill_s"]) + float(times["use_s"])


def recorded_run(command: list[str]) -> tuple[float, float]:
    """The CPU time of the program, and of the recorder while the program ran."""
    with tempfile.NamedTemporaryFile("r") as report:
        target = Launched(["sh", "-c", 'exec "$@" >"$0"', report.name, *command], keep_stdout=True)
        before = time.process_time()
        record(target, Options(tracker="referenced"))
        return cpu_s(report.read()), time.process_time() - before


def pair(arguments: list[str]) -> tuple[float, float, float]:
    """The CPU times of the plain copy, the recorded one and the recorder."""
    command = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))), WORKLOAD, *arguments]
    # The recorder would take a child of its own process for part of the program.
    with ProcessPoolExecutor(1) as recorder:
        recorded = recorder.submit(recorded_run, command)
        plain = subprocess.run(command, capture_output=True, text=True, check=True)
        return cpu_s(plain.stdout), *recorded.result()


def main() -> int:
    missed = False
    for arguments in CASES:
        pairs = [pair(arguments) for _ in range(REPEATS)]
        program = [recorded_s / plain_s - 1 for plain_s, recorded_s, _ in pairs]
        recorder = median(recorder_s / plain_s for plain_s, _, recorder_s in pairs)
        total = median(program) + recorder
        missed |= total > TARGET
        print(
            f"{' '.join(arguments)}: {median(plain_s for plain_s, _, _ in pairs):.2f} s;"
            f" program {median(program):+.1%} ({min(program):+.1%} to {max(program):+.1%}),"
            f" recorder {recorder:.1%}, together {total:+.1%}",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
