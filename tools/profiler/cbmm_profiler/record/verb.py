# SPDX-License-Identifier: GPL-2.0
"""cbmm record."""

import argparse
from functools import partial
from pathlib import Path

from ..costs import measure_costs
from ..messages import note
from ..output import add_output_option, check_output
from ..profile import Profile
from ..units import count_argument, seconds_argument, time_argument
from .benefit import price_accesses, price_misses
from .report import Method, make_profile
from .session import Options, Outcome, deferred_signals, record
from .target import Attached, Launched, Target, as_typed
from .trackers.choice import TRACKERS

DEFAULT_REPEATS = 3
DEFAULT_MEASUREMENTS = Path("cbmm-sweep.csv")
ONLY_WITH_SWEEP = ("repeats", "measurements")
NOT_WITH_SWEEP = ("pid", "duration", "stall")


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="cbmm record",
        usage="%(prog)s [OPTION]... -- COMMAND...\n       %(prog)s [OPTION]... -p PID",
        description="Make a profile from a run of COMMAND, or from a running process.",
        epilog="Without -o, the profile is printed and COMMAND's output goes to standard error."
        " Ctrl-C ends the recording and keeps what was seen. See cbmm-record(1).",
    )
    add = parser.add_argument
    add_output_option(parser)
    add("-p", "--pid", type=count_argument, help="watch this process and its descendants")
    add("-d", "--duration", type=seconds_argument, metavar="T", help="stop after T, such as 30s")
    add(
        "--stall",
        type=partial(time_argument, bare_unit_ns=1),
        metavar="T",
        help="let no fault wait longer than T for a large page, such as 50us",
    )
    add(
        "--interval",
        type=seconds_argument,
        metavar="T",
        help="pause for T between samples (default: long enough to keep their cost small)",
    )
    add("--tracker", choices=TRACKERS, help="how to see accesses (default: the first available)")
    add("--sweep", type=count_argument, metavar="N", help="measure N slices, each in its own runs")
    add(
        "--repeats",
        type=count_argument,
        metavar="N",
        help=f"runs of each slice (default: {DEFAULT_REPEATS})",
    )
    add(
        "--measurements",
        type=Path,
        metavar="FILE",
        help=f"the sweep's results, from which it resumes (default: {DEFAULT_MEASUREMENTS})",
    )
    add("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)

    options = parser.parse_args(arguments)
    if options.command[:1] == ["--"]:
        del options.command[0]
    if bool(options.command) == bool(options.pid):
        parser.error("give either a command or -p PID")
    for name in NOT_WITH_SWEEP if options.sweep else ONLY_WITH_SWEEP:
        if getattr(options, name) is not None:
            parser.error(f"--{name} {'does not go with' if options.sweep else 'needs'} --sweep")
    return options


def price(outcome: Outcome, target: Target, options: argparse.Namespace) -> tuple[Profile, str]:
    programs = outcome.recording.programs
    note("measuring what faults and TLB misses cost on this machine")
    costs = measure_costs(max(program.peak_resident for program in programs))
    for program in programs:
        (price_misses if outcome.miss_events else price_accesses)(program, costs)
        program.executable = as_typed(program.executable, options.command)
    method = Method(target.description, outcome.tracker, costs, outcome.miss_events)
    return make_profile(outcome.recording, method, options.stall)


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    sampling = Options(options.duration, options.interval, options.tracker)
    if options.sweep:
        from ..sweep.runner import Sweep

        measurements = options.measurements or DEFAULT_MEASUREMENTS
        check_output(options.output, measurements)
        sweep = Sweep(options.command, options.sweep, measurements, bool(options.output))
        sweep.run(options.repeats or DEFAULT_REPEATS, sampling).save(options.output)
        return 0

    check_output(options.output)
    target: Target = (
        Attached(options.pid) if options.pid else Launched(options.command, bool(options.output))
    )
    outcome = record(target, sampling)
    # Ctrl-C now ends only the measuring of costs, for which there are priors.
    with deferred_signals():
        profile, verdict = price(outcome, target, options)
    profile.save(options.output)
    note(verdict)
    if target.exit_status and not outcome.interrupted:
        note(f"the command ended with status {target.exit_status}, so this run may not be typical")
        return target.exit_status
    return 0
