# SPDX-License-Identifier: GPL-2.0
# Builds $(O)/bin/cbmm. It needs a C compiler and libc, but no kernel tree.

VERSION := 1.0
ROOT := $(abspath ../..)
PARSER := $(ROOT)/mm/estimator_profile
# proc_memory.h is with the selftests, which must build alone in a kernel tree.
PROC_MEMORY := $(ROOT)/tests/kselftest/lib
PACKAGING := $(ROOT)/packaging

O ?= $(ROOT)/build/host
PREFIX ?= /usr/local
CC = $(CROSS_COMPILE)gcc
CFLAGS ?= -O2
LDFLAGS ?= -static

# char is unsigned in the kernel, whose parser this compiles.
FLAGS := -std=gnu11 -funsigned-char -Wall -Wextra -Wno-unused-parameter -Wshadow -MMD -MP \
	-D_GNU_SOURCE -DVERSION='"$(VERSION)"' -I. -Icompat -I$(PARSER) -I$(PROC_MEMORY)

SOURCES := cbmm.c $(wildcard */*.c) \
	parser.c parser_cells.c parser_row.c parser_values.c canonical.c
OBJECTS := $(SOURCES:%.c=$(O)/cbmm-objects/%.o)
vpath %.c $(PARSER)

# These give $(O), wherever it is, the layout of an installed copy.
PRESETS_LINK := $(O)/share/cbmm/profiles
PROFILER_LINK := $(O)/lib/cbmm/cbmm_profiler

$(O)/bin/cbmm: $(OBJECTS) | $(PRESETS_LINK) $(PROFILER_LINK)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

$(PRESETS_LINK): | $(ROOT)/profiles
$(PROFILER_LINK): | $(ROOT)/tools/profiler/cbmm_profiler
$(PRESETS_LINK) $(PROFILER_LINK):
	@mkdir -p $(@D)
	ln -sfnr $| $@

$(O)/cbmm-objects/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

# lib/bundle.c finds lib/ and share/ from the binary, so the tree can be moved.
DEST = $(DESTDIR)$(PREFIX)
install_template = sed 's|@PREFIX@|$(PREFIX)|' $(PACKAGING)/$1 | install -D -m 644 /dev/stdin '$(DEST)/$2'

install: $(O)/bin/cbmm
	install -D -t '$(DEST)/bin' $<
	install -D -m 644 -t '$(DEST)/share/man/man1' man/*.1 ../profiler/man/*.1
	install -D -m 644 -t '$(DEST)/share/cbmm/profiles' $(ROOT)/profiles/*.csv
	install -D -t '$(DEST)/share/cbmm/bpftrace' ../bpftrace/*.bt
	install -D -m 644 -t '$(DEST)/share/bash-completion/completions' $(PACKAGING)/bash-completion/cbmm
	$(call install_template,systemd/cbmm.conf,share/cbmm/systemd/cbmm.conf)
	$(call install_template,oci/cbmm.json,share/containers/oci/hooks.d/cbmm.json)
	for file in $$(cd ../profiler && find cbmm_profiler -name '*.py'); do \
		install -D -m 644 ../profiler/$$file '$(DEST)/lib/cbmm/'$$file || exit; \
	done

clean:
	rm -rf $(O)/cbmm-objects $(O)/bin/cbmm $(PRESETS_LINK) $(PROFILER_LINK)

.PHONY: install clean

-include $(OBJECTS:.o=.d)
