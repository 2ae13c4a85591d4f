# SPDX-License-Identifier: GPL-2.0
"""An installed copy, which has no checkout to fall back on."""

import json
import os
import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from command import CBMM, HEADER, ROOT, CommandTest


class Installed(CommandTest):
    @classmethod
    def setUpClass(cls):
        staging = Path(cls.enterClassContext(TemporaryDirectory())) / "a b"
        subprocess.run(
            ["make", "-s", "-C", ROOT / "tools/profile-loader", "install",
             f"O={CBMM.parents[1]}", f"DESTDIR={staging}", "PREFIX=/opt/cbmm"],
            check=True,
        )
        cls.prefix = staging / "opt/cbmm"

    def installed(self, *arguments, **options):
        return self.cbmm(*arguments, program=self.prefix / "bin/cbmm", **options)

    def test_presets_are_found_by_name(self):
        presets = list((ROOT / "profiles").glob("*.csv"))
        self.assertTrue(presets)
        for preset in presets:
            canonical = self.cbmm("check", preset).stdout
            self.assertGreater(len(canonical), len(HEADER))
            self.assertEqual(self.installed("check", preset.stem).stdout, canonical)
            self.assertIn(preset.stem, self.installed("check", "no-such").stderr)

    def test_a_file_wins_over_a_preset(self):
        self.assert_fails(self.installed("check", "./latency"), 1, "No such file")
        result = self.installed("check", self.save("stall,,,,7", name="latency"))
        self.assertEqual(result.stdout, HEADER + "stall,any,,,7ns\n")

    def test_every_verb_has_help_and_a_manual_page(self):
        verbs = re.findall(r"^  (\w+)", self.installed("--help").stdout, re.MULTILINE)
        self.assertIn("record", verbs)
        for verb in verbs:
            with self.subTest(verb):
                self.assertIn(f"cbmm {verb}", self.installed(verb, "--help").stdout)
                self.assertTrue((self.prefix / f"share/man/man1/cbmm-{verb}.1").exists())

    def test_the_profiler_gets_the_arguments_and_only_one_new_variable(self):
        python = self.scratch / self.save('#!/bin/sh\necho "$@|$CBMM|$PYTHONPATH"', "python3")
        python.chmod(0o755)
        result = self.installed("record", "--", "x", env={"PATH": os.fspath(self.scratch)})
        script = self.prefix / "lib/cbmm/cbmm_profiler/__main__.py"
        self.assertEqual(result.stdout, f"{script} record -- x|{self.prefix}/bin/cbmm|\n")

    def test_a_missing_python_is_named(self):
        self.assert_fails(self.installed("plot", env={"PATH": "/none"}), 1, "needs python3")

    def test_the_drop_in_and_the_hook_name_the_installed_command(self):
        drop_in = (self.prefix / "share/cbmm/systemd/cbmm.conf").read_text()
        self.assertIn("\nExecStart=/opt/cbmm/bin/cbmm run ", drop_in)
        hook = json.loads((self.prefix / "share/containers/oci/hooks.d/cbmm.json").read_text())
        self.assertEqual(hook["hook"]["path"], "/opt/cbmm/bin/cbmm")

    def test_the_profiler_runs(self):
        result = self.installed("import", self.save("huge,heap,2000"), "--mhz", "1000")
        self.assertIn("huge,heap,,,2000ns", result.stdout)

    def completions(self, line):
        script = """
            . /usr/share/bash-completion/bash_completion
            . "$1/share/bash-completion/completions/cbmm"
            PATH=$1/bin:$PATH COMP_LINE=$2 COMP_POINT=${#2}
            shift 2
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _cbmm
            printf '%s\\n' "${COMPREPLY[@]}"
        """
        arguments = ("-c", script, "bash", self.prefix, line, *line.split(" "))
        return set(self.cbmm(*arguments, program="bash").stdout.split())

    def test_bash_completes_verbs_options_and_arguments(self):
        self.save("", "last.csv")
        self.assertEqual(self.completions("cbmm re"), {"record", "reduce"})
        self.assertEqual(self.completions("cbmm stat --p"), {"--pid", "--prometheus"})
        self.assertEqual(self.completions("cbmm import --m"), {"--mhz"})
        self.assertEqual(self.completions("cbmm run la"), {"latency", "last.csv"})
        self.assertEqual(self.completions("cbmm run latency "), {"--"})
        self.assertIn("sleep", self.completions("cbmm run latency -- slee"))
        self.assertIn(str(os.getpid()), self.completions("cbmm load latency "))
