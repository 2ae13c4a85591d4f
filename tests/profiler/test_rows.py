# SPDX-License-Identifier: GPL-2.0
"""From the blocks of made-up programs to rows, and the benefit model's arithmetic."""

from cbmm_profiler.costs import Costs
from cbmm_profiler.profile import Profile
from cbmm_profiler.record.benefit import price_accesses, price_misses
from cbmm_profiler.record.memory import Block, Mapping, Program
from cbmm_profiler.record.regions import Name
from cbmm_profiler.record.rows import RowWriter
from cbmm_profiler.record.zones import find_zones
from cbmm_profiler.sweep.slices import Slice, cut_slices
from support import MIB, PAGE, Rows, TestCase

COSTS = Costs(fault_ns=2000, miss_ns=50, tlb_share=0.4, tested=0)
# Touched pages, the pages of touched clusters, and the share accessed, for a whole block.
HOT, COLD, SPARSE, CLUSTERED = (512, 512, 1), (512, 512, 0), (8, 128, 0), (64, 64, 1)


def mapping(*parts, ordinal=0, kind="mmap", extra=0):
    """Each part is a use and its MiB."""
    blocks = {}
    for (touched, clustered, heat), mib in parts:
        for _ in range(mib // 2):
            block = Block(len(blocks) * 2 * MIB, 512, touched, clustered, False, 1, heat)
            blocks[len(blocks)] = block
    sized = kind in ("mmap", "shared")
    name = Name(kind, len(blocks) * 2 * MIB + extra, ordinal) if sized else Name(kind)
    return Mapping(name, 0, blocks=blocks)


def slab(ordinal, touched=257):
    return Mapping(Name("mmap", 257 * PAGE, ordinal), 0, blocks={0: Block(0, 257, touched, 257)})


def program_of(mappings):
    return Program(1, "/p", user_ns=10**9, mappings=dict(enumerate(mappings)))


def rows_for(*mappings, stall_ns=None, seen_everything=True, on_base_pages=True):
    price_accesses(program_of(mappings), COSTS)
    profile = Profile()
    RowWriter(profile, list(mappings), COSTS, stall_ns).write(seen_everything, on_base_pages)
    return Rows(profile.text())


class SharedObjects(TestCase):
    def test_they_get_rows_by_size_and_offset_that_cover_nothing_private(self):
        parts = mapping((HOT, 32), (SPARSE, 96), kind="shared", ordinal=None)
        rows = rows_for(parts, mapping((HOT, 16), kind="shared", ordinal=None))
        self.assertTrue(rows.huge_at_fault(128 * MIB, kind="shared"))
        self.assertEqual(rows.value("huge", 128 * MIB, 64 * MIB, kind="shared"), 0)
        self.assertTrue(rows.huge_at_fault(18 * MIB, kind="shared"))
        self.assertTrue(rows.grows_by_steps(1 << 40, kind="shared"))
        self.assertIsNone(rows.value("huge", 16 * MIB))


class Regions(TestCase):
    def test_uniform_memory_takes_one_huge_row(self):
        # 2 us for each of 512 faults, and 40% of a second over 100 blocks.
        rows = rows_for(mapping((HOT, 40)), mapping((HOT, 160)))
        seen = "density,mmap:0x1b00000-0xf000000,0x0,,100%"
        self.assertEqual(rows.lines, ["huge,any,,,5020000ns", seen, "density,any,,,auto"])

    def test_memory_that_was_not_seen_in_use_is_not_trusted(self):
        untouched = Mapping(Name("mmap", 900 * MIB, 0), 0)
        for rows in (
            rows_for(mapping((HOT, 40)), untouched),
            rows_for(mapping((HOT, 40)), seen_everything=False),
        ):
            self.assertTrue(rows.huge_at_fault(40 * MIB))
            self.assertFalse(rows.huge_at_fault(900 * MIB))

    def test_lengths_carry_over_to_another_input(self):
        rows = rows_for(mapping((HOT, 100)), mapping((COLD, 200)), mapping((SPARSE, 400)))
        for percent in (90, 100, 110):
            hot, cold, sparse = (factor * percent * MIB for factor in (1, 2, 4))
            self.assertEqual((rows.value("huge", hot), rows.value("huge", cold)), (9020e3, 1020e3))
            self.assertTrue(rows.huge_at_fault(hot) and rows.huge_at_fault(cold))
            self.assertEqual(rows.value("huge", sparse), 0)

    def test_a_sparse_mapping_never_grows_into_a_dense_ones_range(self):
        rows = rows_for(mapping((HOT, 100)), mapping((SPARSE, 94)))
        self.assertTrue(rows.huge_at_fault(100 * MIB))
        self.assertFalse(rows.huge_at_fault(round(94 * 1.1) * MIB))

    def test_unseen_memory_is_treated_as_by_the_preset(self):
        rows = rows_for(mapping((HOT, 100)), mapping((SPARSE, 400)))
        self.assertTrue(rows.grows_by_steps(kind="heap"))
        self.assertFalse(rows.huge_at_fault(kind="heap"))

    def test_dense_memory_has_its_measured_share(self):
        rows = rows_for(mapping(((505, 512, 1), 100)), mapping((SPARSE, 400)))
        self.assertEqual(rows.value("density", 100 * MIB), 98)

    def test_scattered_memory_has_the_share_of_its_fullest_block(self):
        for touched, share in ((256, 50), (257, 51), (460, 89)):
            rows = rows_for(mapping(((200, 512, 1), 60), ((touched, 512, 1), 4)))
            self.assertEqual(rows.value("density", 64 * MIB), share)
            self.assertFalse(rows.huge_at_fault(64 * MIB))

    def test_no_share_is_claimed_for_blocks_that_differ_or_are_few(self):
        mixed = mapping(*[(HOT, 2), ((200, 512, 1), 2)] * 16)
        self.assertTrue(rows_for(mixed).grows_by_steps(64 * MIB))
        self.assertTrue(rows_for(mapping(((200, 512, 1), 6))).grows_by_steps(6 * MIB))

    def test_steps_keep_to_the_stall_that_was_asked_for(self):
        for asked, steps in ((10**6, 50_000), (20_000, 20_000), (0, 0)):
            rows = rows_for(mapping((HOT, 100)), mapping((SPARSE, 400)), stall_ns=asked)
            self.assertEqual(rows.value("stall", 100 * MIB), asked)
            self.assertEqual(rows.value("stall", kind="heap"), steps)
            self.assertEqual(rows.value("density", kind="heap"), "auto" if steps else None)

    def test_ordinals_only_where_equal_lengths_differ(self):
        uses = (COLD, HOT, SPARSE)
        rows = rows_for(*(mapping((use, 64), ordinal=n) for n, use in enumerate(uses)))
        self.assertEqual(
            [rows.value("huge", 64 * MIB, ordinal=n) for n in range(3)], [1020e3, 13500e3, 0]
        )
        rows = rows_for(mapping((HOT, 64)), mapping((HOT, 64), ordinal=1), mapping((SPARSE, 256)))
        self.assertTrue(rows.huge_at_fault(64 * MIB, ordinal=7))

    def test_parts_of_one_mapping_get_offsets(self):
        rows = rows_for(mapping((HOT, 32), (COLD, 32), (SPARSE, 64), extra=PAGE))
        length = 128 * MIB + PAGE
        self.assertGreater(
            rows.value("huge", length, 31 * MIB), rows.value("huge", length, 32 * MIB)
        )
        self.assertEqual(rows.value("huge", length, 64 * MIB), 0)
        self.assertTrue(rows.huge_at_fault(length, 63 * MIB))
        self.assertFalse(rows.huge_at_fault(length, 64 * MIB))

    def test_the_heap_is_named_and_may_grow(self):
        rows = rows_for(mapping((HOT, 64), kind="heap"), mapping((SPARSE, 64)))
        self.assertTrue(rows.huge_at_fault(kind="heap", offset=100 * MIB))

    def test_faults_stay_within_the_bloat_budget(self):
        rows = rows_for(mapping(((470, 512, 1), 400)), mapping((COLD, 100)))
        self.assertGreater(rows.value("huge", 400 * MIB), 0)
        self.assertFalse(rows.huge_at_fault(400 * MIB))
        self.assertTrue(rows.grows_by_steps(400 * MIB))
        self.assertTrue(rows.huge_at_fault(100 * MIB))

    def test_memory_that_was_already_huge_proves_nothing(self):
        opaque = mapping((HOT, 64))
        for block in opaque.blocks.values():
            block.maybe_huge = True
        self.assertFalse(rows_for(opaque).huge_at_fault(64 * MIB))
        self.assertTrue(rows_for(opaque).grows_by_steps(64 * MIB))

    def test_clusters_get_the_smaller_size(self):
        rows = rows_for(mapping((CLUSTERED, 64)), stall_ns=50_000)
        self.assertEqual(rows.value("huge", 64 * MIB), 0)
        self.assertEqual(rows.value("huge-64k", 64 * MIB), 3160e3)
        self.assertEqual(rows.value("stall", 64 * MIB), 50_000)

    def test_small_full_mappings_are_left_to_steps_which_beat_eager_paging(self):
        rows = rows_for(*(slab(n) for n in range(99)), slab(99, touched=1))
        self.assertIsNone(rows.value("eager", 257 * PAGE))
        self.assertGreater(rows.value("huge", 257 * PAGE), 0)
        self.assertEqual(rows.value("density", 257 * PAGE), "auto")


class Evidence(TestCase):
    """A row forces or forbids huge pages only for memory that was seen, under its true name."""

    def assert_left_to_steps(self, rows, *where):
        self.assertGreater(rows.value("huge", *where), 0)
        self.assertFalse(rows.huge_at_fault(*where))
        self.assertIsNone(rows.value("huge-64k", *where))

    def test_a_guessed_length_decides_nothing(self):
        for use in (HOT, SPARSE, CLUSTERED):
            guess = mapping((use, 64))
            guess.guessed = True
            self.assert_left_to_steps(rows_for(guess, mapping((SPARSE, 256))), 64 * MIB)

    def test_nor_does_a_process_that_may_have_had_large_pages(self):
        for use in (HOT, CLUSTERED):
            self.assert_left_to_steps(rows_for(mapping((use, 64)), on_base_pages=False), 64 * MIB)

    def test_what_is_only_reserved_or_still_filling_is_not_called_sparse(self):
        young = mapping((HOT, 16), (SPARSE, 16), extra=224 * MIB)
        self.assert_left_to_steps(rows_for(young), 256 * MIB, 100 * MIB)
        self.assert_left_to_steps(rows_for(mapping((SPARSE, 64)), seen_everything=False), 64 * MIB)

    def test_ranges_keep_off_an_untouched_mapping(self):
        for use in (HOT, SPARSE):
            rows = rows_for(mapping((use, 200)), Mapping(Name("mmap", 256 * MIB, 0), 0))
            self.assert_left_to_steps(rows, 256 * MIB)


class Zones(TestCase):
    def test_a_large_mapping_is_cut_at_its_edges_with_bounded_work_for_each_block(self):
        class Counted(float):
            comparisons = 0

            def __lt__(self, other):
                Counted.comparisons += 1
                return float(self) < other

            def __gt__(self, other):
                Counted.comparisons += 1
                return float(self) > other

        large = mapping((COLD, 10_002), (HOT, 6006), (COLD, 24_000))
        for number, block in large.blocks.items():
            # Every seventh block was misjudged.
            block.tlb_ns = Counted(bool(block.accessed_s) != (number % 7 == 0))
        first, second, _ = find_zones([large])
        slack = 8 * MIB
        self.assertAlmostEqual(first.end, 10_002 * MIB, delta=slack)
        self.assertAlmostEqual(second.end, 16_008 * MIB, delta=slack)
        self.assertLess(Counted.comparisons, 50 * len(large.blocks))


class Model(TestCase):
    def loss_ns(self, program):
        return sum(block.tlb_ns * block.touched for block in program.blocks())

    def test_the_bound_is_a_share_of_user_time_unless_nothing_is_used(self):
        for use, expected in ((HOT, 4e8), (COLD, 0)):
            program = program_of([mapping((use, 64)), mapping((COLD, 64))])
            price_accesses(program, COSTS)
            self.assertAlmostEqual(self.loss_ns(program), expected, delta=1)

    def test_sampled_misses_have_their_measured_cost(self):
        program = program_of([mapping((HOT, 4))])
        program.blocks()[0].tlb_misses = 1000
        price_misses(program, COSTS)
        self.assertEqual(self.loss_ns(program), 50_000)


class Slices(TestCase):
    def test_slices_are_equal_cover_the_dense_memory_and_can_be_written_down(self):
        heap = mapping((HOT, 12), (SPARSE, 40), kind="heap")
        far = mapping((COLD, 12), ordinal=2)
        far.origin = 1 << 40
        for block in far.blocks.values():
            block.address += far.origin
        slices = cut_slices([far, heap], 3)
        self.assertEqual(
            [piece.cell() for piece in slices],
            [
                "heap+0x0-0x800000",
                "heap+0x800000-0xc00000 mmap:12M:2+0x0-0x400000",
                "mmap:12M:2+0x400000-0xc00000",
            ],
        )
        self.assertEqual([Slice.from_cell(piece.cell()) for piece in slices], slices)
