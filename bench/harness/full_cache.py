# SPDX-License-Identifier: GPL-2.0
"""A process that never pauses, on memory that is full of page cache; and a neighbour's cache."""

from collections.abc import Iterator
from math import inf
from operator import sub

from .cases import ALWAYS, CACHE, LATENCY, MGLRU, NEVER, Case, Policy, Variant, Workload
from .paced import own_work
from .report import Column, Table, counted, figure
from .runs import Figures
from .targets import Target

SECONDS = 10

_STEADY = f"""
    trace_own_work steady
    counters before
    (enter $CGROUP $launch steady 256 {SECONDS} $CGROUP)
    counters after
    count_own_work"""

ALONE = Workload("steady", _STEADY)
# The reader's pages take the scattered frames of the oldest cache, so every block has some.
BESIDE_READER = Workload(
    "steady-beside-reader",
    f"""
    mkfifo $WORK/reads
    hold enter $OTHER_CGROUP reread $DISK 128 $WORK/reads
    reader=$!
    {_STEADY}
    kill $reader
    cat $WORK/reads""",
)

CASES = [
    Case(workload, CACHE, variant(policy), 10 if (workload, policy) == (ALONE, LATENCY) else 3)
    for workload in (ALONE, BESIDE_READER)
    for variant in MGLRU
    for policy in (NEVER, ALWAYS, LATENCY)
]


def _extra_misses_percent(ours: float, theirs: float) -> float:
    if not theirs:
        return inf if ours else 0
    return 100 * (ours / theirs - 1)


def _mostly_huge_seconds(figures: Figures) -> float:
    return figures.get("mostly_huge_ns", inf) / 1e9


HUGE = Column(f"Huge at {SECONDS} s, %", figure("huge_percent"))
MISSES = Column("Misses", figure("neighbour_misses"))

TABLES = [
    Table(
        "Full of cache: coverage and stalls",
        (ALONE, BESIDE_READER),
        [
            HUGE,
            Column("90% at, s", _mostly_huge_seconds, 2),
            Column("Fill, ms", figure("fill_ns", 1e6)),
            Column("Writes ≥ 1 ms: in the fill", figure("fill_over_1ms")),
            Column("Later", figure("later_over_1ms")),
            Column("Worst, ms", figure("worst_ns", 1e6), 2),
        ],
    ),
    Table(
        "Full of cache: who did the work",
        (ALONE, BESIDE_READER),
        [
            Column("Free at first, MiB", figure("free_bytes", 1 << 20)),
            Column("Whole blocks", figure("free_blocks")),
            Column("Own reclaims", figure("own_reclaims")),
            Column("Own compactions", figure("own_compactions")),
            Column("Own migrations", figure("own_migrations")),
            counted("Blocks promoted", "cbmm_promoted"),
        ],
    ),
    Table(
        "Full of cache: the reader",
        (BESIDE_READER,),
        [Column("Reads", figure("neighbour_reads")), MISSES],
    ),
]


def _targets(variant: Variant) -> Iterator[Target]:
    def name(workload: Workload, policy: Policy = LATENCY) -> str:
        return f"{workload.name}/{CACHE.name}/{variant(policy).name}"

    # Beside the reader too, since doing nothing would cost it no miss.
    for workload in ALONE, BESIDE_READER:
        yield Target(name(workload), HUGE.title, HUGE.measure, 90, at_least=True)
    for what, measure in (
        ("Own compactions, migrations, reclaims over `never`'s", own_work),
        ("Writes ≥ 1 ms over `never`'s", figure("over_1ms")),
    ):
        yield Target(name(ALONE), what, measure, 0, controls=(name(ALONE, NEVER),), compare=sub)
    yield Target(
        name(BESIDE_READER),
        "The reader's misses, % over those beside `never`",
        MISSES.measure,
        1,
        controls=(name(BESIDE_READER, NEVER),),
        compare=_extra_misses_percent,
    )


TARGETS = [target for variant in MGLRU for target in _targets(variant)]
