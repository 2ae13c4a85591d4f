# SPDX-License-Identifier: GPL-2.0
"""The paced fill: its stalls and coverage, what a neighbour loses, and the estimates' accuracy."""

from dataclasses import replace

from .cases import (
    ALWAYS,
    CACHE,
    CBMM,
    CLEAN,
    COLLAPSE_ONLY,
    DEFER,
    FAST_KHUGEPAGED,
    FRAGMENTED,
    LATENCY,
    NEVER,
    ONLY_64K,
    Policy,
    Workload,
    cases,
    with_init_on_alloc,
    without_models,
)
from .report import Column, Table, figure, growth
from .runs import Figures
from .targets import Target


def _paced_fill(name: str, options: str, memory_mb: int = 1024) -> Workload:
    script = f"""
        trace_own_work fill
        counters before
        $launch fill {options}
        counters after
        count_own_work"""
    return Workload(name, script, memory_mb)


def _neighbour(name: str, background: str) -> Workload:
    return Workload(name, f"{background}\ncounters before\nneighbour\ncounters after")


def _estimates(action: str, point: str) -> Workload:
    script = f"$launch fill -m 600 -w 5 >/dev/null\ncount_estimates {action} {point}"
    return Workload(f"{action}-estimates", script)


FILL = _paced_fill("fill", "-w 10")
ADVISED_FILL = _paced_fill("advised-fill", "-w 10 -a")
LARGE_FILL = _paced_fill("large-fill", "-m 2560", 3072)
LARGE_ADVISED_FILL = _paced_fill("large-advised-fill", "-m 2560 -a", 6144)
# The first fill takes the blocks that are still free, so that promotion must compact.
BESIDE_PROMOTION = _neighbour("beside-promotion", "hold fill -k -m 80\nhold $launch fill -k")
BESIDE_PREZEROING = _neighbour("beside-prezeroing", "hold $launch nibble")
ZERO_ESTIMATES = _estimates("zero", "fault")
COLLAPSE_ESTIMATES = _estimates("collapse", "promote")

NO_BACKGROUND = replace(
    CBMM, name="cbmm-no-background", settings=without_models("prezero", "promote", "compact")
)
ZERO_IN_FAULT = Policy(
    "cbmm-zero-in-fault", settings=without_models("prezero"), profile=("huge,any,,,10ms",)
)
ALWAYS_INIT, CBMM_INIT, LATENCY_INIT = map(with_init_on_alloc, (ALWAYS, CBMM, LATENCY))

CASES = [
    *cases(FILL, CLEAN, 3, NEVER, ALWAYS, ONLY_64K, CBMM, ALWAYS_INIT, CBMM_INIT),
    *cases(FILL, CLEAN, 3, LATENCY, LATENCY_INIT),
    *cases(FILL, FRAGMENTED, 3, NEVER, ALWAYS, DEFER),
    *cases(FILL, FRAGMENTED, 5, FAST_KHUGEPAGED),
    *cases(FILL, FRAGMENTED, 10, CBMM),
    *cases(FILL, CACHE, 3, NEVER, ALWAYS, DEFER, FAST_KHUGEPAGED, CBMM, LATENCY),
    *cases(ADVISED_FILL, FRAGMENTED, 5, ALWAYS),
    *cases(ADVISED_FILL, FRAGMENTED, 10, CBMM),
    *cases(ADVISED_FILL, CACHE, 3, ALWAYS, CBMM, LATENCY),
    *cases(LARGE_FILL, CLEAN, 3, ALWAYS, CBMM),
    *cases(LARGE_ADVISED_FILL, FRAGMENTED, 3, ALWAYS, CBMM, LATENCY),
    *cases(LARGE_ADVISED_FILL, CACHE, 3, ALWAYS, CBMM, LATENCY),
    *cases(BESIDE_PROMOTION, FRAGMENTED, 2, NO_BACKGROUND, CBMM),
    *cases(BESIDE_PROMOTION, CACHE, 2, NO_BACKGROUND, CBMM),
    *cases(BESIDE_PREZEROING, CLEAN, 2, NO_BACKGROUND, CBMM),
    *cases(ZERO_ESTIMATES, CLEAN, 2, ZERO_IN_FAULT),
    *cases(COLLAPSE_ESTIMATES, CLEAN, 2, COLLAPSE_ONLY),
]


def huge_after(seconds: float) -> Column:
    return Column(f"Huge at {seconds:g} s, %", figure(f"huge_percent_{seconds * 1000:.0f}ms"))


