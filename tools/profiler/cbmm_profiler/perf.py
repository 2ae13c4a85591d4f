# SPDX-License-Identifier: GPL-2.0
"""Asks what perf can do on this machine."""

import shutil
import subprocess
from pathlib import Path

EVENT_SOURCES = Path("/sys/bus/event_source/devices")


def has_pmu() -> bool:
    """Virtual machines often have none, and then perf need not be started to find out."""
    return any(any(EVENT_SOURCES.glob(pattern)) for pattern in ("cpu*", "armv*"))


def perf_accepts(*arguments: str) -> bool:
    if not shutil.which("perf"):
        return False
    trial = subprocess.run(["perf", *arguments, "--", "true"], capture_output=True, check=False)
    refusals = (b"<not supported>", b"<not counted>")
    return trial.returncode == 0 and not any(refusal in trial.stderr for refusal in refusals)
