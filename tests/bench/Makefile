# SPDX-License-Identifier: GPL-2.0
# The guest cannot write to the build directory, so build there what bench/run would.

all:
	$(MAKE) -C ../../bench/guest O=$(abspath $(O)/../../bench)

.PHONY: all
