# SPDX-License-Identifier: GPL-2.0
"""What is measured. A case is a workload, in a state of memory, under a policy."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .machine import DEFRAG_MODE, Guest

# Gives the rows that were recorded for a program.
Recorded = Callable[[str], Sequence[str]]


@dataclass(frozen=True)
class Workload:
    """A script in which `$launch` runs a program under the policy."""

    name: str
    script: str
    memory_mb: int = 1024
    vm_options: tuple[str, ...] = ()
    # Those of guest/programs.sh or of services/ that it runs, or postgres.
    programs: tuple[str, ...] = ()
    # What follows `$launch`, if the workload is recorded as a whole
    command: str = ""
    # Runs before memory is put into its state.
    setup: str = ""


@dataclass(frozen=True)
class Memory:
    name: str
    script: str = ""
    # Runs once the policy's settings are made.
    late_script: str = ""
    vm_options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Policy:
    name: str
    stock: bool = False
    settings: str = ""
    profile: tuple[str, ...] = ()
    boot_options: str = ""
    # Makes a program's profile from the recordings.
    derive: Callable[[Recorded, str], Sequence[str]] | None = None
    preset: str = ""

    def script(self) -> str:
        if self.preset:
            return f'{self.settings}\nlaunch="cbmm run {self.preset} --"'
        if not self.profile:
            return f"{self.settings}\nlaunch="
        return (
            f"{self.settings}\n{_save('profile', self.profile)}\n"
            'launch="cbmm run $WORK/profile.csv --"'
        )


@dataclass(frozen=True)
class Case:
    workload: Workload
    memory: Memory
    policy: Policy
    boots: int

    @property
    def name(self) -> str:
        return f"{self.workload.name}/{self.memory.name}/{self.policy.name}"

    def guest(self, recorded: Recorded | None = None) -> Guest:
        workload, memory, policy = self.workload, self.memory, self.policy
        steps = [memory.script, policy.script(), memory.late_script]
        if workload.setup:
            steps.insert(0, workload.setup)
        if policy.derive:
            assert recorded
            names = (workload.name,) if workload.command else workload.programs
            steps += [_save(each, policy.derive(recorded, each)) for each in names]
            if workload.command:
                steps.append(f'launch="cbmm run $WORK/{workload.name}.csv --"')
        options = ("--memory", str(workload.memory_mb), *workload.vm_options, *memory.vm_options)
        return Guest(
            "\n".join((*steps, workload.script)),
            policy.stock,
            policy.boot_options,
            vm_options=options,
            programs=workload.programs,
        )


def _save(name: str, rows: Sequence[str]) -> str:
    return f"printf '%s\\n' {shlex.join(rows)} >$WORK/{name}.csv"


def cases(workload: Workload, memory: Memory, boots: int, *policies: Policy) -> list[Case]:
    return [Case(workload, memory, policy, boots) for policy in policies]


def with_init_on_alloc(policy: Policy) -> Policy:
    return replace(policy, name=f"{policy.name}-init-on-alloc", boot_options="init_on_alloc=1")


def with_defrag_mode(policy: Policy, name: str) -> Policy:
    """From boot on, as its manual advises. A kernel that lacks it would only log the option."""
    settings = f"{policy.settings}\ngrep -qx 1 /proc/sys/vm/defrag_mode"
    options = f"{policy.boot_options} {DEFRAG_MODE}".lstrip()
    return replace(policy, name=name, settings=settings, boot_options=options)


def without_mglru(policy: Policy) -> Policy:
    settings = f"{policy.settings}\necho n >/sys/kernel/mm/lru_gen/enabled"
    return replace(policy, name=f"{policy.name}-no-mglru", settings=settings)


Variant = Callable[[Policy], Policy]
# A policy with init_on_alloc=0, and with 1
INIT_ON_ALLOC: tuple[Variant, ...] = (lambda policy: policy, with_init_on_alloc)
# With MGLRU, as the kernel boots, and without
MGLRU: tuple[Variant, ...] = (lambda policy: policy, without_mglru)


def without_models(*models: str) -> str:
    return "".join(f"echo 0 >$CBMM/models/{model}\n" for model in models)


# On one CPU, proactive compaction shows as stalls of 4 ms whatever the policy.
_NOT_PROACTIVE = "echo 0 >/proc/sys/vm/compaction_proactiveness"
_FRAGMENT = f"{_NOT_PROACTIVE}\nhold fragment"

CLEAN = Memory("clean")
SPARSE = Memory("one-in-512", f"{_FRAGMENT} sparse")
FRAGMENTED = Memory("fragmented", _FRAGMENT)
PINNED = Memory("pinned", f"{_FRAGMENT} pinned")
# Filled late, since turning THP off lowers the watermarks.
CACHE = Memory("cache", _NOT_PROACTIVE, "hold cache $DISK", ("--disk", "16"))

THP_NEVER = "echo never >$THP/enabled\n"
THP_MADVISE = "echo madvise >$THP/enabled\n"

NEVER = Policy("never", stock=True, settings=THP_NEVER)
ALWAYS = Policy("always", stock=True)
ONLY_64K = Policy(
    "64k", stock=True, settings=THP_NEVER + "echo always >$THP/hugepages-64kB/enabled"
)
DEFER = Policy("defer", stock=True, settings="echo defer >$THP/defrag\n")
FAST_KHUGEPAGED = Policy(
    "fast-khugepaged",
    stock=True,
    settings="""
    echo 0 >$THP/khugepaged/max_ptes_none
    echo 100 >$THP/khugepaged/alloc_sleep_millisecs
    echo 100 >$THP/khugepaged/scan_sleep_millisecs""",
)
CBMM = Policy("cbmm", profile=("huge,any,,,10ms", "stall,,,,50us"))
COLLAPSE_ONLY = Policy("cbmm-collapse-only", profile=("huge,any,,,10ms", "stall,,,,0"))
LATENCY = Policy("latency", preset="latency")
AUTO = Policy("auto", preset="auto")
