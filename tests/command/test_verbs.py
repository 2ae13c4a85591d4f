# SPDX-License-Identifier: GPL-2.0
"""The command line, and the verbs as far as any kernel can take them."""

import ctypes
import json
import mmap
import os
import subprocess
import sys

from command import KERNEL_HAS_CBMM, CommandTest

PROFILE = "huge,any,,,1ms\n"
# Together they need no reserved page.
MAP_HUGETLB, MAP_NORESERVE = 0x40000, 0x4000
ODD_NAME = b'a"\\\x1b[2J\n\xff\xc3\xa9'
# Takes an odd name, turns THP off, maps shared memory, says where, and waits.
SUBJECT = f"""
import ctypes, mmap, sys
libc = ctypes.CDLL(None)
libc.prctl(15, {ODD_NAME!r})
libc.prctl(41, *map(ctypes.c_ulong, (1, 0, 0, 0)))
memory = mmap.mmap(-1, 1 << 30)
print(hex(ctypes.addressof(ctypes.c_char.from_buffer(memory))), flush=True)
sys.stdin.read()
"""

# What scripts may have abbreviated. A new option must take no abbreviation from these.
RELEASED_OPTIONS = {
    **{verb: ["--help"] for verb in ("run", "load", "clear", "check", "hook", "doctor")},
    "show": ["--help", "--map"],
    "why": ["--help", "--json"],
    "stat": ["--help", "--json", "--prometheus", "--steps"],
}


class CommandLine(CommandTest):
    def test_help_and_version(self):
        self.assertRegex(self.cbmm("--version").stdout, r"^cbmm \d+\.\d+\n$")
        for verb in "run", "load", "show", "clear", "check", "list", "why", "stat", "compare":
            self.assertIn(f"\n  {verb} ", self.cbmm("--help").stdout)
            self.assertIn(f"Usage: cbmm {verb} ", self.cbmm(verb, "--help").stdout)

    def test_the_build_finds_its_presets_and_profiler(self):
        self.assertIn("\nhuge,", self.cbmm("check", "latency").stdout)
        self.assertIn("cbmm record", self.cbmm("record", "--help").stdout)

    def test_abbreviations_keep_their_meaning(self):
        def outcome(verb, option):
            # Arguments with which each option ends in a message of its own, on any kernel
            rest = {"show": ["--learned", "1"], "stat": ["--json", "1", "0"]}.get(verb, [])
            if (verb, option[2]) == ("stat", "j"):
                rest = ["--prometheus"]
            result = self.cbmm(verb, option, *rest)
            self.assertNotIn("unknown option", result.stderr)
            return result.returncode, result.stdout, result.stderr

        for verb, options in RELEASED_OPTIONS.items():
            for option in options:
                for end in range(3, len(option)):
                    with self.subTest(f"{verb} {option[:end]}"):
                        self.assertEqual(outcome(verb, option[:end]), outcome(verb, option))

    def test_mistakes(self):
        for line, message in {
            "": "Usage",
            "lode": 'unknown verb "lode"',
            "check": "missing",
            "check a b": 'unexpected argument "b"',
            "show --mop 1": "unknown option --mop",
            "show -x 1": "unknown option -x",
            "run p.csv --": "command is missing",
            "clear 0": "PID must be",
            "clear 4294967297": "PID must be",
            "load 12 p.csv": "PID must be",
            "load auto": "missing",
            "load auto 1 --system": "only one of",
            "load auto --cgroup": "--cgroup needs a value",
            "load auto --cgroup a --cgroup b": "given twice",
            "load auto --c a --cgroup=b": "--cgroup is given twice",
            "load auto 1 --persist": "--persist is for",
            "show --map --learned 1": "only one of",
            "stat --pid 1 5": "takes no INTERVAL",
            "stat --pi 1 5": "takes no INTERVAL",
            "stat --sy 5": "takes no INTERVAL",
            "compare auto true": "command is missing",
            "compare -- true": "missing",
            "compare --runs 0 auto -- true": "--runs must be",
            "why 1 heap": "ADDRESS must be",
            "stat nan": "INTERVAL must be",
            "stat 1 0": "COUNT must be",
            "stat --prometheus 1": "prints once",
            "stat --steps": "needs an INTERVAL",
            "stat --steps --json 1": "takes no --json",
        }.items():
            with self.subTest(line):
                self.assert_fails(self.cbmm(*line.split()), 2, message)


