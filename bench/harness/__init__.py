# SPDX-License-Identifier: GPL-2.0
"""Runs benchmarks in fresh guests and reports them."""

import sys
from pathlib import Path

# For vm_harness, which the tests use too
sys.path.append(str(Path(__file__).resolve().parents[2] / "scripts"))
