# SPDX-License-Identifier: GPL-2.0
"""Learned benefits: which half of a busy process becomes huge, and what finding out costs."""

from .cases import AUTO, CACHE, CLEAN, LATENCY, Workload, cases
from .report import Column, Table, figure
from .targets import Target

SECONDS = 10

HALVES = Workload("halves", f"$launch halves 256 {SECONDS}")
LARGE_HALVES = Workload("large-halves", f"$launch halves 2560 {SECONDS}", 3584)

CASES = [
    *cases(HALVES, CLEAN, 3, AUTO, LATENCY),
    *cases(HALVES, CACHE, 3, AUTO, LATENCY),
    *cases(LARGE_HALVES, CLEAN, 3, AUTO, LATENCY),
]

USED = Column(f"The half in use: huge at {SECONDS} s, %", figure("used_huge_percent"))
IDLE = Column("The idle half, %", figure("idle_huge_percent"))
SAMPLING = Column("All kernel workers, % of the CPU", figure("workers_percent"), 3)

TABLES = [Table("Learned benefits", (HALVES, LARGE_HALVES), (USED, IDLE, SAMPLING))]

TARGETS = [
    Target(case.name, column.title, column.measure, limit, at_least=column is USED)
    for case in CASES
    for column, limit in ((USED, 90), (IDLE, 10), (SAMPLING, 0.5))
    if case.policy == AUTO and (case.workload == HALVES or column is not USED)
]
