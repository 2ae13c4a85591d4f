# SPDX-License-Identifier: GPL-2.0
"""cbmm check. The syntax of cells is the KUnit suite's job; this is about whole files."""

import csv
import io
import itertools
import os
import random
from pathlib import Path

from command import HEADER, CommandTest

ROWS = "huge,heap,0,64M,2.5ms\neager,mmap:64M,,,50%\n"
CANONICAL = HEADER + "huge,heap,0x0,0x4000000,2500000ns\neager,mmap:0x4000000,0x0,,50%\n"
MIB = 1 << 20


class Check(CommandTest):
    def check(self, text):
        return self.cbmm("check", self.save(text))

    def assert_reads(self, text, canonical=CANONICAL):
        result = self.check(text)
        self.assertEqual((result.returncode, result.stderr, result.stdout), (0, "", canonical))

    def assert_refused(self, text, line, cause):
        result = self.check(text)
        self.assert_fails(result, 1, cause)
        self.assertRegex(result.stderr, rf"^p\.csv:{line}: ")

    def test_files_as_people_save_them(self):
        for name, text in {
            "no header": ROWS,
            "canonical": CANONICAL,
            "windows": "\ufeff" + (HEADER + ROWS).replace("\n", "\r\n").rstrip(),
            "german": (HEADER + ROWS).replace(",", ";").replace(".", ","),
            "tabs": (HEADER + ROWS).upper().replace(",", "\t"),
            "title": '\ufeffHuge pages; "v2\r\n\r\nby Ann, Monday,,,\r\n' + HEADER + ROWS,
            "separator line": "sep=;\n" + (HEADER + ROWS).replace(",", ";"),
            "empty first column": "".join(f",{row}\n" for row in (HEADER + ROWS).split()),
            "notes": "note," + HEADER + "".join(f"x,{row}\n" for row in ROWS.split()),
            "concatenated": HEADER + ROWS.replace("\n", "\n" + HEADER, 1) + "commit\n",
        }.items():
            with self.subTest(name):
                self.assert_reads(text)

    def test_columns_in_every_order(self):
        table = [row.split(",") for row in (HEADER + ROWS).split()]
        for order in itertools.permutations(range(5)):
            rows = (",".join(row[column] for column in order) for row in table)
            self.assert_reads("\n".join(rows) + "\ncommit\n")

    def test_columns_left_out_are_empty(self):
        self.assert_reads("Value;Action\n1ms;huge\n", HEADER + "huge,any,,,1000000ns\n")

    def test_bad_headers(self):
        self.assert_refused("action,region,strat,end,value\n" + ROWS, 1, 'column "strat"')
        self.assert_refused("\naction,value,value\n", 2, "named twice")
        self.assert_refused("value,action\n1ms,huge,heap\n", 2, 'extra cell "heap"')

    def test_line_numbers_are_the_files(self):
        text = "Title\r\n\r\nvalue,action\r\n# note\r\n1ms,huge\r\n1ms,hug\r\n"
        self.assert_refused(text, 6, 'unknown action "hug"')

    def test_a_row_is_never_taken_for_a_title(self):
        self.assert_reads(ROWS + HEADER)
        self.assert_refused("hug,any,,,1ms\n" + HEADER + ROWS, 1, "unknown action")
        self.assert_refused("hug,heap,,,much\n" + HEADER + ROWS, 1, "unknown action")
        self.assert_refused("huge-64K,any,20us\n" + HEADER + ROWS, 1, "value is missing")
        self.assert_refused("Title\n" + ROWS, 1, "unknown action")
        self.assert_reads("Huge-page profile,heap\n" + HEADER + ROWS)

    def test_other_encodings(self):
        for encoding in "utf-16", "utf-16-le", "utf-16-be":
            self.assert_refused((HEADER + ROWS).encode(encoding), 1, "UTF-16")

    def test_other_systems_formats_point_to_import(self):
        for text in (
            "huge,heap,1000,addr,>,0x0,addr,<,0x7f0000000000\n",
            "eager,mmap,1\n",
            "0x7f0000000000,0x7f0000200000,0,0,10,0,0,0,0,900\n",
        ):
            self.assert_refused(text, 1, "cbmm import p.csv")
        self.assertNotIn("import", self.check("huge,heap,0,1M,fast\n").stderr)

    def test_paths_survive_the_canonical_form(self):
        draw = random.Random(1)
        paths = ["/" + "".join(draw.choices(',;\t "#\\à=a', k=draw.randrange(8)))
                 for _ in range(2000)]
        text = io.StringIO()
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(["exe", "", "", "", p] for p in paths)

        canonical = self.check(text.getvalue()).stdout
        self.assertEqual([row["value"] for row in csv.DictReader(io.StringIO(canonical))], paths)
        self.assert_reads(canonical, canonical)

    def test_the_longest_rows_load_again(self):
        row = "huge-1M,mmap:16777215T:16777215T,16777214T,16777215T,18446744073s\n"
        canonical = self.check(row * 65536).stdout
        self.assertEqual(canonical.count("\n"), 65537)
        self.assertEqual(self.check(canonical + "commit\n").returncode, 0)
        self.assert_refused(row * 65537, 65537, "more than 65536 rows")

    def test_size_limits(self):
        self.assert_reads(ROWS.ljust(8 * MIB, "\n"))
        self.assert_fails(self.check(ROWS.ljust(8 * MIB + 1, "\n")), 1, "larger than 8 MiB")
        self.assert_refused(ROWS + "#" * 4097, 3, "longer than 4096")
        doubling = "exe,,,,/" + '"' * 2000 + "\n"
        self.assert_fails(self.check(doubling * 4000), 1, "8 MiB in canonical form")

    def test_endless_input_is_refused(self):
        self.assert_fails(self.cbmm("check", "/dev/zero"), 1, "/dev/zero:1: a NUL byte")

    def test_standard_input(self):
        self.assertEqual(self.cbmm("check", "-", input=ROWS).stdout, CANONICAL)
        self.assert_fails(self.cbmm("check", "-", input="x"), 1, "<stdin>:1: ")

    def test_warnings(self):
        for text, warning in (("# nothing\n", "no rows"), ("node,,,,1023\n", "node 1023")):
            result = self.check(text)
            self.assertEqual(result.returncode, 0)
            self.assertIn(warning, result.stderr)

    def test_density_rows(self):
        self.assert_reads(
            "Title\nValue;Action;Region\n1;huge\n97,5%;Density;heap\nAUTO;density\n",
            HEADER + "huge,any,,,1ns\ndensity,heap,0x0,,97.5%\ndensity,any,,,auto\n",
        )
        self.assert_refused("density,any,,,often\n" + HEADER + ROWS, 1, "neither auto nor a share")

    def test_a_density_row_that_can_give_no_step_is_warned_of(self):
        for rows, region, warning in (
            ("stall,,,,1ms", "any,,", "no huge row"),
            ("huge-64K,,,,1ms", "any,,", "no huge row"),
            ("huge,heap,,,1ms", "mmap,,", "no huge row"),
            ("huge,heap,0,1M,1ms", "heap,1M,", "no huge row"),
            ("huge,mmap:1M-2M,,,1ms", "mmap:3M-,,", "no huge row"),
            ("huge,mmap:1G:0,,,1ms", "mmap:1G:1,,", "no huge row"),
            ("huge,mmap:1M-,,,0 huge,,,,1ms", "mmap:1G:1,0,2M", "a huge row of 0"),
            ("huge,,,,1ms", "shared,,", "no huge row"),
            ("huge,shared,,,1ms", "any,,", "no huge row"),
            ("huge,shared:1G,,,1ms", "shared:2G-,,", "no huge row"),
            ("huge,,,,1ms stall,,,,0", "any,,", "a stall row of 0"),
            ("huge,,,,1ms stall,heap,,,1ms stall,,,,0", "data,,", "a stall row of 0"),
            ("huge,,,,1ms bloat,heap,,,0%", "heap,0,1G", "a bloat row of 0"),
            ("huge,,,,1ms density,,,,auto", "heap,,", "line 2 covers its memory first"),
        ):
            with self.subTest(rows):
                result = self.check("\n".join([*rows.split(), f"density,{region},auto"]))
                self.assertEqual(result.returncode, 0)
                self.assertRegex(result.stderr, rf"p.csv:{len(rows.split()) + 1}: .*{warning}")

    def test_a_density_row_that_may_give_a_step_is_not(self):
        for rows, region in (
            ("huge,heap,,,1ms", "any,,"),
            ("huge,addr,1G,2G,1ms", "heap,,"),
            ("huge,mmap:5000,,,1ms", "mmap:6000,,"),
            ("huge,mmap:1G,,,1ms", "mmap:1G:1,,"),
            ("huge,heap,,,0 huge,,,,1ms", "any,,"),
            ("huge,,,,1ms stall,heap,,,50us stall,,,,0", "any,,"),
            ("huge,,,,1ms bloat,heap,0,1M,0%", "heap,,"),
            ("huge,,,,1ms density,heap,,,95%", "any,,"),
            ("huge,,,,1ms density,,,,auto huge,shared,,,1ms", "shared,,"),
            ("huge,,,,0 huge,shared,,,1ms bloat,shared,,,0%", "shared:1G,,"),
            ("stall,shared,,,0 huge,,,,1ms", "any,,"),
        ):
            with self.subTest(rows):
                result = self.check("\n".join([*rows.split(), f"density,{region},auto"]))
                self.assertEqual((result.returncode, result.stderr), (0, ""))
        for preset in "latency", "auto":
            self.assertEqual(self.cbmm("check", preset).stderr, "")

    def test_messages_hold_no_control_characters(self):
        result = self.cbmm("check", self.save(b"\x1b[2J\xff", name="é\x1b\n.csv"))
        self.assert_fails(result, 1, r'é\x1b\x0a.csv:1: unknown action "\x1b[2J\xff"')

    def test_a_terminal_gets_no_control_characters(self):
        name = self.save("exe,,,,/é\x9b2J\u202e\n")
        self.assertIn("/é\x9b2J\u202e", self.cbmm("check", name).stdout)
        screen, terminal = os.openpty()
        with os.fdopen(screen, "rb", buffering=0) as shown:
            with os.fdopen(terminal, "wb") as output:
                self.cbmm("check", name, stdout=output)
            shown.readline()
            self.assertIn(r"/é\xc2\x9b2J\xe2\x80\xae", shown.readline().decode())

    def test_a_failed_write_is_an_error(self):
        with Path("/dev/full").open("w") as full:
            self.assertEqual(self.cbmm("check", self.save(ROWS), stdout=full).returncode, 1)
