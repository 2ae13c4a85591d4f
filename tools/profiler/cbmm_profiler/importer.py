# SPDX-License-Identifier: GPL-2.0
"""cbmm import: the profiles of the CBMM paper's artifact and of the eBPF-mm thesis."""

import argparse
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from .messages import ProfilerError, failure, note
from .output import add_output_option, check_output
from .profile import Profile, Span
from .table import CellError, Row, located, parse_address, parse_cycles, read_text, split_rows
from .units import BLOCK, KIB, PAGE, cycles_to_ns, exact_size, mhz_argument, round_up

POLICIES = ("huge", "eager")
SECTIONS = ("code", "data", "heap", "mmap")
QUANTITIES = ("addr", "section_off", "len", "prot", "flags", "fd", "off")
NATIVE_HEADER = {"action", "region"}
NATIVE_ROW = re.compile(r"density,.*,[0-9.,]+ *%|(density|huge(-\w+)?),.*,auto", re.IGNORECASE)

# The thesis gives a benefit for each order from 2 up, of 4 KiB base pages.
THESIS_SMALLEST = 16 * KIB
THESIS_ADDRESS = re.compile(r"0x[0-9a-f]+|[0-9]+", re.IGNORECASE)


class Rule(NamedTuple):
    action: str
    span: Span
    cycles: float
    section: str = ""


def condition_ranges(cells: list[str]) -> dict[str, tuple[int, int | None]]:
    """The half-open range that the conditions leave to each quantity."""
    if len(cells) % 3:
        raise CellError("a condition takes three cells: quantity, comparator and value")
    ranges: dict[str, tuple[int, int | None]] = {}
    for quantity, comparator, cell in zip(cells[::3], cells[1::3], cells[2::3], strict=True):
        if quantity not in QUANTITIES:
            raise CellError(f'unknown quantity "{quantity}"')
        if quantity not in ("addr", "section_off", "len"):
            raise CellError(f'a profile cannot select mappings by "{quantity}"')
        if comparator not in ("<", ">", "="):
            raise CellError(f'unknown comparator "{comparator}" (use <, > or =)')
        value = parse_address(cell)
        low, high = ranges.get(quantity, (0, None))
        if comparator != "<":
            low = max(low, value)
        if comparator != ">":
            limit = value + (comparator == "=")
            high = limit if high is None else min(high, limit)
        if high is not None and low >= high:
            raise CellError(f'no "{quantity}" meets all its conditions')
        ranges[quantity] = (low, high)
    return ranges


def artifact_span(section: str, ranges: dict[str, tuple[int, int | None]]) -> Span:
    if section == "code":
        raise CellError("code is not anonymous memory, which is all that a profile covers")
    if len(ranges) > 1:
        raise CellError(f"a row cannot select by {' and '.join(ranges)} at once")
    if "addr" in ranges:
        return Span("addr", *ranges["addr"])
    if "section_off" in ranges:
        if section == "mmap":
            raise CellError("offsets from the mmap base do not survive ASLR; name a length")
        return Span(section, *ranges["section_off"])
    if "len" in ranges:
        if section != "mmap":
            raise CellError(f"the {section} cannot be selected by length")
        low, high = ranges["len"]
        longest = "" if high is None else exact_size(round_up(max(1, high - 1), PAGE))
        return Span(f"mmap:{exact_size(round_up(low, PAGE))}-{longest}")
    return Span(section)


def artifact_rules(cells: list[str]) -> list[Rule]:
    if len(cells) < 3:
        raise CellError("a row needs a policy, a section and a benefit")
    policy, section, benefit, *conditions = (cell.lower() for cell in cells)
    if policy not in POLICIES:
        raise CellError(f'unknown policy "{cells[0]}" (use {" or ".join(POLICIES)})')
    if section not in SECTIONS:
        raise CellError(f'unknown section "{cells[1]}" (use {", ".join(SECTIONS)})')
    span, cycles = artifact_span(section, condition_ranges(conditions)), parse_cycles(benefit)
    # An eager benefit says only whether the pages are touched.
    return [Rule(policy, span, bool(cycles) if policy == "eager" else cycles, section)]


