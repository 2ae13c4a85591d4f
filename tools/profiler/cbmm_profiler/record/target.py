# SPDX-License-Identifier: GPL-2.0
"""What is recorded: a command that we start, or a process that is already running."""

import ctypes
import os
import shlex
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

from ..messages import failure, note
from ..native import cbmm_path, key_values
from .pids import from_proc, self_in_proc, to_proc
from .processes import Family, Status

PR_SET_CHILD_SUBREAPER, PR_SET_THP_DISABLE, PR_GET_THP_DISABLE = 36, 41, 42
SIGNALS_PYTHON_IGNORES = (signal.SIGPIPE, signal.SIGXFSZ)
# With any profile loaded, the kernel names the mappings. This one changes nothing else.
NAMING_PROFILE = "eager,any,,,0%\n"
GRACE_S, TERMINATION_S, POLL_S = 0.5, 10, 0.05


def prctl(option: int, value: int = 0) -> int:
    arguments = (ctypes.c_ulong(argument) for argument in (value, 0, 0, 0))
    result = int(ctypes.CDLL(None, use_errno=True).prctl(option, *arguments))
    if result < 0:
        raise failure(f"prctl {option}: {os.strerror(ctypes.get_errno())}")
    return result


def kernel_has_cbmm() -> bool:
    return Path("/proc/self/mm_profile").exists()


def check_runnable(command: list[str]) -> None:
    if not shutil.which(command[0]):
        raise failure(f"{command[0]}: no such command")


def as_typed(executable: str, command: list[str]) -> str:
    """Prefer the symlink that the user named, which also outlasts an upgrade, to its target."""
    typed = shutil.which(command[0]) if command else None
    return (
        str(Path(typed).absolute())
        if typed and Path(typed).resolve() == Path(executable)
        else executable
    )


def under_profile(profile: Path, command: list[str]) -> list[str]:
    return [cbmm_path(), "run", str(profile), "--", *command]


class Attached:
    """A running process, which is only watched."""

    def __init__(self, pid: int) -> None:
        try:
            directory = Path(f"/proc/{to_proc(pid)}")
            status = (directory / "status").read_text(errors="replace")
            (directory / "pagemap").open("rb").close()
        except (FileNotFoundError, ProcessLookupError):
            raise failure(f"there is no user process {pid}") from None
        except PermissionError:
            raise failure(f"process {pid} is not yours to read; record as root") from None
        self.ancestor = int(key_values(status.replace(":\t", "="))["Tgid"])
        self.description = f"process {from_proc(self.ancestor)}"
        self.exit_status = 0
        self._family = Family(self.ancestor)

    def start(self, scratch: Path) -> None:
        """It runs already."""

    def poll(self) -> list[Status]:
        return self._family.poll()

    def stop(self) -> None:
        """It runs on."""


class Launched:
    """A command, run on base pages, since a huge page hides which of its parts are used."""

    def __init__(self, command: list[str], keep_stdout: bool) -> None:
        check_runnable(command)
        self.ancestor = self_in_proc()
        self.description = shlex.join(command)
        self.exit_status = 0
        self._command = command
        self._redirections = [] if keep_stdout else [(os.POSIX_SPAWN_DUP2, 2, 1)]

    def start(self, scratch: Path) -> None:
        command = self._command
        if kernel_has_cbmm():
            (scratch / "naming.csv").write_text(NAMING_PROFILE)
            command = under_profile(scratch / "naming.csv", command)
        self._family = Family(None)
        prctl(PR_SET_CHILD_SUBREAPER, 1)
        was_disabled = prctl(PR_GET_THP_DISABLE) & 1
        prctl(PR_SET_THP_DISABLE, 1)
        try:
            self._pid: int | None = os.posix_spawnp(
                command[0],
                command,
                os.environ,
                file_actions=self._redirections,
                setsigdef=SIGNALS_PYTHON_IGNORES,
            )
        finally:
            prctl(PR_SET_THP_DISABLE, was_disabled)

    def poll(self) -> list[Status]:
        statuses = self._family.poll()
        for status in statuses:
            if status.exited and status.parent == self.ancestor:
                pid, wait_status = os.waitpid(from_proc(status.pid), 0)
                code = os.waitstatus_to_exitcode(wait_status)
                if pid == self._pid:
                    self._pid = None
                    self.exit_status = code if code >= 0 else 128 - code
        return statuses

    def stop(self) -> None:
        """End what still runs. After Ctrl-C it has had a signal, and gets time to act on it."""
        self._pid = None
        for pid in self._survivors(GRACE_S):
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGTERM)
        for pid in self._survivors(TERMINATION_S):
            note(f"process {pid} outlived SIGTERM, and runs on without huge pages")

    def _survivors(self, timeout_s: float) -> list[int]:
        deadline = time.monotonic() + timeout_s
        while (statuses := self.poll()) and time.monotonic() < deadline:
            time.sleep(POLL_S)
        survivors = []
        for status in statuses:
            if not status.exited:
                with suppress(ProcessLookupError):
                    survivors.append(from_proc(status.pid))
        return survivors


Target = Attached | Launched
