# SPDX-License-Identifier: GPL-2.0
# Usage: make O=DIRECTORY [CROSS_COMPILE=PREFIX] [all] [client]

# The client needs the host's libraries, so it is built only on request.
PROGRAMS := $(addprefix $(O)/,$(filter-out client,$(basename $(wildcard *.c))))
LINK := -static
PROC_MEMORY := ../../tests/kselftest/lib
FAULT_TIMER := ../../tools/profile-loader/compare

all: $(PROGRAMS)
client: $(O)/client

$(O)/client: LINK := -lhiredis -lmemcached

$(O)/%: %.c $(wildcard *.h) ../tlb/query.h $(PROC_MEMORY)/proc_memory.h \
		$(FAULT_TIMER)/fault_timer.h Makefile
	mkdir -p $(O)
	$(CROSS_COMPILE)gcc -O2 -Wall -Wextra -I$(PROC_MEMORY) -I$(FAULT_TIMER) -s -o $@ $< $(LINK)

.PHONY: all client
