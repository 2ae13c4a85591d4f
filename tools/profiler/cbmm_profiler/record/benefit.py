# SPDX-License-Identifier: GPL-2.0
"""The benefit model: the time that each touched page loses to TLB misses.

With a PMU that is the misses sampled, times the measured cost of one.

Accessed bits cannot count misses: a page looks the same whether it was streamed through once or
hit at random a million times. But no program loses a larger share of its user time than a loop
that does nothing but miss. So that share of the user time bounds the loss, and the accessed bits
only divide it among the pages.
"""

from statistics import fmean

from ..costs import Costs
from .memory import Block, Mapping, Program

# Fewer pages in use than this fit in a second-level TLB.
TLB_ENTRIES = 1024


def price_misses(program: Program, costs: Costs) -> None:
    for block in program.blocks():
        block.tlb_ns = block.tlb_misses * costs.miss_ns / block.touched


def price_accesses(program: Program, costs: Costs) -> None:
    watched = [block for block in program.blocks() if block.watched_s]
    typical = fmean(block.accessed_s / block.watched_s for block in watched) if watched else 1
    heats = [pair for mapping in program.mappings.values() for pair in heat_of(mapping, typical)]
    pages_in_use = sum(block.touched * heat for block, heat in heats)
    loss_ns = program.user_ns * costs.tlb_share
    for block, heat in heats:
        block.tlb_ns = loss_ns * heat / max(pages_in_use, TLB_ENTRIES)


def heat_of(mapping: Mapping, typical: float) -> list[tuple[Block, float]]:
    """The share of each block that is accessed in a window. One never watched is as the last."""
    blocks = [mapping.blocks[number] for number in sorted(mapping.blocks)]
    heat = next((b.accessed_s / b.watched_s for b in blocks if b.watched_s), typical)
    heats = []
    for block in blocks:
        if block.watched_s:
            heat = block.accessed_s / block.watched_s
        heats.append((block, heat))
    return heats
