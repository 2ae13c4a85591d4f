# SPDX-License-Identifier: GPL-2.0
"""Runs tests/profiler/workload.c, alone or under cbmm record."""

import os
import subprocess
from typing import NamedTuple

from cbmm_profiler.native import cbmm_path, key_values

WORKLOAD = os.environ.get("WORKLOAD", "workload")
# The one tracker that every kernel has, and that changes no setting.
RECORD = [cbmm_path(), "record", "--tracker", "referenced"]


class Run(NamedTuple):
    fill_s: float
    use_s: float
    profile: str

    @property
    def cpu_s(self) -> float:
        return self.fill_s + self.use_s


def run_workload(arguments: list[str], recorded: bool = False) -> Run:
    command = [*(RECORD + ["--"] if recorded else []), WORKLOAD, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    times = key_values(done.stderr if recorded else done.stdout)
    return Run(float(times["fill_s"]), float(times["use_s"]), done.stdout if recorded else "")


def extent(field: str) -> tuple[int, int]:
    """The start and the end of a part, from the ADDRESS+SIZE that the workload prints."""
    address, size = field.split("+")
    return int(address, 16), int(address, 16) + int(size)
