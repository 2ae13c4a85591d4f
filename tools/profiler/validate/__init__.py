# SPDX-License-Identifier: GPL-2.0
"""The measurements behind docs/profiling.md. The script named run starts them."""
