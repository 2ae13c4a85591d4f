# SPDX-License-Identifier: GPL-2.0
"""What has been seen of each program's memory, accumulated block by block."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from ..units import BLOCK, BLOCK_PAGES, CLUSTER_PAGES, PAGE
from .objects import Objects, SharedObject, object_of, shmem_devices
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
    # Of which this is one process's view, with blocks by their number in the object.
    shared: SharedObject | None = None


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
    # Common to all the programs of a recording.
    objects: Objects = field(default_factory=dict)
    _guesses: list[Region] = field(default_factory=list)

    def blocks(self) -> list[Block]:
        return [block for mapping in self.mappings.values() for block in mapping.blocks.values()]

    def private_mappings(self) -> list[Mapping]:
        return [mapping for mapping in self.mappings.values() if not mapping.shared]

    def scan(self, status: Status) -> Snapshot:
        with closing(Pagemap(self.pid)) as pagemap:
            smaps = read_smaps(self.pid)
            vmas = parse_vmas(smaps, shmem_devices(self.pid))
            private = [vma for vma in vmas if not vma.device]
            named = with_reservations(kernel_regions(self.pid), smaps, status)
            pieces = [(vma, piece) for vma in private for piece in divide(vma, named, status)]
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
                    block = mapping.blocks.setdefault(address // BLOCK, Block(address, len(pages)))
                    snapshot.blocks.append(update_block(block, address, pages, count, vma))
                    if vma.start <= address - address % BLOCK <= vma.end - BLOCK:
                        touched[address // BLOCK] += count
            for vma in (vma for vma in vmas if vma.device):
                snapshot.blocks += self._scan_object(pagemap, vma)
        snapshot.blocks.sort(key=lambda block: block.address)
        dense = sum(count >= DENSE * BLOCK_PAGES for count in touched.values())
        self.dense_blocks = max(self.dense_blocks, dense)
        self.peak_resident = max(self.peak_resident, sum(vma.resident for vma in vmas))
        return snapshot

    def _scan_object(self, pagemap: Pagemap, vma: Vma) -> Iterator[Block]:
        shared = object_of(vma, self.objects)
        shared.see_size(self.pid, vma)
        if shared.size < BLOCK or not vma.resident:
            return
        view = self.mappings.setdefault(
            f"shared:{id(shared)}@{vma.origin}", Mapping(UNNAMED, vma.origin, shared=shared)
        )
        for address, pages in pagemap.object_blocks(vma.start, vma.end, vma.origin):
            number, lead = divmod(address - vma.origin, BLOCK)
            bits = int.from_bytes(bytes(lead // PAGE) + pages, "little")
            shared.touched[number] = shared.touched.get(number, 0) | bits
            block = view.blocks.setdefault(number, Block(address, len(pages)))
            yield update_block(block, address, pages, pages.count(1), vma)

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


def shared_mappings(programs: list[Program]) -> list[Mapping]:
    """One for each object, addressed by offset, with what all the programs did to it."""
    merged: dict[SharedObject, Mapping] = {}
    for view in (mapping for program in programs for mapping in program.mappings.values()):
        if not (shared := view.shared):
            continue
        whole = merged.setdefault(shared, Mapping(Name("shared", shared.size), 0, shared.guessed))
        for number, seen in view.blocks.items():
            touched = shared.touched[number].bit_count()
            pages = max(touched, min(BLOCK, shared.size - number * BLOCK) // PAGE)
            # There are no smaller large pages for it, so a block is its own cluster.
            block = whole.blocks.setdefault(number, Block(number * BLOCK, pages, touched, pages))
            block.tlb_ns += seen.tlb_ns * seen.touched / touched
            block.maybe_huge |= seen.maybe_huge
    return [mapping for mapping in merged.values() if mapping.blocks]


def update_block(block: Block, address: int, pages: bytes, count: int, vma: Vma) -> Block:
    if count >= block.touched:
        block.address, block.pages = address, len(pages)
    if count > block.touched:
        block.touched = count
        block.clustered = block.pages if block.dense else pages_in_touched_clusters(address, pages)
        block.maybe_huge = vma.huge > 0 and count == BLOCK_PAGES
    return block
