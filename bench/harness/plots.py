# SPDX-License-Identifier: GPL-2.0
"""Draws the results as SVG files."""

from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

from . import matrix, paced, standings
from .cases import FRAGMENTED, NEVER, Case, Policy
from .runs import Figures, Results

# The same input gives the same file, and its text stays text.
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "bench", "font.size": 9}
# Okabe and Ito's colours, which colour-blind readers can tell apart
COLOURS = ("#999999", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#0072B2", "#56B4E9", "#000000")

Draw = Callable[[Any, Results], bool]


def _series(boots: Sequence[Figures], prefix: str, suffix: str) -> dict[int, list[float]]:
    """Each boot's figures whose keys have a number between `prefix` and `suffix`."""
    keys = (key for key in boots[0] if key.startswith(prefix))
    return {
        int(key.removeprefix(prefix).removesuffix(suffix)): [figures[key] for figures in boots]
        for key in keys
    }


def _legend(figure: Any) -> None:
    lines = {line.get_label(): line for axes in figure.axes for line in axes.get_lines()}
    figure.legend(lines.values(), lines, loc="upper center", ncols=4, frameon=False)
    figure.tight_layout(rect=(0, 0, 1, 1 - 0.6 / figure.get_figheight()))


def _tails(policies: Sequence[Policy]) -> Draw:
    """The paper's Figure 4, with a panel for each workload and state of memory."""

    def draw(figure: Any, results: Results) -> bool:
        ours = [c for c in results if c.workload in matrix.WORKLOADS and c.policy in policies]
        rows = list(dict.fromkeys(case.workload for case in ours))
        columns = [each for each in matrix.MEMORIES if any(case.memory == each for case in ours)]
        if not ours:
            return False
        figure.set_size_inches(max(7, 2.6 * len(columns)), 1.9 * len(rows) + 1.4)
        grid = figure.subplots(len(rows), len(columns), sharex=True, sharey=True, squeeze=False)
        for case in ours:
            axes = grid[rows.index(case.workload)][columns.index(case.memory)]
            _draw_tail(axes, case, results[case], COLOURS[policies.index(case.policy)])
        figure.supxlabel("Fault latency, µs")
        figure.supylabel("Mean ms between faults so slow")
        return True

    return draw


def _draw_tail(axes: Any, case: Case, boots: Sequence[Figures], colour: str) -> None:
    run_ms = median(figures["run_ns"] for figures in boots) / 1e6
    counts = {us: median(each) for us, each in _series(boots, "faults_over_", "us").items()}
    seen = {us: run_ms / count for us, count in counts.items() if count}
    style = "--" if case.policy.stock else "-"
    axes.loglog([*seen], [*seen.values()], f".{style}", color=colour, label=case.policy.name)
    axes.set_title(f"{case.workload.name}, {case.memory.name}", fontsize=9)
    axes.minorticks_off()


def _recovery(figure: Any, results: Results) -> bool:
    """Coverage after the paced fill on fragmented memory, with a line for every boot."""
    ours = [
        case
        for case in results
        if case.workload in (paced.FILL, paced.ADVISED_FILL)
        and case.memory == FRAGMENTED
        and case.policy != NEVER
    ]
    if not ours:
        return False
    figure.set_size_inches(8, 4)
    axes = figure.subplots()
    for case, colour in zip(ours, COLOURS, strict=False):
        series = _series(results[case], "huge_percent_", "ms")
        label = f"{case.policy.name}{', advised' if case.workload == paced.ADVISED_FILL else ''}"
        style = "--" if case.policy.stock else "-"
        seconds = [ms / 1000 for ms in series]
        axes.plot(seconds, [*series.values()], style, color=colour, label=label)
    axes.set(xlabel="Seconds after the fill", ylabel="Huge, %", ylim=(0, 103))
    return True


def _standings(figure: Any, results: Results) -> bool:
    """A row for each policy, with a dot for each service and state of memory."""
    table = standings.standings(results)
    if not table:
        return False
    names = list(next(iter(table.values())))
    memories = list(dict.fromkeys(memory for _, memory in table))
    panels = {"time": "Modelled time", "tail": "Requests: 99.9%", "memory": "Mean memory"}
    figure.set_size_inches(9, 3.6)
    for axes, (key, title) in zip(figure.subplots(1, 3, sharey=True), panels.items(), strict=True):
        axes.axvline(1, color=COLOURS[0], linewidth=0.8)
        axes.axhspan(len(names) - 1.5, len(names) - 0.5, color="#eeeeee")
        for index, memory in enumerate(memories):
            shift = (index - (len(memories) - 1) / 2) / 4
            dots = [
                (getattr(scores[name], key), row + shift)
                for (_, where), scores in table.items()
                for row, name in enumerate(names)
                if where == memory
            ]
            colour = COLOURS[1::2][index]
            axes.plot(*zip(*dots, strict=True), "o", markersize=3, color=colour, label=memory.name)
        axes.set(title=title, yticks=range(len(names)), yticklabels=names)
        axes.set_ylim(len(names) - 0.5, -0.5)
        if key == "tail":
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_formatter("{x:g}")
    figure.supxlabel("Multiples of never's; less is better")
    return True


PLOTS = {
    "standings": _standings,
    "tails": _tails(matrix.MAIN),
    "models": _tails((*matrix.MODELS, *matrix.PROFILES)),
    "recovery": _recovery,
}


def draw_plots(results: Results, directory: Path) -> list[Path]:
    """Raises ImportError without matplotlib, which the project is checked without."""
    matplotlib, figures = import_module("matplotlib"), import_module("matplotlib.figure")
    files = []
    with matplotlib.rc_context(STYLE):
        for name, draw in PLOTS.items():
            figure = figures.Figure()
            if draw(figure, results):
                _legend(figure)
                files.append(directory / f"{name}.svg")
                figure.savefig(files[-1], metadata={"Date": None})
    return files
