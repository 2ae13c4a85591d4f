# SPDX-License-Identifier: GPL-2.0
"""Boot a guest with scripts/vm, run named steps in it, and collect what each did."""

import os
import platform
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

SCRIPTS = Path(__file__).resolve().parent
ROOT = SCRIPTS.parent
DEFAULT_BASE = "6.12"
BASE = os.environ.get("BASE") or DEFAULT_BASE
DEFAULT_BUILD = ROOT / "build" / ("" if BASE == DEFAULT_BASE else BASE)
BUILD = Path(os.environ.get("BUILD", DEFAULT_BUILD)).resolve()
HOST_ARCH = platform.machine().replace("aarch64", "arm64")

FAILURES = {124: "timed out", 125: "the guest died or the kernel warned"}
# The steps share one stream, so the guest marks where each begins and ends.
BEGIN = "@@ begin"
END = "@@ end"
END_LINE = re.compile(rf"\n{END} (\d+)\n")


@dataclass(frozen=True)
class Step:
    """A simple command. All steps run in one shell, whether or not the earlier ones fail."""

    name: str
    command: str
    # Runs first, and its status is not kept.
    setup: str = ""

    @property
    def script(self) -> str:
        return f"{self.setup}\necho {BEGIN}; {self.command} 2>&1\nprintf '\\n{END} %d\\n' $?"


@dataclass(frozen=True)
class StepResult:
    name: str
    # Both streams, up to the start of the next step
    output: str
    # None if the guest ended first
    status: int | None


@dataclass(frozen=True)
class Boot:
    output: str
    # That of scripts/vm, which a step that fails does not change
    status: int
    # One for each step, in order
    steps: list[StepResult]

    @property
    def failure(self) -> str | None:
        if not self.status:
            return None
        return FAILURES.get(self.status, f"scripts/vm exited with status {self.status}")


def _step_result(step: Step, text: str) -> StepResult:
    end = END_LINE.search(text)
    return StepResult(step.name, END_LINE.sub("", text), int(end[1]) if end else None)


def boot(
    kernel: Path,
    arch: str,
    options: Sequence[str],
    script: str = "",
    steps: Sequence[Step] = (),
    *,
    log: Path | None = None,
    kunit: bool = False,
    capture_stderr: bool = False,
    build: Path = BUILD,
    cwd: Path | None = None,
) -> Boot:
    """Run `script`, then `steps`, in a fresh guest. `options` are those of scripts/vm.

    The KUnit suites slow a boot, so they run only on request. What the script and
    scripts/vm print on stderr goes to ours, or with `capture_stderr` into the output.
    """
    command = [str(SCRIPTS / "vm"), "--arch", arch, "--kernel", str(kernel)]
    if not kunit:
        command += ["--append", "kunit.enable=0"]
    if log:
        log.parent.mkdir(parents=True, exist_ok=True)
        command += ["--log", str(log)]
    done = subprocess.run(
        [*command, *options, "--", "\n".join([script or "true", *(step.script for step in steps)])],
        cwd=cwd,
        env=os.environ | {"BUILD": str(build)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT if capture_stderr else None,
        errors="replace",
        check=False,
    )
    before, *texts = done.stdout.split(f"{BEGIN}\n", len(steps))
    texts += [""] * (len(steps) - len(texts))
    return Boot(
        output=before + END_LINE.sub("\n", "".join(texts)),
        status=done.returncode,
        steps=[_step_result(step, text) for step, text in zip(steps, texts, strict=True)],
    )
