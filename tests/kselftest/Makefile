# SPDX-License-Identifier: GPL-2.0
# In a kernel tree:  make -C tools/testing/selftests TARGETS=cbmm
# Elsewhere:         make KSRC=<kernel tree> O=<directory> [CROSS_COMPILE=<prefix>]

include lib/rules.mk
