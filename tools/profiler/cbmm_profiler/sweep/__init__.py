# SPDX-License-Identifier: GPL-2.0
"""Make a profile from many runs, each with one slice of the memory huge."""
