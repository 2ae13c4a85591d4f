# SPDX-License-Identifier: GPL-2.0
"""An edit of the manual that the guest could not follow fails here, and not after hours."""

import re
import subprocess
import unittest
from pathlib import Path

GUEST = Path(__file__).resolve().parent / "guest"
MANUAL = GUEST.parents[2] / "docs/operating.md"
CITATION = re.compile(r"""\$\(((?:quoted|block) (?:'[^']*'|"[^"]*"|[^ )]+))""")


def cite(citation):
    return subprocess.run(
        ["bash", "-c", f". {GUEST}/manual.sh; {citation}"],
        env={"MANUAL": MANUAL, "CBMM": "/sys/kernel/mm/cbmm", "PATH": "/usr/bin:/bin"},
        capture_output=True,
        text=True,
        check=False,
    )


class ManualTest(unittest.TestCase):
    def test_the_manual_says_all_that_the_guest_takes_from_it(self):
        scripts = "".join(path.read_text() for path in GUEST.iterdir())
        citations = CITATION.findall(scripts)
        self.assertTrue(citations)
        self.assertEqual([cite(each).stderr for each in citations if cite(each).returncode], [])

    def test_what_it_does_not_say_fails(self):
        for citation in ("quoted 'grub-forget'", "block 'No such heading'", "block 'Roll back'"):
            self.assertNotEqual(cite(citation).returncode, 0, citation)

    def test_a_block_ends_at_its_fence(self):
        self.assertEqual(cite("block 'Try a profile'").stdout, "cbmm compare auto -- ./job\n")
