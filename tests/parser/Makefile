# SPDX-License-Identifier: GPL-2.0
# Builds $(O)/seeded and $(O)/fuzzer: the kernel's parser under ASan and UBSan.

PARSER := ../../mm/estimator_profile
COMMAND := ../../tools/profile-loader
PROC_MEMORY := ../kselftest/lib
COMPAT := $(COMMAND)/compat

SOURCES := properties.c \
	$(addprefix $(PARSER)/,parser.c parser_cells.c parser_row.c parser_values.c canonical.c)
HEADERS := $(wildcard *.h $(PARSER)/parser*.h $(COMPAT)/linux/*.h)
FLAGS := -std=gnu11 -funsigned-char -g -Wall -D_GNU_SOURCE -I$(COMPAT) -I$(PARSER) \
	-fsanitize=address,undefined -fno-sanitize-recover=all

$(O)/seeded: seeded.c generator.c $(SOURCES) $(HEADERS)
	@mkdir -p $(@D)
	gcc $(FLAGS) -o $@ $(filter %.c,$^)

$(O)/fuzzer: fuzzer.c $(wildcard $(COMMAND)/lib/*.[ch]) $(PROC_MEMORY)/proc_memory.h \
		$(SOURCES) $(HEADERS)
	@mkdir -p $(@D)
	clang $(FLAGS) -I$(COMMAND) -I$(PROC_MEMORY) -O1 -fsanitize=fuzzer -o $@ $(filter %.c,$^)
