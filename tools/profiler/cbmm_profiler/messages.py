# SPDX-License-Identifier: GPL-2.0
"""Errors, notes and the progress line. All go to standard error."""

import sys
import time

ERASE_LINE = "\r\033[K"


class ProfilerError(Exception):
    """A failure that the user can act on. Its text is printed as it is."""


def failure(cause: str) -> ProfilerError:
    return ProfilerError(f"cbmm: {cause}")


def printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def note(text: str) -> None:
    print(f"{ERASE_LINE if sys.stderr.isatty() else ''}cbmm: {text}", file=sys.stderr)


class Progress:
    """One line that is rewritten on a terminal, and repeated now and then in a log."""

    LOG_PERIOD_S = 10

    def __init__(self) -> None:
        self._logged_at = time.monotonic()

    def show(self, text: str) -> None:
        if sys.stderr.isatty():
            print(f"{ERASE_LINE}cbmm: {text}", end="\r", file=sys.stderr, flush=True)
        elif time.monotonic() - self._logged_at >= self.LOG_PERIOD_S:
            self._logged_at = time.monotonic()
            note(text)
