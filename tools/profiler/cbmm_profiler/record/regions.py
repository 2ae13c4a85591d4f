# SPDX-License-Identifier: GPL-2.0
"""The names that a profile can give to a process's memory."""

from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..native import key_values
from ..units import PAGE, round_down, round_up
from .processes import Status
from .reservations import find_reservations
from .smaps import Vma


class Name(NamedTuple):
    """kind is heap, data, mmap, shared, or any for memory that no other region would match."""

    kind: str
    length: int = 0
    ordinal: int | None = None


UNNAMED = Name("any")


class Region(NamedTuple):
    start: int
    end: int
    origin: int
    name: Name
    # Stays the same for as long as the mapping lives.
    identity: str
    guessed: bool = False


def kernel_regions(pid: int) -> list[Region]:
    """What the kernel has named. Nothing on a stock kernel, or without a profile."""
    path = Path(f"/proc/{pid}/mm_regions")
    regions = []
    for line in path.read_text().splitlines() if path.exists() else []:
        fields = key_values(line)
        start, end, origin = (int(fields[key], 16) for key in ("start", "end", "origin"))
        kind, *numbers = fields["region"].split(":")
        name, identity = Name(kind), fields["region"]
        if kind == "mmap":
            length = int(fields["length"])
            numbered = len(numbers) == 2
            # A row with an ordinal matches only the length first asked for.
            keeps_ordinal = numbered and int(numbers[0], 0) == length
            name = Name(kind, length, int(numbers[1]) if keeps_ordinal else None)
            identity += "" if numbered else f"@{origin:x}"
        regions.append(Region(start, end, origin, name, identity))
    return sorted(regions, key=lambda region: region.start)


def guess_mapping(start: int, end: int) -> Region:
    return Region(start, end, start, Name("mmap", end - start), f"{start:x}-{end:x}", guessed=True)


def with_reservations(named: list[Region], smaps: bytes, status: Status) -> list[Region]:
    """The kernel's regions, and a guess for each reservation that is clear of them."""
    guesses = []
    for start, end in find_reservations(smaps):
        index = bisect_right(named, start, key=lambda region: region.end)
        if (index == len(named) or named[index].start >= end) and not (
            start <= round_up(status.data_end, PAGE) < end
        ):
            guesses.append(guess_mapping(start, end))
    return sorted(named + guesses, key=lambda region: region.start)


def guess_region(vma: Vma, status: Status) -> Region:
    """Take a VMA for one mapping. Neighbours merge, so the length may match nothing."""
    if vma.is_heap:
        return Region(vma.start, vma.end, round_down(status.heap_start, PAGE), Name("heap"), "heap")
    if status.data_start <= vma.start <= round_up(status.data_end, PAGE):
        return Region(vma.start, vma.end, round_down(status.data_start, PAGE), Name("data"), "data")
    return guess_mapping(vma.start, vma.end)


def divide(vma: Vma, named: list[Region], status: Status) -> Iterator[Region]:
    """Cover a VMA with pieces of the regions, and with guesses in between."""
    at = vma.start
    for index in range(bisect_right(named, at, key=lambda region: region.end), len(named)):
        region = named[index]
        if region.start >= vma.end:
            break
        if region.start > at:
            yield guess_region(vma._replace(start=at, end=region.start), status)
        start, at = max(at, region.start), min(region.end, vma.end)
        if start < at:
            yield region._replace(start=start, end=at)
    if at < vma.end:
        yield guess_region(vma._replace(start=at), status)
