# SPDX-License-Identifier: GPL-2.0
"""The private anonymous and shared VMAs of a process, and its total, from /proc/PID/smaps."""

import os
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple

from ..units import KIB

ANONYMOUS_VMA = re.compile(
    rb"^([0-9a-f]+)-([0-9a-f]+) .(.).p \w+ 00:00 0 *(\[heap\]|\[anon:.*\])?\n"
    rb"((?:.*\n)*?)VmFlags:(.*)",
    re.MULTILINE,
)
SHARED_VMA = re.compile(
    rb"^([0-9a-f]+)-([0-9a-f]+) ...s (\w+) (\w+):(\w+) (\d+) *(.*)\n((?:.*\n)*?)VmFlags:(.*)",
    re.MULTILINE,
)
COUNTER = re.compile(
    rb"^(Rss|Anonymous|Swap|Referenced|AnonHugePages|ShmemPmdMapped|Shared_Clean|Shared_Dirty)"
    rb": +(\d+)",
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
    # Only for a mapping of a shared object. The origin is where its offset 0 would be.
    device: int = 0
    inode: int = 0
    path: bytes = b""
    origin: int = 0


def _amounts(counters: bytes) -> dict[bytes, int]:
    return {key: int(kib) * KIB for key, kib in COUNTER.findall(counters)}


def resident_bytes(pid: int) -> int:
    """In VMAs of every kind."""
    return _amounts(Path(f"/proc/{pid}/smaps_rollup").read_bytes())[b"Rss"]


def read_smaps(pid: int) -> bytes:
    return Path(f"/proc/{pid}/smaps").read_bytes()


def _shared_vmas(smaps: bytes, devices: Container[int]) -> Iterator[Vma]:
    for match in SHARED_VMA.finditer(smaps):
        start, end, offset, major, minor = (int(number, 16) for number in match.groups()[:5])
        inode, path, counters, flags = match.groups()[5:]
        device, amount = os.makedev(major, minor), _amounts(counters)
        if device in devices and b"nh" not in flags.split():
            yield Vma(
                start=start,
                end=end,
                is_heap=False,
                resident=amount[b"Rss"],
                swapped=0,
                referenced=amount[b"Referenced"],
                huge=amount[b"ShmemPmdMapped"],
                shared=0,
                device=device,
                inode=int(inode),
                path=path,
                origin=start - offset,
            )


def parse_vmas(smaps: bytes, shmem_devices: Container[int]) -> list[Vma]:
    """The VMAs that a profile could make huge, in address order."""
    vmas = list(_shared_vmas(smaps, shmem_devices))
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
    return sorted(vmas)
