# SPDX-License-Identifier: GPL-2.0
include ../kselftest/lib/rules.mk
