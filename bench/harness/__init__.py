# SPDX-License-Identifier: GPL-2.0
"""Runs benchmarks in fresh guests and reports them."""
