# SPDX-License-Identifier: GPL-2.0
"""What the profiler's tests share."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

CBMM, WORKLOAD = os.environ["CBMM"], os.environ["WORKLOAD"]
MIB = 1 << 20
PAGE = 4096


def cbmm(*arguments, stdin=None):
    command = [CBMM, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=200)


def words(profile):
    """The comments as one line."""
    return " ".join(line[2:] for line in profile.splitlines() if line.startswith("# "))


class Rows:
    """A profile as the kernel's parser reads it."""

    def __init__(self, text):
        checked = cbmm("check", "-", stdin=text)
        assert checked.returncode == 0, checked.stderr
        assert "density row" not in checked.stderr, checked.stderr
        self.lines = checked.stdout.splitlines()[1:]

    def value(self, action, length=0, offset=0, ordinal=0, kind="mmap"):
        """The number in the first row that covers an offset of a mapping, "auto", or None."""
        for line in self.lines:
            row_action, region, start, end, value = line.split(",", 4)
            within = int(start or "0", 16) <= offset and (not end or offset < int(end, 16))
            if row_action == action and within and matches(region, kind, length, ordinal):
                return value if value == "auto" else float(re.match(r"[\d.]+", value)[0])
        return None

    def huge_at_fault(self, *where, **more):
        """Whether a first touch may take a whole huge page."""
        huge, stall, density = (self.value(a, *where, **more) for a in ("huge", "stall", "density"))
        believed = density is None or (density != "auto" and density >= 90)
        return huge > 0 and stall != 0 and believed

    def grows_by_steps(self, *where, **more):
        """Whether it is treated as under the preset latency."""
        others = [self.value(action, *where, **more) for action in ("stall", "bloat", "density")]
        return self.value("huge", *where, **more) > 0 and others == [50_000, None, "auto"]


def matches(region, kind, length, ordinal):
    name, *numbers = region.split(":")
    if name != kind or not numbers:
        return name == kind or (name == "any" and kind != "shared")
    low, dash, high = numbers[0].partition("-")
    high = high if dash else low
    in_range = int(low or "0", 16) <= length and (not high or length <= int(high, 16))
    return in_range and numbers[1:] in ([], [str(ordinal)])


class TestCase(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file(self, text, name="input.csv"):
        path = self.scratch / name
        path.write_bytes(text.encode())
        return path

    def succeed(self, *arguments):
        done = cbmm(*arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def refuse(self, *arguments, because):
        done = cbmm(*arguments)
        self.assertNotEqual(done.returncode, 0)
        self.assertEqual(done.stdout, "")
        self.assertIn(because, done.stderr)
        self.assertNotIn("Traceback", done.stderr)
        return done.stderr

    def start(self, *command):
        """A process that ends when its standard input closes, and the first line that it prints."""
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        process = self.enterContext(
            subprocess.Popen(list(map(str, command)), text=True, stderr=subprocess.DEVNULL, **pipes)
        )
        self.addCleanup(process.terminate)
        return process, dict(field.split("=") for field in process.stdout.readline().split())

    def fake_program(self, name, script):
        """Put a shell script first on the PATH."""
        self.file(f"#!/bin/sh\n{script}\n", name).chmod(0o755)
        self.addCleanup(os.environ.__setitem__, "PATH", os.environ["PATH"])
        os.environ["PATH"] = f"{self.scratch}:{os.environ['PATH']}"
