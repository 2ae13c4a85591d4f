# SPDX-License-Identifier: GPL-2.0
"""Reading a process's pages, and following its mappings from sample to sample."""

import ctypes
import mmap
import os
from contextlib import closing

from cbmm_profiler.record.memory import Program
from cbmm_profiler.record.pagemap import Pagemap
from cbmm_profiler.record.processes import read_status
from cbmm_profiler.record.regions import Name, Region, divide
from cbmm_profiler.record.smaps import Vma
from support import MIB, PAGE, TestCase

MAP_NORESERVE = 0x4000


def private_memory(size):
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE | MAP_NORESERVE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    return memory, ctypes.addressof(ctypes.c_char.from_buffer(memory))


class Pages(TestCase):
    def test_written_pages_are_found_across_holes_and_read_ones_are_not(self):
        memory, start = private_memory(4096 * MIB)
        written = [0, 5 * PAGE, 64 * MIB, 3000 * MIB, 4096 * MIB - PAGE]
        for offset in written:
            memory[offset] = 1
        self.assertEqual(memory[PAGE] + memory[1000 * MIB], 0)
        with closing(Pagemap(os.getpid())) as pagemap:
            blocks = list(pagemap.touched_blocks(start, start + len(memory), shared=False))
        found = [
            at - start + i * PAGE for at, pages in blocks for i, bit in enumerate(pages) if bit
        ]
        self.assertEqual(found, written)

    def test_a_vma_that_grows_keeps_its_blocks_and_loses_its_guessed_name(self):
        memory, start = private_memory(24 * MIB)
        for offset in range(0, len(memory), PAGE):
            memory[offset] = 1
        program = Program(os.getpid(), "python")

        def scan_with_vma_of(size):
            # MADV_HUGEPAGE sets the range apart from the rest, which the scan ignores.
            memory.madvise(mmap.MADV_HUGEPAGE, PAGE, size)
            program.scan(read_status(os.getpid()))
            return [m for m in program.mappings.values() if m.origin == start + PAGE]

        (before,) = scan_with_vma_of(8 * MIB)
        (after,) = scan_with_vma_of(16 * MIB)
        self.assertEqual((before.name, after.name), (Name("mmap", 8 * MIB), Name("any")))
        self.assertEqual(sum(block.touched for block in after.blocks.values()), 16 * MIB // PAGE)

    def test_a_merged_vma_is_divided_among_the_kernels_regions(self):
        def region(start, end):
            return Region(
                start * MIB, end * MIB, start * MIB, Name("mmap", (end - start) * MIB), ""
            )

        vma = Vma(10 * MIB, 20 * MIB, False, 0, 0, 0, 0, 0)
        named = [region(1, 2), region(8, 12), region(14, 15), region(20, 30)]
        pieces = divide(vma, named, read_status(os.getpid()))
        self.assertEqual(
            [
                (piece.start // MIB, piece.end // MIB, piece.origin // MIB, piece.guessed)
                for piece in pieces
            ],
            [(10, 12, 8, False), (12, 14, 12, True), (14, 15, 14, False), (15, 20, 15, True)],
        )
