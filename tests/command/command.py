# SPDX-License-Identifier: GPL-2.0
"""Runs the command that CBMM names, in a scratch directory."""

import os
import subprocess
import unittest
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]
CBMM = Path(os.environ["CBMM"]).resolve()
HEADER = "action,region,start,end,value\n"
KERNEL_HAS_CBMM = Path("/proc/self/mm_profile").exists()


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(TemporaryDirectory()))

    def cbmm(self, *arguments, program=CBMM, **options):
        options.setdefault("stdout", subprocess.PIPE)
        return subprocess.run(
            [program, *arguments], cwd=self.scratch, stderr=subprocess.PIPE, text=True,
            timeout=60, check=False, **options,
        )

    def save(self, text, name="p.csv"):
        (self.scratch / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def assert_fails(self, result, status, message):
        self.assertEqual((result.returncode, result.stdout), (status, ""))
        self.assertIn(message, result.stderr)
