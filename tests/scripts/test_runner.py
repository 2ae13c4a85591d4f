# SPDX-License-Identifier: GPL-2.0
"""`make test` and `make vm` must fail whenever something is wrong.

A stand-in for QEMU runs the guest's command on the host, and takes its console
from a file. The scripts around it are the real ones.
"""

import platform

from checkout import CheckoutTest

FAKE_QEMU = r"""#!/bin/bash
for argument; do
	case $argument in
	file,id=console,*) cat console >"${argument#*path=}" ;;
	*/initramfs) scratch=${argument%/*} ;;
	esac
done
[ ! -e dies ] || exit 0
sed "s, /tests, $scratch/root/tests,g" "$scratch/root/vm/command" | sh >&3 2>&4
echo $? >"$scratch/status"
"""
PASSING = "echo 1..2; echo ok 1 first; echo ok 2 second"


def kunit_log(suite, verdict="ok"):
    lines = [
        "    KTAP version 1",
        f"    # Subtest: {suite}",
        "    1..1",
        "        KTAP version 1",
        "        # Subtest: table",
        f"        {verdict} 1 row",
        f"    {verdict} 1 table",
        f"{verdict} 1 {suite}",
    ]
    return "".join(f"[    0.500000] {line}\r\n" for line in lines)


MODELS_LOG = kunit_log("cbmm_models") + kunit_log("cbmm_growth") + kunit_log("cbmm_usage")


class FakeGuestTest(CheckoutTest):
    def setUp(self):
        super().setUp()
        self.write("bin/qemu-system-x86_64", FAKE_QEMU)
        self.write("../.cache/cbmm/busybox-x86_64", "#!/bin/sh\n")
        self.write("scripts/build-tools", "#!/bin/sh\n")
        self.write("image", "")
        self.write("console", MODELS_LOG + kunit_log("cbmm_parser"))
        self.write("tests/mm/boots", "# comment\nmain | x86_64 | test | | program\n")
        self.program(PASSING)

    def program(self, script):
        self.write("tests/mm/program", f"#!/bin/sh\n{script}\n")

    def log(self, line):
        self.write("console", f"{self.read('console')}[    1.000000] {line}\r\n")


