# SPDX-License-Identifier: GPL-2.0
"""Where a verb's result goes: standard output, or a file that is replaced whole."""

import os
import sys
from argparse import ArgumentParser
from pathlib import Path

from .messages import failure


def add_output_option(parser: ArgumentParser, what: str = "profile") -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help=f"write the {what} to FILE"
    )


def check_output(path: Path | None, source: Path | None = None) -> None:
    """Fail now, not after a long run, if the result could not be saved."""
    if path is None:
        return
    if source and path.resolve() == source.resolve():
        raise failure(f"{path}: the output would replace the input")
    if path.is_dir():
        raise failure(f"{path}: is a directory")
    if not os.access(path if path.exists() else path.resolve().parent, os.W_OK):
        raise failure(f"{path}: cannot be written")


def write_output(path: Path | None, text: str) -> None:
    data = os.fsencode(text)
    if path is None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    target = path.resolve()
    if path.exists() and not (path.is_file() and os.access(target.parent, os.W_OK)):
        path.write_bytes(data)
        return
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        with draft.open("xb") as file:
            file.write(data)
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
