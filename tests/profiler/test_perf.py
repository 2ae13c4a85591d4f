# SPDX-License-Identifier: GPL-2.0
"""The uses of perf. Without a PMU, software events and scripts stand in for the hardware's."""

import os
from contextlib import closing
from unittest import mock

from cbmm_profiler.messages import ProfilerError
from cbmm_profiler.record.memory import Block, Mapping, Program
from cbmm_profiler.record.regions import UNNAMED
from cbmm_profiler.record.tlb_misses import SOURCES, MissSampler, Source
from cbmm_profiler.sweep import events
from support import MIB, TestCase

BLOCK = 2 * MIB


def program_with_blocks(pid, *addresses):
    blocks = {at // BLOCK: Block(at - at % BLOCK, 512, 512) for at in addresses}
    return Program(pid, "/p", mappings={"": Mapping(UNNAMED, 0, blocks=blocks)})


class Samples(TestCase):
    def test_samples_reach_the_blocks_of_a_later_child(self):
        # A page fault has an address, as a TLB miss does.
        source = Source("page-faults:u", 1, "")
        with closing(MissSampler(source, [os.getpid()], self.scratch)) as sampler:
            _, parts = self.start(os.environ["WORKLOAD"], "-w", "cold:8", "sparse:8")
            middles = [int(parts[name].split("+")[0], 16) + 4 * MIB for name in ("cold", "sparse")]
            program = program_with_blocks(int(parts["pid"]), *middles)
            if not sampler.credit([program]):
                self.fail("perf could not sample page faults; see kernel.perf_event_paranoid")
        dense, sparse = (block.tlb_misses for block in program.blocks())
        # Under sysfs always, one fault fills a block.
        self.assertIn((dense, sparse), [(512, 8), (1, 1)])

    def test_of_amds_samples_only_misses_count(self):
        line = (
            "   42 ibs_op/cnt_ctl=1/:  {}  1e05080142 |OP LOAD|LVL RAM hit|SNP N/A|TLB {}|LCK N/A"
        )
        lines = [line.format("600010", "L2 miss"), line.format("800010", "L1 hit")] * 2
        report = self.file("\n".join(lines))
        self.fake_program("perf", f'[ "$1" = script ] && exec cat {report}; echo; exec cat')
        (source,) = (source for source in SOURCES if "ibs" in source.events)
        program = program_with_blocks(42, 0x600000, 0x800000)
        self.assertTrue(MissSampler(source, [42], self.scratch).credit([program]))
        self.assertEqual([block.tlb_misses for block in program.blocks()], [2 * source.period, 0])

    def test_a_perf_that_fails_leaves_the_accessed_bits(self):
        self.fake_program("perf", "exit 1")
        sampler = MissSampler(SOURCES[0], [42], self.scratch)
        self.assertFalse(sampler.credit([program_with_blocks(42, 0x600000)]))


class Counts(TestCase):
    def events_on(self, known):
        self.fake_program("perf", f'case "$*" in *{known}*) exit 0;; esac; exit 129')
        with mock.patch.object(events, "has_pmu", return_value=True):
            return events.find_walk_events()

    def test_intels_cycles_are_converted_at_the_runs_own_clock(self):
        found = self.events_on("walk_active")
        report = self.file(
            "# started on Mon\n\n"
            "3000000;;cpu_core/dtlb_load_misses.walk_active:u/;1;100.00;;\n"
            "<not counted>;;cpu_atom/dtlb_load_misses.walk_active:u/;0;0.00;;\n"
            "1000000;;dtlb_store_misses.walk_active:u;1;100.00;;\n"
            "2000000000;;cycles:u;1;100.00;2.000;GHz\n"
            "1000,00;msec;task-clock:u;1;100.00;0.9;CPUs utilized\n"
        )
        self.assertEqual(events.walk_time_ns(found, events.read_counts(report), 0), 2e6)

    def test_amds_and_arms_walks_get_the_cost_of_a_miss(self):
        for name in ("l2_dtlb_misses", "ls_l1_d_tlb_miss.all_l2_miss", "dtlb_walk"):
            counts = events.read_counts(self.file(f"1000;;{name}:u;1;100.00;;\n"))
            self.assertEqual(events.walk_time_ns(self.events_on(name), counts, 50), 50_000)

    def test_an_unknown_cpu_has_no_events_and_a_missing_count_is_an_error(self):
        self.assertIsNone(self.events_on("nothing"))
        self.assertRaises(ProfilerError, events.walk_time_ns, events.CANDIDATES[0], {}, 0)
