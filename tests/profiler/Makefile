# SPDX-License-Identifier: GPL-2.0
O ?= $(abspath ../../build/host/tests/profiler)
CC = $(CROSS_COMPILE)gcc

$(O)/workload: workload.c
	@mkdir -p $(@D)
	$(CC) -O2 -Wall -Wextra -pthread -static -o $@ $<
