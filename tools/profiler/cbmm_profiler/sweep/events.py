# SPDX-License-Identifier: GPL-2.0
"""Counts the time that a run spends in page walks, with perf stat."""

from pathlib import Path
from typing import NamedTuple

from ..messages import failure
from ..perf import has_pmu, perf_accepts

CYCLES, CPU_TIME_MS = "cycles", "task-clock"


class WalkEvents(NamedTuple):
    names: tuple[str, ...]
    # Otherwise they count walks, each of which is given the measured cost of a TLB miss.
    count_cycles: bool

    def perf_arguments(self) -> list[str]:
        clock = (CYCLES, CPU_TIME_MS) if self.count_cycles else ()
        return ["stat", "--field-separator", ";", "--event", ",".join(self.names + clock)]


# From the kernel's tools/perf/pmu-events, which has no event for walk cycles on AMD or on Arm's
# own cores.
CANDIDATES = (
    # Intel, from Skylake and before it
    WalkEvents(("dtlb_load_misses.walk_active:u", "dtlb_store_misses.walk_active:u"), True),
    WalkEvents(("dtlb_load_misses.walk_duration:u", "dtlb_store_misses.walk_duration:u"), True),
    # AMD, from Zen 4 and before it
    WalkEvents(("ls_l1_d_tlb_miss.all_l2_miss:u",), False),
    WalkEvents(("l2_dtlb_misses:u",), False),
    # AmpereOne, and any other Arm core
    WalkEvents(("stall_backend_tlb:u",), True),
    WalkEvents(("dtlb_walk:u",), False),
)


def find_walk_events() -> WalkEvents | None:
    if not has_pmu():
        return None
    return next((events for events in CANDIDATES if perf_accepts(*events.perf_arguments())), None)


def read_counts(report: Path) -> dict[str, float]:
    """By event, without modifiers. A hybrid CPU reports one for each kind of core."""
    counts: dict[str, float] = {}
    for line in report.read_text().splitlines():
        cells = line.split(";")
        if len(cells) >= 3 and cells[0][:1].isdecimal():
            event = cells[2].split("/")[1] if "/" in cells[2] else cells[2]
            event = event.partition(":")[0].lower()
            # perf writes its decimal separator as the locale has it.
            counts[event] = counts.get(event, 0) + float(cells[0].replace(",", "."))
    return counts


def walk_time_ns(events: WalkEvents, counts: dict[str, float], miss_ns: float) -> float:
    try:
        total = sum(counts[name.partition(":")[0]] for name in events.names)
        if events.count_cycles:
            return total * counts[CPU_TIME_MS] * 1e6 / counts[CYCLES]
    except (KeyError, ZeroDivisionError):
        raise failure(f"perf stat did not count {', '.join(events.names)}") from None
    return total * miss_ns
