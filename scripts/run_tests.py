#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Run the host tests, KUnit and the guests in tests/*/boots: see docs/development.md."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import tap
import vm_harness
from tap import Outcome, Result
from vm_harness import BASE, BUILD, HOST_ARCH, ROOT, SCRIPTS, Boot, Step

TESTS = ROOT / "tests"
ARCHES = ("x86_64", "arm64")
FLAVORS = ("test", "debug", "bpf", "containers")
BASES = {path.name for path in ROOT.glob("patches/[0-9]*")}
KUNIT_SUITES = ("cbmm_growth", "cbmm_models", "cbmm_parser", "cbmm_usage")
HOST_TIMEOUT_S = 600
# Each guest takes up to a GiB of the host's memory.
MAX_JOBS = 4
# A trap by a breakpoint that is no longer in memory: a CPU of QEMU has run a stale translation.
STALE_BREAKPOINT = re.compile(r"Oops: int3(?:.*\n){1,5}?.*Code: .* (?!cc)\w\w <")
MAX_REBOOTS = 3

# What a part of the tests printed, and its results
Report = tuple[str, list[Result]]


@dataclass(frozen=True)
class Target:
    """The kernel under test."""

    arch: str
    flavor: str
    kernel: Path
    kvm: bool

    @property
    def output(self) -> Path:
        return BUILD / self.arch

    def matches(self, arches: str, flavors: str) -> bool:
        """Among the flavours may be bases, and then it must be one of those."""
        words = set(flavors.split())
        # A misspelt name would otherwise drop its tests without a word.
        if not set(arches.split()) <= set(ARCHES) or not words <= {*FLAVORS, *BASES}:
            sys.exit(f"unknown architecture or flavour in '{arches} | {flavors}'")
        for_this_base = BASE in words or not words & BASES
        return self.arch in arches.split() and self.flavor in words and for_this_base


@dataclass(frozen=True)
class Guest:
    directory: Path
    name: str
    options: list[str]
    programs: list[str]

    @property
    def title(self) -> str:
        return f"{self.directory.name}/{self.name}"


def read_table(path: Path, width: int) -> Iterator[list[str]]:
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            fields = [field.strip() for field in line.split("|")]
            if len(fields) != width:
                sys.exit(f"{path}:{number}: expected {width} fields separated by '|'")
            yield fields


def list_guests(target: Target) -> list[Guest]:
    return [
        Guest(path.parent, name, shlex.split(options), programs.split())
        for path in sorted(TESTS.glob("*/boots"))
        for name, arches, flavors, options, programs in read_table(path, 5)
        if target.matches(arches, flavors)
    ]


def list_expected_skips(target: Target) -> list[tuple[str, str]]:
    return [
        (program, pattern)
        for path in TESTS.glob("*/expected-skips")
        for arches, flavors, program, pattern in read_table(path, 4)
        if target.matches(arches, flavors)
    ]


