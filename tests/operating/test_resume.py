# SPDX-License-Identifier: GPL-2.0
"""Which boots are repeated, and which count as passed, with a stand-in for the machine"""

import contextlib
import io
import os
import tempfile
import time
import unittest
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from unittest.mock import patch

loader = SourceFileLoader("rehearse", str(Path(__file__).with_name("rehearse")))
rehearse = module_from_spec(spec_from_loader(loader.name, loader))
loader.exec_module(rehearse)

PASSING = "@@ begin test\n1..1\nok 1 first\n@@ end 0\n@@ done\n"


class ResumeTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.enterContext(patch.object(rehearse, "OUTPUT", self.root))
        self.enterContext(patch.object(rehearse.machine, "boot", self.boot))
        self.enterContext(contextlib.redirect_stdout(io.StringIO()))
        (self.root / "machine").mkdir()
        for name in ("machine/disk", "first.sh", "second.sh"):
            (self.root / name).touch()
        self.outputs = {"first": PASSING, "second": PASSING}
        self.console = ""

    def boot(self, directory, parent, files, options):
        self.booted.append(directory.name)
        (directory / "disk").touch()
        # A file system's own clock may be too coarse for boots this quick.
        os.utime(directory / "disk", ns=(0, time.time_ns()))
        if self.outputs[directory.name] is None:
            raise KeyboardInterrupt
        (directory / "console").write_text(self.console)
        (directory / "output").write_text(self.outputs[directory.name])

    def passes(self):
        self.booted = []
        results = []
        for parent, name in (("machine", "first"), ("first", "second")):
            files = {"run/test": self.root / f"{name}.sh"}
            results += rehearse.run_boot(name, parent, files, [])
        return bool(results) and rehearse.all_passed(results)

    def expect_boots(self, *names):
        self.assertTrue(self.passes())
        self.assertEqual(self.booted, list(names))

    def test_a_boot_that_passed_is_not_repeated(self):
        self.expect_boots("first", "second")
        self.expect_boots()

    def test_an_interrupted_boot_is(self):
        self.outputs["second"] = None
        self.assertRaises(KeyboardInterrupt, self.passes)
        self.outputs["second"] = PASSING
        self.expect_boots("second")

    def test_a_change_repeats_its_boot_and_those_after(self):
        self.expect_boots("first", "second")
        (self.root / "second.sh").write_text("new")
        self.expect_boots("second")
        (self.root / "first.sh").write_text("new")
        self.expect_boots("first", "second")

    def test_a_backtrace_at_shutdown_fails_the_boot(self):
        self.console = "Call Trace:\n"
        self.assertFalse(self.passes())

    def test_anything_short_of_a_pass_fails_and_is_repeated(self):
        self.outputs["second"] = ""
        self.assertFalse(self.passes())
        for old, new in (
            ("ok 1", "not ok 1"),
            ("first", "first # SKIP"),
            ("1..1", "1..2"),
            ("end 0", "end 1"),
            ("@@ end 0\n", ""),
            ("@@ done\n", ""),
        ):
            with self.subTest(new=new):
                self.outputs["second"] = PASSING.replace(old, new)
                self.assertFalse(self.passes())
                self.assertEqual(self.booted, ["second"])
