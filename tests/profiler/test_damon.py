# SPDX-License-Identifier: GPL-2.0
"""The DAMON tracker against a model of Linux 6.12's sysfs interface, for its refusals."""

import errno
import os
import shutil
from contextlib import closing
from unittest import mock

from cbmm_profiler.record.memory import Block, Snapshot
from cbmm_profiler.record.trackers import damon
from cbmm_profiler.record.trackers.base import UnavailableError
from support import MIB, TestCase

CONTEXT = "0/contexts/0"
# The files that appear in each numbered directory when its count is written.
CHILDREN = {
    "nr_kdamonds": ["state", "contexts/nr_contexts"],
    "nr_contexts": [
        "avail_operations",
        "operations",
        *(f"monitoring_attrs/intervals/{name}_us" for name in ("sample", "aggr", "update")),
        *(f"monitoring_attrs/nr_regions/{name}" for name in ("min", "max")),
        "targets/nr_targets",
        "schemes/nr_schemes",
    ],
    "nr_targets": ["pid_target", "regions/nr_regions"],
    "nr_regions": ["start", "end"],
    "nr_schemes": [
        "action",
        "tried_regions/total_bytes",
        *(f"access_pattern/{a}/{b}" for a in ("sz", "nr_accesses", "age") for b in ("min", "max")),
    ],
}


class Sysfs:
    """Memory below 8 MiB is always accessed, and the rest never."""

    def __init__(self, root):
        self.root, self.running, self.writes = root, False, 0
        self.operations, self.held_by_reclaim, self.exited = "vaddr\nfvaddr\npaddr", False, set()
        self.contended = False
        self.put("nr_kdamonds", 0)

    def put(self, name, value):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(f"{value}\n")

    def number(self, name):
        return int((self.root / CONTEXT / name).read_text())

    def write(self, name, value):
        path = self.root / name
        self.writes += 1
        self.require(path.exists(), errno.ENOENT)
        if path.name == "state":
            self.command(value)
        elif path.name in CHILDREN:
            self.require(not (self.running and path.name == "nr_kdamonds"), errno.EBUSY)
            self.clear(path.parent)
            for index in range(value):
                for child in CHILDREN[path.name]:
                    initial = self.operations if child == "avail_operations" else 0
                    self.put(path.parent / str(index) / child, initial)
        self.put(name, value)

    def require(self, condition, code):
        if not condition:
            raise OSError(code, os.strerror(code))

    def clear(self, directory):
        for child in directory.glob("[0-9]*"):
            shutil.rmtree(child)

    def regions(self):
        return [
            tuple(self.number(f"targets/0/regions/{index}/{bound}") for bound in ("start", "end"))
            for index in range(self.number("targets/0/regions/nr_regions"))
        ]

    def command(self, word):
        if word == "off" and self.contended:
            self.contended = False
            self.require(False, errno.EBUSY)
        if word == "on":
            self.require(not self.running and not self.held_by_reclaim, errno.EBUSY)
            bounds = [bound for region in self.regions() for bound in region]
            fewest, most = (self.number(f"monitoring_attrs/nr_regions/{n}") for n in ("min", "max"))
            self.require(bounds == sorted(bounds) and 3 <= fewest <= most, errno.EINVAL)
            self.require(self.number("targets/0/pid_target") not in self.exited, errno.EINVAL)
        else:
            self.require(self.running, errno.EINVAL)
        self.running = word != "off"
        if word == "update_schemes_tried_regions":
            self.show_regions()

    def show_regions(self):
        shown = self.root / CONTEXT / "schemes/0/tried_regions"
        self.clear(shown)
        aggr, sample = (
            self.number(f"monitoring_attrs/intervals/{n}_us") for n in ("aggr", "sample")
        )
        for index, (start, end) in enumerate(self.regions()):
            hits = aggr // sample if start < 8 * MIB else 0
            pattern = {"sz": end - start, "nr_accesses": hits, "age": 1}
            if all(
                v <= self.number(f"schemes/0/access_pattern/{k}/max") for k, v in pattern.items()
            ):
                for name, value in {"start": start, "end": end, "nr_accesses": hits}.items():
                    self.put(shown / str(index) / name, value)


def snapshot(pid):
    return Snapshot(pid, [], [Block(mib * MIB, 512, 512) for mib in (4, 6, 8, 40)])


class Damon(TestCase):
    def setUp(self):
        super().setUp()
        self.sysfs = Sysfs(self.scratch)
        self.enterContext(mock.patch.multiple(damon, KDAMONDS=self.scratch, write=self.sysfs.write))

    def assert_restored(self):
        self.assertFalse(self.sysfs.running)
        self.assertEqual([path.read_text() for path in self.scratch.iterdir()], ["0\n"])

    def test_it_tells_hot_from_cold_and_outlives_a_target(self):
        self.sysfs.exited = {7}
        gone, alive = snapshot(7), snapshot(os.getpid())
        with closing(damon.DamonTracker()) as tracker:
            for watched, start, end, accessed in tracker.watch([gone, alive]):
                watched.credit(start, end, accessed, 1)
        self.assertEqual(
            [(b.accessed_s, b.watched_s) for b in alive.blocks], [(1, 1)] * 2 + [(0, 1)] * 2
        )
        self.assertFalse(any(block.watched_s for block in gone.blocks))
        self.assert_restored()

    def test_it_stops_damon_even_if_the_lock_is_held_for_a_moment(self):
        with closing(damon.DamonTracker()) as tracker:
            self.sysfs.contended = True
            self.assertTrue(list(tracker.watch([snapshot(os.getpid())])))
        self.assert_restored()

    def test_many_processes_do_not_make_a_long_window(self):
        with closing(damon.DamonTracker()) as tracker:
            readings = list(tracker.watch([snapshot(os.getpid()) for _ in range(20)]))
        self.assertEqual(len({id(reading.snapshot) for reading in readings}), 4)

    def test_another_users_settings_are_never_written_to(self):
        self.sysfs.write("nr_kdamonds", 1)
        self.assertRaisesRegex(UnavailableError, "in use", damon.DamonTracker)
        self.assertEqual(self.sysfs.writes, 1)

    def test_it_backs_out_when_reclaim_holds_damon(self):
        self.sysfs.held_by_reclaim = True
        self.assertRaisesRegex(UnavailableError, "busy", damon.DamonTracker)
        self.assert_restored()

    def test_it_backs_out_without_virtual_addresses(self):
        self.sysfs.operations = "paddr"
        self.assertRaisesRegex(UnavailableError, "virtual", damon.DamonTracker)
        self.assert_restored()
