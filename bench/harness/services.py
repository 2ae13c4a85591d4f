# SPDX-License-Identifier: GPL-2.0
"""Whole runs of services that never pause, with no recording, in modelled time."""

from dataclasses import replace

from . import modelled
from .cases import (
    ALWAYS,
    AUTO,
    CACHE,
    CLEAN,
    FRAGMENTED,
    LATENCY,
    NEVER,
    ONLY_64K,
    Case,
    Policy,
    Workload,
    with_defrag_mode,
)
from .machine import SERVICES
from .matrix import TUNED, WHOLE_RECORDING
from .report import HARDWARE, Column, Table, figure, if_measured
from .targets import Target

BOOTS = 3


def _service(name: str, command: str, loads: int, serves: int) -> Workload:
    """In `command`, the braces take the numbers of requests that load and that serve."""
    command = command.format(f"$(({loads} * SCALE))", f"$(({serves} * SCALE))")
    script = f"mkdir $CGROUP\nwhole-run $CGROUP $launch {command}"
    return Workload(name, script, 1024, ("--tlb",), (name,) if name in SERVICES else (), command)


WORKLOADS = (
    _service("go", "$SERVICES/go/sessions -loads {} -serves {}", 2000, 60_000),
    # G1, which a JVM picks by itself only if it has two CPUs
    _service(
        "jvm",
        "$SERVICES/jvm/bin/java -XX:+UseG1GC -Xmx$((256 * SCALE))m -XX:-UsePerfData"
        " -cp $SERVICES/jvm Sessions {} {}",
        2000,
        50_000,
    ),
    _service(
        "python",
        "$SERVICES/python/bin/python3 -I -S $SERVICES/python/dictionaries.py {} {}",
        4000,
        32_000,
    ),
    _service("moving", "moving {} {}", 4096, 80_000),
)
MEMORIES = (CLEAN, FRAGMENTED, CACHE)


def _mix(name: str, base: Policy, *kib: int) -> Policy:
    sizes = "".join(f"\necho always >$THP/hugepages-{each}kB/enabled" for each in kib)
    return replace(base, name=f"mix-{name}", settings=base.settings + sizes)


# A fault compacts for its huge page, though not as doggedly as after MADV_HUGEPAGE.
DIRECT = Policy("direct", stock=True, settings="echo always >$THP/defrag")
DEFRAG = with_defrag_mode(TUNED, "defrag")
# The standings show the best of these for each workload.
MIXES = (
    _mix("64k-tuned", TUNED, 64),
    _mix("all-tuned", TUNED, 16, 32, 64, 128, 256, 512, 1024),
)
RIVALS = (NEVER, ALWAYS, TUNED, DIRECT, DEFRAG, ONLY_64K)
POLICIES = (*RIVALS, *MIXES, AUTO)
# Reported, but not in the standings
ALTERNATIVES = (LATENCY, WHOLE_RECORDING)

CASES = [
    Case(workload, memory, policy, BOOTS)
    for workload in WORKLOADS
    for memory in MEMORIES
    for policy in (*POLICIES, *ALTERNATIVES)
]

TIME = Column("Time, ms (modelled, unless on hardware)", lambda each: modelled.time_ns(each) / 1e6)
TAIL = Column("Requests: 99.9%, µs (without modelled walks)", figure("request_p999_ns", 1e3))
MEMORY = Column("Memory with the pool: mean, MiB", figure("memory_mean", 1 << 20), 1)
PEAK = Column("Memory with the pool: peak, MiB", figure("memory_peak", 1 << 20), 1)
FILL = Column("The fill, % of time", lambda each: 100 * each["fill_ns"] / modelled.time_ns(each), 1)

TABLES = [
    Table(
        "Services",
        WORKLOADS,
        (
            TIME,
            TAIL,
            MEMORY,
            PEAK,
            Column("On the machine's clock, ms", figure("run_ns", 1e6)),
            FILL,
            Column("Background CPU, ms", figure("background_ns", 1e6)),
            Column("Modelled walks, millions", if_measured("walks", 1e6), 2),
            Column("Huge, mean %", figure("huge_percent")),
            Column("Requests: median, µs", figure("request_p50_ns", 1e3)),
            Column("Requests: worst, ms", figure("request_worst_ns", 1e6), 1),
            *HARDWARE,
        ),
        (*POLICIES, *ALTERNATIVES),
    )
]
# Are the runs long enough? standings.py judges the rest.
TARGETS = [
    Target(case.name, FILL.title, FILL.measure, 10) for case in CASES if case.policy == NEVER
]
TARGETS += [
    Target(
        case.name,
        f"`auto`'s {what}, % over the recorded profile's",
        column.measure,
        limit,
        controls=(replace(case, policy=WHOLE_RECORDING).name,),
        in_grid=True,
    )
    for case in CASES
    if case.policy == AUTO
    for what, column, limit in (("time", TIME, 3), ("mean memory", MEMORY, 0))
]