def thesis_rules(cells: list[str]) -> list[Rule]:
    if len(cells) < 3:
        raise CellError("a row needs a start, an end and a benefit")
    start, end = parse_address(cells[0]), parse_address(cells[1])
    if start >= end:
        raise CellError("the end is not above the start")
    rules = []
    for index, cycles in enumerate(map(parse_cycles, cells[2:])):
        size = THESIS_SMALLEST << min(index, 64)
        if 4 * PAGE <= size <= BLOCK:
            action = "huge" if size == BLOCK else f"huge-{exact_size(size)}"
            rules.append(Rule(action, Span("addr", start, end), cycles))
        elif cycles:
            raise CellError(
                f"order {index + 2} has a benefit, but this machine has no"
                f" anonymous pages of {exact_size(size)}"
            )
    return rules


def native_already(path: Path) -> ProfilerError:
    return failure(f"{path} is a CBMM profile already: use it as it is")


def find_format(path: Path, rows: list[Row]) -> tuple[Callable[[list[str]], list[Rule]], list[Row]]:
    """The reader for this file, and its rows without a title or a header."""
    # Without its header, such a profile would pass for the artifact's, with every row at fault.
    if any(NATIVE_ROW.fullmatch(",".join(row.cells)) for row in rows):
        raise native_already(path)
    for index, row in enumerate(rows):
        cells = [cell.lower() for cell in row.cells]
        if NATIVE_HEADER.issubset(cells):
            raise native_already(path)
        if len(cells) > 1 and (cells[0] in POLICIES or cells[1] in SECTIONS):
            return artifact_rules, rows[index:]
        if len(cells) > 1 and any(map(THESIS_ADDRESS.fullmatch, cells[:3])):
            return thesis_rules, rows[index:]
        note(f"{path}:{row.line}: skipped as a title or a header")
    raise failure(f"{path}: no row is policy,section,benefit,... or start,end,benefit,...")


def keep_if_first(firsts: dict[tuple[str, Span], Rule], rule: Rule) -> None:
    """The artifact repeats a range for each section, and the first match wins in both formats."""
    first = firsts.setdefault((rule.action, rule.span), rule)
    if first.section != rule.section and first.cycles != rule.cycles:
        raise CellError(
            f"an earlier row gives these addresses another benefit in the {first.section} section,"
            " and an addr row cannot tell sections apart"
        )


def add_rules(profile: Profile, rules: list[Rule], mhz: float) -> None:
    # A smaller size that is worth nothing anywhere needs no rows, nor enabling in sysfs.
    useful = {*POLICIES, *(rule.action for rule in rules if rule.cycles)}
    for action, span, cycles, _ in rules:
        if action == "eager":
            profile.row(action, span, "100%" if cycles else "0%")
        elif action in useful:
            ns = max(round(cycles_to_ns(cycles, mhz)), 1) if cycles else 0
            profile.row(action, span, f"{ns}ns")


def convert(path: Path, mhz: float, skip_unsupported: bool) -> Profile:
    reader, rows = find_format(path, split_rows(path, read_text(path)))
    firsts: dict[tuple[str, Span], Rule] = {}
    problems = []
    for row in rows:
        try:
            for rule in reader(row.cells):
                keep_if_first(firsts, rule)
        except CellError as error:
            problems.append(str(located(path, row.line, error)))
    rules = list(firsts.values())
    if problems and not (skip_unsupported and rules):
        advice = ["cbmm: nothing was imported; --skip-unsupported leaves these rows out"]
        raise ProfilerError("\n".join(problems + (advice if rules else [])))

    profile = Profile()
    profile.comment(f"Imported from {path.name}, with cycles converted at {mhz:g} MHz.")
    for problem in problems:
        note(f"left out {problem}")
        profile.comment(f"Left out {problem}")
    if any(rule.span.region == "addr" for rule in rules):
        profile.comment(
            "An addr row covers its addresses in any section. It needs the layout in which it was"
            " measured, so run the program under setarch -R."
        )
    add_rules(profile, rules, mhz)
    return profile


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="cbmm import",
        description="Convert a profile of the CBMM paper's artifact (policy,section,benefit,...)"
        " or of the eBPF-mm thesis (start,end, then a benefit for each order from 2).",
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE")
    add("--mhz", type=mhz_argument, required=True, metavar="N", help="the clock of FILE's cycles")
    add(
        "--skip-unsupported",
        action="store_true",
        help="report the rows that cannot be expressed, and import the rest",
    )
    add_output_option(parser)
    options = parser.parse_args(arguments)
    check_output(options.output, options.file)
    convert(options.file, options.mhz, options.skip_unsupported).save(options.output)
    return 0
