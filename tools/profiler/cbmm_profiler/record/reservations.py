# SPDX-License-Identifier: GPL-2.0
"""Finds, among VMAs, the reservations that a runtime commits piece by piece.

The kernel names such a heap by the length that was reserved. A VMA shows only a committed piece.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..units import BLOCK

# Private and not executable: anonymous, or a file such as a JVM lays over its heap.
PIECE = re.compile(
    rb"^([0-9a-f]+)-([0-9a-f]+) ([r-][w-])-p \w+ \S+ (\d+) *(?:\[anon:.*\]|/.*)?\n"
    rb"(?:.*\n)*?VmFlags:(.*)",
    re.MULTILINE,
)


class Piece(NamedTuple):
    start: int
    end: int
    accessible: bool
    file: bool
    no_reserve: bool


def continues(before: Piece, piece: Piece) -> bool:
    # glibc commits each arena from its start by mprotect(), which keeps MAP_NORESERVE.
    next_arena = piece.accessible and piece.no_reserve and not before.accessible
    return before.end == piece.start and not (next_arena and piece.start % BLOCK == 0)


def runs_of(smaps: bytes) -> list[list[Piece]]:
    runs: list[list[Piece]] = []
    for start, end, access, inode, flags in PIECE.findall(smaps):
        no_reserve = b"nr" in flags.split()
        piece = Piece(int(start, 16), int(end, 16), access != b"--", inode != b"0", no_reserve)
        if runs and continues(runs[-1][-1], piece):
            runs[-1].append(piece)
        else:
            runs.append([piece])
    return runs


def find_reservations(smaps: bytes) -> Iterator[tuple[int, int]]:
    """In address order. Runtimes align them to blocks, which tells them from their neighbours."""
    for run in runs_of(smaps):
        anonymous = [piece for piece in run if not piece.file]
        start = min((p.start for p in anonymous if p.start % BLOCK == 0), default=run[-1].end)
        end = max((p.end for p in anonymous if p.end % BLOCK == 0), default=0)
        inside = [piece for piece in run if start <= piece.start < end]
        if any(p.file or (not p.accessible and p.end - p.start >= BLOCK) for p in inside):
            yield start, end
