# SPDX-License-Identifier: GPL-2.0
"""What the hooks, a decision and a profile cost, and how that grows."""

from dataclasses import replace
from math import log
from operator import truediv

from .cases import CBMM, CLEAN, THP_MADVISE, Policy, Workload, cases
from .report import Column, Measure, Table, figure
from .targets import Target

OPERATIONS = Workload("operations", "$launch operations", memory_mb=512)
CROWDED = Workload("crowded-fork", "$launch operations crowded", memory_mb=512)
LAYOUTS = Workload("layouts", "$launch operations layouts", memory_mb=512)
SCALING = Workload(
    "scaling",
    """
    mkdir $CGROUP
    (echo 0 >$CGROUP/cgroup.procs; exec scaling $CGROUP/memory.current)""",
    memory_mb=512,
)
PIECES = (600, 6000)
HOLES = Workload("holes", f"$launch holes {' '.join(map(str, PIECES))}", memory_mb=512)


def _unprofiled(name: str, settings: str) -> Policy:
    return Policy(name, settings=THP_MADVISE + settings)


STOCK = Policy("stock", stock=True, settings=THP_MADVISE)
UNPROFILED = _unprofiled("unprofiled", "")
# The hooks are patched out until some process has a profile.
BESIDE_A_PROFILE = _unprofiled(
    "beside-a-profile",
    "echo huge,any,,,0 >$WORK/other.csv\nhold cbmm run $WORK/other.csv -- fill -k -m 2",
)
PROFILED = Policy("profiled", settings=THP_MADVISE, profile=("huge,any,,,0",))
# The slower paths: a small size is allowed, and some profile has had a node row.
_SMALL = "echo madvise >$THP/hugepages-64kB/enabled\n"
_PLACING = "echo node,any,,,0 >$WORK/node.csv\ncbmm run $WORK/node.csv -- true\n"
STOCK_64K = replace(STOCK, name="stock-64k", settings=_SMALL + STOCK.settings)
ALL_HOOKS = _unprofiled("beside-all-hooks", _SMALL + _PLACING + BESIDE_A_PROFILE.settings)
PROFILED_ALL_HOOKS = replace(
    PROFILED, name="profiled-all-hooks", settings=_SMALL + _PLACING + PROFILED.settings
)
FAULT_EVENT = _unprofiled(
    "fault-event", "mkdir $TRACING\necho 1 >$TRACING/events/cbmm/fault/enable"
)
HISTOGRAMS = _unprofiled("fault-histograms", "echo 1 >$CBMM/fault_histograms")
# CBMM has the rows of the preset.
LATENCY = replace(CBMM, name="latency", settings=THP_MADVISE)
PRESET = Policy("preset", settings=THP_MADVISE, preset="latency")
# Rows of the kinds that `cbmm record` writes. Some name the lengths that are mapped.
RECORDED = Policy(
    "as-recorded",
    settings=THP_MADVISE,
    profile=(
        *(
            f"{action},{region},,,{value}"
            for region in ("heap", "mmap:2M", "mmap:64M", "mmap:1G:0", "mmap:5M-8M")
            for action, value in (("huge", "4ms"), ("density", "98%"), ("stall", "1ms"))
        ),
        *("huge,any,,,1ms", "stall,any,,,50us", "density,any,,,auto"),
    ),
)

CASES = [
    *cases(OPERATIONS, CLEAN, 3, STOCK, UNPROFILED, BESIDE_A_PROFILE, PROFILED),
    *cases(OPERATIONS, CLEAN, 3, STOCK_64K, ALL_HOOKS, PROFILED_ALL_HOOKS),
    *cases(OPERATIONS, CLEAN, 3, PRESET, RECORDED),
    *cases(CROWDED, CLEAN, 1, STOCK, PRESET),
    *cases(LAYOUTS, CLEAN, 1, STOCK, UNPROFILED, BESIDE_A_PROFILE),
    *cases(OPERATIONS, CLEAN, 1, FAULT_EVENT, HISTOGRAMS),
    *cases(SCALING, CLEAN, 1, Policy("cbmm", settings=THP_MADVISE)),
    *cases(HOLES, CLEAN, 1, UNPROFILED, LATENCY),
]


def _decision(key: str) -> Measure:
    return lambda figures: figures[key] - figures["first_fault_0_ns"]


def _growth(name: str, small: int) -> Target:
    """Ten times the size may take as much longer as n log n does; for one of n, log n."""
    large, each = 10 * small, name == "mmap"
    return Target(
        "scaling/clean/cbmm",
        f"{name}: {large:,} against {small:,}, times as long",
        lambda figures: figures[f"{name}_{large}_ns"] / figures[f"{name}_{small}_ns"],
        round((1 if each else 10) * log(large) / log(small), 2),
    )