class Run(CommandTest):
    def test_becomes_the_command(self):
        script = 'echo $PPID "$@"; exit 7'
        result = self.cbmm("run", self.save(PROFILE), "--", "sh", "-c", script, "sh", "--help")
        self.assertEqual((result.returncode, result.stdout), (7, f"{os.getpid()} --help\n"))
        self.assertEqual("has no CBMM" in result.stderr, not KERNEL_HAS_CBMM)

    def test_statuses_of_the_shell(self):
        self.assert_fails(self.cbmm("run", self.save(PROFILE), "./none"), 127, "./none")
        self.assert_fails(self.cbmm("run", "p.csv", "./p.csv"), 126, "Permission denied")

    def test_a_bad_profile_runs_nothing(self):
        self.assert_fails(self.cbmm("run", self.save("hug"), "echo", "ran"), 1, "p.csv:1: ")


class Explaining(CommandTest):
    def setUp(self):
        super().setUp()
        subject = self.enterContext(subprocess.Popen(
            [sys.executable, "-c", SUBJECT], stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        self.address = subject.stdout.readline().decode().strip()
        self.pid = str(subject.pid)

    def test_names_stay_text(self):
        for verb in "why", "doctor":
            self.assertIn(r'(a"\\x1b[2J\x0a\xffé)', self.cbmm(verb, self.pid).stdout)
        report = json.loads(self.cbmm("why", "--json", self.pid).stdout)
        self.assertEqual(report["name"], ODD_NAME.decode(errors="backslashreplace"))

    def test_vetoes_are_found_on_any_kernel(self):
        report = json.loads(self.cbmm("why", self.pid, self.address, "--json").stdout)
        codes = {finding["code"] for finding in report["vetoes"] + report["not_covered"]}
        self.assertIn("region shared", report["not_covered"][0]["fix"])
        self.assertLessEqual({"prctl", "shared-memory"}, codes)
        self.assertIn("no-profile" if KERNEL_HAS_CBMM else "no-cbmm", codes)

    def test_hugetlb_memory_is_not_told_to_use_huge_pages(self):
        for sharing in mmap.MAP_SHARED, mmap.MAP_PRIVATE:
            with mmap.mmap(-1, 1 << 30, sharing | MAP_HUGETLB | MAP_NORESERVE) as memory:
                address = hex(ctypes.addressof(ctypes.c_char.from_buffer(memory)))
                report = json.loads(self.cbmm("why", "--json", str(os.getpid()), address).stdout)
            (finding,) = report["not_covered"]
            self.assertEqual((finding["code"], finding["fix"]), ("hugetlb-memory", None))

    def test_doctor_fails_on_a_problem(self):
        result = self.cbmm("doctor", self.pid)
        self.assertEqual(result.returncode, 1)
        self.assertIn("[prctl]", result.stdout)

    def test_what_is_not_there(self):
        self.assert_fails(self.cbmm("why", self.pid, "0"), 1, "nothing mapped at 0x0")
        self.assert_fails(self.cbmm("why", "2147483647"), 1, "no process 2147483647")

    def test_load_succeeds_only_with_cbmm(self):
        result = self.cbmm("load", self.save(PROFILE), self.pid)
        self.assertEqual(result.returncode, 0 if KERNEL_HAS_CBMM else 1)
        self.assertEqual("has no CBMM" in result.stderr, not KERNEL_HAS_CBMM)
