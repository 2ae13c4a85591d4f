# SPDX-License-Identifier: GPL-2.0
"""Promotion at scale: many processes, many mappings, and a vast one."""

from collections.abc import Iterator
from math import inf

from .cases import CLEAN, COLLAPSE_ONLY, LATENCY, NEVER, Case, Policy, Workload
from .paced import huge_after
from .report import Column, Table, counted, figure
from .runs import Figures
from .targets import Target

SECONDS = 10
THREADS = ("kpromoted", "kprezerod", "kworker")


def _tenants(options: str) -> str:
    return f"""
        counters before
        (enter $CGROUP $launch tenants -w {SECONDS} {options})
        counters after"""


MANY = Workload("tenants", _tenants("-n 500"), 3072)
# Only this one is traced, since the event makes every decision dearer.
BESIDE_BUSY = Workload(
    "tenants-beside-busy",
    f"hold enter $OTHER_CGROUP spin\ntrace_promotions\n{MANY.script}\ncount_promotions",
    MANY.memory_mb,
)
MAPPINGS = Workload("tenant-60000-mappings", _tenants("-m 64 -x 60000"))
VAST = Workload("tenant-in-1-tib", _tenants(f"-m 64 -s {1 << 20}"))
WORKLOADS = (MANY, BESIDE_BUSY, MAPPINGS, VAST)
PROFILED = (LATENCY, COLLAPSE_ONLY)

CASES = [Case(workload, CLEAN, policy, 3) for workload in WORKLOADS for policy in PROFILED]
# For what the kworkers use without us
CASES += [Case(MANY, CLEAN, NEVER, 1)]


def _cpu(title: str, *threads: str) -> Column:
    def percent(figures: Figures) -> float:
        return 100 * sum(figures[f"later_{name}_ns"] for name in threads) / figures["later_ns"]

    return Column(title, percent, 3)


def _promoting_percent(figures: Figures) -> float:
    return 100 * figures["promoting_ns"] / max(figures["kpromoted_ns"], 1)


HUGE = huge_after(SECONDS)
WAIT = Column("Last one's wait, s", lambda figures: figures.get("waited_ns", inf) / 1e9, 2)
CPU = _cpu("Threads, % of a CPU", *THREADS)
PROMOTER = Column("kpromoted in all, ms", figure("kpromoted_ns", 1e6), 1)
PROMOTING = Column("Promoting, % of kpromoted's time", _promoting_percent, 1)

TABLES = [
    Table(
        "Tenants: coverage",
        WORKLOADS,
        [*map(huge_after, (0, 2, 5, SECONDS, 2 * SECONDS)), WAIT],
    ),
    Table(
        f"Tenants: CPU from {SECONDS} to {2 * SECONDS} s",
        WORKLOADS,
        [
            CPU,
            *(_cpu(name, name) for name in THREADS),
            PROMOTER,
            counted("Blocks promoted", "cbmm_promoted"),
        ],
    ),
    Table(
        "Tenants: the budget beside a busy task",
        (BESIDE_BUSY,),
        [Column("Promotions by kpromoted", figure("promotions")), PROMOTER, PROMOTING],
    ),
]


def _targets(policy: Policy) -> Iterator[Target]:
    def target(workload: Workload, column: Column, limit: float, at_least: bool = False) -> Target:
        case = f"{workload.name}/{CLEAN.name}/{policy.name}"
        return Target(case, column.title, column.measure, limit, at_least)

    for workload in MANY, MAPPINGS, VAST:
        yield target(workload, HUGE, 90, at_least=True)
    yield target(MANY, CPU, 0.5)
    for workload in WORKLOADS:
        yield target(workload, WAIT, 1)
    yield target(BESIDE_BUSY, PROMOTING, 80, at_least=True)


TARGETS = [target for policy in PROFILED for target in _targets(policy)]
