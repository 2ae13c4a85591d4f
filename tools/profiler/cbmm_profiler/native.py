# SPDX-License-Identifier: GPL-2.0
"""Calls to the cbmm command, which holds the kernel's parser and the native measurements."""

import os
import signal
import subprocess

from .messages import ProfilerError


def cbmm_path() -> str:
    return os.environ.get("CBMM", "cbmm")


def call_cbmm(*arguments: str, stdin: str = "") -> str:
    """The standard output of a verb. Its complaint is raised if it fails."""
    done = subprocess.run(
        [cbmm_path(), *arguments], input=os.fsencode(stdin), capture_output=True, check=False
    )
    if done.returncode:
        complaint = os.fsdecode(done.stderr).strip()
        how = signal.strsignal(-done.returncode) if done.returncode < 0 else done.returncode
        raise ProfilerError(complaint or f"cbmm: {arguments[0]} ended early ({how})")
    return os.fsdecode(done.stdout)


def key_values(line: str) -> dict[str, str]:
    """The fields of a key=value line, as the kernel and cbmm print them."""
    return dict(field.split("=", 1) for field in line.split() if "=" in field)
