# SPDX-License-Identifier: GPL-2.0
# Builds $(O)/bin/cbmm-model, and each NAME.bpf.c here into $(O)/share/cbmm/models.

include rules.mk

ROOT := $(abspath ../..)
COMMAND := $(ROOT)/tools/profile-loader
PARSER := $(ROOT)/mm/estimator_profile
PROC_MEMORY := $(ROOT)/tests/kselftest/lib

O ?= $(ROOT)/build/host
PREFIX ?= /usr/local
CC = gcc
CFLAGS ?= -O2
LDFLAGS ?= -static
LDLIBS ?= -lbpf -lelf -lz

FLAGS := -std=gnu11 -funsigned-char -Wall -Wextra -Wno-unused-parameter -Wshadow -MMD -MP \
	-D_GNU_SOURCE -I. -I$(COMMAND) -I$(COMMAND)/compat -I$(PARSER) -I$(PROC_MEMORY)

# The command's library reads the profiles.
SOURCES := $(wildcard loader/*.c) verbs/verb.c \
	$(patsubst $(COMMAND)/%,%,$(wildcard $(COMMAND)/lib/*.c)) \
	parser.c parser_cells.c parser_row.c parser_values.c canonical.c
OBJECTS := $(SOURCES:%.c=$(O)/model-objects/%.o)
MODELS := $(patsubst %.c,$(O)/share/cbmm/models/%.o,$(wildcard *.bpf.c))
vpath %.c $(COMMAND) $(PARSER)

all: $(O)/bin/cbmm-model $(MODELS)

$(O)/bin/cbmm-model: $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(O)/model-objects/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(FLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/share/cbmm/models/%.o: %.c $(MODEL_HEADERS) rules.mk
	@mkdir -p $(@D)
	$(COMPILE_MODEL)

install: all
	install -D -t '$(DESTDIR)$(PREFIX)/bin' $(O)/bin/cbmm-model
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/share/cbmm/models' $(MODELS)

.PHONY: all install

-include $(OBJECTS:.o=.d)
