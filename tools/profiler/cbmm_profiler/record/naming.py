# SPDX-License-Identifier: GPL-2.0
"""Groups mappings under the broadest regions that tell their uses apart.

In order of preference: a range of lengths, which survives another input; one length, with
offsets; and one length with an ordinal, which threads can upset.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from ..profile import Span
from ..units import BLOCK, KIB, MIB, PAGE, exact_size, round_down, round_up
from .memory import Block, Mapping
from .usage import Fill, Usage
from .zones import find_zones

MOST_ORDINALS = 8
# The kernel allows 64 in all.
MOST_RANGES = {"mmap": 56, "shared": 8}
# A range reaches this far past the lengths seen, but keeps clear of lengths with another use.
WIDENING, CLEARANCE = 1.5, 1.25
# Heats are alike within this ratio, or within this share of the program's mean heat.
HEAT_RATIO, HEAT_NOISE = 3, 0.2
MOSTLY = 0.9


@dataclass
class Group:
    span: Span
    blocks: list[Block]
    mappings: list[Mapping]
    # The shortest and the longest mapping, or 0 for the heap and the data.
    shortest: int = 0
    longest: int = 0

    @cached_property
    def usage(self) -> Usage:
        return Usage.of(self.blocks)

    @property
    def fill(self) -> Fill:
        # A block over small mappings holds their neighbours too, so it must be seen to fill.
        return Fill.PARTIAL if 0 < self.longest < BLOCK else self.usage.fill

    @property
    def guessed(self) -> bool:
        return any(mapping.guessed for mapping in self.mappings)

    @property
    def mostly_seen(self) -> bool:
        """Whether its blocks are about all that its span covers. Heaps reserve far ahead."""
        start, end = self.span.start or 0, self.span.end or math.inf
        covered = sum(max(0, min(end, m.name.length) - start) for m in self.mappings)
        return self.usage.pages * PAGE >= MOSTLY * covered


def heats_alike(usages: list[Usage], overall: Usage) -> bool:
    heats = [usage.tlb_ns_per_page for usage in usages] or [0]
    return max(heats) <= HEAT_RATIO * min(heats) + HEAT_NOISE * overall.tlb_ns_per_page


def alike(groups: list[Group], overall: Usage) -> bool:
    same_fill = len({group.fill for group in groups}) == 1
    return same_fill and heats_alike([group.usage for group in groups], overall)


def zoned(region: str, mappings: list[Mapping], overall: Usage, length: int = 0) -> list[Group]:
    groups: list[Group] = []
    for zone in find_zones(mappings):
        group = Group(Span(region, zone.start, zone.end), zone.blocks, mappings, length, length)
        if groups and alike([groups[-1], group], overall):
            before = groups.pop()
            span = before.span._replace(end=zone.end)
            group = Group(span, before.blocks + zone.blocks, mappings, length, length)
        groups.append(group)
    return groups


def group_mappings(mappings: list[Mapping], overall: Usage, sized: str) -> list[Group]:
    """Groups in the order of their rows, less the unnamed. The kind `sized` goes by length."""
    touched = [mapping for mapping in mappings if mapping.blocks]
    specific = []
    for kind in ("data", "heap"):
        if members := [mapping for mapping in touched if mapping.name.kind == kind]:
            specific += zoned(kind, members, overall)
    by_length = defaultdict(list)
    for mapping in (mapping for mapping in touched if mapping.name.kind == sized):
        by_length[mapping.name.length].append(mapping)

    # Lengths that are untouched, or need offsets or ordinals, stay as None to keep ranges off them.
    ladder: list[tuple[int, Group | None]] = []
    large = {mapping.name.length for mapping in mappings if mapping.name.length >= BLOCK}
    for length in sorted(large.union(by_length)):
        groups = group_one_length(length, by_length[length], overall) if by_length[length] else []
        if len(groups) > 1:
            specific += groups
        ladder.append((length, groups[0] if len(groups) == 1 else None))
    return specific + join_lengths(ladder, overall, sized)


def group_one_length(length: int, mappings: list[Mapping], overall: Usage) -> list[Group]:
    region = f"{mappings[0].name.kind}:{exact_size(length)}"
    by_ordinal = defaultdict(list)
    for mapping in mappings:
        by_ordinal[mapping.name.ordinal].append(mapping)
    if length >= BLOCK and None not in by_ordinal and 1 < len(by_ordinal) <= MOST_ORDINALS:
        groups = [
            group
            for ordinal, members in by_ordinal.items()
            for group in zoned(f"{region}:{ordinal}", members, overall, length)
        ]
        if not alike(groups, overall):
            return sorted(groups, key=lambda group: group.span.region)
    return zoned(region, mappings, overall, length)


def join_lengths(ladder: list[tuple[int, Group | None]], overall: Usage, kind: str) -> list[Group]:
    """Merge neighbouring lengths that are used alike, and widen each range into its gaps."""
    runs: list[list[int]] = []
    for index, (_, group) in enumerate(ladder):
        first = ladder[runs[-1][0]][1] if runs and runs[-1][-1] == index - 1 else None
        if group and first and alike([first, group], overall):
            runs[-1].append(index)
        elif group:
            runs.append([index])

    lengths = [0.0, *(length for length, _ in ladder), math.inf]
    groups = []
    for run in runs:
        shortest, longest = ladder[run[0]][0], ladder[run[-1]][0]
        sizes = length_range(lengths[run[0]], shortest, longest, lengths[run[-1] + 2])
        members = [member for index in run if (member := ladder[index][1])]
        blocks = [block for member in members for block in member.blocks]
        mappings = [mapping for member in members for mapping in member.mappings]
        groups.append(Group(Span(f"{kind}:{sizes}"), blocks, mappings, shortest, longest))
    return sorted(groups, key=lambda group: -group.usage.pages)[: MOST_RANGES[kind]]


def length_range(below: float, shortest: int, longest: int, above: float) -> str:
    low = max(shortest / WIDENING, below * CLEARANCE, math.sqrt(below * shortest) + PAGE)
    high = min(longest * WIDENING, above / CLEARANCE, math.sqrt(longest * above))
    if below * CLEARANCE > longest or above / CLEARANCE < shortest:
        low, high = shortest, longest  # On another input, a neighbour could pass right over it.
    unit = MIB if shortest >= 8 * MIB else 16 * KIB
    low, high = min(shortest, round_up(int(low), unit)), max(longest, round_down(int(high), unit))
    return exact_size(low) + (f"-{exact_size(high)}" if high > low else "")
