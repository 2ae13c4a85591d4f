# SPDX-License-Identifier: GPL-2.0
"""Do the time and the memory of a sample grow no faster than the process?"""

import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from cbmm_profiler.record.session import Options, record
from cbmm_profiler.record.target import Attached

from .workload import WORKLOAD

SMALL_GIB, LARGE_GIB = 1, 10
OPTIONS = Options(duration_s=8, interval_s=0.1, tracker="referenced")


def sample_cost(pid: int) -> tuple[float, float]:
    """CPU seconds for each sample, and the recorder's peak resident MiB."""
    before = time.process_time()
    samples = record(Attached(pid), OPTIONS).recording.samples
    # The last sample only scans, so leaving it out of the count errs against the larger process.
    each_s = (time.process_time() - before) / (samples - 1)
    return each_s, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def measure(gib: int) -> tuple[float, float]:
    command = [WORKLOAD, "-w", f"cold:{gib * 1024}"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as workload:
        assert workload.stdout
        workload.stdout.readline()
        with ProcessPoolExecutor(1) as fresh_process:
            each_s, peak_mib = fresh_process.submit(sample_cost, workload.pid).result()
    print(f"{gib} GiB: {each_s * 1000:.1f} ms a sample, {peak_mib:.1f} MiB resident", flush=True)
    return each_s, peak_mib


def main() -> int:
    small, large = measure(SMALL_GIB), measure(LARGE_GIB)
    time_ratio, memory_ratio = large[0] / small[0], large[1] / small[1]
    print(f"{time_ratio:.1f} times the time, {memory_ratio:.1f} times the memory")
    return int(max(time_ratio, memory_ratio) > LARGE_GIB / SMALL_GIB)


if __name__ == "__main__":
    sys.exit(main())
