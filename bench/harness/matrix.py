# SPDX-License-Identifier: GPL-2.0
"""The CBMM paper's evaluation: each program, in each state of memory, under each policy."""

from math import nan
from operator import sub

from . import profiles
from .cases import (
    ALWAYS,
    AUTO,
    CACHE,
    CLEAN,
    DEFER,
    FAST_KHUGEPAGED,
    FRAGMENTED,
    INIT_ON_ALLOC,
    LATENCY,
    NEVER,
    ONLY_64K,
    PINNED,
    SPARSE,
    THP_MADVISE,
    Case,
    Policy,
    Variant,
    Workload,
    with_init_on_alloc,
    without_models,
)
from .report import HARDWARE, Column, Table, figure
from .runs import Figures
from .targets import Target

BOOTS = 3


def _workload(name: str, program: str) -> Workload:
    return Workload(name, f"measure {program}", 384, programs=(program,))


REDIS = _workload("redis", "redis")
MEMCACHED = _workload("memcached", "memcached")
XZ = _workload("xz", "xz")
# A server and a batch job, beside a hog that holds base pages under every policy.
MIX = Workload(
    "mix", "hold fill -k -n -m $((32 * SCALE))\nmeasure redis xz", 640, programs=("redis", "xz")
)
REAL = (REDIS, MEMCACHED, XZ)
WORKLOADS = (*REAL, _workload("random", "scatter"), _workload("paced", "fill"), MIX)
MEMORIES = (CLEAN, SPARSE, FRAGMENTED, PINNED, CACHE)

# The fragmented states of memory turn proactive compaction off; this rival gets it back.
_PROACTIVE = "echo 20 >/proc/sys/vm/compaction_proactiveness\n"
TUNED = Policy("tuned", stock=True, settings=_PROACTIVE + DEFER.settings + FAST_KHUGEPAGED.settings)
ADVISED = Policy("madvise", stock=True, settings=THP_MADVISE + "advised=1")
RIVALS = (NEVER, ALWAYS, TUNED, ONLY_64K, ADVISED)

# Any size may be granted, and none is given unasked.
_ALLOW = THP_MADVISE + "echo madvise >$THP/hugepages-64kB/enabled\n"
_MODELS = ("huge", "prezero", "promote", "compact", "eager")

WITH_STALL = Policy("cbmm-50us", settings=_ALLOW, derive=profiles.with_stall)
WITHOUT_STALL = Policy("cbmm-no-stall", settings=_ALLOW, derive=profiles.without_stall)
RECORDED = Policy("cbmm-recorded", settings=_ALLOW, derive=profiles.as_recorded)
MAIN = (*RIVALS, WITH_STALL, WITHOUT_STALL)
PROFILES = (
    RECORDED,
    Policy("cbmm-per-program", settings=_ALLOW, derive=profiles.per_program),
    Policy("cbmm-one-for-all", settings=_ALLOW, derive=profiles.one_for_all),
)
# Each adds a model to the one before. With the last model added, it is RECORDED.
MODELS = tuple(
    Policy(
        f"cbmm-to-{model}",
        settings=_ALLOW + without_models(*_MODELS[count:]),
        derive=profiles.as_recorded,
    )
    for count, model in enumerate(_MODELS[:-1], 1)
)
# With its density rows, and sysfs at its defaults
WHOLE_RECORDING = Policy("recorded", derive=profiles.whole)
# The presets, likewise, and the rivals again with init_on_alloc=1
UNRECORDED = (AUTO, LATENCY, *map(with_init_on_alloc, (*RIVALS, AUTO, LATENCY)))

CASES = [
    Case(workload, memory, policy, BOOTS)
    for workload in WORKLOADS
    for memory in MEMORIES
    for policy in (*MAIN, *MODELS, *PROFILES)
    if policy in MAIN or (workload in REAL and memory in (CLEAN, FRAGMENTED, CACHE))
]
CASES += [Case(workload, CLEAN, policy, BOOTS) for workload in REAL for policy in UNRECORDED]
CASES += [Case(workload, CACHE, policy, BOOTS) for workload in REAL for policy in (AUTO, LATENCY)]
CASES += [Case(workload, CLEAN, AUTO, BOOTS) for workload in WORKLOADS if workload not in REAL]
CASES += [Case(workload, CLEAN, WHOLE_RECORDING, BOOTS) for workload in WORKLOADS]


def _coverage(figures: Figures) -> float:
    return 100 * figures["dense_huge_blocks"] / figures["dense_blocks"]


def _pooled_mib(figures: Figures) -> float:
    return 2 * sum(figures.get(f"{kind}_pages_after", 0) for kind in ("pool", "stock"))


