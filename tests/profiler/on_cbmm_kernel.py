# SPDX-License-Identifier: GPL-2.0
"""Records programs, runs them again with the profile, and looks at their pages."""

import os
import subprocess
import time
from pathlib import Path

from cbmm_profiler.record.smaps import resident_bytes
from support import CBMM, MIB, PAGE, WORKLOAD, Rows, TestCase, cbmm, words
from validate.census import huge_bytes, settle
from validate.workload import extent

BLOCK = 2 * MIB
PATIENCE_S = 30


class Recorded(TestCase):
    def record(self, *arguments):
        self.assertEqual(Path("/proc/sys/kernel/randomize_va_space").read_text(), "2\n")
        profile = self.succeed("record", "--interval", "0.3", "--", WORKLOAD, "-s", 5, *arguments)
        self.assertIn("idle-page tracking", words(profile))
        self.assertNotIn("guessed", words(profile))
        return profile

    def check_pages(self, profile, *arguments, border):
        plain, _ = self.start(CBMM, "run", "no-huge", "--", WORKLOAD, "-w", *arguments)
        process, parts = self.start(
            CBMM, "run", self.file(profile), "--", WORKLOAD, "-w", *arguments
        )
        start, end = extent(parts["hot"])
        deadline = time.monotonic() + PATIENCE_S
        while huge_bytes(process.pid, start, end) < 0.95 * (end - start):
            self.assertLess(time.monotonic(), deadline, profile)
            time.sleep(0.2)
        settle(lambda: huge_bytes(process.pid), 2)
        start, end = extent(parts["sparse"])
        self.assertEqual(huge_bytes(process.pid, start + border, end - border), 0, profile)
        self.assertLess(resident_bytes(process.pid), 1.05 * resident_bytes(plain.pid))
        plain.terminate()
        process.terminate()

    def test_mappings_of_three_lengths_and_a_larger_input(self):
        profile = self.record("hot:80", "sparse:200", "cold:20")
        rows = Rows(profile)
        self.assertGreater(rows.value("huge", 88 * MIB), rows.value("huge", 22 * MIB))
        # The sparse part's first page is touched, and may complete a neighbour's block.
        self.check_pages(profile, "hot:88", "sparse:220", "cold:22", border=PAGE)

    def test_parts_of_one_mapping(self):
        arguments = ("-1", "cold:16", "hot:48", "sparse:64")
        profile = self.record(*arguments)
        rows, length = Rows(profile), 128 * MIB + PAGE
        self.assertGreater(
            rows.value("huge", length, 40 * MIB), rows.value("huge", length, 8 * MIB)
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
