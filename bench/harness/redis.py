# SPDX-License-Identifier: GPL-2.0
"""Runs Redis on real text: once to record a profile, then under three policies."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from .inputs import source_text
from .machine import GUEST_SOURCES, Guest, Machine
from .runs import parse_figures

VALUE_BYTES = 4000
KEYS = 16_000


@dataclass(frozen=True)
class Run:
    anonymous_kib: float
    huge_kib: float
    decisions: list[dict[str, str]]


@dataclass(frozen=True)
class Runs:
    profile: str
    unprofiled: Run
    recorded: Run
    zero: Run


def _write_commands(source: Path, data: Path) -> None:
    text = source_text(source, KEYS * VALUE_BYTES)
    values = [text[start : start + VALUE_BYTES] for start in range(0, len(text), VALUE_BYTES)]
    with (data / "commands").open("wb") as commands:
        for number, value in enumerate(values):
            # The names are those that redis-benchmark asks for.
            words = (b"SET", b"key:%012d" % number, value)
            commands.write(b"*3\r\n" + b"".join(b"$%d\r\n%b\r\n" % (len(w), w) for w in words))
    (data / "first-value").write_bytes(values[0] + b"\n")


def _decisions(file: Path) -> list[dict[str, str]]:
    lines = file.read_text().splitlines()
    return [dict(word.split("=", 1) for word in line.split()) for line in lines]


def run_redis(machine: Machine, source: Path, data: Path) -> Runs:
    """Takes the text from the tree `source`, and uses `data` for scratch."""
    _write_commands(source, data)
    script = (GUEST_SOURCES / "redis.sh").read_text()
    guest = Guest(
        f"DATA={shlex.quote(str(data))} KEYS={KEYS}\n{script}",
        clock="wall",
        vm_options=("--host-root", "--share", str(data)),
    )
    figures = parse_figures(machine.boot(guest))
    runs = (
        Run(
            figures[f"{name}_Anonymous"],
            figures[f"{name}_AnonHugePages"],
            _decisions(data / f"{name}.decisions"),
        )
        for name in ("none", "recorded", "zero")
    )
    return Runs((data / "recorded.csv").read_text(), *runs)