def _charge(title: str, when: str) -> Column:
    """Results that were saved before the programs ran in a cgroup lack these figures."""
    keys = f"charge_{when}", f"pool_{when}"
    return Column(title, lambda figures: sum(figures.get(key, nan) for key in keys) / (1 << 20), 1)


SLOW_FAULTS = Column("Faults ≥ 50 µs", figure("faults_over_50us"))
FAULT_TIME = Column("In faults, ms", figure("fault_ns", 1e6), 1)
COVERAGE = Column("Dense memory huge, %", _coverage)
RESIDENT = Column("Peak resident, MiB", figure("peak_kib", 1024), 1)
RUN_TIME = Column("Run time, ms", figure("run_ns", 1e6))
PEAK_CHARGE = _charge("Charge and pool at the peak, MiB", "peak")
SETTLED_CHARGE = _charge("Charge and pool after 10 s, MiB", "settled")
COLUMNS = (
    SLOW_FAULTS,
    Column("Faults ≥ 1 ms", figure("faults_over_1000us")),
    FAULT_TIME,
    RUN_TIME,
    COVERAGE,
    RESIDENT,
    Column("Left in the pool, MiB", _pooled_mib),
    Column("Background CPU, ms", figure("background_ns", 1e6)),
)
REQUESTS = [
    Column(f"{title}, µs", figure(f"request_{key}_ns", 1e3))
    for title, key in (("Median", "p50"), ("99%", "p99"), ("99.9%", "p999"), ("Worst", "worst"))
]

TABLES = [
    Table("Programs", WORKLOADS, (*COLUMNS, *HARDWARE), MAIN),
    Table("Requests", (REDIS, MEMCACHED, MIX), REQUESTS, MAIN),
    Table("Models and profiles", WORKLOADS, COLUMNS, (*MODELS, *PROFILES)),
    Table(
        "Programs with no recording",
        WORKLOADS,
        (RUN_TIME, SLOW_FAULTS, COVERAGE, PEAK_CHARGE, SETTLED_CHARGE),
        (*RIVALS, *UNRECORDED, WHOLE_RECORDING),
    ),
]


def _targets(where: str) -> list[Target]:
    def names(*policies: Policy) -> tuple[str, ...]:
        return tuple(f"{where}/{policy.name}" for policy in policies)

    limited, unlimited = names(WITH_STALL, WITHOUT_STALL)
    return [
        Target(
            limited,
            "Faults ≥ 50 µs over `never`'s",
            SLOW_FAULTS.measure,
            0,
            controls=names(NEVER),
            compare=sub,
            in_grid=True,
        ),
        Target(
            limited,
            "Resident, % over `never`",
            RESIDENT.measure,
            5,
            controls=names(NEVER),
            in_grid=True,
        ),
        Target(
            limited,
            "Coverage, points over the best rival",
            COVERAGE.measure,
            -5,
            at_least=True,
            # The other rivals make no page of PMD size.
            controls=names(ALWAYS, TUNED, ADVISED),
            compare=sub,
            in_grid=True,
        ),
        Target(
            unlimited,
            "No `stall` row: in faults, % over `always`",
            FAULT_TIME.measure,
            5,
            controls=names(ALWAYS),
            in_grid=True,
        ),
    ]


def _unrecorded_targets(workload: Workload, variant: Variant) -> list[Target]:
    def names(*policies: Policy) -> tuple[str, ...]:
        return tuple(f"{workload.name}/{CLEAN.name}/{variant(each).name}" for each in policies)

    (ours,) = names(AUTO)
    return [
        Target(ours, what, column.measure, limit, controls=names(*rivals))
        for what, column, limit, rivals in (
            ("Run time, % over the fastest stock setting", RUN_TIME, 3, RIVALS),
            ("Memory at the peak, % over `never`", PEAK_CHARGE, 5, (NEVER,)),
            ("Memory after 10 s, % over `never`", SETTLED_CHARGE, 5, (NEVER,)),
        )
    ]


TARGETS = [
    target
    for workload in WORKLOADS
    for memory in MEMORIES
    for target in _targets(f"{workload.name}/{memory.name}")
]
TARGETS += [
    target
    for workload in REAL
    for variant in INIT_ON_ALLOC
    for target in _unrecorded_targets(workload, variant)
]
TARGETS += [
    Target(
        f"{workload.name}/{CLEAN.name}/{AUTO.name}",
        f"`auto`'s {what}, % over the recorded profile's",
        column.measure,
        limit,
        controls=(f"{workload.name}/{CLEAN.name}/{WHOLE_RECORDING.name}",),
        in_grid=True,
    )
    for workload in WORKLOADS
    for what, column, limit in (("time", RUN_TIME, 3), ("settled memory", SETTLED_CHARGE, 0))
]
