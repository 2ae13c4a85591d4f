# SPDX-License-Identifier: GPL-2.0
"""Gets what the programs of guest/programs.sh need: packages, the client and text."""

import os
import platform
from collections.abc import Collection
from pathlib import Path

from .machine import HOST_PROGRAMS, SERVERS, BenchError, Machine, need_packages

HOST_ARCH = platform.machine().replace("aarch64", "arm64")
PACKAGES = {"redis": "redis-server", "memcached": "memcached", "xz": "xz-utils"}
XZ_BYTES = 2 << 20


def source_text(source: Path, size: int) -> bytes:
    """The first `size` bytes of the C files under `source`."""
    text = bytearray()
    for directory, subdirectories, names in os.walk(source):
        subdirectories.sort()
        for name in sorted(names):
            if name.endswith((".c", ".h")):
                text += Path(directory, name).read_bytes()
            if len(text) >= size:
                return bytes(text[:size])
    raise BenchError(
        f"'{source}' holds under {size >> 20} MiB of C source; give a kernel tree with --source"
    )


def prepare(machine: Machine, programs: Collection[str], source: Path) -> None:
    if programs and machine.arch != HOST_ARCH:
        raise BenchError(f"the matrix runs this host's programs, which {machine.arch} cannot")
    if packages := [PACKAGES[name] for name in HOST_PROGRAMS if name in programs]:
        need_packages(*packages)
    if SERVERS.intersection(programs):
        need_packages("libhiredis-dev", "libmemcached-dev")
        machine.build_programs("client")
    if "xz" in programs:
        machine.data.mkdir(exist_ok=True)
        (machine.data / "text").write_bytes(source_text(source, XZ_BYTES * machine.scale))
