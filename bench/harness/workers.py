# SPDX-License-Identifier: GPL-2.0
"""Shared memory of each kind, dense and sparse, that fifty busy workers read."""

from operator import sub

from .cases import CACHE, CLEAN, Case, Policy, Workload
from .paced import OVER_50US, TOTAL
from .postgres import AUTO, NEVER, POLICIES
from .report import Column, Table, counted, figure
from .targets import Target

MIB = 1 << 20
# The mount follows shmem_enabled, so that one policy means the same for every kind.
_MOUNT = """
    mkdir $WORK/mount
    mount -t tmpfs -o "huge=$(sed 's/.*\\[\\(.*\\)].*/\\1/' $THP/shmem_enabled)" tmpfs $WORK/mount
    trap 'umount -l $WORK/mount' EXIT"""


def _workers(name: str, kind: str, every: int) -> Workload:
    script = f"""{_MOUNT}
    counters before
    (enter $CGROUP $launch workers $CGROUP {kind} {every})
    counters after"""
    return Workload(f"workers-{name}", script)


DENSE = (
    *(_workers(kind, kind, 1) for kind in ("anonymous", "sysv", "memfd")),
    _workers("tmpfs", "$WORK/mount", 1),
)
SPARSE = _workers("sparse", "memfd", 16)
MEMORIES = (CLEAN, CACHE)

CASES = [
    Case(workload, memory, policy, 1)
    for workload in (*DENSE, SPARSE)
    for memory in MEMORIES
    for policy in POLICIES
]

LEAST_HUGE = Column("Huge at 10 s, in the worker with least, %", figure("least_huge_percent"))
HELD = Column("With the pool, MiB", figure("held", MIB), 1)

TABLES = [
    Table(
        "Shared memory: fifty workers",
        (*DENSE, SPARSE),
        (
            TOTAL,
            OVER_50US,
            Column("Worst, µs", figure("worst_ns", 1e3)),
            Column("Huge once filled, %", figure("filled_huge_percent")),
            LEAST_HUGE,
            counted("Blocks copied", "cbmm_promoted"),
            Column("The workers' waits", figure("waits")),
            HELD,
        ),
        POLICIES,
    )
]


def _targets(memory: str) -> list[Target]:
    def name(workload: Workload, policy: Policy = AUTO) -> str:
        return f"{workload.name}/{memory}/{policy.name}"

    return [
        *(
            Target(name(workload), LEAST_HUGE.title, LEAST_HUGE.measure, 95, at_least=True)
            for workload in DENSE
        ),
        *(
            Target(
                name(workload),
                "Writes ≥ 50 µs over `never`'s",
                OVER_50US.measure,
                0,
                controls=(name(workload, NEVER),),
                compare=sub,
            )
            for workload in DENSE
        ),
        Target(
            name(SPARSE),
            "MiB over `never`'s and 5%",
            HELD.measure,
            4,
            controls=(name(SPARSE, NEVER),),
            compare=lambda ours, theirs: ours - 1.05 * theirs,
        ),
    ]


TARGETS = [target for memory in MEMORIES for target in _targets(memory.name)]
