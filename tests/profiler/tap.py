# SPDX-License-Identifier: GPL-2.0
"""Runs the named unittest modules, or every test_*.py here, and prints TAP."""

import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def main(names):
    sys.path.append(str(HERE.parents[1] / "tools/profiler"))
    names = names or sorted(path.stem for path in HERE.glob("test_*.py"))
    tests = list(flatten(unittest.defaultTestLoader.loadTestsFromNames(names)))
    print(f"1..{len(tests)}")
    failed = False
    for number, test in enumerate(tests, 1):
        result = unittest.TestResult()
        result.buffer = True
        test.run(result)
        for case, trace in result.errors + result.failures:
            print("\n".join(f"# {line}" for line in f"{case}\n{trace}".splitlines()))
        failed |= not result.wasSuccessful()
        skip = f" # SKIP {result.skipped[0][1]}" if result.skipped else ""
        print(
            f"{'ok' if result.wasSuccessful() else 'not ok'} {number} {test.id()}{skip}", flush=True
        )
    return failed


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
