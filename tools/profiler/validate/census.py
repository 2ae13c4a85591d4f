# SPDX-License-Identifier: GPL-2.0
"""Counts a process's pages with PAGEMAP_SCAN, independently of the profiler's own reading."""

import ctypes
import fcntl
import re
import struct
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from cbmm_profiler.units import BLOCK, KIB

PAGEMAP_SCAN = 0xC0606610
FILE, PRESENT, ZERO_PAGE, HUGE = 1 << 2, 1 << 3, 1 << 5, 1 << 6
USER_END = 0x7FFFFFFFF000
MOST_RANGES = 1 << 17


def ranges(pid: int, category: int, start: int = 0, end: int = USER_END) -> list[tuple[int, int]]:
    """The anonymous pages in a category."""
    found = (ctypes.c_uint64 * (3 * MOST_RANGES))()
    unwanted = FILE | ZERO_PAGE
    search = (96, 0, start, end, 0, ctypes.addressof(found), MOST_RANGES, 0)
    argument = struct.pack("12Q", *search, unwanted, unwanted | PRESENT | category, 0, category)
    with Path(f"/proc/{pid}/pagemap").open("rb") as pagemap:
        count = fcntl.ioctl(pagemap, PAGEMAP_SCAN, bytearray(argument))
    assert count < MOST_RANGES
    return [(found[3 * index], found[3 * index + 1]) for index in range(count)]


def huge_bytes(pid: int, start: int = 0, end: int = USER_END) -> int:
    return sum(last - first for first, last in ranges(pid, HUGE, start, end))


def dense_blocks(pid: int) -> int:
    """Aligned blocks that are at least 90% resident."""
    resident: Counter[int] = Counter()
    for start, end in ranges(pid, PRESENT):
        for block in range(start // BLOCK, (end - 1) // BLOCK + 1):
            resident[block] += min(end, (block + 1) * BLOCK) - max(start, block * BLOCK)
    return sum(size >= 0.9 * BLOCK for size in resident.values())


def resident_bytes(pid: int) -> int:
    rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return int(re.findall(r"^Rss: +(\d+)", rollup, re.MULTILINE)[0]) * KIB


def settle(reading: Callable[[], int], quiet_s: float) -> None:
    """Wait until a reading has stood still for a while."""
    last, since = reading(), time.monotonic()
    while time.monotonic() - since < quiet_s:
        time.sleep(0.25)
        if (now := reading()) != last:
            last, since = now, time.monotonic()
