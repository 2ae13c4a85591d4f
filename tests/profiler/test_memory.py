# SPDX-License-Identifier: GPL-2.0
"""Reading a process's pages, and following its mappings from sample to sample."""

import ctypes
import mmap
import os
import subprocess
import sys
import tempfile
from contextlib import closing

from cbmm_profiler.record.memory import Program, shared_mappings
from cbmm_profiler.record.objects import shmem_devices
from cbmm_profiler.record.pagemap import Pagemap
from cbmm_profiler.record.processes import read_status
from cbmm_profiler.record.regions import Name, Region, divide
from cbmm_profiler.record.reservations import find_reservations
from cbmm_profiler.record.smaps import Vma
from support import MIB, PAGE, TestCase

MAP_NORESERVE = 0x4000


def private_memory(size):
    memory = mmap.mmap(-1, size, mmap.MAP_PRIVATE | MAP_NORESERVE)
    memory.madvise(mmap.MADV_NOHUGEPAGE)
    return memory, ctypes.addressof(ctypes.c_char.from_buffer(memory))


class Exiting(TestCase):
    def test_a_process_that_has_left_its_mounts_is_gone(self):
        with subprocess.Popen(["true"]) as process:
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            self.assertRaises(ProcessLookupError, shmem_devices, process.pid)


class SharedObjects(TestCase):
    SIZE = 14 * MIB
    # Maps the object from its second page on, writes every other page, and waits.
    OTHER = """if 1:
        import mmap, sys
        memory = mmap.mmap(int(sys.argv[1]), 8 << 20, offset=4096)
        memory[::8192] = bytes(1024)
        print(flush=True)
        sys.stdin.read()"""

    def scan(self, *pids):
        objects = {}
        programs = [Program(pid, "", objects=objects) for pid in pids]
        for program in programs:
            program.scan(read_status(program.pid))
        return [m for m in shared_mappings(programs) if m.name.length == self.SIZE]

    def test_a_block_is_as_full_as_all_processes_make_it(self):
        file = self.enterContext(os.fdopen(os.memfd_create("test"), "r+b"))
        file.truncate(self.SIZE)
        memory = self.enterContext(mmap.mmap(file.fileno(), self.SIZE))
        memory[: 4 * MIB : 2 * PAGE] = bytes(512)
        command = [sys.executable, "-c", self.OTHER, str(file.fileno())]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, pass_fds=[file.fileno()], **pipes) as other:
            other.stdout.readline()
            (whole,) = self.scan(os.getpid(), other.pid)
        touched = {block.address // MIB: block.touched for block in whole.blocks.values()}
        self.assertEqual(touched, {0: 512, 2: 512, 4: 256, 6: 256})

    def test_only_shared_mappings_of_a_tmpfs_file_count(self):
        file = self.enterContext(tempfile.NamedTemporaryFile(dir="/dev/shm"))
        file.truncate(self.SIZE)
        for sharing, expected in (mmap.MAP_PRIVATE, 0), (mmap.MAP_SHARED, 1):
            with mmap.mmap(file.fileno(), 4 * MIB, sharing) as memory:
                memory[0] = 1
                self.assertEqual([m.guessed for m in self.scan(os.getpid())], [False] * expected)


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

    def test_read_pages_are_not_taken_for_those_that_a_fork_shares(self):
        memory, start = private_memory(4 * PAGE)
        memory[PAGE] = 1 + sum(memory[offset] for offset in range(0, len(memory), PAGE))
        with closing(Pagemap(os.getpid())) as pagemap:
            try:
                pagemap.scan(start, start + PAGE, most_runs=1)
            except OSError:
                return  # Before Linux 6.7 they cannot be told apart.
            blocks = list(pagemap.touched_blocks(start, start + len(memory), shared=True))
        self.assertEqual(sum(pages.count(1) for _, pages in blocks), 1)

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


class Reservations(TestCase):
    def found(self, *vmas):
        """Each VMA is its start and end in MiB, its permissions, and a flag or a file."""
        smaps = ""
        for start, end, permissions, more in vmas:
            place = f"08:01 7  {more}" if "/" in more else "00:00 0 "
            smaps += f"{start * MIB:x}-{end * MIB:x} {permissions} 00000000 {place}\n"
            smaps += f"Rss: 0 kB\nVmFlags: mr {more}\n"
        return [(start // MIB, end // MIB) for start, end in find_reservations(smaps.encode())]

    def test_a_jvms_heap_is_whole_whatever_is_committed(self):
        archive = [(248, 249, "rw-p", "/classes.jsa"), (249, 256, "rw-p", "ac")]
        self.assertEqual(self.found((64, 248, "rw-p", "ac"), *archive), [(64, 256)])
        young = [(61, 64, "rw-p", "ac"), (64, 80, "rw-p", "ac"), (80, 248, "---p", "nr")]
        self.assertEqual(self.found(*young, *archive, (256, 257, "rw-p", "ac")), [(64, 256)])

    def test_arenas_stay_apart_and_plain_neighbours_are_not_joined(self):
        arenas = [(64, 65, "rw-p"), (65, 128, "---p"), (128, 131, "rw-p"), (131, 192, "---p")]
        self.assertEqual(self.found(*((*vma, "nr") for vma in arenas)), [(64, 128), (128, 192)])
        self.assertEqual(self.found((64, 80, "rw-p", "ac"), (80, 96, "rw-p", "nr")), [])
