# SPDX-License-Identifier: GPL-2.0
"""Boots guests that hold the benchmark programs."""

import argparse
import hashlib
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GUEST_SOURCES = ROOT / "bench/guest"
CROSS_PREFIXES = {"x86_64": "x86_64-linux-gnu-", "arm64": "aarch64-linux-gnu-"}
TIMEOUT_SECONDS = 900


class BenchError(Exception):
    """A failure that its message explains to the user."""


@dataclass(frozen=True)
class Guest:
    """What one boot is to do."""

    script: str
    stock: bool = False
    boot_options: str = ""
    clock: str = "instruction"
    vm_options: Sequence[str] = ()


@dataclass(frozen=True)
class Machine:
    """The kernels under test, and the programs that go with them."""

    kernel: Path
    stock_kernel: Path | None
    build: Path
    arch: str

    @property
    def programs(self) -> Path:
        return self.build / self.arch / "bench"

    @property
    def stock_description(self) -> str:
        if self.stock_kernel:
            return "the unpatched kernel"
        return "the patched kernel booted with cbmm=off"

    def build_programs(self) -> None:
        prefix = CROSS_PREFIXES[self.arch]
        make = ["make", "-sC", str(GUEST_SOURCES), f"O={self.programs}", f"CROSS_COMPILE={prefix}"]
        if subprocess.run(make, check=False).returncode:
            raise BenchError("the guest programs did not build")

    def fingerprint(self, guest: Guest) -> str:
        """Changes whenever something changes that the guest's figures depend on."""
        files = [self._image(guest), *sorted(self.programs.iterdir())]
        if not guest.stock:
            files.append(self.build / self.arch / "bin/cbmm")
        digest = hashlib.sha256(repr((guest, self._append(guest), _script(guest))).encode())
        for file in files:
            digest.update(file.read_bytes())
        return digest.hexdigest()

    def boot(self, guest: Guest) -> str:
        """Runs the guest's script in a fresh boot, and returns its output."""
        command = [
            str(ROOT / "scripts/vm"),
            *("--kernel", str(self._image(guest)), "--append", self._append(guest)),
            *("--arch", self.arch, "--clock", guest.clock, "--timeout", str(TIMEOUT_SECONDS)),
            *("--add", f"{self.programs}:/tmp/bench", *guest.vm_options, "--", _script(guest)),
        ]
        environment = os.environ | {"BUILD": str(self.build)}
        done = subprocess.run(
            command, env=environment, stdout=subprocess.PIPE, errors="replace", check=False
        )
        if done.returncode:
            raise BenchError(f"the guest failed with status {done.returncode}\n{done.stdout}")
        return done.stdout

    def _image(self, guest: Guest) -> Path:
        return self.stock_kernel if guest.stock and self.stock_kernel else self.kernel

    def _append(self, guest: Guest) -> str:
        off = "cbmm=off" if guest.stock and not self.stock_kernel else ""
        return f"init_on_alloc=0 {off} {guest.boot_options}"


def _script(guest: Guest) -> str:
    return f"{(GUEST_SOURCES / 'lib.sh').read_text()}{guest.script}\ncheck_held"


def add_machine_options(parser: argparse.ArgumentParser) -> None:
    def option(name: str, variable: str, default: str | None, text: str) -> None:
        value = os.environ.get(variable) or default
        parser.add_argument(name, default=value, metavar=variable, help=text)

    option("--kernel", "KERNEL", None, "the patched kernel's image")
    option("--stock-kernel", "STOCK_KERNEL", None, "the unpatched one's; default: use cbmm=off")
    option("--build", "BUILD", str(ROOT / "build"), "the build directory")
    option("--arch", "ARCH", "x86_64", "x86_64 (default) or arm64")
    parser.epilog = "Options default to the environment variables of the names in capitals."


def machine_from(options: argparse.Namespace) -> Machine:
    """Checks the options of add_machine_options(), and builds the guest programs."""
    if options.arch not in CROSS_PREFIXES:
        raise BenchError(f"unknown architecture '{options.arch}': use x86_64 or arm64")
    if not options.kernel:
        raise BenchError("no kernel: give --kernel, or go through make")
    machine = Machine(
        kernel=Path(options.kernel),
        stock_kernel=Path(options.stock_kernel) if options.stock_kernel else None,
        build=Path(options.build).resolve(),
        arch=options.arch,
    )
    for image in machine.kernel, machine.stock_kernel:
        if image and not image.is_file():
            raise BenchError(f"no kernel image at '{image}'")
    machine.build_programs()
    return machine


def run_main(main: Callable[[], None]) -> None:
    """Ends the program with a message, not a traceback, on the failures that users meet."""
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
