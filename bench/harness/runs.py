# SPDX-License-Identifier: GPL-2.0
"""Measures cases, keeping each boot's figures so that a later run can resume."""

import json
import sys
import time
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path

from .cases import Case, Recorded
from .machine import BenchError, Machine

Figures = dict[str, float]
Results = dict[Case, list[Figures]]


def parse_figures(output: str) -> Figures:
    figures = {}
    for word in output.split():
        key, _, value = word.partition("=")
        try:
            figures[key] = float(value)
        except ValueError:
            raise BenchError(f"the guest printed '{word}', which is not key=number") from None
    return figures


def _read(file: Path) -> tuple[str, str, Figures]:
    """The fingerprint, the instrument and the figures of a saved run."""
    try:
        saved = json.loads(file.read_bytes())
        figures = {key: float(value) for key, value in saved["figures"].items()}
        return saved["fingerprint"], str(saved["instrument"]), figures
    except (ValueError, KeyError, TypeError, AttributeError):
        raise BenchError(f"'{file}' is not a result; move it away to measure again") from None


def _file(directory: Path, case: Case, boot: int) -> Path:
    return directory / case.name / f"{boot}.json"


def read_results(cases: Sequence[Case], directory: Path) -> tuple[Results, set[str]]:
    """The saved runs of the cases, and the instruments that they were made with."""
    results: Results = {}
    instruments = set()
    for case in cases:
        files = (_file(directory, case, boot) for boot in range(1, case.boots + 1))
        for _, instrument, figures in map(_read, filter(Path.exists, files)):
            results.setdefault(case, []).append(figures)
            instruments.add(instrument)
    return results, instruments


def measure(machine: Machine, cases: Sequence[Case], directory: Path, recorded: Recorded) -> int:
    """Makes the runs that are missing or stale: every case's first, then its second, and so on.
    Returns how many failed."""
    guests = {case: case.guest(recorded) for case in cases}
    runs = []
    for case, guest in guests.items():
        fingerprints = machine.fingerprints(guest)
        for boot in range(1, case.boots + 1):
            file = _file(directory, case, boot)
            if not file.exists() or _read(file)[0] not in fingerprints:
                runs.append((boot, case, fingerprints[0]))
    runs.sort(key=itemgetter(0))

    failures = 0
    began = time.monotonic()
    for done, (boot, case, fingerprint) in enumerate(runs):
        started = time.monotonic()
        minutes = (started - began) / 60 * (len(runs) - done) / max(done, 1)
        left = f", about {minutes:.0f} min left" if done else ""
        print(f"[{done + 1}/{len(runs)}{left}] {case.name} {boot}", file=sys.stderr, flush=True)
        try:
            figures = parse_figures(machine.boot(guests[case]))
        except BenchError as error:
            print(f"{case.name} {boot}: {error}", file=sys.stderr)
            # A stale result must not stand in for this one.
            _file(directory, case, boot).unlink(missing_ok=True)
            failures += 1
            continue
        record = {
            "case": case.name,
            "fingerprint": fingerprint,
            "instrument": machine.instrument(case.policy.stock),
            "host_seconds": round(time.monotonic() - started),
            "figures": figures,
        }
        _write(_file(directory, case, boot), json.dumps(record, indent=1) + "\n")
    return failures


def _write(file: Path, text: str) -> None:
    """An interrupted write must not look like a result."""
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.with_suffix(".part")
    unfinished.write_text(text)
    unfinished.replace(file)
