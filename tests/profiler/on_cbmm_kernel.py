# SPDX-License-Identifier: GPL-2.0
"""Records programs, runs them again with the profile, and looks at their pages."""

import os
import re
import subprocess
import time
from contextlib import closing
from pathlib import Path
from statistics import fmean
from unittest import mock

from cbmm_profiler.costs import PRIORS
from cbmm_profiler.record import verb
from cbmm_profiler.record.memory import Program
from cbmm_profiler.record.processes import read_status
from cbmm_profiler.record.smaps import resident_bytes
from cbmm_profiler.record.trackers import damon
from cbmm_profiler.record.trackers.damon import KDAMONDS, DamonTracker
from support import CBMM, MIB, PAGE, WORKLOAD, Rows, TestCase, cbmm, words
from validate.census import huge_bytes, settle
from validate.workload import extent

BLOCK = 2 * MIB
PATIENCE_S = 30
SIZE_64K = Path("/sys/kernel/mm/transparent_hugepage/hugepages-64kB/enabled")
SHMEM_ENABLED = Path("/sys/kernel/mm/transparent_hugepage/shmem_enabled")


def choose(test, setting, value):
    test.addCleanup(setting.write_text, re.search(r"\[(.*)]", setting.read_text())[1])
    setting.write_text(value)


def wait_until_huge(test, process, start, end, share, profile):
    deadline = time.monotonic() + PATIENCE_S
    while huge_bytes(process.pid, start, end) < share * (end - start):
        test.assertLess(time.monotonic(), deadline, profile)
        time.sleep(0.2)


