# SPDX-License-Identifier: GPL-2.0
"""Samples a target's memory until it ends, at a pace that keeps the cost small."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from ..messages import Progress
from ..units import MIB, rough_size
from .memory import Program, Snapshot
from .objects import Objects
from .pace import Pace, Size
from .processes import OUT_OF_REACH, Status
from .target import Attached, Target
from .trackers.base import Tracker

SHORTEST_POLL_S, LONGEST_POLL_S = 0.02, 0.25
SMALLEST_WORTH_SCANNING = 2 * MIB


@dataclass
class Recording:
    programs: list[Program] = field(default_factory=list)
    samples: int = 0
    elapsed_s: float = 0
    peak_resident: int = 0
    # The memory grew after the last sample.
    incomplete: bool = False
    # It ran already, so it may have had large pages of any size.
    attached: bool = False


class Sampler:
    def __init__(self, target: Target, tracker: Tracker, interval_s: float | None) -> None:
        self._target, self._tracker, self._pace = target, tracker, Pace(interval_s)
        self._recording = Recording(attached=isinstance(target, Attached))
        self._running: dict[int, tuple[Status, Program]] = {}
        self._objects: Objects = {}
        self._sampled_at = time.monotonic()
        # The time that an attached process used before we came does not count.
        self._earlier = {s.pid: s for s in target.poll()} if isinstance(target, Attached) else {}

    def run(self, duration_s: float | None, interrupted: Callable[[], bool]) -> Recording:
        recording, progress, began = self._recording, Progress(), time.monotonic()
        while alive := self._poll():
            recording.elapsed_s = time.monotonic() - began
            if interrupted() or (duration_s and recording.elapsed_s >= duration_s):
                self._scan(alive)
                recording.incomplete = False
                break
            resident = sum(status.resident for status in alive)
            progress.show(
                f"recording: {recording.elapsed_s:.0f} s, {len(alive)} running,"
                f" {rough_size(resident)} resident, {recording.samples} samples"
            )
            size = Size(sum(status.mapped for status in alive), resident)
            if self._pace.due(size, time.monotonic() - self._sampled_at):
                self._sample(alive)
            else:
                time.sleep(min(LONGEST_POLL_S, max(SHORTEST_POLL_S, recording.elapsed_s / 20)))
            recording.incomplete = self._pace.behind
        recording.elapsed_s = time.monotonic() - began
        return recording

    def _poll(self) -> list[Status]:
        statuses = self._target.poll()
        running = {}
        for status in statuses:
            with suppress(*OUT_OF_REACH):
                running[status.pid] = (status, self._account(status))
        self._running = running
        return [status for status in statuses if not status.exited]

    def _account(self, status: Status) -> Program:
        """Charge the time since the last poll to the program that the process now runs."""
        before, program = self._running.get(status.pid, (self._earlier.pop(status.pid, None), None))
        layout = (status.code_start, status.stack_start)
        execed = before and status.stack_start and layout != (before.code_start, before.stack_start)
        if program is None or execed:
            executable = str(Path(f"/proc/{status.pid}/exe").readlink()).removesuffix(" (deleted)")
            program = Program(status.pid, executable, objects=self._objects)
        program.user_ns += status.user_ns - (before.user_ns if before else 0)
        program.system_ns += status.system_ns - (before.system_ns if before else 0)
        return program

    def _sample(self, alive: list[Status]) -> None:
        cpu_before = time.process_time()
        weight_s = time.monotonic() - self._sampled_at
        for snapshot, start, end, accessed in self._tracker.watch(self._scan(alive)):
            snapshot.credit(start, end, accessed, weight_s)
        self._pace.sampled(time.process_time() - cpu_before)
        self._sampled_at = time.monotonic()

    def _scan(self, alive: list[Status]) -> list[Snapshot]:
        recording, snapshots = self._recording, []
        for status in alive:
            if status.pid not in self._running or status.resident < SMALLEST_WORTH_SCANNING:
                continue
            program = self._running[status.pid][1]
            first_scan = not program.peak_resident
            with suppress(*OUT_OF_REACH):
                snapshots.append(program.scan(status))
            if first_scan and program.peak_resident:
                recording.programs.append(program)
        resident = sum(vma.resident for s in snapshots for vma in s.vmas if not vma.device)
        recording.peak_resident = max(recording.peak_resident, resident)
        recording.samples += 1
        return snapshots
