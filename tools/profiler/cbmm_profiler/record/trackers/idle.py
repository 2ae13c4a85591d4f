# SPDX-License-Identifier: GPL-2.0
"""Idle-page tracking, on a bounded random sample of the pages."""

import os
import random
import time
from collections.abc import Iterator
from contextlib import closing, suppress

from ...units import BLOCK_PAGES, PAGE
from ..memory import Block, Snapshot
from ..pagemap import Pagemap
from ..pids import self_in_proc
from ..processes import OUT_OF_REACH, read_status
from .base import WINDOW_S, Reading, UnavailableError, has_memory

BITMAP = "/sys/kernel/mm/page_idle/bitmap"
WORD_BITS, WORD_BYTES = 64, 8
BLOCKS_PER_WINDOW, PAGES_PER_BLOCK = 256, 2


def frames_are_visible() -> bool:
    status = read_status(self_in_proc())
    assert status
    with closing(Pagemap(status.pid)) as pagemap:
        return any(pagemap.frames(status.stack_start - PAGE, status.stack_start + PAGE))


def choose_frames(pagemap: Pagemap, block: Block) -> list[int]:
    if block.maybe_huge:
        # A huge page has one idle flag, that of its first frame.
        first, second = pagemap.frames(block.address, block.address + 2 * PAGE)
        if first % BLOCK_PAGES == 0 and second == first + 1:
            return [first]
    if block.dense:
        chosen = random.choices(range(block.address, block.end, PAGE), k=PAGES_PER_BLOCK)
        return [frame for page in chosen for frame in pagemap.frames(page, page + PAGE) if frame]
    present = list(filter(None, pagemap.frames(block.address, block.end)))
    return random.sample(present, min(len(present), PAGES_PER_BLOCK))


class IdleTracker:
    description = "idle-page tracking"

    def __init__(self) -> None:
        try:
            self._bitmap = os.open(BITMAP, os.O_RDWR)
        except OSError as error:
            raise UnavailableError(f"{BITMAP}: {error.strerror}") from error
        if not frames_are_visible():
            self.close()
            raise UnavailableError("reading page frames needs CAP_SYS_ADMIN")

    def close(self) -> None:
        os.close(self._bitmap)

    def watch(self, snapshots: list[Snapshot]) -> Iterator[Reading]:
        total = sum(len(snapshot.blocks) for snapshot in snapshots)
        probes: list[tuple[Snapshot, Block, list[int]]] = []
        for snapshot in (snapshot for snapshot in snapshots if snapshot.blocks):
            quota = 1 + len(snapshot.blocks) * BLOCKS_PER_WINDOW // total
            with suppress(*OUT_OF_REACH), closing(Pagemap(snapshot.pid)) as pagemap:
                for block in random.sample(snapshot.blocks, min(quota, len(snapshot.blocks))):
                    if frames := choose_frames(pagemap, block):
                        probes.append((snapshot, block, frames))
        for _, _, frames in probes:
            for frame in frames:
                self._mark_idle(frame)
        time.sleep(WINDOW_S)
        readings = [
            Reading(snapshot, block.address, block.end, self._accessed_share(frames))
            for snapshot, block, frames in probes
        ]
        # A freed page is not idle, so a process that has exited would look busy all over.
        alive = {s.pid for s in snapshots if has_memory(s.pid)}
        return (reading for reading in readings if reading.snapshot.pid in alive)

    def _mark_idle(self, frame: int) -> None:
        word, bit = divmod(frame, WORD_BITS)
        os.pwrite(self._bitmap, (1 << bit).to_bytes(WORD_BYTES, "little"), word * WORD_BYTES)

    def _accessed_share(self, frames: list[int]) -> float:
        idle = 0
        for word, bit in (divmod(frame, WORD_BITS) for frame in frames):
            bits = os.pread(self._bitmap, WORD_BYTES, word * WORD_BYTES)
            idle += int.from_bytes(bits, "little") >> bit & 1
        return 1 - idle / len(frames)
