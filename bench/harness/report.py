# SPDX-License-Identifier: GPL-2.0
"""Turns results into Markdown tables of medians and ranges."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import isnan, nan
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
    # If given, these stand side by side, in a grid for each of the columns.
    policies: Sequence[cases.Policy] = ()


def figure(key: str, unit: float = 1) -> Measure:
    return lambda figures: figures[key] / unit


def if_measured(key: str, unit: float = 1) -> Measure:
    """For what only some machines count. A grid of nothing else is left out."""
    return lambda figures: figures.get(key, nan) / unit


HARDWARE = [
    Column(f"Hardware: {title}, millions", if_measured(f"counted_{key}", 1e6), 1)
    for title, key in (
        ("cycles", "cycles"),
        ("instructions", "instructions"),
        ("TLB misses of loads", "tlb_load_misses"),
        ("TLB misses of stores", "tlb_store_misses"),
    )
]


def growth(counter: str) -> Measure:
    return lambda figures: figures[f"{counter}_after"] - figures[f"{counter}_before"]


def counted(title: str, counter: str, unit: float = 1) -> Column:
    """The growth of one of CBMM's counters, which is none on a kernel that lacks it."""
    grown = growth(counter)
    return Column(title, lambda each: grown(each) / unit if f"{counter}_after" in each else 0)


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


def _by_case(table: Table, results: Results) -> str:
    rows = [
        [case.name, str(len(boots)), *(spread(boots, column) for column in table.columns)]
        for case, boots in results.items()
    ]
    return markdown(["Case", "Boots", *(column.title for column in table.columns)], rows)


def grid(header: str, cells: dict[tuple[str, str], str]) -> str:
    """A table of the cells, whose keys name a row and a column."""
    rows, columns = (dict.fromkeys(names) for names in zip(*cells, strict=True))
    lines = [[row, *(cells.get((row, column), "") for column in columns)] for row in rows]
    return markdown([header, *columns], lines)


def _by_policy(column: Column, results: Results) -> str:
    cells = {
        (f"{case.workload.name}/{case.memory.name}", case.policy.name): spread(boots, column)
        for case, boots in results.items()
    }
    return grid(column.title, cells)


def _was_measured(column: Column, results: Results) -> bool:
    return not all(isnan(column.measure(each)) for boots in results.values() for each in boots)


def section(table: Table, results: Results) -> list[str]:
    """The table under its title, if any of its cases was measured."""
    ours = {
        case: boots
        for case, boots in results.items()
        if case.workload in table.workloads
        and (not table.policies or case.policy in table.policies)
    }
    if not ours:
        return []
    if table.policies:
        columns = [column for column in table.columns if _was_measured(column, ours)]
        return [f"## {table.title}", *(_by_policy(column, ours) for column in columns)]
    return [f"## {table.title}", _by_case(table, ours)]
