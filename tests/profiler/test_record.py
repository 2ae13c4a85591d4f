# SPDX-License-Identifier: GPL-2.0
"""cbmm record on real processes, on whatever kernel this is."""

import os
import re
import shutil
import signal
import subprocess
from pathlib import Path

from support import CBMM, MIB, WORKLOAD, Rows, TestCase, cbmm, words

# The other trackers are system-wide, and tests leave the system alone.
RECORD = ("record", "--tracker", "referenced", "--interval", "0.05")


class Launch(TestCase):
    def test_a_daemon_with_hot_cold_sparse_and_read_only_memory(self):
        parts = ("hot:16", "cold:32", "sparse:128", "read:8")
        done = cbmm(*RECORD, "--", "sh", "-c", '"$@"', "sh", WORKLOAD, "-fgH", "-s", 1, *parts)
        rows = Rows(done.stdout)
        self.assertEqual([row for row in rows.lines if "exe" in row[:3]], [f"exe,,,,{WORKLOAD}"])
        self.assertGreater(rows.value("huge", 16 * MIB), rows.value("huge", 32 * MIB))
        # Only the kernel's names are sure enough to force or forbid huge pages.
        named = "guessed" not in words(done.stdout)
        self.assertEqual(rows.huge_at_fault(16 * MIB), named)
        self.assertEqual(rows.value("huge", 128 * MIB) == 0, named)
        self.assertFalse(rows.huge_at_fault(128 * MIB))
        self.assertFalse(rows.huge_at_fault(8 * MIB))
        self.assertTrue(rows.grows_by_steps(1 << 40))
        self.assertIn("fill_s=", done.stderr)
        self.assertIsNone(rows.value("huge", kind="shared"))

    def test_shared_memory_gets_rows_of_its_own(self):
        profile = self.succeed(*RECORD, "--", WORKLOAD, "-S", "-s", 1, "hot:16", "sparse:128")
        rows = Rows(profile)
        self.assertGreater(rows.value("huge", 16 * MIB, kind="shared"), 0)
        self.assertFalse(rows.huge_at_fault(128 * MIB, kind="shared"))
        self.assertNotIn("mmap:", "".join(rows.lines))

    def test_sparse_memory_alone_is_not_helped(self):
        link = self.scratch / "link"
        link.symlink_to(WORKLOAD)
        profile = self.succeed(*RECORD, "--", link, "-g", "-s", 0.4, "sparse:256")
        self.assertIn(f"exe,,,,{link}", Rows(profile).lines)
        self.assertIn("Huge pages will not help", words(profile))
        self.assertFalse(Rows(profile).huge_at_fault(256 * MIB))

    def test_awkward_names_stay_text_and_the_status_is_passed_on(self):
        program = shutil.copy(WORKLOAD, self.scratch / 'a, "b" #c')
        output = self.scratch / "out.csv"
        script = '"$0" -s 0.4 hot:8\nhuge,any,,,7 2>/dev/null; exit 3'
        done = cbmm(*RECORD, "-o", output, "--", "sh", "-c", script, program)
        self.assertEqual(done.returncode, 3)
        self.assertIn("fill_s=", done.stdout)
        rows = Rows(output.read_text())
        self.assertIn(f'exe,,,,"{self.scratch}/a, ""b"" #c"', rows.lines)
        self.assertNotEqual(rows.value("huge"), 7)

    def test_a_signal_ends_the_command_and_keeps_the_profile(self):
        output = self.scratch / "out.csv"
        os.environ["TMPDIR"] = str(self.scratch)
        self.addCleanup(os.environ.pop, "TMPDIR")
        recorder, fields = self.start(CBMM, *RECORD, "-o", output, "--", WORKLOAD, "-w", "cold:8")
        recorder.send_signal(signal.SIGINT)
        self.assertEqual(recorder.wait(60), 0)
        self.assertFalse(Path(f"/proc/{fields['pid']}").exists())
        self.assertGreater(Rows(output.read_text()).value("huge", 8 * MIB), 0)
        self.assertEqual(list(self.scratch.iterdir()), [output])

    def test_a_signal_while_costs_are_measured_keeps_the_profile(self):
        output = self.scratch / "out.csv"
        command = [CBMM, *RECORD, "-o", output, "--", WORKLOAD, "-s", "0.5", "cold:128"]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as recorder:
            next(line for line in recorder.stderr if "measuring" in line)
            os.killpg(recorder.pid, signal.SIGINT)
            self.assertNotIn("Traceback", recorder.stderr.read())
        self.assertGreater(Rows(output.read_text()).value("huge", 128 * MIB), 0)

    def test_mistakes_are_refused_before_anything_runs(self):
        witness, old = self.scratch / "ran", self.file("old")
        self.refuse(*RECORD, "-o", self.scratch / "no/p", "--", "touch", witness, because="written")
        self.refuse(*RECORD, "-d", "soon", "--", "touch", witness, because="not a time")
        self.refuse(*RECORD, "-p", 1, "--", "touch", witness, because="either")
        self.refuse(*RECORD, "--repeats", 2, "--", "touch", witness, because="needs --sweep")
        self.assertFalse(witness.exists())
        self.refuse(*RECORD, "--", self.scratch / "missing", because="no such command")
        self.refuse(*RECORD, "-o", old, "--", "false", because="ended with status 1")
        self.assertEqual(old.read_text(), "old")


class Attach(TestCase):
    def test_the_process_runs_on_as_it_was(self):
        process, _ = self.start(WORKLOAD, "-w", "-g", "cold:16", "sparse:64")
        status = Path(f"/proc/{process.pid}/status")
        before = re.findall("THP_enabled.*", status.read_text())
        profile = self.succeed(*RECORD, "-p", process.pid, "--duration", "0.3s")
        self.assertGreater(Rows(profile).value("huge", 16 * MIB), 0)
        self.assertEqual(re.findall("THP_enabled.*", status.read_text()), before)
        process.stdin.close()
        self.assertEqual(process.wait(), 0)

    def test_a_process_that_is_gone(self):
        with subprocess.Popen(["true"]) as process:
            process.wait()
        self.refuse(*RECORD, "-p", process.pid, because="no user process")
