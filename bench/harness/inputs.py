# SPDX-License-Identifier: GPL-2.0
"""Gets what the measured programs need: packages, runtimes, the client, text and tables."""

import os
import platform
import shutil
import subprocess
from collections.abc import Collection
from pathlib import Path

from vm_harness import ROOT

from . import cluster
from .machine import HOST_PROGRAMS, SERVERS, SERVICES, BenchError, Machine, need_packages

HOST_ARCH = platform.machine().replace("aarch64", "arm64")
PACKAGES = {"redis": "redis-server", "memcached": "memcached", "xz": "xz-utils"}
# A command that building the runtime needs, and a package that has it
TOOLCHAINS = {
    "go": ("go", "golang-go"),
    "jvm": ("jlink", "default-jdk-headless"),
    "python": ("/usr/bin/python3", "python3"),
}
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


def _build_service(machine: Machine, name: str) -> None:
    command, package = TOOLCHAINS[name]
    if not shutil.which(command):
        need_packages(package)
    make = ["make", "-sC", str(ROOT / "bench/services"), f"O={machine.services}", name]
    if subprocess.run(make, check=False).returncode:
        raise BenchError(f"the {name} service did not build")


def prepare(machine: Machine, programs: Collection[str], source: Path) -> None:
    if programs and machine.arch != HOST_ARCH:
        raise BenchError(f"these cases run this host's programs, which {machine.arch} cannot")
    if packages := [PACKAGES[name] for name in HOST_PROGRAMS if name in programs]:
        need_packages(*packages)
    for name in filter(programs.__contains__, SERVICES):
        _build_service(machine, name)
    if SERVERS.intersection(programs):
        need_packages("libhiredis-dev", "libmemcached-dev")
        machine.build_programs("client")
    if "postgres" in programs:
        cluster.prepare(machine)
    if "xz" in programs:
        machine.data.mkdir(exist_ok=True)
        (machine.data / "text").write_bytes(source_text(source, XZ_BYTES * machine.scale))
