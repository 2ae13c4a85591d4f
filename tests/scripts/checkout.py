# SPDX-License-Identifier: GPL-2.0
"""A scratch checkout that has our Makefile and scripts, and nothing else."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class CheckoutTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.root = self.scratch / "checkout"
        shutil.copytree(ROOT / "scripts", self.root / "scripts")
        shutil.copy(ROOT / "Makefile", self.root)
        (self.root / "patches/6.12").mkdir(parents=True)
        self.write("scripts/need-packages", "#!/bin/sh\n")
        # No git identity, and none of the settings of the make that runs us.
        self.env = {"PATH": f"{self.root}/bin:{os.environ['PATH']}", "HOME": str(self.scratch)}

    def write(self, path, text):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)

    def read(self, path):
        return (self.root / path).read_text()

    def execute(self, *command, cwd="."):
        return subprocess.run(
            command,
            cwd=self.root / cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )

    def succeed(self, *command, cwd="."):
        process = self.execute(*command, cwd=cwd)
        self.assertEqual(process.returncode, 0, process.stdout + process.stderr)
        return process.stdout

    def make(self, *arguments):
        return self.succeed("make", "-s", *arguments)

    def make_fails(self, message, *arguments):
        process = self.execute("make", "-s", *arguments)
        self.assertNotEqual(process.returncode, 0)
        self.assertIn(message, process.stdout + process.stderr)
