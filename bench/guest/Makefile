# SPDX-License-Identifier: GPL-2.0
# Usage: make O=DIRECTORY [CROSS_COMPILE=PREFIX]

PROGRAMS := $(addprefix $(O)/,fill fragment neighbour nibble)

all: $(PROGRAMS)

$(O)/%: %.c common.h Makefile
	mkdir -p $(O)
	$(CROSS_COMPILE)gcc -O2 -Wall -Wextra -static -s -o $@ $<

.PHONY: all
