# SPDX-License-Identifier: GPL-2.0
"""Memory that grows with no recording: the presets beside stock's settings."""

from collections.abc import Callable, Iterator
from operator import truediv

from .cases import (
    ALWAYS,
    AUTO,
    CACHE,
    CLEAN,
    INIT_ON_ALLOC,
    LATENCY,
    NEVER,
    ONLY_64K,
    Case,
    Policy,
    Variant,
    Workload,
)
from .paced import OVER_50US, huge_after
from .report import Column, Table, counted, figure
from .runs import Figures
from .targets import Target

MIB = 1 << 20
BLOCKS = 128
RIVALS = (NEVER, ALWAYS, ONLY_64K)


def _alone(name: str, command: str) -> Workload:
    script = f"counters before\n(enter $CGROUP $launch {command})\ncounters after"
    return Workload(f"grow-{name}", script)


def _grow(name: str, options: str, watch_seconds: int = 2) -> Workload:
    return _alone(name, f"grow {options} -w {watch_seconds} $CGROUP")


def _with_and_without_pauses(patterns: dict[str, str]) -> list[Workload]:
    return [
        workload
        for name, options in patterns.items()
        for workload in (_grow(name, options), _grow(f"{name}-paused", f"{options} -p"))
    ]


UPWARDS = _grow("up", "")
THREADS = _grow("threads", "-t 4")
FILLS = (UPWARDS, _grow("down", "-d"), THREADS)
SCATTERED = _grow("scattered", "-s", 5)
HEAPS = (_grow("brk", "-b 128", 5), _grow("mappings", "-a 1024", 5))
ONE_IN_512 = _grow("1-in-512", "-e 1/512")
SPARSE = (
    *_with_and_without_pauses({"1-in-16": "-e 1/16"}),
    ONE_IN_512,
    _grow("1-in-512-paused", "-e 1/512 -p"),
)
PATTERNS = _with_and_without_pauses(
    {
        "dense-then-1-in-16": "-f 128 -e 1/16",
        "dense-then-1-in-512": "-f 128 -e 1/512",
        "1-in-2": "-e 1/2",
        "random-30-percent": "-s -q 30",
        "100-in-256": "-e 100/256",
        "600-in-1024": "-e 600/1024",
    }
)
DENSE = (*FILLS, SCATTERED, *HEAPS)
WRITERS = (*DENSE, *SPARSE, *PATTERNS)
JOBS = _alone("jobs", "short-jobs 200")

CASES = [
    Case(workload, CLEAN, variant(policy), 1 if policy.stock else 3)
    for workload in (*WRITERS, JOBS)
    for variant in INIT_ON_ALLOC
    for policy in (*RIVALS, AUTO, LATENCY)
]
CASES += [
    Case(workload, CACHE, policy, 3)
    for workload in (*WRITERS, JOBS)
    for policy in (*RIVALS, AUTO, LATENCY)
]


def _total_ms(figures: Figures) -> float:
    """With the calls that grow a heap, which a profile makes slower."""
    return (figures["total_ns"] + figures["steps_ns"]) / 1e6


def _net_ms(figures: Figures) -> float:
    return _total_ms(figures) - figures["timing_ns"] / 1e6


def _memory(title: str, when: str) -> Column:
    return Column(title, lambda each: (each[f"charge_{when}"] + each[f"pool_{when}"]) / MIB, 1)


TOTAL = Column("Total, ms", _total_ms, 2)
WORST = Column("Worst, µs", figure("worst_ns", 1e3))
ELAPSED = Column("Elapsed, ms", figure("elapsed_ns", 1e6), 1)
# The sum of two peaks, which need not coincide, so it errs against the pool.
PEAK = _memory("Peak, MiB", "peak")
LATER = _memory("At 2 s, MiB", "2000ms")

TABLES = [
    Table(
        "Growth: time and memory",
        WRITERS,
        [
            TOTAL,
            Column("Of that, timing", figure("timing_ns", 1e6), 2),
            ELAPSED,
            OVER_50US,
            WORST,
            PEAK,
            LATER,
        ],
    ),
    Table("Growth: coverage", FILLS, [huge_after(seconds) for seconds in (0, 1, 2)]),
    Table(
        "Growth: coverage by promotion",
        (SCATTERED, *HEAPS),
        [huge_after(seconds) for seconds in (0, 1, 2, 5)],
    ),
    Table("Growth: short jobs", (JOBS,), [ELAPSED]),
    Table(
        "Growth: what the kernel did",
        (*WRITERS, JOBS),
        [
            counted("Steps", "cbmm_step_grant"),
            counted("Pages in steps", "cbmm_step_pages"),
            counted("Reservations", "cbmm_reserve_grant"),
            counted("Pages taken back", "cbmm_taken_back"),
            counted("Promoted", "cbmm_promoted"),
            counted("In place", "cbmm_promoted_in_place"),
        ],
    ),
]


def _share_of(factor: float, extra: float) -> Callable[[float, float], float]:
    return lambda ours, theirs: 100 * ours / (factor * theirs + extra)


def _targets(variant: Variant) -> Iterator[Target]:
    def name(workload: Workload, policy: Policy = AUTO) -> str:
        return f"{workload.name}/{CLEAN.name}/{variant(policy).name}"

    def times(workload: Workload, column: Column, limit: float, *rivals: Policy) -> Target:
        whose = f"`{rivals[0].name}`'s" if len(rivals) == 1 else "the best stock setting's"
        what = f"{column.title.removesuffix(', ms')}, times {whose}"
        controls = tuple(name(workload, rival) for rival in rivals)
        return Target(
            name(workload), what, column.measure, limit, controls=controls, compare=truediv
        )

    def near_never(workload: Workload, column: Column, factor: float, extra: float) -> Target:
        title, _, unit = column.title.partition(", ")
        return Target(
            name(workload),
            f"{title}, % of ({factor:g} × `never`'s + {extra:g} {unit})",
            column.measure,
            100,
            controls=(name(workload, NEVER),),
            compare=_share_of(factor, extra),
        )

    def huge(workload: Workload, seconds: int, percent: float) -> Target:
        column = huge_after(seconds)
        return Target(name(workload), column.title, column.measure, percent, at_least=True)

    for workload in FILLS:
        yield times(workload, TOTAL, 1.25, ALWAYS)
        yield Target(name(workload), OVER_50US.title, OVER_50US.measure, 2)
        yield huge(workload, 1, 95)
    # A thread's clock takes a system call, which would pad both sides of the ratio.
    yield times(THREADS, Column("Total less the timing", _net_ms), 1.25, ALWAYS)
    yield times(SCATTERED, TOTAL, 0.6, NEVER)
    yield huge(SCATTERED, 5, 95)
    for workload in HEAPS:
        yield times(workload, TOTAL, 1, ONLY_64K)
        yield huge(workload, 5, 90)
    for workload in SPARSE:
        yield near_never(workload, TOTAL, 1.15, BLOCKS * 0.0025)
        yield near_never(workload, PEAK, 1.1, 8)
    for workload in WRITERS:
        yield near_never(workload, LATER, 1.12, 4)
    yield times(JOBS, ELAPSED, 1.25, *RIVALS)


TARGETS = [target for variant in INIT_ON_ALLOC for target in _targets(variant)]
