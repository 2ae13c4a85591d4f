# SPDX-License-Identifier: GPL-2.0
"""Judges the figures that CBMM aims for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import median

from .report import Measure, grid, markdown
from .runs import Figures, Results


def excess_percent(ours: float, theirs: float) -> float:
    return 100 * (ours / theirs - 1)


@dataclass(frozen=True)
class Target:
    """Judged by the worst boot; or, with controls, by the median beside their best median."""

    case: str
    what: str
    measure: Measure
    limit: float
    at_least: bool = False
    controls: tuple[str, ...] = ()
    compare: Callable[[float, float], float] = excess_percent
    # Shown in a grid, with a row for each workload and state of memory.
    in_grid: bool = False

    @property
    def bound(self) -> str:
        return f"{'≥' if self.at_least else '≤'} {self.limit:g}"

    def value(self, boots: dict[str, list[Figures]]) -> float:
        best, worst = (max, min) if self.at_least else (min, max)
        if not self.controls:
            return worst(map(self.measure, boots[self.case]))
        ours, *theirs = (
            median(map(self.measure, boots[name])) for name in (self.case, *self.controls)
        )
        return self.compare(ours, best(theirs))

    def met(self, value: float) -> bool:
        return value >= self.limit if self.at_least else value <= self.limit


def verdicts(targets: Sequence[Target], results: Results) -> list[str]:
    """A section on the targets whose cases were measured, if there are any."""
    boots = {case.name: figures for case, figures in results.items()}
    rows, cells = [], {}
    for target in targets:
        if not boots.keys() >= {target.case, *target.controls}:
            continue
        value = target.value(boots)
        shown, met = f"{round(value, 2) + 0:g}", target.met(value)
        if target.in_grid:
            place = target.case.rpartition("/")[0], f"{target.what} ({target.bound})"
            cells[place] = shown if met else f"{shown} MISSED"
        else:
            rows.append([target.case, target.what, target.bound, shown, "met" if met else "MISSED"])
    tables = [markdown(["Case", "Figure", "Target", "Measured", "Verdict"], rows)] if rows else []
    tables += [grid("Case", cells)] if cells else []
    return ["## Targets", *tables] if tables else []
