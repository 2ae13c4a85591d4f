# SPDX-License-Identifier: GPL-2.0
"""cbmm import, reduce and plot, and the presets."""

import os
import re
import unittest
from pathlib import Path
from xml.etree import ElementTree

from cbmm_profiler.plot import Step, steps_of
from cbmm_profiler.profile import Span
from cbmm_profiler.sweep.journal import Journal, Plan
from cbmm_profiler.sweep.slices import Slice
from support import MIB, Rows, TestCase, cbmm, words

ARTIFACT = Path(os.environ.get("CBMM_ARTIFACT", ""))
needs_artifact = unittest.skipUnless(ARTIFACT.name, "CBMM_ARTIFACT does not name the paper's data")

OLD_PROFILE = """\
huge,heap,4000,addr,>,0x200000,addr,<,0x600000
huge,mmap,4000,addr,>,0x200000,addr,<,0x600000
eager,mmap,1,len,>,0x100000,len,<,0x200001
huge,heap,2000,section_off,<,0x400000
huge,mmap,200
"""
IMPORTED = [
    "huge,addr,0x200000,0x600000,2000ns",
    "eager,mmap:0x100000-0x200000,0x0,,100%",
    "huge,heap,0x0,0x400000,1000ns",
    "huge,mmap,0x0,,100ns",
]


def as_a_spreadsheet_saves(text):
    return "\ufeffMy data;;\r\n;;\r\n" + text.upper().replace(",", "; ").replace("\n", ";;\r\n")


def sweep(*gains_s):
    """Slices of 2 huge pages. Each has an outlier, which the median must ignore."""
    lines = ["Sort,Start,End,Runtime (s)", "0,none,none,100", "0,thp,thp,1"]
    for index, gain in enumerate(gains_s):
        place = f"{index},{index * 4 * MIB:#x},{(index + 1) * 4 * MIB:#x}"
        lines += [f"{place},{seconds}" for seconds in (100 - gain, 100 - gain, 500)]
    return "\n".join(lines) + "\n"


class Import(TestCase):
    def imported(self, text, *options):
        return Rows(self.succeed("import", self.file(text), "--mhz", 2000, *options)).lines

    def test_the_papers_format_however_it_was_saved(self):
        self.assertEqual(self.imported(OLD_PROFILE), IMPORTED)
        self.assertEqual(self.imported(as_a_spreadsheet_saves(OLD_PROFILE)), IMPORTED)

    def test_cycles_may_have_their_digits_in_groups(self):
        for cycles in ("2.000", "2,000", "2 000", "2E+03"):
            self.assertEqual(self.imported(f"huge;heap;{cycles}"), ["huge,heap,0x0,,1000ns"])

    def test_a_profile_with_a_density_row_needs_no_import(self):
        for text in ("huge,heap,,,1ms\ndensity,any,,,auto\n", "Density;heap;;;97,5%\n"):
            self.refuse("import", self.file(text), "--mhz", 2000, because="a CBMM profile already")

    def test_a_profile_with_a_learned_benefit_is_neither_imported_nor_reduced(self):
        for text in ("huge,heap,,,auto\n", "huge,mmap,,,1ms\nHuge-2M,any,,,AUTO,\n"):
            self.refuse("import", self.file(text), "--mhz", 2000, because="a CBMM profile already")
            self.refuse("reduce", self.file(text), because="no header has")

    def test_the_thesis_format(self):
        self.assertEqual(
            self.imported("start,end,order 2\n0x200000,0x400000,0,0,100,0,0,0,0,2000\n"),
            ["huge-64k,addr,0x200000,0x400000,50ns", "huge,addr,0x200000,0x400000,1000ns"],
        )
        order_10 = self.file("0x200000,0x400000,1,1,1,1,1,1,1,1,1\n")
        self.refuse("import", order_10, "--mhz", 2000, because="input.csv:1: order 10")

    def test_every_row_that_cannot_be_expressed_is_reported(self):
        text = "hueg,heap,5\n" + OLD_PROFILE + "huge,code,5\nhuge,mmap,5,prot,=,3\nhuge,mmap,x\n"
        complaints = self.refuse("import", self.file(text), "--mhz", 2000, because="nothing")
        self.assertEqual(re.findall(r"input.csv:(\d+)", complaints), ["1", "7", "8", "9"])
        self.assertEqual(self.imported(text, "--skip-unsupported"), IMPORTED)

    def test_sections_that_disagree_on_the_same_addresses_are_reported(self):
        text = OLD_PROFILE.replace("huge,mmap,4000", "huge,mmap,8000")
        self.refuse("import", self.file(text), "--mhz", 2000, because="input.csv:2: an earlier row")
        self.assertEqual(self.imported(text, "--skip-unsupported"), IMPORTED)

    def test_a_complaint_cannot_drive_the_terminal(self):
        self.refuse("import", self.file("huge,heap,\033[2J\n"), "--mhz", 2000, because=r"\x1b[2j")

    def test_the_input_is_never_overwritten(self):
        path = self.file(OLD_PROFILE)
        self.refuse("import", path, "--mhz", 2000, "-o", path, because="replace the input")

    def test_check_points_here(self):
        for text in (OLD_PROFILE, "0x200000,0x400000,0,0,100\n"):
            self.refuse("check", self.file(text), because="cbmm import")

    @needs_artifact
    def test_artifact_data_imports(self):
        paths = list((ARTIFACT / "profiles").glob("*.csv"))
        self.assertTrue(paths)
        for path in paths:
            published = {(c[0], *c[5::3]) for c in (r.split(",") for r in path.read_text().split())}
            rows = [line.split(",") for line in self.imported(path.read_text())]
            found = {(c[0], *(c[2:4] if c[1] == "addr" else ())) for c in rows}
            self.assertEqual(found, published, path)


