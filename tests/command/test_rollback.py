# SPDX-License-Identifier: GPL-2.0
"""run, load and hook on a kernel from before density rows, which old_kernel.c plays."""

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from command import CBMM, HEADER, ROOT, CommandTest

PROFILE = "# A comment\nhuge,any,,,1ms\ndensity,heap,,,95%\nstall,any,,,7\ndensity,any,,,auto\n"
OTHER_ROWS = HEADER + "huge,any,,,1000000ns\nstall,any,,,7ns\ncommit\n"
WARNING = "p.csv:3: this kernel is too old for density rows; using the other rows"


class Rollback(CommandTest):
    @classmethod
    def setUpClass(cls):
        output = Path(cls.enterClassContext(TemporaryDirectory()))
        (output / "cbmm-objects").symlink_to(CBMM.parents[1] / "cbmm-objects")
        mock = f"-Wl,--wrap=access,--wrap=open,--wrap=write {ROOT}/tests/command/old_kernel.c"
        subprocess.run(
            ["make", "-s", "-C", ROOT / "tools/profile-loader", f"O={output}", f"LDFLAGS={mock}"],
            check=True,
        )
        cls.program = output / "bin/cbmm"

    def on_old_kernel(self, *arguments, unknown="density", **options):
        """The result, and what the kernel then has."""
        state = self.scratch / self.save("", "mm_profile")
        env = os.environ | {"MM_PROFILE": str(state), "UNKNOWN_ACTION": unknown}
        return self.cbmm(*arguments, program=self.program, env=env, **options), state.read_text()

    def hook(self, text):
        (self.scratch / self.save(text)).chmod(0o644)
        state = {"id": "box", "pid": os.getpid(), "annotations": {"cbmm.profile": "p"}}
        return self.on_old_kernel("hook", self.scratch, input=json.dumps(state))

    def test_run_starts_the_command_under_the_other_rows(self):
        result, loaded = self.on_old_kernel("run", self.save(PROFILE), "sh", "-c", "exit 7")
        self.assertEqual((result.returncode, loaded), (7, OTHER_ROWS))
        self.assertEqual(result.stderr.count(f"warning: {WARNING}"), 1)

    def test_the_preset_keeps_its_stall_row(self):
        result, loaded = self.on_old_kernel("run", "latency", "echo", "ran")
        self.assertEqual(result.stdout, "ran\n")
        self.assertEqual(loaded, HEADER + "huge,any,,,10000000ns\nstall,any,,,50000ns\ncommit\n")

    def test_auto_falls_back_as_far_as_it_must(self):
        rows = HEADER + "huge,any,,,10000000ns\nstall,any,,,50000ns\n"
        for unknown, rest in ("node", "density,any,,,auto\n"), ("density", ""):
            result, loaded = self.on_old_kernel("run", "auto", "true", unknown=unknown)
            self.assertEqual((result.returncode, loaded), (0, f"{rows}{rest}commit\n"))
            self.assertIn("too old to learn benefits", result.stderr)
            self.assertEqual(result.stderr.count("too old for shared rows"), 1)

    def test_with_only_shared_rows_only_load_fails(self):
        name = self.save("huge,shared:1G,,,1ms")
        result, _ = self.on_old_kernel("run", name, "echo", "ran")
        self.assertEqual(result.stdout, "ran\n")
        result, _ = self.on_old_kernel("load", name, str(os.getpid()))
        self.assert_fails(result, 1, "too old for shared rows, and the profile has no others")

    def test_a_newer_kernel_gets_every_row(self):
        result, loaded = self.on_old_kernel("run", self.save(PROFILE), "true", unknown="node")
        self.assertNotIn("too old", result.stderr)
        self.assertEqual(loaded.count("\ndensity,"), 2)

    def test_no_other_row_is_left_out(self):
        result, _ = self.on_old_kernel("run", self.save(PROFILE), "echo", "ran", unknown="stall")
        self.assert_fails(result, 1, 'p.csv:4: unknown action "stall"')

    def test_load_takes_the_other_rows(self):
        result, loaded = self.on_old_kernel("load", self.save(PROFILE), str(os.getpid()))
        self.assertEqual((result.returncode, loaded), (0, OTHER_ROWS))
        self.assertIn(WARNING, result.stderr)

    def test_a_container_gets_the_other_rows(self):
        result, loaded = self.hook(PROFILE)
        self.assertEqual((result.returncode, loaded), (0, OTHER_ROWS))
        self.assertIn(WARNING, result.stderr)
        self.assertNotIn("without a profile", result.stderr)

    def test_with_no_other_row_only_load_fails(self):
        name = self.save("density,,,,auto")
        result, _ = self.on_old_kernel("run", name, "echo", "ran")
        self.assertEqual(result.stdout, "ran\n")
        self.assertIn("has no others", result.stderr)

        result, _ = self.on_old_kernel("load", name, str(os.getpid()))
        self.assert_fails(result, 1, "nothing was loaded")

        result, _ = self.hook("density,,,,auto")
        self.assertEqual(result.returncode, 0)
        self.assertIn("box: it runs without a profile", result.stderr)