def _close_estimates_percent(figures: Figures) -> float:
    return 100 * figures["close_decisions"] / figures["timed_decisions"]


def _whole_ms(figures: Figures) -> float:
    return figures["total_ns"] // 1e6


def own_work(figures: Figures) -> float:
    return figures["own_compactions"] + figures["own_migrations"] + figures["own_reclaims"]


OVER_50US = Column("Writes ≥ 50 µs", figure("over_50us"))
OVER_1MS = Column("≥ 1 ms", figure("over_1ms"))
TOTAL = Column("Total, ms", figure("total_ns", 1e6), 1)

TABLES = [
    Table(
        "Stalls",
        (FILL, ADVISED_FILL, LARGE_FILL, LARGE_ADVISED_FILL),
        [
            OVER_50US,
            OVER_1MS,
            Column("Worst, ms", figure("worst_ns", 1e6), 2),
            TOTAL,
            Column("Own compactions", figure("own_compactions")),
            Column("Own reclaims", figure("own_reclaims")),
        ],
    ),
    Table("Coverage", (FILL, ADVISED_FILL), [huge_after(seconds) for seconds in (0, 1, 2, 5, 10)]),
    Table(
        "Neighbour",
        (BESIDE_PROMOTION, BESIDE_PREZEROING),
        [
            Column("Elapsed, ms", figure("elapsed_ns", 1e6), 1),
            Column("Blocks promoted", growth("cbmm_promoted")),
            Column("Pages migrated", growth("cbmm_compact_migrated")),
            Column("Blocks still queued", figure("promote_queue_after")),
            Column("Blocks prezeroed", growth("cbmm_pool_zeroed")),
            Column("Pool misses", growth("cbmm_pool_miss")),
        ],
    ),
    Table(
        "Estimates",
        (ZERO_ESTIMATES, COLLAPSE_ESTIMATES),
        [
            Column("Timed actions", figure("timed_decisions")),
            Column("Within 25%, %", _close_estimates_percent, 1),
            Column("Mean error, %", figure("mean_error_percent")),
        ],
    ),
]


def _fragmented(case: str) -> list[Target]:
    return [
        Target(case, "Own compactions, migrations, reclaims", own_work, 0),
        Target(case, "Writes ≥ 1 ms", figure("over_1ms"), 2),
        Target(case, "Huge at 5 s, %", figure("huge_percent_5000ms"), 90, at_least=True),
    ]


def _rarer(where: str, latency: str, key: str, policy: Policy = CBMM) -> Target:
    return Target(
        f"{where}/{policy.name}",
        f"Writes ≥ {latency} for 100 of `always`'s",
        figure(key),
        1,
        controls=(f"{where}/always",),
        compare=lambda ours, theirs: 100 * ours / max(theirs, 1),
    )


def _time_lost(case: str) -> Target:
    control = f"{case}-no-background"
    return Target(case, "Time lost, %", figure("elapsed_ns"), 2, controls=(control,))


def _accuracy(case: str) -> Target:
    return Target(case, "Within 25%, %", _close_estimates_percent, 90, at_least=True)


TARGETS = [
    *(
        Target(f"fill/clean/{policy.name}", OVER_50US.title, OVER_50US.measure, 0)
        for policy in (LATENCY, LATENCY_INIT, CBMM, CBMM_INIT)
    ),
    *(
        Target(f"fill/clean/{policy.name}", "Total, whole ms", _whole_ms, 7)
        for policy in (CBMM, CBMM_INIT)
    ),
    Target("fill/clean/cbmm", "Huge at 1 s, %", figure("huge_percent_1000ms"), 95, at_least=True),
    *_fragmented("fill/fragmented/cbmm"),
    *_fragmented("advised-fill/fragmented/cbmm"),
    _rarer("large-fill/clean", "50 µs", "over_50us"),
    _rarer("large-advised-fill/fragmented", "1 ms", "over_1ms"),
    _rarer("large-advised-fill/fragmented", "1 ms", "over_1ms", LATENCY),
    _time_lost("beside-promotion/fragmented/cbmm"),
    _time_lost("beside-promotion/cache/cbmm"),
    _time_lost("beside-prezeroing/clean/cbmm"),
    _accuracy("zero-estimates/clean/cbmm-zero-in-fault"),
    _accuracy("collapse-estimates/clean/cbmm-collapse-only"),
]
