# SPDX-License-Identifier: GPL-2.0
"""`make deb MODULES=` keeps the listed modules, and refuses a bad list before it builds."""

import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parents[2] / "scripts"


class ModulesTest(unittest.TestCase):
    def setUp(self):
        self.list = Path(self.enterContext(tempfile.TemporaryDirectory())) / "list"

    def test_only_listed_modules_and_directories_stay(self):
        self.list.write_text("dm_mod\next4\n")
        makefile = f"""
obj-m := md/dm-mod.o ext4.o ext2.o dm-mod-extra.o scsi/
include {SCRIPTS}/only-modules.mk
all: ; @echo $(sort $(obj-m))
"""
        command = ["make", "-sf-", "--no-print-directory", f"ONLY_MODULES={self.list}"]
        kept = subprocess.check_output(command, input=makefile, text=True)
        self.assertEqual(kept.split(), ["ext4.o", "md/dm-mod.o", "scsi/"])

    def expect_refusal(self, message):
        done = subprocess.run(
            [SCRIPTS / "build-deb", "x86_64", "no-such-flavour"],
            env={"MODULES": self.list, "PATH": "/usr/bin:/bin"},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertIn(message, done.stderr)

    def test_a_missing_list_is_refused(self):
        self.expect_refusal("no file at")

    def test_an_empty_list_is_refused(self):
        self.list.write_text("Module  Size  Used by\n# ext4\n\n")
        self.expect_refusal("names no module")
