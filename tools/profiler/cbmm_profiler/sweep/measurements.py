# SPDX-License-Identifier: GPL-2.0
"""Reads a sweep's measurements: ours, or those of the CBMM paper's artifact."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from ..messages import failure
from ..profile import Span
from ..table import (
    CellError,
    Row,
    has_decimal_comma,
    located,
    parse_address,
    parse_cycles,
    parse_seconds,
    split_rows,
)
from ..units import NS_PER_S, cycles_to_ns
from .slices import Slice

SLICE, RUN_TIME, WALK_TIME = "Slice", "Runtime (s)", "Walk time (s)"
WALK_CYCLES = ("dtlb_load_misses.walk_active:u", "dtlb_store_misses.walk_active:u")
NO_HUGE_PAGES, ALL_HUGE_PAGES = "none", "thp"


class Measurements(NamedTuple):
    """The nanoseconds of each run."""

    metric: str
    baseline: list[float]
    slices: dict[Slice, list[float]]


def column_key(heading: str) -> str:
    return "".join(character for character in heading.lower() if character.isalnum())


def find_header(rows: list[Row]) -> int | None:
    for index, row in enumerate(rows):
        keys = set(map(column_key, row.cells))
        located_by = column_key(SLICE) in keys or {"start", "end"} <= keys
        if located_by and keys & set(map(column_key, (RUN_TIME, WALK_TIME, *WALK_CYCLES))):
            return index
    return None


def choose_metric(path: Path, keys: list[str], mhz: float | None) -> tuple[str, list[str], float]:
    """Its name, the columns that add up to it, and the nanoseconds in their unit."""
    if column_key(WALK_TIME) in keys:
        return "page-walk time", [WALK_TIME], NS_PER_S
    if any(column_key(name) in keys for name in WALK_CYCLES):
        if mhz is None:
            raise failure(f"{path} counts cycles: give their clock rate with --mhz")
        return f"page-walk cycles at {mhz:g} MHz", list(WALK_CYCLES), cycles_to_ns(1, mhz)
    return "run time", [RUN_TIME], NS_PER_S


def parse_measurements(path: Path, text: str, mhz: float | None) -> Measurements:
    rows = split_rows(path, text)
    header = find_header(rows)
    if header is None:
        raise failure(
            f'{path}: no header has "{SLICE}", or "Start" and "End", beside "{RUN_TIME}",'
            f' "{WALK_TIME}" or "{WALK_CYCLES[0]}"'
        )
    keys = [column_key(cell) for cell in rows[header].cells]
    metric, columns, unit_ns = choose_metric(path, keys, mhz)

    def cell(row: Row, heading: str) -> str:
        if keys.count(column_key(heading)) != 1:
            raise located(path, rows[header].line, f'there must be one column "{heading}"')
        index = keys.index(column_key(heading))
        if index >= len(row.cells) or not row.cells[index]:
            raise CellError(f'"{heading}" is empty')
        return row.cells[index]

    def amount(row: Row, heading: str) -> float:
        text = cell(row, heading)
        return parse_cycles(text) if heading in WALK_CYCLES else parse_seconds(text, decimal_comma)

    def slice_of(row: Row) -> Slice:
        if place == SLICE:
            return Slice.from_cell(cell(row, SLICE))
        start, end = parse_address(cell(row, "Start")), parse_address(cell(row, "End"))
        if start >= end:
            raise CellError("End is not above Start")
        return Slice((Span("addr", start, end),))

    decimal_comma = has_decimal_comma(rows)
    place = "Start" if "start" in keys and "end" in keys else SLICE
    baseline, slices = [], defaultdict(list)
    for row in rows[header + 1 :]:
        if row.cells == rows[header].cells:  # Files that were joined
            continue
        try:
            if len(row.cells) > len(keys):
                raise CellError(f"{len(row.cells)} cells, but the header has {len(keys)}")
            ns = unit_ns * sum(amount(row, heading) for heading in columns)
            where = cell(row, place).lower()
            if where == NO_HUGE_PAGES:
                baseline.append(ns)
            elif where != ALL_HUGE_PAGES:
                slices[slice_of(row)].append(ns)
        except CellError as error:
            raise located(path, row.line, error) from error
    return Measurements(metric, baseline, dict(slices))
