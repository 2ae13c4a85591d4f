#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Write the series' new files as they stand after one patch: see docs/development.md.

A file that several features share grows with them. What a later patch claims in
patches/series is left out, and so is any line that names a file not yet added. What
the base knows by another name is renamed.
"""

import argparse
import posixpath
import re
import shutil
import sys
from pathlib import Path

RENAMED_IN = ("arch/", "include/", "mm/")
COMMENT = re.compile(r"\s*(/\*| \*( |\t|/|$))")
MEMBER_DOC = re.compile(r" \* @\w+:")
NAMES_FILE = re.compile(
    r'#include "(?P<header>.*)"|obj-\S+ \+= (?P<object>\S+)\.o$|   (?P<page>[\w-]+)$'
)


def indent(line: str) -> int:
    return len(line.expandtabs()) - len(line.expandtabs().lstrip())


def is_code(line: str) -> bool:
    return bool(line.strip()) and not COMMENT.match(line)


def is_outside(line: str, inner: str) -> bool:
    return is_code(line) and not line.startswith("#") and indent(line) < indent(inner)


def statement_start(lines: list[str], at: int) -> int:
    """Go up from a continuation, or from a body without braces, to where the statement begins."""
    while indent(lines[at]):
        above = next((i for i in reversed(range(at)) if is_code(lines[i])), at)
        text = re.sub(r"\s*/\*.*\*/$", "", lines[above])
        if text.endswith((";", "{", "}", ":")) or text.startswith("#") or above == at:
            break
        # One entry of a list follows another, but an argument belongs to its call.
        outer = next(i for i in reversed(range(at)) if is_outside(lines[i], lines[at]))
        if text.endswith(",") and lines[outer].endswith("{"):
            break
        at = above
    return at


def statement_end(lines: list[str], start: int) -> int:
    """A statement is what is indented below it, with its own braces."""
    depth, end = indent(lines[start]), start + 1
    in_braces = lines[start].endswith("{")
    for at in range(start + 1, len(lines)):
        line = lines[at].strip()
        level = indent(lines[at])
        if level == depth and line.startswith("}") and in_braces:
            in_braces = line.endswith("{")
        elif (level == depth and line == "{") or (level > depth and line.endswith(") {")):
            in_braces = in_braces or level == depth or at == end
        elif line and level <= depth and not in_braces:
            break
        if line:
            end = at + 1
    return end


def extent(lines: list[str], at: int) -> range:
    """The lines that go with this one: its whole statement or definition, and its comment."""
    if MEMBER_DOC.match(lines[at]):
        end = at + 1
        while lines[end].startswith(" *\t"):
            end += 1
        return range(at, end)
    start = statement_start(lines, at)
    end = statement_end(lines, start)
    if lines[start].startswith("#if"):
        end = lines.index("#endif", start) + 1
    while start > 1 and COMMENT.match(lines[start - 1]) and not lines[start].startswith("#incl"):
        start -= 1
    return range(start, end)


def claimed(lines: list[str], pattern: str) -> set[int]:
    matches = (
        at
        for at, line in enumerate(lines)
        if (is_code(line) or MEMBER_DOC.match(line)) and re.search(pattern, line)
    )
    return {number for at in matches for number in extent(lines, at)}


def names_one_of(path: str, line: str, files: set[str]) -> bool:
    named = NAMES_FILE.match(line)
    if not named:
        return False
    source = f"{named['object']}.c" if named["object"] else f"{named['page']}.rst"
    name = named["header"] or source
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), name)) in files


def as_of_now(path: str, text: str, patterns: list[str], later: set[str]) -> str:
    lines = text.split("\n")
    gone = {at for at, line in enumerate(lines) if names_one_of(path, line, later)}
    for pattern in patterns:
        gone |= claimed(lines, pattern) or sys.exit(f"patches/series: no '{pattern}' in {path}")
    if not gone:
        return text
    text = "\n".join(line for at, line in enumerate(lines) if at not in gone)
    text = re.sub(r"\n\n+(?=\n|\t*})|(?<={\n)\n+", lambda gap: gap[0][:1] * (len(gap[0]) > 1), text)
    return text.rstrip("\n") + "\n"


def read_renames(table: Path) -> dict[str, str]:
    lines = table.read_text().splitlines() if table.exists() else []
    rows = [re.split(r"\t+", line) for line in lines if line and not line.startswith("# ")]
    for row in rows:
        if len(row) != 2:
            sys.exit(f"{table}: expected a name, tabs and another name: {' '.join(row)}")
    return {old: new.replace("\\n", "\n") for old, new in rows}


def renamed(text: str, renames: dict[str, str]) -> str:
    if not renames:
        return text
    names = "|".join(map(re.escape, sorted(renames, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{names})(?!\w)", lambda name: renames[name[0]], text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the repository")
    parser.add_argument("stage", type=Path, help="where the files go")
    parser.add_argument("--renames", type=Path, required=True, help="the base's table, if any")
    arguments = parser.parse_args()
    renames = read_renames(arguments.renames)

    # Lines of "add FILE KERNEL_PATH", "later FILE KERNEL_PATH" and "claim FILE PATTERN"
    orders = [line.split(maxsplit=2) for line in sys.stdin.read().splitlines()]
    later = {order[1] for order in orders if order[0] == "later"}
    for _, path, target in (order for order in orders if order[0] == "add"):
        patterns = [order[2] for order in orders if order[:2] == ["claim", path]]
        staged = arguments.stage / target
        staged.parent.mkdir(parents=True, exist_ok=True)
        text = as_of_now(path, (arguments.root / path).read_text(), patterns, later)
        staged.write_text(renamed(text, renames) if path.startswith(RENAMED_IN) else text)
        shutil.copymode(arguments.root / path, staged)


if __name__ == "__main__":
    main()
