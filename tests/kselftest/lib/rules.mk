# SPDX-License-Identifier: GPL-2.0
# Builds each *_test.c of the current directory, statically, with this library.

LIBRARY_DIR := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))
KSRC ?= ../../../..
OUTPUT ?= $(or $(O),$(CURDIR))

TEST_GEN_PROGS := $(basename $(wildcard *_test.c))
LIBRARY_OBJECTS := $(patsubst $(LIBRARY_DIR)/%.c,$(OUTPUT)/lib/%.o,$(wildcard $(LIBRARY_DIR)/*.c))
EXTRA_CLEAN := $(LIBRARY_OBJECTS)
OVERRIDE_TARGETS := 1

include $(KSRC)/tools/testing/selftests/lib.mk

CFLAGS += -O1 -Wall -pthread -I$(LIBRARY_DIR) -I$(selfdir)
HEADERS := $(wildcard *.h $(LIBRARY_DIR)/*.h)

# It checks our PAGEMAP_SCAN against the kernel's, which the C library's headers may lack.
$(OUTPUT)/lib/pages.o: CFLAGS += $(TOOLS_INCLUDES)

$(LIBRARY_OBJECTS): $(OUTPUT)/lib/%.o: $(LIBRARY_DIR)/%.c $(HEADERS)
	$(call msg,CC,,$@)
	$(Q)mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) -c $< -o $@

$(TEST_GEN_PROGS): $(OUTPUT)/%: %.c $(LIBRARY_OBJECTS) $(HEADERS)
	$(call msg,CC,,$@)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -static $< $(LIBRARY_OBJECTS) -o $@
