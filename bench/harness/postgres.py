# SPDX-License-Identifier: GPL-2.0
"""PostgreSQL's shared buffers, from a cold start, under pgbench's reads with no pause."""

from dataclasses import replace
from operator import sub

from . import cases
from .cases import CACHE, CLEAN, Case, Policy, Workload
from .matrix import FAULT_TIME, REQUESTS, SLOW_FAULTS
from .report import Column, Table, figure
from .runs import Figures
from .services import MEMORY, PEAK
from .targets import Target

BOOTS = 3
SECONDS = 10
CLIENTS = 4
# The tables and indexes of cluster.py fill seven eighths of it.
BUFFERS_MIB = 256

# In a guest, WORK is a tmpfs without huge pages: the instruction clock cannot time a disk.
_SETUP = """
    cp -R "$CLUSTER" $WORK/cluster
    chown -R nobody $WORK/cluster
    chmod o+x $WORK"""
# The server refuses root. With a pidfile that is absent, no other server counts as this one.
_SERVER = (
    "start-stop-daemon -S -c nobody -p $WORK/absent -x $POSTGRES/postgres --"
    " -D $WORK/cluster -k $WORK/cluster --listen_addresses="
    f" --huge_pages=off --shared_buffers=$(({BUFFERS_MIB} * SCALE))MB"
)
_PGBENCH = (
    "$POSTGRES/pgbench -h $WORK/cluster -U bench --select-only --no-vacuum --random-seed=1"
    f" --client={CLIENTS} --time={SECONDS + 1} --log postgres"
)
POSTGRES = Workload(
    "postgres",
    f"""
    mkdir $CGROUP
    cd $WORK/cluster
    counters before
    pgbench-run $CGROUP {SECONDS} "$launch {_SERVER}" "{_PGBENCH}" 2>$WORK/log ||
        {{ cat $WORK/log >&2; exit 1; }}
    counters after""",
    programs=("postgres",),
    setup=_SETUP,
)


def _with_shmem(policy: Policy, setting: str) -> Policy:
    return replace(policy, settings=f"{policy.settings}\necho {setting} >$THP/shmem_enabled")


NEVER = _with_shmem(cases.NEVER, "never")
ALWAYS = _with_shmem(cases.ALWAYS, "always")
AUTO = _with_shmem(cases.AUTO, "advise")
POLICIES = (NEVER, ALWAYS, AUTO)
MEMORIES = (CLEAN, CACHE)

CASES = [Case(POSTGRES, memory, policy, BOOTS) for memory in MEMORIES for policy in POLICIES]


def _rate(figures: Figures) -> float:
    return 1e9 * figures["transactions"] / figures["run_ns"]


def _late_rate(figures: Figures) -> float:
    return 2e9 * figures["late_transactions"] / figures["run_ns"]


RATE = Column("Transactions a second", _rate)

TABLES = [
    Table(
        "PostgreSQL",
        (POSTGRES,),
        (
            RATE,
            Column("Transactions a second, in the second half", _late_rate),
            Column("The server's start, ms", figure("start_ns", 1e6)),
            Column("Faults", figure("faults")),
            SLOW_FAULTS,
            Column("Faults ≥ 1 ms", figure("faults_over_1000us")),
            FAULT_TIME,
            *(replace(column, title=f"Latency: {column.title}") for column in REQUESTS),
            Column("Shared memory huge: mean, %", figure("huge_percent")),
            Column(f"Shared memory huge at {SECONDS} s, %", figure(f"huge_percent_{SECONDS}s")),
            Column(f"Mapped as huge at {SECONDS} s, %", figure("mapped_huge_percent")),
            MEMORY,
            PEAK,
            Column("Background CPU, ms", figure("background_ns", 1e6)),
        ),
        POLICIES,
    )
]


def _targets(where: str) -> list[Target]:
    ours, always, never = (f"{where}/{policy.name}" for policy in (AUTO, ALWAYS, NEVER))
    return [
        Target(
            ours,
            "Transactions a second, % over `always`",
            RATE.measure,
            -2,
            at_least=True,
            controls=(always,),
        ),
        Target(
            ours,
            "Faults ≥ 50 µs over `never`'s",
            SLOW_FAULTS.measure,
            0,
            controls=(never,),
            compare=sub,
        ),
    ]


TARGETS = [target for memory in MEMORIES for target in _targets(f"{POSTGRES.name}/{memory.name}")]
