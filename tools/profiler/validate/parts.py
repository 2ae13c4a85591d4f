# SPDX-License-Identifier: GPL-2.0
"""Does one recording tell hot, cold and sparse memory apart, in later runs with ASLR?

Runs in a guest under sysfs madvise.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cbmm_profiler.native import call_cbmm, cbmm_path, key_values
from cbmm_profiler.record.smaps import resident_bytes
from cbmm_profiler.units import BLOCK, KIB, MIB

from .census import huge_bytes, settle
from .workload import WORKLOAD, extent

PARTS = ["hot:80", "sparse:200", "cold:20"]
PROFILE = Path("/tmp/recorded.csv")
DECISIONS = Path("/sys/kernel/debug/cbmm/decisions")
RUNS = 5
QUIET_S = 2


@contextmanager
def settled(profile: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The workload once promotion has settled: its id, and what it printed."""
    command = [cbmm_path(), "run", profile, "--", WORKLOAD, "-w", *PARTS]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout
        fields = key_values(process.stdout.readline().decode())
        settle(lambda: huge_bytes(process.pid), QUIET_S)
        yield process.pid, fields


def benefit_ns(pid: int, start: int, end: int) -> int:
    """What the kernel took a huge page wholly within the range to be worth."""
    own = (key_values(line) for line in DECISIONS.read_text().splitlines() if f"pid={pid} " in line)
    inside = (d for d in own if start <= int(d["address"], 16) <= end - BLOCK)
    return max((int(decision["benefit"]) for decision in inside), default=0)


def main() -> int:
    call_cbmm("record", "--interval", "0.3", "-o", str(PROFILE), "--", WORKLOAD, "-s", "3", *PARTS)
    print(PROFILE.read_text(), flush=True)
    with settled("no-huge") as (pid, fields):
        base_resident = resident_bytes(pid)

    missed = False
    for _ in range(RUNS):
        with settled(str(PROFILE)) as (pid, fields):
            hot, cold, sparse = (extent(fields[kind]) for kind in ("hot", "cold", "sparse"))
            hot_share = huge_bytes(pid, *hot) / (hot[1] - hot[0])
            in_sparse = huge_bytes(pid, *sparse)
            hot_ns, cold_ns = benefit_ns(pid, *hot), benefit_ns(pid, *cold)
            growth = resident_bytes(pid) / base_resident - 1
        missed |= hot_share < 0.95 or in_sparse > 0 or hot_ns <= cold_ns or growth > 0.05
        print(
            f"hot at {hot[0]:#x}: {hot_share:.1%} huge; sparse: {in_sparse // KIB} KiB huge;"
            f" benefits {hot_ns / 1e6:.1f} ms hot, {cold_ns / 1e6:.1f} ms cold;"
            f" resident {growth:+.1%} on {base_resident / MIB:.1f} MiB",
            flush=True,
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
