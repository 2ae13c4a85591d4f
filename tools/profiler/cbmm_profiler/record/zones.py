# SPDX-License-Identifier: GPL-2.0
"""Cuts a mapping where its use changes, as between a runtime's generations."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from statistics import median
from typing import NamedTuple

from ..units import BLOCK
from .memory import Block, Mapping

SHORTEST_ZONE = 4 * BLOCK
MOST_ZONES = 8
# Of the heat of the mapping's hottest part.
HOT = 0.3


class Zone(NamedTuple):
    """None is the mapping's own start or end."""

    start: int | None
    end: int | None
    blocks: list[Block]


def find_zones(mappings: list[Mapping]) -> list[Zone]:
    """The zones of mappings that share a name, laid over one another."""
    placed = sorted(
        ((block.address - m.origin, block) for m in mappings for block in m.blocks.values()),
        key=lambda pair: pair[0],
    )
    offsets, blocks = [offset for offset, _ in placed], [block for _, block in placed]
    dense = [block.dense for block in blocks]
    dense_and_hot = [(d, d and hot) for d, hot in zip(dense, hot_blocks(blocks), strict=True)]
    # Many cuts are noise, or a pattern that another run will not repeat.
    attempts = (cuts_between(offsets, labels) for labels in (dense_and_hot, dense))
    cuts = next((cuts for cuts in attempts if len(cuts) < MOST_ZONES), [])
    return [
        Zone(offsets[first] if first else None, offsets[last] if last else None, blocks[first:last])
        for first, last in zip([0, *cuts], [*cuts, None], strict=True)
    ]


def hot_blocks(blocks: list[Block]) -> list[bool]:
    # A block's own heat rests on a few sampled pages, so it takes a majority of its neighbours.
    heats, reach = [block.tlb_ns for block in blocks], max(1, len(blocks) // 128)
    windows = [(max(0, at - reach), min(len(heats), at + reach + 1)) for at in range(len(heats))]
    # A median costs as much as its window is long, so the hottest is sought by strides.
    medians = (median(heats[first:last]) for first, last in windows[:: (reach + 1) // 2])
    threshold = HOT * max(medians, default=0)
    above = list(accumulate((heat > threshold for heat in heats), initial=0))
    return [2 * (above[last] - above[first]) > last - first for first, last in windows]


def cuts_between(offsets: list[int], labels: Sequence[object]) -> list[int]:
    """The indices at which a long run of another label begins. Short runs join the one before."""
    cuts, current = [], None
    for label, run in groupby(range(len(labels)), key=labels.__getitem__):
        indices = list(run)
        if offsets[indices[-1]] - offsets[indices[0]] + BLOCK >= SHORTEST_ZONE:
            if current is not None and label != current:
                cuts.append(indices[0])
            current = label
    return cuts
