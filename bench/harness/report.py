# SPDX-License-Identifier: GPL-2.0
"""Turns results into Markdown tables of medians and ranges."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

from . import cases
from .runs import Figures, Results

Measure = Callable[[Figures], float]


@dataclass(frozen=True)
class Column:
    title: str
    measure: Measure
    decimals: int = 0


@dataclass(frozen=True)
class Table:
    title: str
    workloads: Sequence[cases.Workload]
    columns: Sequence[Column]


def figure(key: str, unit: float = 1) -> Measure:
    return lambda figures: figures[key] / unit


def growth(counter: str) -> Measure:
    return lambda figures: figures[f"{counter}_after"] - figures[f"{counter}_before"]


def huge_after(seconds: float) -> Column:
    return Column(f"Huge at {seconds:g} s, %", figure(f"huge_percent_{seconds * 1000:.0f}ms"))


def base_fault_ns(figures: Figures) -> float:
    return (figures["total_ns"] - figures["timing_ns"]) / figures["writes"]


def close_estimates_percent(figures: Figures) -> float:
    return 100 * figures["close_decisions"] / figures["timed_decisions"]


FILLS = (cases.FILL, cases.ADVISED_FILL)
OVER_50US = Column("Writes ≥ 50 µs", figure("over_50us"))
OVER_1MS = Column("≥ 1 ms", figure("over_1ms"))
WORST = Column("Worst, ms", figure("worst_ns", 1e6), 2)
TOTAL = Column("Total, ms", figure("total_ns", 1e6), 1)

TABLES = [
    Table(
        "Stalls",
        FILLS,
        [
            OVER_50US,
            OVER_1MS,
            WORST,
            TOTAL,
            Column("Own compactions", figure("own_compactions")),
            Column("Own reclaims", figure("own_reclaims")),
        ],
    ),
    Table("Coverage", FILLS, [huge_after(seconds) for seconds in (0, 0.5, 1, 2, 5, 10)]),
    Table(
        "Neighbour",
        (cases.BESIDE_PROMOTION, cases.BESIDE_PREZEROING),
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
        (cases.ZERO_ESTIMATES, cases.COLLAPSE_ESTIMATES),
        [
            Column("Timed actions", figure("timed_decisions")),
            Column("Within 25%, %", close_estimates_percent, 1),
            Column("Samples in `stats`", figure("samples")),
            Column("Within 25% there", figure("within_25_percent")),
            Column("Mean error, %", figure("mean_error_percent")),
        ],
    ),
    Table("Base faults", (cases.BASE_FAULTS,), [Column("Per fault, ns", base_fault_ns)]),
]


def spread(boots: Sequence[Figures], column: Column) -> str:
    """The median, then the range if the boots differ."""
    values = [column.measure(figures) for figures in boots]
    middle, low, high = (f"{pick(values):.{column.decimals}f}" for pick in (median, min, max))
    return middle if low == high else f"{middle} ({low}–{high})"


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table whose columns also line up as plain text."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def tables(results: Results) -> list[str]:
    sections = []
    for table in TABLES:
        rows = [
            [case.name, str(len(boots)), *(spread(boots, column) for column in table.columns)]
            for case, boots in results.items()
            if case.workload in table.workloads
        ]
        if rows:
            header = ["Case", "Boots", *(column.title for column in table.columns)]
            sections.append(f"## {table.title}\n\n{markdown(header, rows)}")
    return sections
