# SPDX-License-Identifier: GPL-2.0
"""The file of a sweep's measurements. It begins with the plan, so that the sweep can resume."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from ..messages import failure
from ..table import read_text
from .measurements import NO_HUGE_PAGES, RUN_TIME, SLICE, WALK_TIME, parse_measurements
from .slices import Slice

PLAN_PREFIX = "# plan: "


class Plan(NamedTuple):
    command: list[str]
    slice_count: int
    events: list[str]
    miss_ns: float
    executables: list[str]
    slices: list[str]


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read_plan(self) -> Plan | None:
        text = read_text(self.path) if self.path.exists() else ""
        if not text:
            return None
        try:
            return Plan(**json.loads(text.partition("\n")[0].removeprefix(PLAN_PREFIX)))
        except (ValueError, TypeError):
            raise failure(
                f"{self.path} does not begin with a sweep's plan; choose another --measurements"
            ) from None

    def begin(self, plan: Plan) -> None:
        columns = [SLICE, RUN_TIME, *([WALK_TIME] if plan.events else [])]
        self._append(f"{PLAN_PREFIX}{json.dumps(plan._asdict())}\n{','.join(columns)}")

    def count_runs(self) -> Counter[Slice | None]:
        """By slice; None is the baseline. A line that a crash cut short is dropped."""
        data = self.path.read_bytes()
        if not data.endswith(b"\n"):
            os.truncate(self.path, data.rfind(b"\n") + 1)
        _, baseline, slices = parse_measurements(self.path, read_text(self.path), None)
        runs: Counter[Slice | None] = Counter({piece: len(ns) for piece, ns in slices.items()})
        runs[None] = len(baseline)
        return runs

    def add(self, piece: Slice | None, seconds: list[float]) -> None:
        cells = [piece.cell() if piece else NO_HUGE_PAGES, *(f"{s:.6f}" for s in seconds)]
        self._append(",".join(cells))

    def _append(self, line: str) -> None:
        with self.path.open("a") as file:
            print(line, file=file, flush=True)
            os.fsync(file.fileno())
