# SPDX-License-Identifier: GPL-2.0
"""What is measured. A case is a workload, in a state of memory, under a policy."""

from dataclasses import dataclass, replace

from .machine import Guest

LOW_LATENCY_ROWS = ("huge,any,,,10ms", "stall,,,,50us")


@dataclass(frozen=True)
class Workload:
    """A script in which `launch` runs a program under the policy."""

    name: str
    script: str


@dataclass(frozen=True)
class Memory:
    name: str
    script: str = ""


@dataclass(frozen=True)
class Policy:
    name: str
    stock: bool = False
    settings: str = ""
    profile: tuple[str, ...] = ()
    boot_options: str = ""

    def script(self) -> str:
        if not self.profile:
            return f"{self.settings}\nlaunch="
        return (
            f"{self.settings}\nprintf '%s\\n' {' '.join(self.profile)} >/tmp/profile.csv\n"
            "launch='cbmm run /tmp/profile.csv --'"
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

    def guest(self) -> Guest:
        script = "\n".join((self.memory.script, self.policy.script(), self.workload.script))
        return Guest(script, self.policy.stock, self.policy.boot_options)


def _paced_fill(name: str, options: str) -> Workload:
    return Workload(
        name,
        f"""
        trace_own_work
        counters before
        $launch fill -w 10 {options}
        counters after
        count_own_work""",
    )


def _neighbour(name: str, background: str) -> Workload:
    return Workload(name, f"{background}\ncounters before\nneighbour\ncounters after")


def _estimates(action: str, point: str) -> Workload:
    script = f"$launch fill -m 600 -w 5 >/dev/null\ncount_estimates {action} {point}"
    return Workload(f"{action}-estimates", script)


FILL = _paced_fill("fill", "")
ADVISED_FILL = _paced_fill("advised-fill", "-a")
BASE_FAULTS = Workload("base-faults", "$launch fill")
# The first fill takes the blocks that are still free, so that promotion must compact.
BESIDE_PROMOTION = _neighbour("beside-promotion", "hold fill -k -m 80\nhold $launch fill -k")
BESIDE_PREZEROING = _neighbour("beside-prezeroing", "hold $launch nibble")
ZERO_ESTIMATES = _estimates("zero", "fault")
COLLAPSE_ESTIMATES = _estimates("collapse", "promote")

CLEAN = Memory("clean")
# On one CPU, proactive compaction shows as stalls of 4 ms whatever the policy.
FRAGMENTED = Memory("fragmented", "echo 0 >/proc/sys/vm/compaction_proactiveness\nhold fragment")

_NEVER = "echo never >$THP/enabled\n"

NEVER = Policy("never", stock=True, settings=_NEVER)
ALWAYS = Policy("always", stock=True)
ONLY_64K = Policy("64k", stock=True, settings=_NEVER + "echo always >$THP/hugepages-64kB/enabled")
DEFER = Policy("defer", stock=True, settings="echo defer >$THP/defrag")
FAST_KHUGEPAGED = Policy(
    "fast-khugepaged",
    stock=True,
    settings="""
    echo 0 >$THP/khugepaged/max_ptes_none
    echo 100 >$THP/khugepaged/alloc_sleep_millisecs
    echo 100 >$THP/khugepaged/scan_sleep_millisecs""",
)

CBMM = Policy("cbmm", profile=LOW_LATENCY_ROWS)
NO_BACKGROUND = replace(
    CBMM,
    name="cbmm-no-background",
    settings="for model in prezero promote compact; do echo 0 >$CBMM/models/$model; done",
)
ZERO_IN_FAULT = Policy(
    "cbmm-zero-in-fault", settings="echo 0 >$CBMM/models/prezero", profile=("huge,any,,,10ms",)
)
COLLAPSE_ONLY = Policy("cbmm-collapse-only", profile=("huge,any,,,10ms", "stall,,,,0"))

ALWAYS_INIT = replace(ALWAYS, name="always-init-on-alloc", boot_options="init_on_alloc=1")
CBMM_INIT = replace(CBMM, name="cbmm-init-on-alloc", boot_options="init_on_alloc=1")

UNPROFILED = Policy("unprofiled", settings=_NEVER)
# The hooks are patched out until some process has a profile.
BESIDE_A_PROFILE = Policy(
    "unprofiled-beside-a-profile",
    settings=_NEVER + "echo huge,any,,,0 >/tmp/other.csv\n"
    "hold cbmm run /tmp/other.csv -- fill -k -m 2",
)
FAULT_EVENT = Policy(
    "unprofiled-fault-event", settings=_NEVER + "echo 1 >$TRACING/events/cbmm/fault/enable"
)
FAULT_HISTOGRAMS = Policy(
    "unprofiled-fault-histograms", settings=_NEVER + "echo 1 >$CBMM/fault_histograms"
)


def _cases(workload: Workload, memory: Memory, boots: int, *policies: Policy) -> list[Case]:
    return [Case(workload, memory, policy, boots) for policy in policies]


CASES = [
    *_cases(FILL, CLEAN, 3, NEVER, ALWAYS, ONLY_64K, CBMM, ALWAYS_INIT, CBMM_INIT),
    *_cases(FILL, FRAGMENTED, 3, NEVER, ALWAYS, DEFER),
    *_cases(FILL, FRAGMENTED, 5, FAST_KHUGEPAGED),
    *_cases(FILL, FRAGMENTED, 10, CBMM),
    *_cases(ADVISED_FILL, FRAGMENTED, 5, ALWAYS),
    *_cases(ADVISED_FILL, FRAGMENTED, 10, CBMM),
    *_cases(BESIDE_PROMOTION, FRAGMENTED, 2, NO_BACKGROUND, CBMM),
    *_cases(BESIDE_PREZEROING, CLEAN, 2, NO_BACKGROUND, CBMM),
    *_cases(ZERO_ESTIMATES, CLEAN, 2, ZERO_IN_FAULT),
    *_cases(COLLAPSE_ESTIMATES, CLEAN, 2, COLLAPSE_ONLY),
    *_cases(
        BASE_FAULTS, CLEAN, 2, NEVER, UNPROFILED, BESIDE_A_PROFILE, FAULT_EVENT, FAULT_HISTOGRAMS
    ),
]
