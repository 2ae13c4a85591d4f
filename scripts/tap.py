# SPDX-License-Identifier: GPL-2.0
"""Turn the output of a test program into results. Silence is a failure."""

import re
from dataclasses import dataclass
from enum import Enum

PLAN = re.compile(r"1\.\.(\d+)\s*(?:#\s*(.*))?")
TEST_LINE = re.compile(r"(\s*)(not )?ok\b\s*\d*\s*(?:- )?(.*)")
# A known failure tests as little as a skip does.
SKIP_DIRECTIVE = re.compile(r"#\s*(?:SKIP|XFAIL|TODO)\S*\s*", re.IGNORECASE)
CONSOLE_STAMP = re.compile(r"^(?:\[[^]]*\])+ ?", re.MULTILINE)
KSFT_SKIP = 4


class Outcome(Enum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Result:
    program: str
    name: str
    outcome: Outcome


def failure(program: str, cause: str) -> Result:
    return Result(program, cause, Outcome.FAILED)


def parse_test_line(program: str, failed: bool, description: str) -> Result:
    name, *reason = SKIP_DIRECTIVE.split(description, maxsplit=1)
    if failed:
        return failure(program, description or "not ok")
    if reason:
        # ksft_test_result_skip() puts the name where the reason belongs.
        return Result(program, name.strip() or reason[0], Outcome.SKIPPED)
    return Result(program, name, Outcome.PASSED)


def parse_tap(program: str, output: str) -> list[Result]:
    results = []
    plans = []
    count = 0
    for line in output.splitlines():
        if plan := PLAN.fullmatch(line):
            plans.append(plan)
        elif line.startswith("Bail out!"):
            results.append(failure(program, line))
        elif test := TEST_LINE.fullmatch(line):
            result = parse_test_line(program, bool(test[2]), test[3])
            is_subtest = bool(test[1])
            count += not is_subtest
            if not is_subtest or result.outcome is not Outcome.PASSED:
                results.append(result)

    if len(plans) != 1:
        results.append(failure(program, f"printed {len(plans)} TAP plans, not 1"))
    elif count != int(plans[0][1]):
        results.append(failure(program, f"planned {plans[0][1]} tests, reported {count}"))
    elif count == 0:
        results.append(Result(program, plans[0][2] or "no tests", Outcome.SKIPPED))
    return results


def parse_unittest(program: str, output: str, count: int) -> list[Result]:
    """Count from the summary, which unittest prints at any verbosity."""
    summary = output.rstrip().rpartition("\n")[2]
    totals = {kind: int(number) for kind, number in re.findall(r"(\w+)=(\d+)", summary)}
    failed = sorted(set(re.findall(r"^(?:FAIL|ERROR): (\w+ \(\S+\))", output, re.MULTILINE)))
    skipped = totals.get("skipped", 0)
    results = [failure(program, name) for name in failed]
    results += [Result(program, "a unittest case", Outcome.SKIPPED)] * skipped
    results += [Result(program, "", Outcome.PASSED)] * (count - len(results))
    return results or [failure(program, "ran no tests")]


def parse_host_output(program: str, output: str) -> list[Result]:
    if summary := re.search(r"^Ran (\d+) tests? in ", output, re.MULTILINE):
        return parse_unittest(program, output, int(summary[1]))
    return parse_tap(program, output)


def parse_kunit(suite: str, console: str) -> list[Result]:
    text = CONSOLE_STAMP.sub("", console.replace("\r", ""))
    section = re.search(
        rf"^ +# Subtest: {suite}\n(.*?)^(not )?ok \d+ {suite}\b", text, re.MULTILINE | re.DOTALL
    )
    if not section:
        return [failure(suite, "the KUnit suite is missing from the boot log")]
    results = parse_tap(suite, re.sub(r"^ {4}", "", section[1], flags=re.MULTILINE))
    return with_status(suite, results, 1 if section[2] else 0)


def with_status(program: str, results: list[Result], status: int) -> list[Result]:
    """Add a failure for an exit status that the results do not account for."""
    outcomes = {result.outcome for result in results}
    all_skipped = status == KSFT_SKIP and outcomes == {Outcome.SKIPPED}
    if status == 0 or all_skipped or Outcome.FAILED in outcomes:
        return results
    return [*results, failure(program, f"exited with status {status}")]
