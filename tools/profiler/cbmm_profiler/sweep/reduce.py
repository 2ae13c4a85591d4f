# SPDX-License-Identifier: GPL-2.0
"""cbmm reduce: from a sweep's measurements to a profile, by the CBMM paper's skewness rule."""

import argparse
from pathlib import Path
from statistics import fmean, median

from ..messages import failure
from ..output import add_output_option, check_output
from ..profile import ANYWHERE, Profile
from ..table import read_text
from ..units import BLOCK, mhz_argument, rough_time
from .measurements import NO_HUGE_PAGES, Measurements, parse_measurements
from .slices import Slice

# Above this, a few slices hold most of the benefit. Below it, their differences are noise.
SKEWED = 2


def benefits_ns(path: Path, measurements: Measurements) -> dict[Slice, float]:
    """What one huge page saves in each slice, in address order."""
    if not measurements.baseline:
        raise failure(f'{path}: no row is "{NO_HUGE_PAGES}", a run without huge pages')
    if not measurements.slices:
        raise failure(f"{path}: no row measures a slice")
    # Slices hold equal amounts of memory, but some span holes, such as all the addresses from 0.
    huge_pages = max(1, median(piece.size for piece in measurements.slices) / BLOCK)
    baseline = median(measurements.baseline)
    order = list(measurements.slices)
    if order[0].spans[0].region == "addr":
        order.sort()
    return {piece: (baseline - median(measurements.slices[piece])) / huge_pages for piece in order}


def skewness(values: list[float]) -> float:
    mean = fmean(values)
    variance = fmean((value - mean) ** 2 for value in values)
    if len(set(values)) < 2 or not variance:
        return 0
    return float(fmean((value - mean) ** 3 for value in values) / variance**1.5)


def reduce(path: Path, mhz: float | None, profile: Profile) -> None:
    measurements = parse_measurements(path, read_text(path), mhz)
    benefits = benefits_ns(path, measurements)
    gains = {piece: ns for piece, ns in benefits.items() if ns > 0}
    runs = len(measurements.baseline) + sum(map(len, measurements.slices.values()))
    profile.comment(f"Reduced from {path.name}: {measurements.metric}, in {runs} runs.")
    if not gains:
        profile.comment(f"Huge pages will not help: none of the {len(benefits)} slices gained.")
        profile.row("huge", ANYWHERE, "0")
        return

    skew = skewness(list(gains.values()))
    rule = "each keeps its own benefit" if skew > SKEWED else "all memory gets their mean"
    profile.comment(f"{len(gains)} of {len(benefits)} slices gained. Skewness {skew:.2f}: {rule}.")
    spread = max(measurements.baseline) - min(measurements.baseline)
    profile.comment(f"The runs without huge pages differ by {rough_time(spread)}.")
    if skew <= SKEWED:
        profile.row("huge", ANYWHERE, f"{round(fmean(gains.values()))}ns")
        return
    if next(iter(gains)).spans[0].region == "addr":
        profile.comment("addr rows need the layout in which they were measured: use setarch -R.")
    for piece, ns in gains.items():
        for span in piece.spans:
            profile.row("huge", span, f"{round(ns)}ns")


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="cbmm reduce",
        description="Make a profile from the measurements of cbmm record --sweep,"
        " or of the CBMM paper's artifact.",
    )
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("--mhz", type=mhz_argument, metavar="N", help="the clock of FILE's cycles")
    add_output_option(parser)
    options = parser.parse_args(arguments)
    check_output(options.output, options.file)
    profile = Profile()
    reduce(options.file, options.mhz, profile)
    profile.save(options.output)
    return 0
