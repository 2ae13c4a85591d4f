# SPDX-License-Identifier: GPL-2.0
"""By how much does recording slow a program that runs on base pages anyway?

A program loses the CPU time that it uses in addition, mostly to set accessed bits again. Where no
other CPU is free it also loses the time that the recorder takes, so that is counted in full.
"""

import os
import subprocess
import sys
import time
from statistics import median, quantiles

from cbmm_profiler.native import key_values

from .workload import RECORD, WORKLOAD, run_workload

CASES = (
    ["-p", "random", "-n", "2e7", "hot:256"],
    ["-p", "strided", "-n", "3e8", "hot:1024"],
)
REPEATS = 7
TARGET = 0.05


def cpu_time_s(pid: int) -> float:
    """As clock_getcpuclockid() names a process's clock."""
    return time.clock_gettime(~pid << 3 | 2)


def recorded_run(arguments: list[str]) -> tuple[float, float]:
    """The CPU time of the program, and of the recorder while the program ran."""
    command = [*RECORD, "-o", os.devnull, "--", "sh", "-c", 'echo; exec "$@"', "sh", WORKLOAD]
    with subprocess.Popen(
        command + arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as recorder:
        assert recorder.stdout
        recorder.stdout.readline()
        before = cpu_time_s(recorder.pid)
        times = key_values(recorder.stdout.readline())
        return float(times["fill_s"]) + float(times["use_s"]), cpu_time_s(recorder.pid) - before


def main() -> int:
    missed = False
    for arguments in CASES:
        plain, program, recorder = [], [], []
        for _ in range(REPEATS):
            plain.append(run_workload(arguments).cpu_s)
            program_s, recorder_s = recorded_run(arguments)
            program.append(program_s / plain[-1] - 1)
            recorder.append(recorder_s / plain[-1])
        low, middle, high = quantiles(program)
        total = middle + median(recorder)
        missed |= total > TARGET
        print(
            f"{' '.join(arguments)}: {median(plain):.2f} s; program {middle:+.1%}"
            f" (quartiles {low:+.1%} to {high:+.1%}), recorder {median(recorder):.1%},"
            f" together {total:+.1%}",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
