# SPDX-License-Identifier: GPL-2.0
"""The figures that CBMM aims for. Each is judged by its worst boot."""

from dataclasses import dataclass

from .report import Measure, close_estimates_percent, figure, markdown
from .runs import Figures, Results


@dataclass(frozen=True)
class Target:
    case: str
    what: str
    measure: Measure
    limit: float
    at_least: bool = False
    # If set, what counts is the excess, in %, over the lowest figure of this case.
    control: str = ""


def _own_work(figures: Figures) -> float:
    return figures["own_compactions"] + figures["own_migrations"] + figures["own_reclaims"]


def _fragmented(case: str) -> list[Target]:
    return [
        Target(case, "Own compactions, migrations, reclaims", _own_work, 0),
        Target(case, "Writes ≥ 1 ms", figure("over_1ms"), 2),
        Target(case, "Huge at 5 s, %", figure("huge_percent_5000ms"), 90, at_least=True),
    ]


def _neighbour(case: str) -> Target:
    return Target(case, "Time lost, %", figure("elapsed_ns"), 2, control=f"{case}-no-background")


def _estimates(case: str) -> Target:
    return Target(case, "Within 25%, %", close_estimates_percent, 90, at_least=True)


TARGETS = [
    Target("fill/clean/cbmm", "Writes ≥ 50 µs", figure("over_50us"), 4),
    Target("fill/clean/cbmm", "Total, ms", figure("total_ns", 1e6), 10),
    Target("fill/clean/cbmm", "Huge at 1 s, %", figure("huge_percent_1000ms"), 95, at_least=True),
    *_fragmented("fill/fragmented/cbmm"),
    *_fragmented("advised-fill/fragmented/cbmm"),
    _neighbour("beside-promotion/fragmented/cbmm"),
    _neighbour("beside-prezeroing/clean/cbmm"),
    _estimates("zero-estimates/clean/cbmm-zero-in-fault"),
    _estimates("collapse-estimates/clean/cbmm-collapse-only"),
]


def _judge(target: Target, boots: dict[str, list[Figures]]) -> list[str]:
    values = [target.measure(figures) for figures in boots[target.case]]
    if target.control:
        best = min(target.measure(figures) for figures in boots[target.control])
        values = [100 * (value / best - 1) for value in values]
    worst = min(values) if target.at_least else max(values)
    met = worst >= target.limit if target.at_least else worst <= target.limit
    limit = f"{'≥' if target.at_least else '≤'} {target.limit:g}"
    return [target.case, target.what, limit, f"{round(worst, 2):g}", "met" if met else "MISSED"]


def verdicts(results: Results) -> list[str]:
    """A section on the targets whose cases were measured, if there are any."""
    boots = {case.name: figures for case, figures in results.items()}
    rows = [
        _judge(target, boots)
        for target in TARGETS
        if target.case in boots and (not target.control or target.control in boots)
    ]
    header = ["Case", "Figure", "Target", "Worst boot", "Verdict"]
    return [f"## Targets\n\n{markdown(header, rows)}"] if rows else []
