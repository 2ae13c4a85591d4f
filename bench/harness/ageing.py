# SPDX-License-Identifier: GPL-2.0
"""What is left for huge pages on an aged machine, with and without mixed_pageblocks=on."""

from math import inf

from .cases import CLEAN, THP_MADVISE, Policy, Workload, cases, with_defrag_mode
from .overhead import FAULT, OPERATIONS
from .report import Column, Measure, Table, figure
from .runs import Figures
from .targets import Target

BLOCK_PAGES = 512
# By the weights in guest/age.c: a page is scanned; and isolated, with its target, and copied.
SCAN_BYTES = 8
MOVE_BYTES = 8 + 2 * 28 + 1040


def _ageing(name: str, options: str = "") -> Workload:
    return Workload(
        name,
        f"""
        mkdir $WORK/files
        unshare -m sh -c "mount -t tmpfs -o nr_inodes=0 files $WORK/files &&
            age $WORK/files {options}" """,
        memory_mb=640,
    )


AGEING = _ageing("ageing")
AWAITING_RCU = _ageing("ageing-awaiting-rcu", "await-rcu")

STOCK = Policy("stock", stock=True, settings=THP_MADVISE)
TRACKED = Policy("mixed-pageblocks", settings=THP_MADVISE, boot_options="mixed_pageblocks=on")
DEFRAG = with_defrag_mode(STOCK, "defrag")
BOTH = with_defrag_mode(TRACKED, "mixed-pageblocks-defrag")

CASES = [
    *cases(AGEING, CLEAN, 5, STOCK, TRACKED, DEFRAG, BOTH),
    *cases(AWAITING_RCU, CLEAN, 5, STOCK),
    *cases(OPERATIONS, CLEAN, 3, TRACKED),
]


def _needless_blocks(figures: Figures) -> float:
    return figures["spoiled_blocks"] - figures["ideal_blocks"]


def _cost(figures: Figures) -> float:
    return figures["asking_cost"] / max(figures["huge_obtained"], 1)


def _needless_cost(figures: Figures) -> float:
    """Beyond that of emptying an average block, were the unmovable pages packed perfectly."""
    in_use = figures["movable_pages"] / (figures["blocks"] - figures["ideal_blocks"])
    return max(_cost(figures) - BLOCK_PAGES * SCAN_BYTES - in_use * MOVE_BYTES, 0)


def _whole_cost(figures: Figures) -> float:
    return (figures["ageing_cost"] + figures["asking_cost"]) / max(figures["huge_obtained"], 1)


def _refused(figures: Figures) -> float:
    return figures["huge_asked"] - figures["huge_obtained"]


DEFERRED = Column(
    "Slab awaiting RCU, % of its growth",
    lambda f: 100 * f["slab_deferred_kib"] / f["slab_grown_kib"],
    1,
)

TABLES = [
    Table("Deferred objects", (AWAITING_RCU,), [DEFERRED]),
    Table(
        "Pageblocks after ageing",
        (AGEING, AWAITING_RCU),
        [
            Column("Unmovability index", lambda f: f["spoiled_blocks"] / f["blocks"], 2),
            Column("Ideal index", lambda f: f["ideal_blocks"] / f["blocks"], 2),
            Column("Spoiled beyond the ideal", _needless_blocks),
            Column("Mixed", figure("mixed_blocks")),
        ],
    ),
    Table(
        "Huge pages after ageing",
        (AGEING,),
        [
            Column("Asked", figure("huge_asked")),
            Column("Obtained", figure("huge_obtained")),
            Column("% of memory", lambda f: 100 * f["huge_obtained"] / f["blocks"]),
            Column("Cost of each, kB", lambda f: _cost(f) / 1e3),
            Column("Beyond the ideal, kB", lambda f: _needless_cost(f) / 1e3),
            Column("With compaction while ageing, kB", lambda f: _whole_cost(f) / 1e3),
        ],
    ),
]


def _ratio(ours: float, theirs: float) -> float:
    return ours / theirs if theirs else inf


def _against_stock(what: str, measure: Measure, limit: float, at_least: bool = False) -> Target:
    case, control = (f"ageing/clean/{policy.name}" for policy in (TRACKED, STOCK))
    return Target(case, f"{what}, times stock's", measure, limit, at_least, (control,), _ratio)


TARGETS = [
    _against_stock("Mixed blocks", figure("mixed_blocks"), 0.1),
    _against_stock("Cost of a huge page", _cost, 0.2),
    _against_stock("Huge pages obtained", figure("huge_obtained"), 3, at_least=True),
    _against_stock("Blocks spoiled beyond the ideal", _needless_blocks, 0.5),
    _against_stock("Cost beyond the ideal", _needless_cost, 0.5),
    _against_stock("Huge pages refused", _refused, 0.5),
    Target(
        f"operations/clean/{TRACKED.name}",
        "Base fault, % over stock",
        FAULT.measure,
        1,
        controls=("operations/clean/stock",),
    ),
]
