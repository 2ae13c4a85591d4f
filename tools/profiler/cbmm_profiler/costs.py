# SPDX-License-Identifier: GPL-2.0
"""What base pages cost on this machine, as measured by cbmm measure."""

import re
from pathlib import Path
from typing import NamedTuple

from .messages import ProfilerError, note
from .native import call_cbmm, key_values
from .units import BLOCK, GIB, KIB, MIB, round_down

CGROUPS = Path("/sys/fs/cgroup")
SMALLEST_TEST, LARGEST_TEST = 32 * MIB, 4 * GIB
# Shares below this are within the noise of the measurement.
SMALLEST_SHARE = 0.05


class Costs(NamedTuple):
    # Faulting in one base page, and freeing it.
    fault_ns: float
    # What a huge page saves one load that would have missed the TLB.
    miss_ns: float
    # The largest share of its time that huge pages saved a loop of nothing but loads.
    tlb_share: float
    # The memory that was tested, or 0 if these are the priors.
    tested: int


PRIORS = Costs(fault_ns=2000, miss_ns=100, tlb_share=0.5, tested=0)


def spare_memory() -> int:
    """What the machine and our cgroups can give without reclaiming in earnest."""
    available = re.findall(r"MemAvailable: +(\d+)", Path("/proc/meminfo").read_text())
    spare = int(available[0]) * KIB
    membership = Path("/proc/self/cgroup")
    lines = membership.read_text(errors="surrogateescape") if membership.exists() else ""
    for own in map(Path, re.findall(r"^0::/(.*)", lines, re.MULTILINE)):
        for group in (CGROUPS / path for path in (own, *own.parents)):
            limit = group / "memory.max"
            if limit.exists() and (text := limit.read_text().strip()) != "max":
                spare = min(spare, int(text) - int((group / "memory.current").read_text()))
    return spare


def measure_costs(working_set: int) -> Costs:
    # The test maps its size twice, and leaves half of the spare memory alone.
    size = min(max(working_set, SMALLEST_TEST), LARGEST_TEST, spare_memory() // 4)
    size = round_down(size, BLOCK)
    if size < SMALLEST_TEST:
        note("too little memory is free to measure TLB misses; assuming typical costs")
        return PRIORS
    try:
        fields = key_values(call_cbmm("measure", str(size // MIB)))
    except ProfilerError as error:
        note(f"{str(error).removeprefix('cbmm: ')}; assuming typical costs")
        return PRIORS
    share = max(SMALLEST_SHARE, float(fields["tlb_share"]))
    return Costs(float(fields["fault_ns"]), max(1, float(fields["miss_ns"])), share, size)
