# SPDX-License-Identifier: GPL-2.0
"""Three ways to learn, from accessed bits, which resident pages are in use."""
