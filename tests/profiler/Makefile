# SPDX-License-Identifier: GPL-2.0
O ?= $(abspath ../../build/host/tests/profiler)
CC = $(CROSS_COMPILE)gcc

all: $(O)/workload $(O)/in-guest

$(O)/in-guest: in-guest
	install -D $< $@

$(O)/workload: workload.c
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra -pthread -static -o $@ $<

.PHONY: all
