# SPDX-License-Identifier: GPL-2.0
"""Page sizes, and the way that sizes and times are written."""

import math
import mmap
import re
from argparse import ArgumentTypeError

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
NS_PER_S = 10**9

PAGE = mmap.PAGESIZE
# A block is what one page of 8-byte entries maps: the size of a huge page.
BLOCK_PAGES = PAGE // 8
BLOCK = BLOCK_PAGES * PAGE
# The smaller large page that recorded profiles use: arm64's contiguous size.
CLUSTER_PAGES = {4 * KIB: 16, 16 * KIB: 128, 64 * KIB: 32}[PAGE]
CLUSTER = CLUSTER_PAGES * PAGE

TIME_UNITS_NS = {"h": 3600e9, "m": 60e9, "s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1}


def round_down(value: int, unit: int) -> int:
    return value - value % unit


def round_up(value: int, unit: int) -> int:
    return value + -value % unit


def exact_size(size: int) -> str:
    """A length or an offset, as a profile writes it."""
    for suffix, unit in (("G", GIB), ("M", MIB), ("K", KIB)):
        if size and size % unit == 0:
            return f"{size // unit}{suffix}"
    return str(size)


def rough_size(size: float) -> str:
    if size >= 10 * GIB:
        return f"{size / GIB:.1f} GiB"
    return f"{size / MIB:.0f} MiB" if size >= MIB else f"{size / KIB:.0f} KiB"


def rough_time(ns: float) -> str:
    """A time with three significant digits, as a profile writes it."""
    for suffix in ("s", "ms", "us"):
        count = ns / TIME_UNITS_NS[suffix]
        if count >= 1:
            return f"{count:.0f}{suffix}" if count >= 100 else f"{count:.3g}{suffix}"
    return f"{ns:.0f}ns" if ns else "0"


def time_argument(text: str, bare_unit_ns: int) -> float:
    """Nanoseconds, from a time on the command line."""
    match = re.fullmatch(r"(\d+\.?\d*|\.\d+) *(h|m|s|ms|us|ns)?", text.strip().lower())
    if not match:
        raise ArgumentTypeError(f'"{text}" is not a time such as 50us, 0.5s or 2m')
    return float(match[1]) * TIME_UNITS_NS.get(match[2], bare_unit_ns)


def seconds_argument(text: str) -> float:
    seconds = time_argument(text, NS_PER_S) / NS_PER_S
    if not seconds:
        raise ArgumentTypeError("the time must be more than 0")
    return seconds


def count_argument(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f'"{text}" is not a whole number above 0')
    return int(text)


def mhz_argument(text: str) -> float:
    try:
        mhz = float(text)
    except ValueError:
        mhz = math.nan
    if not 100 <= mhz <= 20_000:
        raise ArgumentTypeError(f'"{text}" is not a clock rate in MHz, such as 2200')
    return mhz


def cycles_to_ns(cycles: float, mhz: float) -> float:
    return cycles * 1000 / mhz