class Reduce(TestCase):
    def reduced(self, text):
        return Rows(self.succeed("reduce", self.file(text))).lines

    def test_even_gains_become_their_mean(self):
        for text in (sweep(1, 2, -1, 3), as_a_spreadsheet_saves(sweep(1, 2, -1, 3))):
            self.assertEqual(self.reduced(text), ["huge,any,,,1000000000ns"])

    def test_one_plain_decimal_comma_settles_the_others(self):
        text = "Start;End;Runtime (s)\nnone;none;99,5\n0;0x200000;98,125\n"
        self.assertEqual(self.reduced(text), ["huge,any,,,1375000000ns"])

    def test_decimal_commas_do_not_outvote_the_separator(self):
        text = "Slice;Runtime (s);Walk time (s)\nnone;9,5;3,5\nheap+0x0-0x200000;8,5;2,25\n"
        for separator in ";\t":
            rows = self.reduced(text.replace(";", separator))
            self.assertEqual(rows, ["huge,any,,,1250000000ns"])

    def test_skewed_gains_stay_with_their_slices(self):
        rows = self.reduced(sweep(-1, 50, *[1] * 9))
        self.assertEqual((len(rows), rows[0]), (10, "huge,addr,0x400000,0x800000,25000000000ns"))

    def test_no_gain_means_no_huge_pages(self):
        self.assertEqual(self.reduced(sweep(0, -1)), ["huge,any,,,0ns"])

    def test_bad_measurements_are_refused_by_line(self):
        for text, cause in (
            (sweep(1).replace(",500", ",nan"), 'input.csv:6: "nan" is not a number'),
            (sweep(1).replace(",500", ',"1,500"'), "ambiguous"),
            (sweep(1).replace(",500", ""), 'input.csv:6: "Runtime (s)" is empty'),
            (sweep(1).replace("none", "thp"), 'no row is "none"'),
            (sweep(1).replace("Runtime (s)", "dtlb_load_misses.walk_active:u"), "--mhz"),
            ("", "no header"),
        ):
            self.refuse("reduce", self.file(text), because=cause)

    def test_a_journal_survives_a_torn_line_and_reduces_by_walk_time(self):
        journal, piece = Journal(self.scratch / "j.csv"), Slice((Span("mmap:8M:1", 0, 4 * MIB),))
        plan = Plan(["a", "b\n,"], 1, ["walks"], 0, ["/a"], [piece.cell()])
        journal.begin(plan)
        journal.add(None, [5, 3])
        journal.add(piece, [9, 2])
        with journal.path.open("a") as file:
            file.write("none,5.0")
        self.assertEqual((journal.read_plan(), journal.count_runs()), (plan, {None: 1, piece: 1}))
        self.assertEqual(self.reduced(journal.path.read_text()), ["huge,any,,,500000000ns"])

    @needs_artifact
    def test_artifact_data_gives_the_known_table(self):
        table = {"xz": (4.86, 243.8, 1), "mcf": (4.56, 114.9, 1), "memcached": (1.42, 0.66, 2)}
        for name, (skewness, million_cycles, digits) in table.items():
            profile = self.succeed("reduce", ARTIFACT / f"sweeps/{name}.csv", "--mhz", 2200)
            self.assertIn(f"Skewness {skewness}:", words(profile))
            rows = Rows(profile)
            self.assertEqual(len(rows.lines) > 1, skewness > 2)
            self.assertEqual(
                round(rows.value("huge", kind="addr") * 2.2e-6, digits), million_cycles
            )


class Plot(TestCase):
    def test_the_first_row_wins_where_rows_overlap(self):
        rows = [(Span("heap", 2, 4), 9), (Span("heap", 0, 6), 1), (Span("heap", 8, 9), 5)]
        expected = [(0, 2, 1), (2, 4, 9), (4, 6, 1), (8, 9, 5)]
        self.assertEqual(steps_of("heap", rows), [Step(*step) for step in expected])

    def test_profiles_and_sweeps_are_drawn_with_their_labels(self):
        for text, labels in (
            ("huge,heap,0,64M,2ms\nhuge,any,,,1ms\n", {"MiB into heap", "any"}),
            ("density,heap,,,95%\nhuge,any,,,1ms\ndensity,any,,,auto\n", {"any"}),
            ("huge,any,,,auto\n", {"any", "auto: learned"}),
            ("huge,heap,0,64M,auto\nhuge,heap,,,2ms\n", {"MiB into heap", "auto: learned"}),
            (sweep(1, 2), {"MiB from 0x0"}),
        ):
            svg = ElementTree.fromstring(self.succeed("plot", self.file(text, "$a<b$.csv")))
            self.assertLessEqual(labels | {"$a<b$.csv"}, set(svg.itertext()))


class Presets(TestCase):
    def test_presets_are_found_by_name_and_do_what_they_say(self):
        def preset(name):
            return Rows(cbmm("check", name).stdout)

        self.assertEqual(preset("no-huge").value("huge"), 0)
        self.assertLessEqual(preset("latency").value("stall"), 50_000)
        self.assertTrue(preset("latency").grows_by_steps())
        self.assertTrue(preset("throughput").huge_at_fault())
        self.assertFalse(preset("compact").huge_at_fault())