class Runner(FakeGuestTest):
    def passes(self, total):
        output = self.make("test", "KERNEL=image")
        self.assertEqual(output.splitlines()[-1], f"{total} passed, 0 failed")

    def fails(self, message, only="mm"):
        process = self.execute("make", "-s", "test", "KERNEL=image", f"ONLY={only}")
        self.assertNotEqual(process.returncode, 0)
        self.assertRegex(process.stdout, f"(?m)^FAILED .*{message}")
        self.assertRegex(process.stdout, r"\n\d+ passed, [1-9]\d* failed\n$")

    def test_counts_host_kunit_and_guest_tests(self):
        self.write("tests/tap/run", f"#!/bin/sh\n{PASSING}\n")
        self.write("tests/python/run", "#!/bin/sh\nprintf 'Ran 3 tests in 1s\\n\\nOK\\n'\n")
        self.passes(2 + 4 + 3 + 2)

    def test_bad_tap(self):
        for script, message in {
            "true": "printed 0 TAP plans",
            "echo 1..2; echo ok 1": "planned 2 tests, reported 1",
            "echo 1..1; echo not ok 1 broken": "broken",
            f"{PASSING}; echo 'Bail out!'": "Bail out!",
            f"{PASSING}; exit 1": "exited with status 1",
            "echo '1..0 # SKIP all'": "unexpected skip",
        }.items():
            with self.subTest(script):
                self.program(script)
                self.fails(message)

    def test_skip_must_be_expected_for_this_kernel(self):
        self.program("echo 1..2; echo ok 1; echo 'ok 2 numa.bind # SKIP one node'")
        self.write("tests/mm/expected-skips", "arm64 | test | program | numa.*\n")
        self.fails("unexpected skip: numa.bind")
        self.write("tests/mm/expected-skips", "x86_64 | test | program | numa.*\n")
        self.passes(5)

    def test_time_out(self):
        self.write("tests/mm/boots", "main | x86_64 | test | --timeout 1 | program\n")
        self.program(f"{PASSING}; sleep 60")
        self.fails("timed out")

    def test_kernel_warning(self):
        self.log("WARNING: CPU: 0 PID: 1 at mm/memory.c:1")
        self.fails("the kernel warned")

    def test_only_a_breakpoint_that_is_gone_earns_a_second_boot(self):
        self.program(f"{PASSING}; : >{self.root}/console")
        for trapped, recovers in ("0f", True), ("cc", False):
            with self.subTest(trapped):
                self.log("Oops: int3: 0000 [#1] SMP")
                self.log("RIP: 0010:__alloc_pages_noprof+0xf4/0x1420")
                self.log(f"Code: 89 45 88 {trapped} <1f> 44 00 00")
                if recovers:
                    self.assertIn("stale breakpoint", self.make("test", "KERNEL=image", "ONLY=mm"))
                else:
                    self.fails("the kernel warned")

    def test_kunit(self):
        self.write("console", MODELS_LOG)
        self.fails("cbmm_parser: the KUnit suite is missing", only="kunit")
        self.write("console", MODELS_LOG + kunit_log("cbmm_parser", "not ok"))
        self.fails("cbmm_parser: table", only="kunit")

    def test_host_failures(self):
        for script, message in {
            "true": "printed 0 TAP plans",
            "printf 'Ran 0 tests in 1s\\n\\nOK\\n'": "ran no tests",
            "printf 'Ran 2 tests in 1s\\n\\nOK (skipped=1)\\n'": "unexpected skip",
            "printf 'FAIL: test_a (A)\\nRan 2 tests in 1s\\n'; exit 1": "test_a",
        }.items():
            with self.subTest(script):
                self.write("tests/host/run", f"#!/bin/sh\n{script}\n")
                self.fails(message, only="host")

    def test_programs_that_do_not_build(self):
        self.write("build/linux-stock/Makefile", "")
        self.write("tests/mm/Makefile", "all: ; false\n")
        self.fails("did not build")

    def test_nothing_to_run(self):
        self.fails("nothing is named typo", only="typo")
        self.write("tests/mm/boots", "")
        self.fails("lists a guest", only="")


class Vm(FakeGuestTest):
    def vm(self, command):
        return self.execute("scripts/vm", "--kernel", "image", "--", command)

    def test_status_and_streams(self):
        process = self.vm("echo out; echo err >&2; exit 3")
        self.assertEqual(process.returncode, 3)
        self.assertEqual((process.stdout, process.stderr), ("out\n", "err\n"))

    def test_quoting_survives_make(self):
        command = """x='a  "b'; echo "$x" $(echo c) ${x#a} \\$ '#' `echo d`, $$ | tr -d 0-9"""
        output = self.make("vm", "KERNEL=image", f"CMD={command}")
        self.assertEqual(output, 'a  "b c "b $ # d, \n')

    def test_a_shell_needs_a_terminal(self):
        self.make_fails("a shell needs a terminal", "vm", "KERNEL=image", "CMD=")

    def test_the_demo_refuses_a_foreign_architecture_before_it_builds(self):
        foreign = "arm64" if platform.machine() == "x86_64" else "x86_64"
        self.make_fails("this host's Redis", "demo", f"ARCH={foreign}")
        self.assertFalse((self.root / "build").exists())

    def test_needs_no_home(self):
        del self.env["HOME"]
        self.assertTrue(self.make("image_name").endswith("/bzImage\n"))

    def test_death(self):
        self.write("dies", "")
        self.assertEqual(self.vm("true").returncode, 125)

    def test_reports(self):
        for line, status in {
            "BUG: KASAN: slab-use-after-free in f": 125,
            "WARNING: possible circular locking dependency detected": 125,
            "kernel BUG at mm/memory.c:1!": 125,
            "Memory cgroup out of memory: Killed process 1": 0,
            "RETBleed: WARNING: Spectre v2 mitigation": 0,
        }.items():
            with self.subTest(line):
                self.write("console", "")
                self.log(line)
                process = self.vm("true")
                self.assertEqual(process.returncode, status)
                self.assertEqual(line in process.stderr, status != 0)
