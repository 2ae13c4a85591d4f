# SPDX-License-Identifier: GPL-2.0
# Builds those of the kernel's selftests that ./programs names, statically, into O.
# Their own Makefiles would write into KSRC, which must stay pristine.

SELFTESTS := $(KSRC)/tools/testing/selftests
PROGRAMS := $(sort $(shell awk -F ' *[|] *' '/^[^#]/ { print $$1 }' programs))
HEADERS := $(O)/headers/usr/include

CC := $(CROSS_COMPILE)gcc
CFLAGS := -O1 -w -pthread -D_GNU_SOURCE= -I$(KSRC) -I$(O) -I$(SELFTESTS) -isystem $(HEADERS) \
	-isystem $(KSRC)/tools/include/uapi
LINK = mkdir -p $(@D) && $(CC) $(CFLAGS) -static -o $@ $^ -lm -lnuma
# The objects of those sources that this release has
helpers = $(patsubst $(SELFTESTS)/%.c,$(O)/%.o,$(wildcard $(addprefix $(SELFTESTS)/,$1)))

all: $(addprefix $(O)/bin/,$(PROGRAMS))

$(HEADERS):
	$(MAKE) -C $(KSRC) O=$(O)/headers headers
	touch $(O)/local_config.h $(O)/local_config.h_gen

# Some name their scratch files after __FILE__.
$(O)/%.o: $(SELFTESTS)/%.c | $(HEADERS)
	mkdir -p $(@D) && $(CC) $(CFLAGS) -fmacro-prefix-map=$(<D)/= -c -o $@ $<

# As upstream builds them: an optimiser drops their writes to memory that is then freed.
$(O)/cgroup/%.o: CFLAGS += -O0 -I$(SELFTESTS)/cgroup/lib/include

$(O)/bin/uffd-unit-tests: $(O)/mm/uffd-common.o

$(O)/bin/%: $(O)/mm/%.o $(call helpers,mm/vm_util.c mm/*_settings.c)
	$(LINK)
$(O)/bin/%: $(O)/cgroup/%.o $(call helpers,cgroup/cgroup_util.c cgroup/lib/*.c)
	$(LINK)
$(O)/bin/%: $(O)/proc/%.o
	$(LINK)
$(O)/bin/%: $(O)/exec/%.o
	$(LINK)

.PHONY: all
.SECONDARY:
