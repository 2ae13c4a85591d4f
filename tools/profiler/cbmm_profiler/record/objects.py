# SPDX-License-Identifier: GPL-2.0
"""Shared anonymous, SysV, memfd and tmpfs objects, whose pages belong to no one process."""

import errno
import os
import re
import stat
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..units import PAGE, round_up
from .pids import gone
from .smaps import Vma

TMPFS_MOUNT = re.compile(rb"^\d+ \d+ (\d+):(\d+) .* - tmpfs ", re.MULTILINE)
# These are made with their size, and mapped whole.
FIXED_SIZE = (b"/dev/zero", b"[anon_shmem:", b"/SYSV")


@dataclass(eq=False)
class SharedObject:
    size: int = 0
    # Its size changed or could not be read, so a row for that size may be another object's.
    guessed: bool = False
    # For each block, by its number in the object: the pages that any process touched, as bits.
    touched: dict[int, int] = field(default_factory=dict)

    def see_size(self, pid: int, vma: Vma) -> None:
        size = read_size(pid, vma)
        if size is None:
            self.guessed |= not vma.path.startswith(FIXED_SIZE)
            size = vma.end - vma.origin
        else:
            self.guessed |= self.size not in (0, size)
        self.size = max(self.size, size)


Objects = dict[tuple[int, int, bool], SharedObject]


def object_of(vma: Vma, objects: Objects) -> SharedObject:
    # A SysV segment shows its id as its inode, which another object may have too.
    key = (vma.device, vma.inode, vma.path.startswith(b"/SYSV"))
    return objects.setdefault(key, SharedObject())


def read_size(pid: int, vma: Vma) -> int | None:
    """Only root may follow map_files. Others have the path, while it still leads to that file."""
    for name in (f"map_files/{vma.start:x}-{vma.end:x}", f"root{os.fsdecode(vma.path)}"):
        with suppress(OSError):
            file = Path(f"/proc/{pid}/{name}").stat()
            if (file.st_dev, file.st_ino) == (vma.device, vma.inode):
                return round_up(file.st_size, PAGE) if stat.S_ISREG(file.st_mode) else 0
    return None


@cache
def internal_device() -> int:
    """No table lists the kernel's own mount, so ask a file on it."""
    with os.fdopen(os.memfd_create("cbmm"), "rb") as file:
        return os.fstat(file.fileno()).st_dev


def shmem_devices(pid: int) -> set[int]:
    try:
        mounts = b"".join(Path(f"/proc/{name}/mountinfo").read_bytes() for name in (pid, "self"))
    except OSError as error:
        if error.errno == errno.EINVAL:
            # It has exited, and left its mount namespace.
            raise gone() from None
        raise
    tmpfs = {os.makedev(int(major), int(minor)) for major, minor in TMPFS_MOUNT.findall(mounts)}
    return tmpfs | {internal_device()}
