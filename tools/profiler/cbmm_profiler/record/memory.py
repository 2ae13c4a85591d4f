# SPDX-License-Identifier: GPL-2.0
"""What has been seen of each program's memory, accumulated block by block."""

from bisect import bisect_right
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field

from ..units import BLOCK, BLOCK_PAGES, CLUSTER_PAGES, PAGE
from .pagemap import Pagemap
from .processes import Status
from .regions import UNNAMED, Name, Region, divide, guess_mapping, kernel_regions, with_reservations
from .smaps import Vma, parse_vmas, read_smaps

# The kernel's default bloat limit, seen from the other side.
DENSE = 0.9


@dataclass(slots=True)
class Block:
    """The part of an aligned block that lies in one mapping. Counts are of pages, at their peak."""

    address: int
    pages: int
    touched: int = 0
    # The pages that would be resident if each touch brought in a whole cluster.
    clustered: int = 0
    # It may be a huge page already, in which case untouched pages count as touched.
    maybe_huge: bool = False
    watched_s: float = 0
    accessed_s: float = 0
    tlb_misses: int = 0
    # The time lost to TLB misses for each touched page. The benefit model sets it.
    tlb_ns: float = 0

    @property
    def end(self) -> int:
        return self.address + self.pages * PAGE

    @property
    def dense(self) -> bool:
        return self.touched >= DENSE * self.pages


@dataclass
class Mapping:
    name: Name
    origin: int
    guessed: bool = False
    # By the number of the aligned block.
    blocks: dict[int, Block] = field(default_factory=dict)


@dataclass
class Snapshot:
    """A process's touched blocks at one moment, in address order."""

    pid: int
    vmas: list[Vma]
    blocks: list[Block]

    def credit(self, start: int, end: int, accessed: float, weight_s: float) -> None:
        """Note the share of the resident pages in [start, end) that was accessed in a window."""
        index = bisect_right(self.blocks, start, key=lambda block: block.end)
        while index < len(self.blocks) and self.blocks[index].address < end:
            self.blocks[index].watched_s += weight_s
            self.blocks[index].accessed_s += accessed * weight_s
            index += 1


def pages_in_touched_clusters(address: int, touched: bytes) -> int:
    lead = address // PAGE % CLUSTER_PAGES
    aligned = bytes(lead) + touched
    starts = range(0, len(aligned), CLUSTER_PAGES)
    clusters = sum(1 in aligned[start : start + CLUSTER_PAGES] for start in starts)
    return min(len(touched), clusters * CLUSTER_PAGES)


@dataclass
class Program:
    """One address space: a process from one exec to the next."""

    pid: int
    executable: str
    user_ns: int = 0
    system_ns: int = 0
    peak_resident: int = 0
    # The most blocks that were at once whole and dense, and so could have been huge.
    dense_blocks: int = 0
    mappings: dict[str, Mapping] = field(default_factory=dict)
    _guesses: list[Region] = field(default_factory=list)

    def blocks(self) -> list[Block]:
        return [block for mapping in self.mappings.values() for block in mapping.blocks.values()]

    def scan(self, status: Status) -> Snapshot:
        with closing(Pagemap(self.pid)) as pagemap:
            smaps = read_smaps(self.pid)
            vmas = parse_vmas(smaps)
            named = with_reservations(kernel_regions(self.pid), smaps, status)
            pieces = [(vma, piece) for vma in vmas for piece in divide(vma, named, status)]
            guessed = {piece.origin: piece.name.length for _, piece in pieces if piece.guessed}
            self._follow_guesses([guess_mapping(at, at + length) for at, length in guessed.items()])
            snapshot = Snapshot(self.pid, vmas, [])
            touched: Counter[int] = Counter()
            for vma, piece in pieces:
                mapping = self._mapping(piece)
                if not vma.resident + vma.swapped:
                    continue
                for address, pages in pagemap.touched_blocks(
                    piece.start, piece.end, vma.shared > 0
                ):
                    count = pages.count(1)
                    snapshot.blocks.append(update_block(mapping, address, pages, count, vma))
                    if vma.start <= address - address % BLOCK <= vma.end - BLOCK:
                        touched[address // BLOCK] += count
        dense = sum(count >= DENSE * BLOCK_PAGES for count in touched.values())
        self.dense_blocks = max(self.dense_blocks, dense)
        self.peak_resident = max(self.peak_resident, sum(vma.resident for vma in vmas))
        return snapshot

    def _mapping(self, piece: Region) -> Mapping:
        mapping = self.mappings.get(piece.identity)
        if mapping is None or (mapping.origin != piece.origin and not mapping.guessed):
            mapping = Mapping(piece.name, piece.origin, piece.guessed)
            self.mappings[piece.identity] = mapping
        elif not mapping.guessed:
            mapping.name = piece.name
        return mapping

    def _follow_guesses(self, guesses: list[Region]) -> None:
        """A VMA whose bounds have moved is not one mapping: keep its blocks, drop its name."""
        present = {guess.identity for guess in guesses}
        for old in (guess for guess in self._guesses if guess.identity not in present):
            index = bisect_right(guesses, old.start, key=lambda guess: guess.end)
            if index == len(guesses) or guesses[index].start >= old.end:
                continue
            heir = self._mapping(guesses[index])
            blocks = self.mappings.pop(old.identity).blocks
            if blocks:
                heir.name = UNNAMED
                heir.blocks.update(
                    (number, block)
                    for number, block in blocks.items()
                    if guesses[index].start <= block.address < guesses[index].end
                )
        self._guesses = guesses


def update_block(mapping: Mapping, address: int, pages: bytes, count: int, vma: Vma) -> Block:
    block = mapping.blocks.get(address // BLOCK)
    if block is None:
        block = mapping.blocks[address // BLOCK] = Block(address, len(pages))
    if count >= block.touched:
        block.address, block.pages = address, len(pages)
    if count > block.touched:
        block.touched = count
        block.clustered = block.pages if block.dense else pages_in_touched_clusters(address, pages)
        block.maybe_huge = vma.huge > 0 and count == BLOCK_PAGES
    return block
