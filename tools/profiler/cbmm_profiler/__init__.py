# SPDX-License-Identifier: GPL-2.0
"""The verbs of the cbmm command that make and draw profiles."""
