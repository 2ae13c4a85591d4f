# SPDX-License-Identifier: GPL-2.0
"""cbmm plot: the benefit of a huge page along the address space, as an SVG."""

import argparse
import io
import re
import sys
from collections import defaultdict
from heapq import heappop, heappush
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from .messages import failure, note
from .native import call_cbmm
from .output import add_output_option, check_output, write_output
from .profile import Span
from .sweep.measurements import find_header, parse_measurements
from .sweep.reduce import benefits_ns
from .table import read_text, split_rows
from .units import BLOCK, MIB, mhz_argument

# matplotlib is imported by name when it is needed, so that the project checks without it.
Axes = Any

MOST_PANELS, MOST_BARS = 8, 40
# A first or last range this many times the usual size is mostly a hole, and is drawn shorter.
OUTSIZED = 16
PANEL_INCHES = (10, 2.8)
BAR_WIDTH = 0.8
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "cbmm", "text.parse_math": False}
BENEFIT_LABEL = "ms saved by a huge page"
# A learned benefit has no height. It still hides the later rows that it overlaps.
LEARNED = -1.0
LEARNED_STYLE = {"fill": False, "hatch": "//", "edgecolor": "grey", "label": "auto: learned"}

Benefits = list[tuple[Span, float]]


class Step(NamedTuple):
    start: int
    end: int
    ms: float


def read_benefits(path: Path, mhz: float | None) -> Benefits:
    text = read_text(path)
    if find_header(split_rows(path, text)) is not None:
        slices = benefits_ns(path, parse_measurements(path, text, mhz))
        return [(span, ns / 1e6) for piece, ns in slices.items() for span in piece.spans]
    benefits = []
    for line in call_cbmm("check", "--", str(path)).splitlines():
        if line.startswith("huge,"):
            _, region, start, end, value = line.split(",")
            span = Span(region, int(start, 16) if start else None, int(end, 16) if end else None)
            ms = LEARNED if value == "auto" else int(value.removesuffix("ns")) / 1e6
            benefits.append((span, ms))
    return benefits


def region_end(region: str, rows: Benefits) -> int:
    """Where to stop drawing a range with an open end."""
    one_length = re.fullmatch(r"(?:mmap|shared):(0x[0-9a-f]+)(:.*)?", region)
    length = int(one_length[1], 16) if one_length else 0
    bounds = [bound for span, _ in rows for bound in (span.start or 0, span.end or 0)]
    lowest = min(span.start or 0 for span, _ in rows)
    return length if length > max(bounds) else max(bounds) + max(BLOCK, (max(bounds) - lowest) // 4)


def steps_of(region: str, rows: Benefits) -> list[Step]:
    """What is in force along a region: where rows overlap, the first."""
    last = region_end(region, rows)
    ranges = [Step(span.start or 0, span.end or last, ms) for span, ms in rows]
    waiting = sorted(range(len(ranges)), key=lambda row: ranges[row].start, reverse=True)
    covering: list[int] = []
    steps = []
    for start, end in pairwise(sorted({bound for step in ranges for bound in step[:2]})):
        while waiting and ranges[waiting[-1]].start <= start:
            heappush(covering, waiting.pop())
        while covering and ranges[covering[0]].end <= start:
            heappop(covering)
        if covering:
            steps.append(Step(start, end, ranges[covering[0]].ms))
    if region == "addr" and len(steps) > 2:
        usual = int(median(step.end - step.start for step in steps))
        if steps[0].end - steps[0].start > OUTSIZED * usual:
            steps[0] = steps[0]._replace(start=steps[0].end - usual)
        if steps[-1].end - steps[-1].start > OUTSIZED * usual:
            steps[-1] = steps[-1]._replace(end=steps[-1].start + usual)
    return steps


def hatch_learned(axes: Axes, extents: list[tuple[float, float]]) -> None:
    patches = [axes.axvspan(left, right, **LEARNED_STYLE) for left, right in extents]
    if patches:
        axes.legend(handles=patches[:1], loc="upper right")


def draw_region(axes: Axes, region: str, steps: list[Step]) -> None:
    origin = steps[0].start if region == "addr" else 0
    offsets = [(at - origin) / MIB for s in steps for at in (s.start, s.start, s.end, s.end)]
    heights = [max(0, ms) for step in steps for ms in (0, step.ms, step.ms, 0)]
    axes.fill_between(offsets, heights)
    learned = [step for step in steps if step.ms == LEARNED]
    hatch_learned(axes, [((s.start - origin) / MIB, (s.end - origin) / MIB) for s in learned])
    axes.set_xlabel(f"MiB from {origin:#x}" if region == "addr" else f"MiB into {region}")
    axes.set_ylabel(BENEFIT_LABEL)


def draw_bars(axes: Axes, regions: dict[str, Benefits]) -> None:
    """Regions side by side, since nothing fixes their addresses."""
    heights = [max(ms for _, ms in rows) for rows in regions.values()]
    axes.bar(range(len(regions)), [max(0, ms) for ms in heights], BAR_WIDTH)
    learned = [at for at, ms in enumerate(heights) if ms == LEARNED]
    hatch_learned(axes, [(at - BAR_WIDTH / 2, at + BAR_WIDTH / 2) for at in learned])
    if len(regions) <= MOST_BARS:
        axes.set_xticks(range(len(regions)), list(regions), rotation=15, ha="right")
    axes.set_xlabel("Regions, in the order of their rows")
    axes.set_ylabel(BENEFIT_LABEL)


def draw(title: str, benefits: Benefits) -> str:
    try:
        matplotlib, figures = import_module("matplotlib"), import_module("matplotlib.figure")
    except ImportError:
        raise failure(f"plot needs matplotlib, which {sys.executable} lacks") from None

    regions = defaultdict(list)
    for span, ms in benefits:
        regions[span.region].append((span, ms))
    ranged = [name for name, rows in regions.items() if any(s.start or s.end for s, _ in rows)]
    if len(ranged) > MOST_PANELS:
        note(f"{len(ranged)} regions have offsets; some are drawn as one bar, their highest")
        ranged = sorted(ranged, key=lambda name: -len(regions[name]))[:MOST_PANELS]
    whole = {name: rows for name, rows in regions.items() if name not in ranged}

    panels = len(ranged) + bool(whole)
    with matplotlib.rc_context(STYLE):
        figure = figures.Figure(
            figsize=(PANEL_INCHES[0], PANEL_INCHES[1] * panels), layout="constrained"
        )
        figure.suptitle("".join(c if c.isprintable() else "?" for c in title))
        axes = figure.subplots(panels, sharey=True, squeeze=False)[:, 0]
        for panel, name in zip(axes, ranged, strict=False):
            draw_region(panel, name, steps_of(name, regions[name]))
        if whole:
            draw_bars(axes[-1], whole)
        axes[0].set_ylim(bottom=0)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return svg.getvalue()


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="cbmm plot",
        description="Draw the benefit of a huge page along the address space, as an SVG.",
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="a profile, or a sweep's results")
    parser.add_argument("--mhz", type=mhz_argument, metavar="N", help="the clock of FILE's cycles")
    add_output_option(parser, "SVG")
    options = parser.parse_args(arguments)
    check_output(options.output, options.file)
    benefits = read_benefits(options.file, options.mhz)
    if not benefits:
        raise failure(f"{options.file}: has no huge rows to draw")
    write_output(options.output, draw(options.file.name, benefits))
    return 0
