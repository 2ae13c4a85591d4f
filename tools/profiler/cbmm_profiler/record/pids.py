# SPDX-License-Identifier: GPL-2.0
"""Translates between the PIDs of /proc and those of our own PID namespace.

They differ when /proc is an outer namespace's. The recorder holds those of /proc; the user,
system calls and DAMON use our own.
"""

import errno
import os
from pathlib import Path

from ..messages import failure


def _numbers(path: str, key: bytes) -> list[int]:
    lines = Path(path).read_bytes().split(b"\n")
    return [int(word) for line in lines if line.startswith(key) for word in line.split()[1:]]


def _own_numbers() -> list[int]:
    """Our PID in each namespace, from that of /proc down to our own."""
    try:
        return _numbers("/proc/self/status", b"NSpid:") or [os.getpid()]
    except FileNotFoundError:
        raise failure(
            "cannot find any process: /proc is not mounted, or belongs to a PID namespace that"
            " this command is not in"
        ) from None


def gone() -> OSError:
    return ProcessLookupError(errno.ESRCH, os.strerror(errno.ESRCH))


def proc_is_outer() -> bool:
    return len(_own_numbers()) > 1


def self_in_proc() -> int:
    return _own_numbers()[0]


def to_proc(pid: int) -> int:
    """What /proc calls our `pid`."""
    if not proc_is_outer():
        return pid
    try:
        with os.fdopen(os.pidfd_open(pid), "rb", buffering=0) as pidfd:
            numbers = _numbers(f"/proc/self/fdinfo/{pidfd.fileno()}", b"Pid:")
    except (ProcessLookupError, OverflowError):
        raise failure(
            f"there is no process {pid} in this PID namespace; /proc and ps show the numbers of"
            " an outer one"
        ) from None
    except OSError:
        numbers = []
    if not numbers:
        raise failure(
            f"cannot find process {pid} in /proc, which belongs to an outer PID namespace;"
            " if it is a thread, give its process"
        )
    if numbers[0] <= 0:
        raise gone()
    return numbers[0]


def from_proc(pid: int) -> int:
    """What we call `pid` of /proc, which must be in our namespace or in one below it."""
    depth = len(_own_numbers()) - 1
    if not depth:
        return pid
    try:
        own = _numbers(f"/proc/{pid}/status", b"NSpid:")[depth]
    except (FileNotFoundError, IndexError):
        own = 0
    # One that is being reaped shows 0, which kill() would take for our whole process group.
    if not own:
        raise gone()
    return own
