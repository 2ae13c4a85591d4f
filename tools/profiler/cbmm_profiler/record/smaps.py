# SPDX-License-Identifier: GPL-2.0
"""The private anonymous VMAs of a process, and its total, from /proc/PID/smaps."""

import re
from pathlib import Path
from typing import NamedTuple

from ..units import KIB

ANONYMOUS_VMA = re.compile(
    rb"^([0-9a-f]+)-([0-9a-f]+) .(.).p \w+ 00:00 0 *(\[heap\]|\[anon:.*\])?\n"
    rb"((?:.*\n)*?)VmFlags:(.*)",
    re.MULTILINE,
)
COUNTER = re.compile(
    rb"^(Rss|Anonymous|Swap|Referenced|AnonHugePages|Shared_Clean|Shared_Dirty): +(\d+)",
    re.MULTILINE,
)


class Vma(NamedTuple):
    """Amounts are in bytes."""

    start: int
    end: int
    is_heap: bool
    resident: int
    swapped: int
    referenced: int
    huge: int
    shared: int


def _amounts(counters: bytes) -> dict[bytes, int]:
    return {key: int(kib) * KIB for key, kib in COUNTER.findall(counters)}


def resident_bytes(pid: int) -> int:
    """In VMAs of every kind."""
    return _amounts(Path(f"/proc/{pid}/smaps_rollup").read_bytes())[b"Rss"]


def read_smaps(pid: int) -> bytes:
    return Path(f"/proc/{pid}/smaps").read_bytes()


def parse_vmas(smaps: bytes) -> list[Vma]:
    """The VMAs that a profile could make huge, in address order."""
    vmas = []
    for match in ANONYMOUS_VMA.finditer(smaps):
        start, end, writable, name, counters, flags = match.groups()
        amount = _amounts(counters)
        if b"nh" in flags.split() or (writable != b"w" and not amount[b"Anonymous"]):
            continue
        vmas.append(
            Vma(
                start=int(start, 16),
                end=int(end, 16),
                is_heap=name == b"[heap]",
                resident=amount[b"Anonymous"],
                swapped=amount[b"Swap"],
                referenced=amount[b"Referenced"],
                huge=amount[b"AnonHugePages"],
                shared=amount[b"Shared_Clean"] + amount[b"Shared_Dirty"],
            )
        )
    return vmas
