# SPDX-License-Identifier: GPL-2.0
"""DAMON, through sysfs, and only while nobody else has it configured."""

import errno
import fcntl
import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from ...units import BLOCK
from ..memory import Snapshot
from ..pids import from_proc
from .base import WINDOW_S, Reading, UnavailableError

KDAMONDS = Path("/sys/kernel/mm/damon/admin/kdamonds")
CONTEXT = "0/contexts/0"
SCHEME = f"{CONTEXT}/schemes/0"
TARGET = f"{CONTEXT}/targets/0"

SAMPLES = 4
SAMPLE_US = round(WINDOW_S * 1e6 / 2)
BLOCK_GROUPS = 128
FEWEST_REGIONS, MOST_REGIONS = 3, 1000
UINT_MAX, ULONG_MAX = 2**32 - 1, 2**64 - 1
# What starting or reading a kdamond returns once its target has exited.
TARGET_GONE = (errno.EINVAL, errno.ESRCH, errno.EPERM)

# A scheme that matches every region and does nothing is how sysfs shows the regions.
SETTINGS = {
    f"{CONTEXT}/operations": "fvaddr",
    f"{CONTEXT}/monitoring_attrs/intervals/sample_us": SAMPLE_US,
    f"{CONTEXT}/monitoring_attrs/intervals/aggr_us": SAMPLE_US * SAMPLES,
    f"{CONTEXT}/monitoring_attrs/nr_regions/max": MOST_REGIONS,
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


def ranges_to_watch(snapshot: Snapshot) -> list[tuple[int, int]]:
    """Runs of touched blocks, short enough to tell apart and few enough to be cheap."""
    longest = math.ceil(len(snapshot.blocks) / BLOCK_GROUPS) * BLOCK
    ranges: list[tuple[int, int]] = []
    for block in snapshot.blocks:
        if ranges and ranges[-1][1] == block.address and block.end - ranges[-1][0] <= longest:
            ranges[-1] = (ranges[-1][0], block.end)
        elif not ranges or ranges[-1][1] <= block.address:
            ranges.append((block.address, block.end))
    return ranges[:: math.ceil(len(ranges) / MOST_REGIONS)]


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
                write("0/state", "off")
                self._undo = undo.pop_all()
        except OSError as error:
            raise UnavailableError(f"{KDAMONDS}: {error.strerror}") from error

    def close(self) -> None:
        self._undo.close()

    def watch(self, snapshots: list[Snapshot]) -> Iterator[Reading]:
        # sysfs does not say which target a region belongs to, so they take turns.
        for snapshot in (snapshot for snapshot in snapshots if snapshot.blocks):
            try:
                yield from self._watch_one(snapshot)
            except OSError as error:
                if error.errno not in (*TARGET_GONE, errno.EBUSY):
                    raise

    def _start(self, pid: int, ranges: list[tuple[int, int]]) -> None:
        write(f"{CONTEXT}/monitoring_attrs/nr_regions/min", max(FEWEST_REGIONS, len(ranges)))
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
            with suppress(OSError):  # It stops by itself when its target exits.
                write("0/state", "off")
        readings = []
        for path in (KDAMONDS / SCHEME / "tried_regions").glob("[0-9]*"):
            start, end, hits = (
                int(read(str(path / name))) for name in ("start", "end", "nr_accesses")
            )
            readings.append(Reading(snapshot, start, end, min(1, hits / SAMPLES)))
        return readings
