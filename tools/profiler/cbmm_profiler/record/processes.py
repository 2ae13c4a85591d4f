# SPDX-License-Identifier: GPL-2.0
"""Follows a family of processes through fork and exec, by way of /proc."""

import os
from pathlib import Path
from typing import NamedTuple

from ..units import NS_PER_S, PAGE
from .pids import self_in_proc

TICK_NS = NS_PER_S // os.sysconf("SC_CLK_TCK")
# What reading a process's files raises once it has exited, or gained privilege.
OUT_OF_REACH = (FileNotFoundError, ProcessLookupError, PermissionError)


class Status(NamedTuple):
    """From /proc/PID/stat. Times are summed over the threads."""

    pid: int
    parent: int
    exited: bool
    user_ns: int
    system_ns: int
    mapped: int
    resident: int
    code_start: int
    stack_start: int
    data_start: int
    data_end: int
    heap_start: int


def read_status(pid: int) -> Status | None:
    try:
        after_name = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OUT_OF_REACH:
        return None

    def field(number: int) -> int:
        """Numbered as in proc(5)."""
        return int(after_name[number - 3])

    return Status(
        pid=pid,
        parent=field(4),
        exited=after_name[0] in b"ZX" and field(20) <= 1,
        user_ns=field(14) * TICK_NS,
        system_ns=field(15) * TICK_NS,
        mapped=field(23),
        resident=field(24) * PAGE,
        code_start=field(26),
        stack_start=field(28),
        data_start=field(45),
        data_end=field(46),
        heap_start=field(47),
    )


def all_pids() -> set[int]:
    return {int(entry.name) for entry in os.scandir("/proc") if entry.name.isdecimal()}


class Family:
    """Some processes and all their descendants."""

    def __init__(self, root: int | None) -> None:
        """Without a root: the children that we start from now on, and the orphans we adopt."""
        self._members = {root} if root else set()
        self._adopters = set() if root else {self_in_proc()}
        self._strangers = {self_in_proc()} if root else all_pids()

    def poll(self) -> list[Status]:
        """The status of each member, those that have exited but were not yet reaped included."""
        pids = all_pids()
        self._members &= pids
        self._strangers &= pids
        statuses = [s for pid in sorted(pids - self._strangers) if (s := read_status(pid))]
        while True:
            parents = self._members | self._adopters
            born = {status.pid for status in statuses if status.parent in parents} - self._members
            if not born:
                break
            self._members |= born
        self._strangers = pids - self._members
        return [status for status in statuses if status.pid in self._members]