def run_host_test(target: Target, script: Path) -> Report:
    program = script.parent.name
    env = {"BUILD": str(BUILD), "ARCH": target.arch, "CBMM": str(target.output / "bin/cbmm")}
    done = subprocess.run(
        ["timeout", str(HOST_TIMEOUT_S), script],
        cwd=ROOT,
        env=os.environ | env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    results = tap.parse_host_output(program, done.stdout)
    return done.stdout, tap.with_status(program, results, done.returncode)


def boot(
    target: Target, title: str, options: list[str], steps: list[Step]
) -> tuple[Boot, list[Result]]:
    """Return what the guest did, and a failure if the boot itself went wrong."""
    log = console_log(target, title)
    if target.kvm and "instruction" not in options:
        options = ["--kvm", *options]
    attempt = partial(
        vm_harness.boot,
        target.kernel,
        target.arch,
        options,
        steps=steps,
        log=log,
        kunit=title == "kunit",
        capture_stderr=True,
        cwd=ROOT,
    )
    done = attempt()
    for _ in range(MAX_REBOOTS):
        console = log.read_text(errors="replace") if done.failure and log.exists() else ""
        if not STALE_BREAKPOINT.search(console):
            break
        print(f"{title}: QEMU ran a stale breakpoint; booting again", flush=True)
        done = attempt()
    return done, [tap.failure(title, f"{done.failure}; see {log}")] if done.failure else []


def console_log(target: Target, title: str) -> Path:
    return target.output / f"logs-{target.flavor}" / f"{title.replace('/', '-')}.log"


def run_kunit(target: Target) -> Report:
    done, results = boot(target, "kunit", [], [])
    console = console_log(target, "kunit").read_text(errors="replace")
    for suite in KUNIT_SUITES:
        results += tap.parse_kunit(suite, console)
    return done.output, results


def run_guest(target: Target, guest: Guest) -> Report:
    built = target.output / "tests" / guest.directory.name
    options = [option.replace("$O", str(built)) for option in guest.options]
    steps = []
    for program in guest.programs:
        path = built / program if (built / program).exists() else guest.directory / program
        if "--host-root" in options:
            steps.append(Step(program, shlex.quote(str(path))))
        else:
            options += ["--add", f"{path}:/tests/{program}"]
            steps.append(Step(program, shlex.quote(f"/tests/{program}"), setup="cd /tests"))

    done, results = boot(target, guest.title, options, steps)
    for step in done.steps:
        if step.status is None:
            cause = "did not finish" if step.output else "did not start"
            results.append(tap.failure(step.name, cause))
        else:
            found = tap.parse_tap(step.name, step.output)
            results += tap.with_status(step.name, found, step.status)
    return done.output, results


def run_part(title: str, part: Callable[[], Report]) -> Report:
    started = time.monotonic()
    output, results = part()
    lines = (line for line in output.splitlines() if line.strip())
    return "\n".join([f"== {title}: {time.monotonic() - started:.0f} s", *lines]), results


def run_selected(target: Target, only: list[str]) -> list[Result]:
    def wanted(title: str) -> bool:
        return not only or title in only or title.partition("/")[0] in only

    guests = [guest for guest in list_guests(target) if wanted(guest.title)]
    parts: dict[str, Callable[[], Report]] = {"kunit": partial(run_kunit, target)}
    results = []
    for directory in sorted({guest.directory for guest in guests}):
        build = subprocess.run([SCRIPTS / "build-tests", target.arch, directory], check=False)
        if build.returncode:
            results.append(tap.failure(directory.name, "the test programs did not build"))
        else:
            inside = (guest for guest in guests if guest.directory == directory)
            parts |= {guest.title: partial(run_guest, target, guest) for guest in inside}
    if (target.arch, target.flavor) == (HOST_ARCH, "test"):
        for script in sorted(TESTS.glob("*/run")):
            parts[f"{script.parent.name}/run"] = partial(run_host_test, target, script)

    jobs = int(os.environ.get("JOBS") or os.cpu_count() or 1)
    with ThreadPoolExecutor(min(jobs, MAX_JOBS)) as pool:
        runs = [pool.submit(run_part, *part) for part in parts.items() if wanted(part[0])]
        try:
            for finished in as_completed(runs):
                output, part_results = finished.result()
                print(output, flush=True)
                results += part_results
        finally:
            pool.shutdown(cancel_futures=True)

    if not only and not guests:
        results.append(tap.failure("tests", "no file tests/*/boots lists a guest for this kernel"))
    return results or [tap.failure("tests", f"nothing is named {' or '.join(only)}")]


def report(results: list[Result], expected_skips: list[tuple[str, str]]) -> int:
    """Print what did not pass, then the totals. Return the number of failures."""
    passed = failed = 0
    for result in results:
        if result.outcome is Outcome.PASSED:
            passed += 1
        elif result.outcome is Outcome.FAILED:
            failed += 1
            print(f"FAILED {result.program}: {result.name}")
        elif any(
            result.program == program and fnmatchcase(result.name, pattern)
            for program, pattern in expected_skips
        ):
            print(f"skipped as expected {result.program}: {result.name}")
        else:
            failed += 1
            print(f"FAILED {result.program}: unexpected skip: {result.name}")
    print(f"{passed} passed, {failed} failed")
    return failed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--arch", choices=ARCHES, default="x86_64")
    parser.add_argument("--flavor", choices=FLAVORS, default="test")
    parser.add_argument("--kernel", type=Path, required=True)
    parser.add_argument("--kvm", action="store_true")
    parser.add_argument("only", nargs="*", help="kunit, DIRECTORY, or DIRECTORY/GUEST")
    arguments = parser.parse_args()

    target = Target(arguments.arch, arguments.flavor, arguments.kernel.resolve(), arguments.kvm)
    expected_skips = list_expected_skips(target)
    return 1 if report(run_selected(target, arguments.only), expected_skips) else 0


if __name__ == "__main__":
    sys.exit(main())
