# SPDX-License-Identifier: GPL-2.0
"""Which pages a process has touched, from /proc/PID/pagemap."""

import ctypes
import errno
import fcntl
import os
import struct
from collections.abc import Iterator

from ..units import BLOCK, MIB, PAGE, round_down

ENTRY_BYTES = 8
CHUNK = max(64 * MIB, BLOCK)

# An entry's flags are all in its top byte, so bytes.translate() can test them.
PRESENT, SWAPPED, FILE, EXCLUSIVE = 0x80, 0x40, 0x20, 0x01
FRAME_MASK = (1 << 55) - 1


def touched_table(required_if_present: int) -> bytes:
    present = PRESENT | required_if_present
    return bytes(
        not flags & FILE and bool(flags & SWAPPED or flags & present == present)
        for flags in range(256)
    )


# A page that was only read maps the zero page, which is present but never exclusive.
TOUCHED_UNSHARED = touched_table(EXCLUSIVE)
TOUCHED_SHARED = touched_table(0)
# Even a read gives a shared object a page.
TOUCHED_OBJECT = bytes(bool(flags & PRESENT) for flags in range(256))

PAGEMAP_SCAN = 0xC0606610
PAGE_IS_FILE, PAGE_IS_PRESENT, PAGE_IS_SWAPPED = 1 << 2, 1 << 3, 1 << 4
PAGE_IS_PFNZERO, PAGE_IS_HUGE = 1 << 5, 1 << 6
SCAN_ARGUMENT = struct.Struct("12Q")


class Pagemap:
    def __init__(self, pid: int) -> None:
        self._fd = os.open(f"/proc/{pid}/pagemap", os.O_RDONLY)

    def close(self) -> None:
        os.close(self._fd)

    def touched_blocks(self, start: int, end: int, shared: bool) -> Iterator[tuple[int, bytes]]:
        """For each touched block, clipped to the range: its address, and a 0 or 1 for each page."""
        return self._blocks(start, end, TOUCHED_SHARED if shared else TOUCHED_UNSHARED, 0)

    def object_blocks(self, start: int, end: int, origin: int) -> Iterator[tuple[int, bytes]]:
        """The same for a shared object, whose blocks count from its origin, aligned or not."""
        return self._blocks(start, end, TOUCHED_OBJECT, origin)

    def _blocks(
        self, start: int, end: int, table: bytes, origin: int
    ) -> Iterator[tuple[int, bytes]]:
        def block_of(address: int) -> int:
            return origin + round_down(address - origin, BLOCK)

        while start < end:
            stop = min(end, block_of(start) + CHUNK)
            pages = self._entries(start, stop)[ENTRY_BYTES - 1 :: ENTRY_BYTES].translate(table)
            if table is TOUCHED_SHARED and 1 in pages:
                pages = self._without_zero_pages(start, pages)
            for block in range(block_of(start), stop, BLOCK):
                first = max(block, start)
                part = pages[(first - start) // PAGE : (block + BLOCK - start) // PAGE]
                if 1 in part:
                    yield first, part
            start = stop if 1 in pages or stop == end else self._skip_hole(stop, end)
            start = block_of(start) if start < end else end

    def frames(self, start: int, end: int) -> list[int]:
        """The physical frame of each page, 0 if it is absent or we may not know."""
        entries = memoryview(self._entries(start, end)).cast("Q")
        return [entry & FRAME_MASK if entry >> 56 & PRESENT else 0 for entry in entries]

    def scan(
        self,
        start: int,
        end: int,
        *,
        all_of: int = 0,
        any_of: int = 0,
        none_of: int = 0,
        most_runs: int,
        most_pages: int = 0,
    ) -> list[tuple[int, int]]:
        """The first runs of pages in those PAGE_IS_ categories. It needs Linux 6.7."""
        found = (ctypes.c_uint64 * 3 * most_runs)()
        search = (SCAN_ARGUMENT.size, 0, start, end, 0, ctypes.addressof(found), most_runs)
        categories = (none_of, all_of | none_of, any_of, all_of | any_of)
        argument = bytearray(SCAN_ARGUMENT.pack(*search, most_pages, *categories))
        count = fcntl.ioctl(self._fd, PAGEMAP_SCAN, argument)
        return [(first, last) for first, last, _ in found[:count]]

    def _entries(self, start: int, end: int) -> bytes:
        size = (end - start) // PAGE * ENTRY_BYTES
        entries = os.pread(self._fd, size, start // PAGE * ENTRY_BYTES)
        if len(entries) < size:
            raise ProcessLookupError(errno.ESRCH, "the address space is gone")
        return entries

    def _without_zero_pages(self, start: int, pages: bytes) -> bytes:
        """In its entry, the zero page looks like a page that a fork shares."""
        end, written = start + len(pages) * PAGE, bytearray(pages)
        try:
            runs = self.scan(start, end, all_of=PAGE_IS_PFNZERO, most_runs=len(pages) // 2 + 1)
        except OSError as error:
            if error.errno != errno.ENOTTY:
                raise
            return pages
        for first, last in runs:
            index, count = (first - start) // PAGE, (last - first) // PAGE
            written[index : index + count] = bytes(count)
        return bytes(written)

    def _skip_hole(self, start: int, end: int) -> int:
        """The next page. Sanitizers and runtimes reserve terabytes."""
        in_use = PAGE_IS_PRESENT | PAGE_IS_SWAPPED
        try:
            runs = self.scan(start, end, any_of=in_use, most_runs=1, most_pages=1)
        except OSError as error:
            if error.errno != errno.ENOTTY:
                raise
            return start  # Before Linux 6.7 holes must be read.
        return runs[0][0] if runs else end
