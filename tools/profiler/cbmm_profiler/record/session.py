# SPDX-License-Identifier: GPL-2.0
"""One recorded run, from setting up the instruments to putting them away."""

import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from ..messages import failure
from .sampler import Recording, Sampler
from .target import Attached, Target
from .tlb_misses import MissSampler, find_source
from .trackers.choice import open_tracker

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class Options(NamedTuple):
    duration_s: float | None = None
    interval_s: float | None = None
    tracker: str | None = None


class Outcome(NamedTuple):
    recording: Recording
    tracker: str
    miss_events: str | None
    interrupted: bool


@contextmanager
def deferred_signals() -> Iterator[Callable[[], bool]]:
    """Turn the signals that ask us to stop into a flag, so that cleaning up is never cut short."""
    received: list[int] = []
    # An ignored SIGHUP means nohup, for the command as for us.
    numbers = [
        n for n in STOP_SIGNALS if (n, signal.getsignal(n)) != (signal.SIGHUP, signal.SIG_IGN)
    ]
    previous = {n: signal.signal(n, lambda number, _: received.append(number)) for n in numbers}
    try:
        yield lambda: bool(received)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def record(target: Target, options: Options) -> Outcome:
    with ExitStack() as undo:
        interrupted = undo.enter_context(deferred_signals())
        scratch = Path(undo.enter_context(tempfile.TemporaryDirectory(prefix="cbmm-")))
        tracker = undo.enter_context(closing(open_tracker(options.tracker)))
        misses = None
        if source := find_source(scratch):
            pids = [s.pid for s in target.poll()] if isinstance(target, Attached) else []
            sampler = MissSampler(source, pids or [target.ancestor], scratch)
            misses = undo.enter_context(closing(sampler))

        target.start(scratch)
        try:
            sampling = Sampler(target, tracker, options.interval_s)
            recording = sampling.run(options.duration_s, interrupted)
        finally:
            target.stop()
        if not recording.programs:
            status = f" with status {target.exit_status}" if target.exit_status else ""
            raise failure(
                f"nothing to profile: {target.description} ended{status} before a sample was"
                " taken, has under 2 MiB resident, or runs with other privileges"
            )
        sampled = misses.source.events if misses and misses.credit(recording.programs) else None
        return Outcome(recording, tracker.description, sampled, interrupted())
