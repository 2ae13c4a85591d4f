# SPDX-License-Identifier: GPL-2.0
"""cbmm record --sweep: run a command once for each slice, with only that slice huge."""

import os
import select
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from ..costs import measure_costs
from ..messages import failure, note
from ..output import check_output
from ..profile import ANYWHERE, Profile
from ..record.report import main_programs
from ..record.session import Options, deferred_signals, record
from ..record.target import Launched, check_runnable, under_profile
from ..units import NS_PER_S
from .events import WalkEvents, find_walk_events, read_counts, walk_time_ns
from .journal import Journal, Plan
from .reduce import reduce
from .slices import Slice, cut_slices

MODE = Path("/sys/kernel/mm/cbmm/mode")
THP_SETTING = Path("/sys/kernel/mm/transparent_hugepage/enabled")
# Enough to outweigh any cost.
IRRESISTIBLE = "1s"
POLL_S = 0.2


def check_kernel() -> None:
    if not MODE.exists() or "[on]" not in MODE.read_text():
        raise failure(
            "a sweep needs a CBMM kernel in mode on; cbmm record without --sweep does not"
        )
    if "[never]" in THP_SETTING.read_text():
        raise failure(f"a sweep needs huge pages, but {THP_SETTING} is never")


def slice_profile(piece: Slice | None, executables: list[str]) -> Profile:
    profile = Profile()
    profile.executables(executables)
    for span in piece.spans if piece else ():
        profile.row("huge", span, IRRESISTIBLE)
    profile.row("huge", ANYWHERE, "0")
    return profile


class Sweep:
    def __init__(self, command: list[str], count: int, path: Path, keep_stdout: bool) -> None:
        check_kernel()
        check_runnable(command)
        check_output(path)
        self._command, self._count, self._keep_stdout = command, count, keep_stdout
        self._journal = Journal(path)
        self._events = find_walk_events()

    def run(self, repeats: int, sampling: Options) -> Profile:
        if self._events is None:
            note("perf cannot count page walks here, so the sweep compares run times")
        elif not self._events.count_cycles:
            note("this CPU counts page walks, not their cycles; each gets a miss's measured cost")
        plan = self._resume() or self._survey(sampling)
        done = self._journal.count_runs()
        # Each round visits every slice, so that a drift in the machine's speed falls on all.
        pieces = [None, *map(Slice.from_cell, plan.slices)]
        runs = [piece for repeat in range(repeats) for piece in pieces if done[piece] <= repeat]
        with (
            deferred_signals() as interrupted,
            tempfile.TemporaryDirectory(prefix="cbmm-") as scratch,
        ):
            for number, piece in enumerate(runs, repeats * len(pieces) - len(runs) + 1):
                what = f"slice {pieces.index(piece)}" if piece else "no huge pages"
                note(f"run {number} of {repeats * len(pieces)}: {what}")
                self._journal.add(piece, self._measure(plan, piece, Path(scratch), interrupted))

        profile = Profile()
        profile.comment(f"Swept: {shlex.join(self._command)}")
        profile.executables(plan.executables)
        reduce(self._journal.path, None, profile)
        return profile

    def _event_names(self) -> list[str]:
        return list(self._events.names) if self._events else []

    def _resume(self) -> Plan | None:
        plan = self._journal.read_plan()
        if plan and (plan.command, plan.slice_count, plan.events) != (
            self._command,
            self._count,
            self._event_names(),
        ):
            raise failure(
                f"{self._journal.path} is of another command, number of slices or CPU;"
                " remove it, or choose another --measurements"
            )
        return plan

    def _survey(self, sampling: Options) -> Plan:
        note("a first run finds the memory to slice")
        target = Launched(self._command, self._keep_stdout)
        outcome = record(target, sampling)
        if outcome.interrupted or target.exit_status:
            raise failure("the first run did not end with status 0")
        programs = main_programs(outcome.recording)
        largest = max(programs, key=lambda program: program.peak_resident)
        slices = cut_slices(largest.private_mappings(), self._count)
        if not slices:
            raise failure("huge pages will not help: no block of memory was 90% touched")
        if len(slices) < self._count:
            note(f"there is dense memory for only {len(slices)} slices")
        counts_walks = self._events and not self._events.count_cycles
        plan = Plan(
            command=self._command,
            slice_count=self._count,
            events=self._event_names(),
            miss_ns=measure_costs(largest.peak_resident).miss_ns if counts_walks else 0,
            executables=[largest.executable],
            slices=[piece.cell() for piece in slices],
        )
        self._journal.begin(plan)
        return plan

    def _measure(
        self, plan: Plan, piece: Slice | None, scratch: Path, interrupted: Callable[[], bool]
    ) -> list[float]:
        """The run time, and the walk time if it can be counted."""
        profile, report = scratch / "profile.csv", scratch / "counts.csv"
        slice_profile(piece, plan.executables).save(profile)
        command = counted(under_profile(profile, self._command), self._events, report)
        began = time.monotonic()
        status = self._run_to_end(command, interrupted)
        seconds = [time.monotonic() - began]
        if status or interrupted():
            cause = "interrupted" if interrupted() else f"the command ended with status {status}"
            raise failure(f"{cause}; the same command resumes from {self._journal.path}")
        if self._events:
            seconds.append(walk_time_ns(self._events, read_counts(report), plan.miss_ns) / NS_PER_S)
        return seconds

    def _run_to_end(self, command: list[str], interrupted: Callable[[], bool]) -> int:
        with subprocess.Popen(command, stdout=None if self._keep_stdout else sys.stderr) as child:
            # Unlike Popen.wait() with a time limit, select() returns the moment that it exits.
            with os.fdopen(os.pidfd_open(child.pid), "rb", buffering=0) as exit_event:
                while not select.select([exit_event], [], [], POLL_S)[0]:
                    if interrupted():
                        child.terminate()
                        break
            return child.wait()


def counted(command: list[str], events: WalkEvents | None, report: Path) -> list[str]:
    if events is None:
        return command
    return ["perf", *events.perf_arguments(), "--output", str(report), "--", *command]
