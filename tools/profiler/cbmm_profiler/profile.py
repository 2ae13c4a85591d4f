# SPDX-License-Identifier: GPL-2.0
"""A profile as it is written: rows, and comments that explain them."""

import textwrap
from pathlib import Path
from typing import NamedTuple

from .messages import ProfilerError, failure, printable
from .native import call_cbmm
from .output import write_output
from .units import exact_size

HEADER = "action,region,start,end,value"
COMMENT_WIDTH = 98


class Span(NamedTuple):
    """A region, or the offsets [start, end) of it. None is an open bound."""

    region: str
    start: int | None = None
    end: int | None = None

    def cells(self) -> list[str]:
        write = hex if self.region == "addr" else exact_size
        return [self.region, *("" if at is None else write(at) for at in (self.start, self.end))]


ANYWHERE = Span("any")


def quote(cell: str) -> str:
    if cell == cell.strip() and not set(cell) & set(',;\t"#'):
        return cell
    return '"' + cell.replace('"', '""') + '"'


class Profile:
    def __init__(self) -> None:
        self._lines = [HEADER]

    def comment(self, text: str) -> None:
        # Commands and file names may hold newlines, which would start a row.
        lines = textwrap.wrap(printable(text), COMMENT_WIDTH, break_on_hyphens=False)
        self._lines += [f"# {line}" for line in lines]

    def row(self, action: str, span: Span, value: str) -> None:
        self._lines.append(",".join([action, *span.cells(), quote(value)]))

    def executables(self, paths: list[str]) -> None:
        if any(character < " " or character == "\x7f" for character in "".join(paths)):
            self.comment("There is no exe row, since a path holds a control character.")
            return
        for path in paths:
            self.row("exe", Span(""), path)

    def text(self) -> str:
        return "\n".join(self._lines) + "\n"

    def save(self, path: Path | None) -> None:
        """Write the profile, once the kernel's parser has accepted it."""
        try:
            call_cbmm("check", "-", stdin=self.text())
        except ProfilerError as error:
            raise failure(f"the result is not a valid profile: {error}") from error
        write_output(path, self.text())
