# SPDX-License-Identifier: GPL-2.0
"""cbmm import and reduce on seeded random files. CBMM_SEEDS says how many."""

import os
from contextlib import redirect_stderr, suppress
from io import StringIO
from random import Random

from cbmm_profiler.importer import convert
from cbmm_profiler.messages import ProfilerError
from cbmm_profiler.profile import Profile
from cbmm_profiler.sweep.reduce import reduce
from support import MIB, PAGE, Rows, TestCase

SEEDS = range(int(os.environ.get("CBMM_SEEDS", 150)))
# A cycle is a nanosecond.
MHZ = 1000
PAGES = 16
ODD_CELLS = ("", "0", "-1", "1e18", "1e-400", "nan", "0x", "0x" + "f" * 16, "9" * 19, "<", "=",
             "len", "addr", "none", "mmap", '"', "#", "\u0661", "\r", "1,5")


def page_range(random):
    return sorted(page * PAGE for page in random.sample(range(1, PAGES), 2))


def artifact_table(random):
    table = []
    for _ in range(random.randint(1, 10)):
        action, section = random.choice(("huge", "eager")), random.choice(("heap", "data", "mmap"))
        low, high = page_range(random)
        quantity = random.choice(("addr", "len" if section == "mmap" else "section_off", None))
        # Addresses that overlap across sections are refused.
        section = "mmap" if quantity == "addr" else section
        # In the artifact, > includes its bound. A length is rounded up to pages.
        conditions = [quantity, ">", hex(low), quantity, "<", high + (quantity == "len")]
        table.append([action, section, random.choice((0, random.randrange(10**9)))])
        table[-1] += conditions if quantity else []
    return table


def artifact_value(table, action, kind, length, offset):
    for row_action, section, cycles, *conditions in table:
        quantity = conditions[0] if conditions else None
        at = length if quantity == "len" else offset
        covers = not conditions or int(conditions[2], 16) <= at < conditions[5]
        if row_action == action and kind == ("addr" if quantity == "addr" else section) and covers:
            return cycles if action == "huge" else 100 * bool(cycles)
    return None


def thesis_table(random):
    return [
        [*map(hex, page_range(random)), *(random.randrange(1, 10**6) for _ in range(8))]
        for _ in range(random.randint(1, 6))
    ]


def sweep_table(random):
    runs = [["none", "none", 1000]]
    for index in range(random.randint(1, 12)):
        gain = random.choice((-1, 1, 2, 2, 2, 500))
        runs += [[index * 4 * MIB, (index + 1) * 4 * MIB, 1000 - gain + n / 4] for n in range(3)]
    return [["Start", "End", "Runtime (s)"], *runs]


def plain(table):
    return "".join(",".join(map(str, row)) + "\n" for row in table)


def as_people_save(table, random):
    separator, newline = random.choice(",;\t"), random.choice(("\n", "\r\n", "\r"))
    lines = []
    for row in table:
        lines += random.choice(([], [], [""], ["# a, b; c"], [separator * 3]))
        cells = (random.choice((str, str.upper))(str(cell)) for cell in row)
        cells = (random.choice(("{}", " {} ", '"{}"')).format(cell) for cell in cells)
        lines.append(separator.join(cells) + separator * random.randrange(3))
    return random.choice(("", "\ufeff")) + newline.join(lines) + random.choice(("", newline))


def damaged(table, random):
    for _ in range(random.randint(1, 3)):
        row = random.choice(table)
        at = random.randrange(len(row) + 1)
        row[at : at + random.randrange(2)] = random.sample(ODD_CELLS, random.randrange(2))
    return table


class Properties(TestCase):
    def seeded(self):
        self.enterContext(redirect_stderr(StringIO()))
        for seed in SEEDS:
            print("seed", seed)
            yield Random(seed)

    def imported(self, text):
        return convert(self.file(text), MHZ, skip_unsupported=False)

    def reduced(self, text):
        profile = Profile()
        reduce(self.file(text), None, profile)
        return profile

    def test_the_artifacts_first_match_is_kept(self):
        for random in self.seeded():
            table = artifact_table(random)
            rows = Rows(self.imported(as_people_save(table, random)).text())
            for _ in range(50):
                action = random.choice(("huge", "eager"))
                kind = random.choice(("addr", "heap", "data", "mmap"))
                length, offset = random.randrange(1, PAGES) * PAGE, random.randrange(PAGES) * PAGE
                self.assertEqual(
                    rows.value(action, length, offset, kind=kind),
                    artifact_value(table, action, kind, length, offset),
                )

    def test_the_thesiss_first_match_is_kept(self):
        for random in self.seeded():
            table = thesis_table(random)
            rows = Rows(self.imported(as_people_save(table, random)).text())
            for address in range(0, PAGES * PAGE, PAGE):
                covering = [row for row in table if int(row[0], 16) <= address < int(row[1], 16)]
                for action, column in (("huge-16k", 2), ("huge-64k", 4), ("huge", 9)):
                    expected = covering[0][column] if covering else None
                    self.assertEqual(rows.value(action, offset=address, kind="addr"), expected)

    def test_neither_the_order_of_runs_nor_their_form_changes_a_reduction(self):
        for random in self.seeded():
            header, *runs = table = sweep_table(random)
            random.shuffle(runs)
            self.assertEqual(
                self.reduced(as_people_save([header, *runs], random)).text(),
                self.reduced(plain(table)).text(),
            )

    def test_a_damaged_file_gives_a_message_or_a_valid_profile(self):
        accepted = 0
        for random in self.seeded():
            for make, read in (
                (artifact_table, self.imported),
                (thesis_table, self.imported),
                (sweep_table, self.reduced),
            ):
                with suppress(ProfilerError):
                    Rows(read(plain(damaged(make(random), random))).text())
                    accepted += 1
        self.assertTrue(len(SEEDS) / 10 < accepted < 2 * len(SEEDS), accepted)
