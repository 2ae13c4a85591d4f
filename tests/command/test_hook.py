# SPDX-License-Identifier: GPL-2.0
"""What cbmm hook refuses. tests/fleet runs it under real runtimes."""

import json
import os

from command import KERNEL_HAS_CBMM, CommandTest


class Hook(CommandTest):
    def setUp(self):
        super().setUp()
        self.profile = self.scratch / self.save("huge,any,,,1ms")
        self.profile.chmod(0o644)

    def warnings(self, name="p", state=None, directory=""):
        state = state or json.dumps(
            {"id": "box", "status": {"pid": [0]}, "annotations": {"cbmm.profile": name},
             "pid": os.getpid()},
            indent=1,
        )
        result = self.cbmm("hook", self.scratch / directory, input=state)
        self.assertEqual((result.returncode, result.stdout), (0, ""))
        return result.stderr

    def test_a_stock_kernel_is_only_a_warning(self):
        self.assertEqual("box: this kernel has no" in self.warnings(), not KERNEL_HAS_CBMM)

    def test_only_a_plain_name_is_taken(self):
        for name in ("", "-", "..", "./p", str(self.scratch / "p"), "p\0", "p\n\x1b[2J", 7, ["p"]):
            with self.subTest(name):
                self.assertRegex(self.warnings(name), r"\A.*must be a name[ -~]*\n.*\n\Z")

    def test_what_others_can_write_is_refused(self):
        for path in (self.scratch, self.profile):
            path.chmod(0o775)
            self.assertIn(f"{path} must belong to root", self.warnings())

    def test_a_link_is_followed_only_through_trusted_directories(self):
        theirs = self.scratch / "theirs"
        theirs.mkdir()
        self.profile.write_text("secret,any,,,1")
        (theirs / "next.csv").symlink_to("../p.csv")
        (self.scratch / "alias").symlink_to("theirs/")
        (self.scratch / "link.csv").symlink_to("alias/next.csv")
        theirs.chmod(0o755)
        self.assertIn("secret", self.warnings("link"))
        for mode in (0o777, 0o1777):
            theirs.chmod(mode)
            warnings = self.warnings("link")
            self.assertRegex(warnings, "/theirs/? must belong to root")
            self.assertNotIn("secret", warnings)

    def test_the_way_to_the_directory_is_checked_too(self):
        theirs = self.scratch / "theirs"
        theirs.mkdir()
        theirs.chmod(0o777)
        (theirs / "profiles").symlink_to(self.scratch)
        self.assertIn(f"{theirs} must belong to root", self.warnings(directory="theirs/profiles"))

    def test_a_loop_of_links_is_only_a_warning(self):
        (self.scratch / "loop.csv").symlink_to("loop.csv")
        self.assertIn("Too many levels", self.warnings("loop"))

    def test_a_pipe_cannot_hold_up_the_container(self):
        os.mkfifo(self.scratch / "pipe.csv")
        self.assertIn("not a regular file", self.warnings("pipe"))

    def test_a_broken_state_is_only_a_warning(self):
        for state in ("\n", "{", '{"pid"', '{"id": "\\', '{"pid": 0}', "[" * 10**6):
            self.assertIn("not the state of a container", self.warnings(state=state))
