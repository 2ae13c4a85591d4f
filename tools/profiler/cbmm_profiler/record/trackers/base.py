# SPDX-License-Identifier: GPL-2.0
"""What every tracker provides."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from ..memory import Snapshot
from ..processes import read_status

WINDOW_S = 0.1


class UnavailableError(Exception):
    """The kernel lacks the tracker, we may not use it, or somebody else is using it."""


class Reading(NamedTuple):
    """The share of the resident pages in [start, end) that was accessed during a window."""

    snapshot: Snapshot
    start: int
    end: int
    accessed: float


def has_memory(pid: int) -> bool:
    """Readings of a process that has exited during the window mean nothing."""
    status = read_status(pid)
    return bool(status and status.resident)


class Tracker(Protocol):
    description: str

    def watch(self, snapshots: list[Snapshot]) -> Iterator[Reading]:
        """Watch the processes for one window."""

    def close(self) -> None:
        """Undo whatever was set up."""
