# SPDX-License-Identifier: GPL-2.0
"""Reads the CSV files that people bring: measurements, and other systems' profiles."""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from .messages import ProfilerError, failure, printable
from .units import MIB

LARGEST_FILE = 64 * MIB
# So that a time fits a profile, in nanoseconds
LARGEST_NUMBER = 1 << 63
SEPARATORS = ",;\t"
GROUPED = re.compile(r"[1-9][0-9]{0,2}([,.' \xa0\u202f])[0-9]{3}(\1[0-9]{3})*")


class Row(NamedTuple):
    line: int
    cells: list[str]


class CellError(ValueError):
    """A row that is wrong, or that cannot be expressed. The caller knows the line."""


def located(path: Path, line: int, cause: object) -> ProfilerError:
    return ProfilerError(printable(f"{path}:{line}: {cause}"))


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(LARGEST_FILE + 1)
    if len(data) > LARGEST_FILE:
        raise failure(f"{path}: larger than {LARGEST_FILE // MIB} MiB")
    if b"\0" in data:
        raise failure(f"{path}: holds NUL bytes; save it as CSV in UTF-8")
    return data.decode("utf-8-sig", errors="surrogateescape")


def likely_separator(line: str) -> str:
    """A comma between digits may be part of a number, so it wins only for want of another."""
    return max(SEPARATORS, key=re.sub(r"(?<=[0-9]),(?=[0-9])", "", line).count)


def split_rows(path: Path, text: str) -> list[Row]:
    """The rows that hold anything, without comments, padding and trailing empty cells."""
    lines = [
        "" if line.lstrip(' \t"').startswith("#") else line
        for line in io.StringIO(text, newline=None)
    ]
    voters = (line for line in map(str.strip, lines) if set(line) & set(SEPARATORS))
    votes = Counter(map(likely_separator, voters))
    separator = votes.most_common(1)[0][0] if votes else ","
    csv.field_size_limit(LARGEST_FILE)
    reader, rows = csv.reader(lines, delimiter=separator, skipinitialspace=True), []
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(Row(reader.line_num, cells))
    except csv.Error as error:
        raise located(path, reader.line_num, error) from error
    # A table may begin in any column of a spreadsheet.
    while rows and not any(row.cells[0] for row in rows):
        rows = [Row(row.line, row.cells[1:]) for row in rows]
    return rows


def parse_address(cell: str) -> int:
    if not re.fullmatch(r"0x[0-9a-f]{1,32}|[0-9]{1,32}", cell, re.IGNORECASE):
        raise CellError(f'"{cell}" is not a decimal or 0x hex number')
    address = int(cell, 16 if "x" in cell.lower() else 10)
    if address >= 1 << 64:
        raise CellError(f"{cell} does not fit in 64 bits")
    return address


def parse_cycles(cell: str) -> float:
    """Cycles are whole, so a mark before three digits groups them."""
    if grouped := GROUPED.fullmatch(cell):
        cell = cell.replace(grouped[1], "")
    return parse_number(str(parse_address(cell)) if cell.lower().startswith("0x") else cell)


def parse_seconds(cell: str, decimal_comma: bool) -> float:
    if "," in cell and GROUPED.fullmatch(cell) and not decimal_comma:
        raise CellError(f'"{cell}" is ambiguous: use a decimal point, and no digit groups')
    return parse_number(cell, LARGEST_NUMBER / 1e9)


def has_decimal_comma(rows: list[Row]) -> bool:
    numbers = (cell for row in rows for cell in row.cells if re.fullmatch("[0-9]+,[0-9]+", cell))
    return any(not GROUPED.fullmatch(number) for number in numbers)


def parse_number(cell: str, largest: float = LARGEST_NUMBER) -> float:
    text = cell.replace(",", ".")
    if not re.fullmatch(r"\+?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?", text, re.IGNORECASE):
        raise CellError(f'"{cell}" is not a number of 0 or more')
    if float(text) >= largest:
        raise CellError(f"{cell} is too large")
    return float(text)
