# SPDX-License-Identifier: GPL-2.0
"""Picks the finest tracker that can be had."""

from collections.abc import Callable
from contextlib import suppress

from ...messages import failure
from .base import Tracker, UnavailableError
from .damon import DamonTracker
from .idle import IdleTracker
from .referenced import ReferencedTracker

TRACKERS: dict[str, Callable[[], Tracker]] = {
    "idle": IdleTracker,
    "damon": DamonTracker,
    "referenced": ReferencedTracker,
}


def open_tracker(name: str | None) -> Tracker:
    if name:
        try:
            return TRACKERS[name]()
        except UnavailableError as error:
            raise failure(f"cannot use the tracker {name}: {error}") from error
    for tracker in (IdleTracker, DamonTracker):
        with suppress(UnavailableError):
            return tracker()
    return ReferencedTracker()
