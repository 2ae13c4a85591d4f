# SPDX-License-Identifier: GPL-2.0
"""Runs the guests' scripts on the running kernel, and puts its settings back after each."""

import os
import re
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from .machine import BenchError, Guest, Machine, whole_script

MM = Path("/sys/kernel/mm")
VM = Path("/proc/sys/vm")
SETTINGS = (
    "transparent_hugepage/hugepages-*/enabled",
    "transparent_hugepage/defrag",
    "transparent_hugepage/use_zero_page",
    "transparent_hugepage/khugepaged/defrag",
    "transparent_hugepage/khugepaged/max_ptes_none",
    "transparent_hugepage/khugepaged/pages_to_scan",
    "transparent_hugepage/khugepaged/*_millisecs",
    "transparent_hugepage/enabled",
    "transparent_hugepage/shmem_enabled",
    "lru_gen/enabled",
    "cbmm/mode",
    "cbmm/models/*",
    "cbmm/fault_histograms",
)
# As named in guest/lib.sh
DIRECTORIES = (
    Path("/sys/kernel/tracing/instances/cbmm-bench"),
    Path("/sys/fs/cgroup/cbmm-bench"),
    Path("/sys/fs/cgroup/cbmm-bench-other"),
)


def _read_setting(file: Path) -> str:
    text = file.read_text()
    chosen = re.search(r"\[(.*)\]", text)
    return chosen[1] if chosen else text


@contextmanager
def _settings_kept() -> Iterator[None]:
    files = [file for pattern in SETTINGS for file in MM.glob(pattern)]
    # Turning THP on or off changes min_free_kbytes, so that comes last.
    files += VM / "compaction_proactiveness", VM / "min_free_kbytes"
    saved = {file: _read_setting(file) for file in files}
    try:
        yield
    finally:
        for file, value in saved.items():
            try:
                if _read_setting(file) != value:
                    file.write_text(value)
            except OSError as error:
                print(f"could not set {file} back to {value.strip()}: {error}", file=sys.stderr)
        for directory in filter(Path.exists, DIRECTORIES):
            directory.rmdir()


def _end_group(leader: subprocess.Popen[bytes]) -> None:
    """Waits too, since the next run needs the memory back."""
    with suppress(ProcessLookupError):
        os.killpg(leader.pid, signal.SIGKILL)
    leader.wait()
    with suppress(ProcessLookupError):
        for _ in range(600):
            os.killpg(leader.pid, 0)
            time.sleep(0.1)


def _zeroing_options() -> str:
    """These change what a fault costs, so results made under different ones do not compare."""
    return " ".join(re.findall(r"\binit_on_\w+=\S+", Path("/proc/cmdline").read_text()))


class Server(Machine):
    @property
    def patched(self) -> bool:
        return (MM / "cbmm").exists()

    def instrument(self, stock: bool) -> str:
        state = "unpatched" if not self.patched else "CBMM off" if stock else "CBMM on"
        system = f"Linux {os.uname().release} ({_zeroing_options() or 'default init_on_alloc'})"
        return f"{system}, {state}, on the clock of the machine that ran it"

    def can_run(self, stock: bool, boot_options: str) -> bool:
        return (stock or self.patched) and not boot_options

    def fingerprints(self, guest: Guest) -> list[str]:
        """A rival's run on an unpatched kernel still counts after a reboot into ours."""
        system = os.uname()
        patched = [f"{system.release} {system.version}"] if self.patched else []
        kernels = [*patched, "unpatched"] if guest.stock else patched
        return [self._digest(guest, (kernel + _zeroing_options()).encode()) for kernel in kernels]

    def boot(self, guest: Guest) -> str:
        with _settings_kept(), TemporaryDirectory(prefix="cbmm-bench-") as work:
            if self.patched:
                (MM / "cbmm/mode").write_text("off" if guest.stock else "on")
                for model in MM.glob("cbmm/models/*"):
                    model.write_text("1")
            # The nearest that we can come to a fresh boot
            os.sync()
            (VM / "drop_caches").write_text("3")
            (VM / "compact_memory").write_text("1")
            return self._run(guest, Path(work))

    def _run(self, guest: Guest, work: Path) -> str:
        variables = {
            "PROGRAMS": f"{self.programs}:{self.cbmm.parent}",
            "SERVICES": self.services,
            "DATA": self.data,
            "WORK": work,
            "DISK": "/var/tmp",
            "SCALE": self.scale,
        }
        script = "".join(f"{name}={shlex.quote(str(value))}\n" for name, value in variables.items())
        script += self.postgres_variables(guest)
        with (work / "output").open("wb") as output:
            shell = subprocess.Popen(
                ["sh", "-c", script + whole_script(guest)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                start_new_session=True,
            )
            try:
                status = shell.wait()
            finally:
                _end_group(shell)
        text = (work / "output").read_text(errors="replace")
        if status:
            raise BenchError(f"the run failed with status {status}\n{text}")
        return text
