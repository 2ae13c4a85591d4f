# SPDX-License-Identifier: GPL-2.0
"""Boots guests that hold the benchmark programs."""

import argparse
import hashlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import vm_harness
from vm_harness import BASE, DEFAULT_BUILD, ROOT

GUEST_SOURCES = ROOT / "bench/guest"
PRESETS = ROOT / "profiles"
CROSS_PREFIXES = {"x86_64": "x86_64-linux-gnu-", "arm64": "aarch64-linux-gnu-"}
TIMEOUT_SECONDS = 1800
DEFRAG_MODE = "sysctl.vm.defrag_mode=1"
DEFRAG_MODE_SINCE = [6, 15]
HOST_PROGRAMS = {"redis": "redis-server", "memcached": "memcached", "xz": "xz"}
SERVERS = {"redis", "memcached"}
# Those that bench/services builds, each with the files whose libraries it needs
SERVICES = {"go": (), "jvm": ("bin/java", "lib/server/libjvm.so"), "python": ("bin/python3",)}
# Debian keeps each version here, and none of it on the PATH.
POSTGRES_VERSIONS = Path("/usr/lib/postgresql")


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
    # Those of guest/programs.sh or of SERVICES that it runs, or postgres.
    programs: Sequence[str] = ()


@dataclass(frozen=True)
class Machine(ABC):
    """Something that runs guests' scripts, and the programs that go with it."""

    build: Path
    arch: str
    scale: int = field(default=1, kw_only=True)

    @property
    def programs(self) -> Path:
        return self.build / self.arch / "bench"

    @property
    def data(self) -> Path:
        return self.build / self.arch / f"bench-data-{self.scale}"

    @property
    def services(self) -> Path:
        return self.build / self.arch / "bench-services"

    @property
    def cluster(self) -> Path:
        return self.build / self.arch / f"bench-cluster-{self.scale}"

    @property
    def cbmm(self) -> Path:
        return self.build / self.arch / "bin/cbmm"

    @abstractmethod
    def instrument(self, stock: bool) -> str:
        """The clock and the kernel, in words."""

    @abstractmethod
    def fingerprints(self, guest: Guest) -> list[str]:
        """That of a run made now, then those of other runs that are as good."""

    @abstractmethod
    def boot(self, guest: Guest) -> str:
        """Runs the guest's script, and returns its output."""

    def can_run(self, stock: bool, boot_options: str) -> bool:
        return True

    def can_time(self, vm_options: Sequence[str]) -> bool:
        return True

    def build_programs(self, target: str = "all") -> None:
        variables = f"O={self.programs}", f"CROSS_COMPILE={CROSS_PREFIXES[self.arch]}"
        make = ["make", "-sC", str(GUEST_SOURCES), *variables, target]
        if subprocess.run(make, check=False).returncode:
            raise BenchError("the guest programs did not build")

    def postgres_variables(self, guest: Guest) -> str:
        """Shell that tells a guest of PostgreSQL where its programs and its data are."""
        if "postgres" not in guest.programs:
            return ""
        return f"POSTGRES={postgres_home()}/bin CLUSTER={shlex.quote(str(self.cluster))}\n"

    def _digest(self, guest: Guest, kernel: bytes) -> str:
        """Changes whenever something changes that the guest's figures depend on."""
        script = whole_script(guest)
        words = set(re.findall(r"[\w-]+", script))
        files = [file for file in sorted(self.programs.iterdir()) if file.name in words]
        files += [installed(file) for name, file in HOST_PROGRAMS.items() if name in guest.programs]
        for name in filter(SERVICES.__contains__, guest.programs):
            files += filter(Path.is_file, sorted((self.services / name).rglob("*")))
        if "postgres" in guest.programs:
            files += *postgres_programs(), self.cluster / "recipe"
        if "--tlb" in guest.vm_options:
            files += sorted((ROOT / "bench/tlb").glob("*.[ch]"))
        if not guest.stock:
            files.append(self.cbmm)
            files += [file for file in sorted(PRESETS.glob("*.csv")) if file.stem in words]
        digest = hashlib.sha256(repr((guest, script, self.scale)).encode() + kernel)
        for file in files:
            digest.update(file.read_bytes())
        return digest.hexdigest()


