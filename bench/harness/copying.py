# SPDX-License-Identifier: GPL-2.0
"""Promotion by copy for a busy process: how long it waits, and who pays."""

from collections.abc import Iterator

from .cases import CLEAN, INIT_ON_ALLOC, LATENCY, Case, Policy, Variant, Workload
from .report import Column, Table, counted, figure
from .targets import Target

SECONDS = 5
QUOTA_US, PERIOD_US = 20_000, 100_000
QUOTA_NS = SECONDS * 1e9 * QUOTA_US / PERIOD_US
# The scheduler throttles at a tick, so any cgroup may be that far ahead.
TICK_NS = 4e6

WAIT = Workload(
    "copy-wait", f"counters before\n(enter $CGROUP $launch busy 256 {SECONDS})\ncounters after"
)
NEIGHBOUR = Workload(
    "copy-neighbour",
    """
    hold enter $CGROUP $launch busy 256
    counters before
    (enter $OTHER_CGROUP neighbour)
    counters after""",
)
THROTTLED = Workload(
    "copy-throttled",
    f"""
    mkdir $CGROUP
    echo {QUOTA_US} {PERIOD_US} >$CGROUP/cpu.max
    hold enter $CGROUP $launch busy 256
    counters before
    cpu-usage $CGROUP $held {SECONDS}
    counters after""",
)

# With the promote model merely off, khugepaged would still copy some blocks.
NO_PROMOTION = Policy("cbmm-no-promotion", profile=("huge,any,,,0",))

CASES = [
    Case(workload, CLEAN, variant(policy), 3 if policy is LATENCY else 1)
    for workload in (WAIT, NEIGHBOUR, THROTTLED)
    for variant in INIT_ON_ALLOC
    for policy in (NO_PROMOTION, LATENCY)
]


def _of_quota(title: str, *keys: str) -> Column:
    return Column(title, lambda figures: 100 * sum(figures[key] for key in keys) / QUOTA_NS, 2)


LONGEST = Column("Longest wait, µs", figure("worst_ns", 1e3))
PROMOTED = counted("Blocks promoted", "cbmm_promoted")
WORK = (
    PROMOTED,
    Column("Blocks still queued", figure("promote_queue_after")),
    counted("At its own expense, ms", "cbmm_promote_own_us", 1e3),
)
CHARGED = _of_quota("Charged, % of the quota", "charged_ns")
# From the two clocks, so it holds whatever part of kpromoted's time cpu.stat has.
USED = _of_quota("Process and kpromoted, % of the quota", "process_ns", "kpromoted_ns")

TABLES = [
    Table(
        "Promotion by copy: the wait",
        (WAIT,),
        [
            LONGEST,
            Column("Waits over 200 µs", figure("over_200us")),
            Column(f"Huge at {SECONDS} s, %", figure("huge_percent")),
            *WORK,
        ],
    ),
    Table(
        "Promotion by copy: a neighbour",
        (NEIGHBOUR,),
        [Column("Elapsed, ms", figure("elapsed_ns", 1e6), 1), *WORK],
    ),
    Table(
        "Promotion by copy: under cpu.max",
        (THROTTLED,),
        [CHARGED, USED, Column("kpromoted, ms", figure("kpromoted_ns", 1e6), 1), *WORK],
    ),
]


def _targets(variant: Variant) -> Iterator[Target]:
    wait, neighbour, throttled = (
        f"{workload.name}/{CLEAN.name}/{variant(LATENCY).name}"
        for workload in (WAIT, NEIGHBOUR, THROTTLED)
    )
    control = f"{NEIGHBOUR.name}/{CLEAN.name}/{variant(NO_PROMOTION).name}"

    yield Target(wait, LONGEST.title, LONGEST.measure, 200)
    yield Target(neighbour, "Time lost, %", figure("elapsed_ns"), 2, controls=(control,))
    for column in CHARGED, USED:
        yield Target(throttled, column.title, column.measure, 100 + 100 * TICK_NS / QUOTA_NS)
    # Doing nothing would meet all of those.
    for case in wait, neighbour, throttled:
        yield Target(case, PROMOTED.title, PROMOTED.measure, 1, at_least=True)


TARGETS = [target for variant in INIT_ON_ALLOC for target in _targets(variant)]
