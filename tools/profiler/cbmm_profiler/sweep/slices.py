# SPDX-License-Identifier: GPL-2.0
"""A slice is the memory that one run of a sweep makes huge."""

import math
import re
from typing import NamedTuple

from ..profile import Span
from ..record.memory import Mapping
from ..table import CellError
from ..units import BLOCK, PAGE, exact_size

SPAN = re.compile(r"(heap|data|mmap:[0-9]+[KMG]?(?::[0-9]+)?)\+0x([0-9a-f]+)-0x([0-9a-f]+)", re.I)


class Slice(NamedTuple):
    spans: tuple[Span, ...]

    @property
    def size(self) -> int:
        return sum((span.end or 0) - (span.start or 0) for span in self.spans)

    def cell(self) -> str:
        return " ".join(f"{span.region}+{span.start:#x}-{span.end:#x}" for span in self.spans)

    @classmethod
    def from_cell(cls, cell: str) -> "Slice":
        spans = []
        for word in cell.split() or [""]:
            match = SPAN.fullmatch(word)
            if not match or int(match[2], 16) >= int(match[3], 16):
                raise CellError(f'"{word}" is not a range such as heap+0x0-0x200000')
            region = re.sub(r"[kmg](?=:|$)", lambda unit: unit[0].upper(), match[1].lower())
            spans.append(Span(region, int(match[2], 16), int(match[3], 16)))
        return cls(tuple(spans))


def region_of(mapping: Mapping) -> str:
    kind, length, ordinal = mapping.name
    if kind != "mmap":
        return kind
    return f"mmap:{exact_size(length)}" + ("" if ordinal is None else f":{ordinal}")


def cut_slices(mappings: list[Mapping], count: int) -> list[Slice]:
    """Up to count slices of equal size, over the dense blocks in address order."""
    dense = sorted(
        (block.address, block.pages * PAGE, region_of(mapping), mapping.origin)
        for mapping in mappings
        for block in mapping.blocks.values()
        if block.dense and mapping.name.kind != "any"
    )
    total = sum(size for _, size, _, _ in dense)
    count = min(count, total // BLOCK)
    slices: list[list[Span]] = [[] for _ in range(count)]
    done = 0
    for address, size, region, origin in dense if count else []:
        spans, offset = slices[math.floor(done * count / total)], address - origin
        if spans and (spans[-1].region, spans[-1].end) == (region, offset):
            spans[-1] = spans[-1]._replace(end=offset + size)
        else:
            spans.append(Span(region, offset, offset + size))
        done += size
    return [Slice(tuple(spans)) for spans in slices if spans]
