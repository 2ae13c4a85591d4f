# SPDX-License-Identifier: GPL-2.0
"""Every case, table and target. A suite is a module with CASES, TABLES and TARGETS."""

from . import (
    ageing,
    copying,
    full_cache,
    growth,
    learning,
    matrix,
    overhead,
    paced,
    postgres,
    services,
    tenants,
)
from .cases import Case
from .report import Table
from .targets import Target

SUITES = (
    services,
    postgres,
    learning,
    growth,
    copying,
    full_cache,
    tenants,
    paced,
    matrix,
    overhead,
    ageing,
)

CASES: list[Case] = [case for suite in SUITES for case in suite.CASES]
TABLES: list[Table] = [table for suite in SUITES for table in suite.TABLES]
TARGETS: list[Target] = [target for suite in SUITES for target in suite.TARGETS]

# With one boot each
QUICK = (
    *(f"grow-up/clean/{policy}" for policy in ("never", "always", "64k", "auto")),
    "fill/clean/always",
    "fill/clean/cbmm",
    "advised-fill/fragmented/*",
    "operations/clean/stock",
    "operations/clean/beside-a-profile",
    *(
        f"redis/{memory}/{policy}"
        for memory in ("clean", "fragmented")
        for policy in ("never", "always", "cbmm-50us")
    ),
)
