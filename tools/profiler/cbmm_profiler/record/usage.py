# SPDX-License-Identifier: GPL-2.0
"""Sums up how a set of blocks is used."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum

from ..units import BLOCK_PAGES
from .memory import DENSE, Block

SPARSE = 0.25
# Fewer blocks than this are too little evidence to rule huge pages out.
FEWEST_SPARSE_BLOCKS = 4


class Fill(Enum):
    DENSE = "dense"
    PARTIAL = "partly dense"
    CLUSTERED = "used in clusters"
    SPARSE = "sparse"


@dataclass(frozen=True)
class Usage:
    """Counts of pages, over the blocks that were touched."""

    pages: int = 0
    touched: int = 0
    clustered: int = 0
    in_dense_blocks: int = 0
    tlb_ns: float = 0
    maybe_huge: bool = False

    @classmethod
    def of(cls, blocks: Iterable[Block]) -> "Usage":
        blocks = list(blocks)
        return cls(
            pages=sum(block.pages for block in blocks),
            touched=sum(block.touched for block in blocks),
            clustered=sum(block.clustered for block in blocks),
            in_dense_blocks=sum(block.touched for block in blocks if block.dense),
            tlb_ns=sum(block.tlb_ns * block.touched for block in blocks),
            maybe_huge=any(block.maybe_huge for block in blocks),
        )

    @property
    def untouched(self) -> int:
        return self.pages - self.touched

    @property
    def tlb_ns_per_page(self) -> float:
        return self.tlb_ns / self.touched if self.touched else 0

    @property
    def fill(self) -> Fill:
        if self.touched >= DENSE * self.pages:
            return Fill.PARTIAL if self.maybe_huge else Fill.DENSE
        if self.pages < FEWEST_SPARSE_BLOCKS * BLOCK_PAGES or self.in_dense_blocks >= BLOCK_PAGES:
            return Fill.PARTIAL
        if self.touched >= DENSE * self.clustered:
            return Fill.CLUSTERED
        return Fill.SPARSE if self.touched < SPARSE * self.pages else Fill.PARTIAL
