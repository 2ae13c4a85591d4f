# SPDX-License-Identifier: GPL-2.0
"""When samples are taken, on a made-up clock."""

from cbmm_profiler.record.pace import Pace, Size
from support import MIB, TestCase


def sample_times(sizes_mib, cost_s):
    """The seconds at which samples are taken, given the mapped and resident size at each."""
    pace, times = Pace(None), []
    for now, (mapped, resident) in enumerate(sizes_mib):
        if pace.due(Size(mapped * MIB, resident * MIB), now - times[-1] if times else 0):
            pace.sampled(cost_s)
            times.append(now)
    return times, pace.behind


class Pacing(TestCase):
    def test_steady_memory_gets_half_a_percent_of_the_time(self):
        self.assertEqual(sample_times([(100, 100)] * 500, 1), ([0, 1, 201, 401], False))

    def test_growing_memory_gets_two_percent_and_the_unseen_end_is_known(self):
        growing = [(mib, mib) for mib in range(10, 1400, 10)]
        self.assertEqual(sample_times(growing, 1), ([0, 50, 100], True))

    def test_a_sparse_mapping_is_seen_as_soon_as_it_settles(self):
        sizes = [(100, 100)] * 5 + [(900, 101)] * 5
        self.assertEqual(sample_times(sizes, 1), ([0, 1, 6], False))

    def test_samples_out_of_turn_are_few(self):
        steps = [(100 << step, 100 << step) for step in range(10) for _ in range(3)]
        self.assertEqual(sample_times(steps, 1)[0], [0, 1, 4, 7])