def _added(
    policy: Policy,
    column: Column,
    percent: float,
    stock: Policy = STOCK,
    workload: Workload = OPERATIONS,
) -> Target:
    case, control = (f"{workload.name}/clean/{each.name}" for each in (policy, stock))
    what = f"{column.title.rpartition(', ')[0]}, % over stock"
    return Target(case, what, column.measure, percent, controls=(control,))


FAULT = Column("Base fault, ns", figure("fault_ns"))
MMAP = Column("mmap and munmap, ns", figure("mmap_ns"))
MMAP_COLUMNS = [
    MMAP,
    Column("mmap and munmap in batches, ns", figure("batched_mmap_ns")),
    Column("mmap and munmap of 2 MiB, ns", figure("block_mmap_ns")),
    Column("mmap and munmap of 64 MiB, ns", figure("large_mmap_ns")),
]
CROWDED_FORK = Column("fork and exit with 60,000 mappings, ms", figure("crowded_fork_ns", 1e6), 1)
LAYOUT_COLUMNS = [
    Column("Base fault, mean of the layouts, ns", figure("random_fault_ns")),
    Column("Base fault, worst layout, ns", figure("worst_random_fault_ns")),
]
OPERATION_COLUMNS = [
    FAULT,
    MMAP,
    Column("fork and exit, ns", figure("fork_ns")),
    Column("fork, exec and exit, ns", figure("exec_ns")),
]
SMALL_DECISION = Column("10 rows, ns", _decision("later_fault_10_ns"))
LARGE_DECISION = Column("65,536 rows, ns", _decision("later_fault_65536_ns"))
FIRST_DECISION = Column("65,536 rows, a row's first, ns", _decision("first_fault_65536_ns"))
PROFILE_SIZE = Column("1,500 rows, KiB", figure("profile_bytes", 1024), 1)
HOLE_COLUMNS = [
    Column(f"{count:,} {order}, ms", figure(f"{order}_{count}_ns", 1e6), 1)
    for count in PIECES
    for order in ("ascending", "descending", "random")
]

TABLES = [
    Table("Operations", (OPERATIONS,), OPERATION_COLUMNS),
    Table("Mapping", (OPERATIONS,), MMAP_COLUMNS),
    Table("A crowded fork", (CROWDED,), [CROWDED_FORK]),
    Table("Random layouts", (LAYOUTS,), LAYOUT_COLUMNS),
    Table("A decision", (SCALING,), [SMALL_DECISION, LARGE_DECISION, FIRST_DECISION]),
    Table(
        "Loading",
        (SCALING,),
        [
            Column(f"{rows:,} {kind}, ms", figure(f"{kind}_{rows}_ns", 1e6), 1)
            for kind in ("disjoint", "overlapping")
            for rows in (6500, 65000)
        ]
        + [PROFILE_SIZE],
    ),
    Table(
        "mmap with a profile",
        (SCALING,),
        [Column(f"{count:,} mappings, ns", figure(f"mmap_{count}_ns")) for count in (1000, 10000)],
    ),
    Table("Many holes", (HOLES,), HOLE_COLUMNS),
]

TARGETS = [
    *(_added(BESIDE_A_PROFILE, column, 1) for column in OPERATION_COLUMNS),
    _added(ALL_HOOKS, FAULT, 1, STOCK_64K),
    _added(PROFILED, FAULT, 5),
    _added(PROFILED_ALL_HOOKS, FAULT, 5, STOCK_64K),
    *(_added(BESIDE_A_PROFILE, column, 1, workload=LAYOUTS) for column in LAYOUT_COLUMNS),
    *(_added(PRESET, column, 10) for column in MMAP_COLUMNS),
    *(_added(RECORDED, column, 20) for column in MMAP_COLUMNS),
    _added(PRESET, CROWDED_FORK, 20, workload=CROWDED),
    Target("scaling/clean/cbmm", "A decision, 10 rows, ns", SMALL_DECISION.measure, 1000),
    Target("scaling/clean/cbmm", "A decision, 65,536 rows, ns", LARGE_DECISION.measure, 1000),
    Target("scaling/clean/cbmm", "A row's first decision, ns", FIRST_DECISION.measure, 1000),
    _growth("disjoint", 6500),
    _growth("overlapping", 6500),
    _growth("mmap", 1000),
    Target("scaling/clean/cbmm", PROFILE_SIZE.title, PROFILE_SIZE.measure, 100),
    *(
        Target(
            "holes/clean/latency",
            column.title.replace("ms", "times as long as unprofiled"),
            column.measure,
            2,
            controls=("holes/clean/unprofiled",),
            compare=truediv,
        )
        for column in HOLE_COLUMNS
    ),
]