class Recorded(TestCase):
    def record(self, *arguments):
        self.assertEqual(Path("/proc/sys/kernel/randomize_va_space").read_text(), "2\n")
        command = (WORKLOAD, "-e", "-s", 5, *arguments)
        profile = self.succeed("record", "--interval", "0.3", "--", *command)
        self.assertIn("idle-page tracking", words(profile))
        self.assertNotIn("guessed", words(profile))
        return profile

    def check_pages(self, profile, *arguments, border):
        plain, _ = self.start(CBMM, "run", "no-huge", "--", WORKLOAD, "-w", *arguments)
        process, parts = self.start(
            CBMM, "run", self.file(profile), "--", WORKLOAD, "-w", *arguments
        )
        start, end = extent(parts["hot"])
        wait_until_huge(self, process, start, end, 0.95, profile)
        settle(lambda: huge_bytes(process.pid), 2)
        start, end = extent(parts["sparse"])
        self.assertEqual(huge_bytes(process.pid, start + border, end - border), 0, profile)
        self.assertLess(resident_bytes(process.pid), 1.05 * resident_bytes(plain.pid))
        plain.terminate()
        process.terminate()

    def test_mappings_of_three_lengths_and_a_larger_input(self):
        profile = self.record("hot:80", "sparse:200", "cold:20")
        rows = Rows(profile)
        self.assertGreater(rows.value("huge", 88 * MIB), rows.value("huge", 22 * MIB), profile)
        # The sparse part's first page is touched, and may complete a neighbour's block.
        self.check_pages(profile, "hot:88", "sparse:220", "cold:22", border=PAGE)

    def test_parts_of_one_mapping(self):
        arguments = ("-1", "cold:16", "hot:48", "sparse:64")
        profile = self.record(*arguments)
        rows, length = Rows(profile), 128 * MIB + PAGE
        self.assertGreater(
            rows.value("huge", length, 40 * MIB), rows.value("huge", length, 8 * MIB), profile
        )
        # Offsets are cut at whole blocks, and a dense one may hold a little of the sparse part.
        self.check_pages(profile, *arguments, border=BLOCK // 10 // PAGE * PAGE + 4 * PAGE)

    def test_memory_that_was_not_recorded_grows_by_steps(self):
        profile = self.record("hot:16", "sparse:64")
        arguments = ("-w", "-g", "cold:200", "sparse:400")
        process, parts = self.start(CBMM, "run", self.file(profile), "--", WORKLOAD, *arguments)
        decisions = Path(f"/proc/{process.pid}/mm_decisions").read_text()
        self.assertRegex(decisions, r"point=(step|reserve) grant=[1-9]")
        start, end = extent(parts["sparse"])
        self.assertEqual(huge_bytes(process.pid, start, end), 0, profile)


class RecordedQuickly(TestCase):
    def record(self, *arguments):
        """In this process and with typical costs, which saves seconds under emulation."""
        output = self.scratch / "recorded.csv"
        with mock.patch.object(verb, "measure_costs", return_value=PRIORS):
            self.assertEqual(verb.main(list(map(str, ("-o", output, *arguments)))), 0)
        return output

    def attach(self, *parts):
        """The profile of a process that began without one, and so has no names."""
        process, _ = self.start(WORKLOAD, "-w", *parts)
        return self.record("-p", process.pid, "--duration", 0.1)

    def under(self, profile, *parts):
        return self.start(CBMM, "run", profile, "--", WORKLOAD, "-w", *parts)


class ReservedHeap(RecordedQuickly):
    def check_heap(self, profile, *parts):
        process, extents = self.under(profile, *parts)
        start, end = extent(extents["hot"])
        regions = Path(f"/proc/{process.pid}/mm_regions").read_text()
        self.assertIn(f"region=mmap:{256 * MIB:#x}:0 start={start:#x}", regions)
        wait_until_huge(self, process, start, end, 0.75, profile.read_text())

    def test_it_is_named_by_its_reservation_without_the_kernels_help(self):
        parts = ("hot:32/256", "sparse:200")
        profile = self.attach(*parts)
        self.check_heap(profile, *parts)
        rows = profile.read_text()
        low, high = re.search(r"32 MiB touched.*\nhuge,mmap:(\d+)M-(\d+)M,", rows).groups()
        self.assertTrue(200 < int(low) <= 256 <= int(high), rows)

    def test_it_becomes_huge_though_it_was_nearly_empty_when_recorded(self):
        young = ("sparse:16/256", "cold:4")
        profile = self.record("--interval", 0.05, "--", WORKLOAD, "-s", 1, *young)
        self.check_heap(profile, "hot:32/256")


class SharedMemory(RecordedQuickly):
    def test_the_dense_object_becomes_huge_and_the_sparse_one_does_not(self):
        choose(self, SHMEM_ENABLED, "advise")
        parts = ("-S", "hot:24", "sparse:96")
        profile = self.record("--interval", 0.05, "--", WORKLOAD, "-s", 2, *parts)
        process, extents = self.under(profile, *parts)
        wait_until_huge(self, process, *extent(extents["hot"]), 0.9, profile.read_text())
        self.assertEqual(huge_bytes(process.pid, *extent(extents["sparse"])), 0)


class Attached(RecordedQuickly):
    def check_peak(self, profile, *parts):
        def peak_kib(profile):
            process, _ = self.under(profile, *parts)
            status = Path(f"/proc/{process.pid}/status").read_text()
            return int(re.search(r"VmHWM:\s+(\d+)", status)[1])

        self.assertLess(peak_kib(profile), peak_kib("no-huge") + 2048, profile.read_text())

    def test_merged_sparse_mappings_do_not_get_a_dense_ones_rows(self):
        parts = ("cold:16/256", "sparse:20", "sparse:20", "sparse:20")
        self.check_peak(self.attach(*parts), *parts)

    def test_pages_that_came_with_larger_ones_are_not_taken_for_touched(self):
        choose(self, SIZE_64K, "always")
        profile = self.attach("-g", "sparse:64")
        SIZE_64K.write_text("madvise")
        self.check_peak(profile, "-g", "sparse:64")


class Damon(TestCase):
    def setUp(self):
        super().setUp()
        self.addCleanup(lambda: self.assertEqual((KDAMONDS / "nr_kdamonds").read_text(), "0\n"))
        self.tracker = self.enterContext(closing(DamonTracker()))
        self.process, self.parts = self.start(WORKLOAD, "-lg", "hot:16", "cold:16", "thin:32")
        self.snapshot = Program(self.process.pid, "").scan(read_status(self.process.pid))

    def heat(self, kind):
        start, end = extent(self.parts[kind])
        blocks = [block for block in self.snapshot.blocks if start <= block.address < end]
        return fmean(block.accessed_s / block.watched_s for block in blocks)

    def test_memory_in_use_is_hot_however_sparse_and_idle_memory_is_not(self):
        for _ in range(2):
            for snapshot, start, end, accessed in self.tracker.watch([self.snapshot]):
                snapshot.credit(start, end, accessed, 1)
        heats = {kind: self.heat(kind) for kind in ("hot", "thin", "cold")}
        self.assertGreater(min(heats["hot"], heats["thin"]), 0.5, heats)
        self.assertEqual(heats["cold"], 0)

    def test_a_process_that_exits_meanwhile_is_not_found_idle(self):
        def kill_once_watched(name, value, write=damon.write):
            write(name, value)
            if value == "on":
                self.process.kill()
                # Left unreaped, since DAMON then goes on.
                os.waitid(os.P_PID, self.process.pid, os.WEXITED | os.WNOWAIT)

        with mock.patch.object(damon, "write", kill_once_watched):
            readings = list(self.tracker.watch([self.snapshot]))
        self.assertEqual([reading.accessed for reading in readings], [])


class InPidNamespace(TestCase):
    """/proc stays the outer namespace's, so its numbers are not the recorder's."""

    def run_inside(self, script):
        command = ["unshare", "--pid", "--fork", "sh", "-c", script]
        return subprocess.run(command, capture_output=True, text=True, timeout=200)

    def test_a_command_is_followed_to_its_end(self):
        command = f"sh -c '{WORKLOAD} -s 2 hot:24; exit 3'"
        done = self.run_inside(f"exec {CBMM} record --interval 0.3 -- {command}")
        self.assertEqual(done.returncode, 3, done.stderr)
        self.assertGreater(Rows(done.stdout).value("huge", 24 * MIB), 0)
        self.assertNotIn("huge", Path("/proc/1/mm_profile").read_text())
        self.assertNotIn("eager", Path("/proc/1/mm_profile").read_text())

    def test_damon_watches_the_command_which_is_then_stopped(self):
        options = "--tracker damon --duration 3 --interval 0.3"
        done = self.run_inside(f"{CBMM} record {options} -- {WORKLOAD} -s 200 hot:24")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("outlived", done.stderr)
        self.assertGreater(Rows(done.stdout).value("huge", 24 * MIB), 0)

    def test_a_running_process_is_named_by_its_inner_pid(self):
        done = self.run_inside(
            f"{CBMM} run no-huge -- {WORKLOAD} -s 200 hot:24 >/dev/null &"
            f" {CBMM} record --duration 2 --interval 0.3 -p $!"
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("process 2", words(done.stdout))
        self.assertGreater(Rows(done.stdout).value("huge", 24 * MIB), 0)

    def test_an_inner_proc_is_refused(self):
        script = f"unshare --pid --fork mount -t proc proc /proc; {CBMM} record -- true"
        done = subprocess.run(
            ["unshare", "--mount", "sh", "-c", script], capture_output=True, text=True, timeout=200
        )
        self.assertEqual(done.returncode, 1)
        self.assertIn("a PID namespace that this command is not in", done.stderr)


class Swept(TestCase):
    def test_each_run_has_one_slice_huge_and_the_sweep_resumes(self):
        log, results, hold = (self.scratch / name for name in ("log", "sweep.csv", "hold"))
        os.mkfifo(hold)
        # Logs the huge kB of each run, and fails once, in the third run.
        script = f"""
            cat {hold} | {WORKLOAD} -w -g cold:24 | {{
                read -r part pid rest
                awk '/AnonHugePages/ {{ print $2 }}' /proc/${{pid#pid=}}/smaps_rollup >>{log}
                [ -e {results} ] || sleep 1
                : >{hold}
            }}
            [ $(wc -l <{log}) != 3 ]"""
        options = ("--sweep", 2, "--repeats", 1, "--interval", 0.1, "--measurements", results)
        first = cbmm("record", *options, "--", "sh", "-c", script)
        self.assertIn("resumes", first.stderr)
        self.assertIn("compares run times", first.stderr)
        profile = self.succeed("record", *options, "--", "sh", "-c", script)
        self.assertIn("run time, in 3 runs", words(profile))

        survey, baseline, *slices = (int(kib) // 1024 for kib in log.read_text().split())
        self.assertEqual((survey, baseline, len(slices)), (0, 0, 3))
        for huge_mib in slices:
            self.assertTrue(8 <= huge_mib <= 14, slices)
