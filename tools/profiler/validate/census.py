# SPDX-License-Identifier: GPL-2.0
"""Counts a process's pages with PAGEMAP_SCAN, where the profiler decodes pagemap's entries."""

import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing

from cbmm_profiler.record.pagemap import (
    PAGE_IS_FILE,
    PAGE_IS_HUGE,
    PAGE_IS_PFNZERO,
    PAGE_IS_PRESENT,
    Pagemap,
)
from cbmm_profiler.units import BLOCK

USER_END = 0x7FFFFFFFF000
MOST_RANGES = 1 << 17


def ranges(pid: int, category: int, start: int = 0, end: int = USER_END) -> list[tuple[int, int]]:
    """The pages in a category. Without a start, only the private anonymous ones."""
    wanted, unwanted = PAGE_IS_PRESENT | category, PAGE_IS_PFNZERO | (0 if start else PAGE_IS_FILE)
    with closing(Pagemap(pid)) as pagemap:
        found = pagemap.scan(start, end, all_of=wanted, none_of=unwanted, most_runs=MOST_RANGES)
    assert len(found) < MOST_RANGES
    return found


def huge_bytes(pid: int, start: int = 0, end: int = USER_END) -> int:
    return sum(last - first for first, last in ranges(pid, PAGE_IS_HUGE, start, end))


def dense_blocks(pid: int) -> int:
    """Aligned blocks that are at least 90% resident."""
    resident: Counter[int] = Counter()
    for start, end in ranges(pid, PAGE_IS_PRESENT):
        for block in range(start // BLOCK, (end - 1) // BLOCK + 1):
            resident[block] += min(end, (block + 1) * BLOCK) - max(start, block * BLOCK)
    return sum(size >= 0.9 * BLOCK for size in resident.values())


def settle(reading: Callable[[], int], quiet_s: float) -> None:
    """Wait until a reading has stood still for a while."""
    last, since = reading(), time.monotonic()
    while time.monotonic() - since < quiet_s:
        time.sleep(0.25)
        if (now := reading()) != last:
            last, since = now, time.monotonic()