@dataclass(frozen=True)
class Emulator(Machine):
    """Boots a fresh guest for each run."""

    kernel: Path
    stock_kernel: Path | None
    base: str = BASE

    @property
    def stock_description(self) -> str:
        if self.stock_kernel:
            return "the unpatched kernel"
        return "the patched kernel booted with cbmm=off"

    def instrument(self, stock: bool) -> str:
        kernel = self.stock_description if stock else "the patched kernel"
        return f"{kernel}, on the instruction clock (emulated {self.arch}, 1 ns an instruction)"

    def can_run(self, stock: bool, boot_options: str) -> bool:
        release = [int(number) for number in self.base.split(".")]
        return DEFRAG_MODE not in boot_options or release >= DEFRAG_MODE_SINCE

    def can_time(self, vm_options: Sequence[str]) -> bool:
        return self.arch == "x86_64" or "--tlb" not in vm_options

    def fingerprints(self, guest: Guest) -> list[str]:
        return [self._digest(guest, self._append(guest).encode() + self._image(guest).read_bytes())]

    def boot(self, guest: Guest) -> str:
        options = [
            *("--append", self._append(guest)),
            *("--clock", guest.clock, "--timeout", str(TIMEOUT_SECONDS)),
            *("--add", f"{self.programs}:/tmp/bench", *self._imports(guest), *guest.vm_options),
        ]
        places = "PROGRAMS=/tmp/bench SERVICES=/tmp/services DATA=/tmp/data WORK=/tmp/work"
        script = f"{places} DISK=/disk SCALE=1\n"
        script += self.postgres_variables(guest) + whole_script(guest)
        done = vm_harness.boot(self._image(guest), self.arch, options, script, build=self.build)
        if done.status:
            raise BenchError(f"the guest failed with status {done.status}\n{done.output}")
        if "--tlb" in guest.vm_options and not re.search(r"\bwalks=[1-9]", done.output):
            raise BenchError(f"the TLB plugin counted nothing\n{done.output}")
        return done.output

    def _imports(self, guest: Guest) -> Iterator[str]:
        if "xz" in guest.programs:
            yield from ("--add", f"{self.data}:/tmp/data")
        for name in filter(SERVICES.__contains__, guest.programs):
            yield from ("--add", f"{self.services / name}:/tmp/services/{name}")
        if "postgres" in guest.programs:
            yield from ("--share", str(self.cluster))
        if "--host-root" in guest.vm_options:
            return
        if "postgres" in guest.programs:
            yield from _postgres_imports()
        for name in guest.programs:
            if name in HOST_PROGRAMS:
                yield from ("--program", HOST_PROGRAMS[name])
            if name in SERVERS:
                yield from ("--program", str(self.programs / "client"))
            for file in SERVICES.get(name, ()):
                yield from ("--libraries-of", str(self.services / name / file))

    def _image(self, guest: Guest) -> Path:
        return self.stock_kernel if guest.stock and self.stock_kernel else self.kernel

    def _append(self, guest: Guest) -> str:
        off = "cbmm=off" if guest.stock and not self.stock_kernel else ""
        return f"init_on_alloc=0 {off} {guest.boot_options}"


def installed(program: str) -> Path:
    if not (path := shutil.which(program)):
        raise BenchError(f"{program} is not installed")
    return Path(path)


def postgres_servers() -> list[Path]:
    return sorted(POSTGRES_VERSIONS.glob("[1-9][0-9]/bin/postgres"))


def postgres_home() -> Path:
    if not (servers := postgres_servers()):
        raise BenchError(f"there is no PostgreSQL in {POSTGRES_VERSIONS}")
    return servers[-1].parents[1]


def postgres_programs() -> list[Path]:
    return [postgres_home() / "bin" / name for name in ("postgres", "pgbench")]


def _postgres_imports() -> Iterator[str]:
    """The least with which the server starts, at the paths that are compiled into it"""
    home = postgres_home()
    zones = Path("/usr/share/postgresql", home.name, "timezonesets")
    for path in *postgres_programs(), home / "lib/plpgsql.so", zones:
        yield from ("--add", f"{path}:{path}")
    for path in postgres_programs():
        yield from ("--libraries-of", str(path))


def whole_script(guest: Guest) -> str:
    in_matrix = set(guest.programs) - {*SERVICES, "postgres"}
    files = ["lib.sh", "programs.sh"] if in_matrix else ["lib.sh"]
    library = "".join((GUEST_SOURCES / name).read_text() for name in files)
    return f"{library}{guest.script}\ncheck_held"


def need_packages(*packages: str) -> None:
    if subprocess.run([ROOT / "scripts/need-packages", *packages], check=False).returncode:
        raise BenchError(f"could not install {', '.join(packages)}")


def add_machine_options(parser: argparse.ArgumentParser) -> None:
    def option(name: str, variable: str, default: str | None, text: str) -> None:
        value = os.environ.get(variable) or default
        parser.add_argument(name, default=value, metavar=variable, help=text)

    option("--kernel", "KERNEL", None, "the patched kernel's image")
    option("--stock-kernel", "STOCK_KERNEL", None, "the unpatched one's; default: use cbmm=off")
    option("--build", "BUILD", str(DEFAULT_BUILD), "the build directory")
    option("--arch", "ARCH", "x86_64", "x86_64 (default) or arm64")
    option("--source", "KSRC", None, "a kernel tree, as text; default: BUILD/linux-stock")
    parser.epilog = "Options default to the environment variables of the names in capitals."


def source_from(options: argparse.Namespace) -> Path:
    return Path(options.source or f"{options.build}/linux-stock")


def emulator_from(options: argparse.Namespace) -> Emulator:
    """Checks the options of add_machine_options(), and builds the guest programs."""
    if options.arch not in CROSS_PREFIXES:
        raise BenchError(f"unknown architecture '{options.arch}': use x86_64 or arm64")
    if not options.kernel:
        raise BenchError("no kernel: give --kernel, or go through make")
    machine = Emulator(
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
    # So that a run on a server is cleaned up after
    for number in signal.SIGTERM, signal.SIGHUP:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)
    try:
        main()
    except (BenchError, OSError) as error:
        sys.exit(f"{Path(sys.argv[0]).name}: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
