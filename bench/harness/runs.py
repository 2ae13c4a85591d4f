# SPDX-License-Identifier: GPL-2.0
"""Measures cases, keeping each boot's figures so that a later run can resume."""

import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from .cases import Case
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


def measure(machine: Machine, cases: Sequence[Case], directory: Path) -> Results:
    results: Results = {case: [] for case in cases}
    boots = [(case, boot) for case in cases for boot in range(1, case.boots + 1)]
    for done, (case, boot) in enumerate(boots, 1):
        print(f"[{done}/{len(boots)}] {case.name}, boot {boot}", file=sys.stderr, flush=True)
        results[case].append(_figures(machine, case, directory / case.name / f"{boot}.json"))
    return results


def _figures(machine: Machine, case: Case, file: Path) -> Figures:
    fingerprint = machine.fingerprint(case.guest())
    if file.exists():
        try:
            saved = json.loads(file.read_bytes())
            if saved["fingerprint"] == fingerprint:
                return {key: float(value) for key, value in saved["figures"].items()}
        except (ValueError, KeyError, TypeError, AttributeError):
            raise BenchError(f"'{file}' is not a result; move it away to measure again") from None

    started = time.monotonic()
    figures = parse_figures(machine.boot(case.guest()))
    record = {
        "case": case.name,
        "fingerprint": fingerprint,
        "host_seconds": round(time.monotonic() - started),
        "figures": figures,
    }
    # An interrupted write must not look like a result.
    file.parent.mkdir(parents=True, exist_ok=True)
    unfinished = file.with_suffix(".part")
    unfinished.write_text(json.dumps(record, indent=1) + "\n")
    unfinished.replace(file)
    return figures
