# SPDX-License-Identifier: GPL-2.0
"""Make a profile from one run: sample the memory, price it, and name its regions."""
