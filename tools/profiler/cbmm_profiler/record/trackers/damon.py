# SPDX-License-Identifier: GPL-2.0
"""DAMON, through sysfs, and only while nobody else has it configured."""

import errno
import fcntl
import os
import random
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path

from ...units import BLOCK, PAGE
from ..memory import Block, Snapshot
from ..pagemap import Pagemap
from ..pids import from_proc
from ..processes import OUT_OF_REACH
from .base import WINDOW_S, Reading, UnavailableError, has_memory

KDAMONDS = Path("/sys/kernel/mm/damon/admin/kdamonds")
CONTEXT = "0/contexts/0"
SCHEME = f"{CONTEXT}/schemes/0"
TARGET = f"{CONTEXT}/targets/0"

SAMPLES = 4
SAMPLE_US = round(WINDOW_S * 1e6 / 2)
BLOCKS_PER_WINDOW, PROCESSES_PER_WINDOW = 256, 4
FEWEST_REGIONS = 3
STOP_TRIES, STOP_PAUSE_S = 200, 0.01
UINT_MAX, ULONG_MAX = 2**32 - 1, 2**64 - 1
# What starting or reading a kdamond returns once its target has exited.
TARGET_GONE = (errno.EINVAL, errno.ESRCH, errno.EPERM)

# A scheme that matches every region and does nothing is how sysfs shows the regions.
SETTINGS = {
    f"{CONTEXT}/operations": "fvaddr",
    f"{CONTEXT}/monitoring_attrs/intervals/sample_us": SAMPLE_US,
    f"{CONTEXT}/monitoring_attrs/intervals/aggr_us": SAMPLE_US * SAMPLES,
    f"{CONTEXT}/targets/nr_targets": 1,
    f"{CONTEXT}/schemes/nr_schemes": 1,
    f"{SCHEME}/action": "stat",
    f"{SCHEME}/access_pattern/sz/max": ULONG_MAX,
    f"{SCHEME}/access_pattern/nr_accesses/max": UINT_MAX,
    f"{SCHEME}/access_pattern/age/max": UINT_MAX,
}


def read(name: str) -> str:
    return (KDAMONDS / name).read_text().strip()


def write(name: str, value: object) -> None:
    (KDAMONDS / name).write_text(str(value))


def stop() -> None:
    """sysfs does not wait for its lock, which a running kdamond takes at every sample."""
    for _ in range(STOP_TRIES):
        try:
            write("0/state", "off")
            return
        except OSError as error:
            if error.errno != errno.EBUSY:
                return  # It stops by itself when its target is gone.
        time.sleep(STOP_PAUSE_S)


def range_to_watch(pid: int, block: Block) -> tuple[int, int]:
    """DAMON probes any address of a range, and takes an absent page for an idle one."""
    if not block.dense:
        with closing(Pagemap(pid)) as pagemap:
            private = pagemap.touched_blocks(block.address, block.end, shared=True)
            shared = pagemap.object_blocks(block.address, block.end, origin=block.address)
            for start, pages in chain(private, shared):
                page = start + PAGE * random.choice([i for i, there in enumerate(pages) if there])
                return page, page + PAGE
    return block.address, block.end


def ranges_to_watch(snapshot: Snapshot) -> list[tuple[int, int]]:
    """For a bounded random sample of the blocks. DAMON refuses ranges that overlap."""
    chosen = random.sample(snapshot.blocks, min(BLOCKS_PER_WINDOW, len(snapshot.blocks)))
    ranges: list[tuple[int, int]] = []
    for start, end in sorted(range_to_watch(snapshot.pid, block) for block in chosen):
        if not ranges or ranges[-1][1] <= start:
            ranges.append((start, end))
    return ranges


class DamonTracker:
    description = "DAMON"

    def __init__(self) -> None:
        try:
            with ExitStack() as undo:
                # The lock keeps two recorders from both finding DAMON free.
                directory = os.open(KDAMONDS, os.O_RDONLY)
                undo.callback(os.close, directory)
                fcntl.flock(directory, fcntl.LOCK_EX | fcntl.LOCK_NB)
                # Writing nr_kdamonds erases every kdamond's settings, even a stopped one's.
                if read("nr_kdamonds") != "0":
                    raise UnavailableError("DAMON is in use")
                write("nr_kdamonds", 1)
                undo.callback(write, "nr_kdamonds", 0)
                write("0/contexts/nr_contexts", 1)
                if "fvaddr" not in read(f"{CONTEXT}/avail_operations").split():
                    raise UnavailableError("this kernel's DAMON cannot watch virtual addresses")
                for name, value in SETTINGS.items():
                    write(name, value)
                if not (KDAMONDS / SCHEME / "tried_regions").is_dir():
                    raise UnavailableError("DAMON shows its regions only from Linux 6.2")
                # DAMON_RECLAIM and its like hold DAMON without showing in sysfs.
                self._start(os.getpid(), [(BLOCK, 2 * BLOCK)])
                stop()
                self._undo = undo.pop_all()
        except OSError as error:
            raise UnavailableError(f"{KDAMONDS}: {error.strerror}") from error

    def close(self) -> None:
        self._undo.close()

    def watch(self, snapshots: list[Snapshot]) -> Iterator[Reading]:
        # sysfs does not say which target a region belongs to, so they take turns.
        waiting = [snapshot for snapshot in snapshots if snapshot.blocks]
        # A turn takes a while, so only a few get one: the more memory, the likelier.
        waiting.sort(key=lambda snapshot: random.expovariate(len(snapshot.blocks)))
        for snapshot in waiting[:PROCESSES_PER_WINDOW]:
            try:
                yield from self._watch_one(snapshot)
            except OSError as error:
                gone = isinstance(error, OUT_OF_REACH) or error.errno in TARGET_GONE
                if not gone and error.errno != errno.EBUSY:
                    raise

    def _start(self, pid: int, ranges: list[tuple[int, int]]) -> None:
        # With no room between the limits, DAMON splits no region.
        for limit in ("min", "max"):
            count = max(FEWEST_REGIONS, len(ranges))
            write(f"{CONTEXT}/monitoring_attrs/nr_regions/{limit}", count)
        write(f"{TARGET}/pid_target", pid)
        write(f"{TARGET}/regions/nr_regions", len(ranges))
        for index, (start, end) in enumerate(ranges):
            write(f"{TARGET}/regions/{index}/start", start)
            write(f"{TARGET}/regions/{index}/end", end)
        write("0/state", "on")

    def _watch_one(self, snapshot: Snapshot) -> list[Reading]:
        self._start(from_proc(snapshot.pid), ranges_to_watch(snapshot))
        try:
            write("0/state", "update_schemes_tried_regions")
        finally:
            stop()
        # DAMON goes on until its target is reaped, and finds all of it idle.
        if not has_memory(snapshot.pid):
            return []
        readings = []
        for path in (KDAMONDS / SCHEME / "tried_regions").glob("[0-9]*"):
            start, end, hits = (
                int(read(str(path / name))) for name in ("start", "end", "nr_accesses")
            )
            readings.append(Reading(snapshot, start, end, min(1, hits / SAMPLES)))
        return readings
