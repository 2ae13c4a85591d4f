# SPDX-License-Identifier: GPL-2.0
# Besides the tests, builds $(O)/local, which the guests get as /usr/local: the
# loader and the examples as they are installed, and the models in models/.

include ../kselftest/lib/rules.mk
include ../../tools/bpf-models/rules.mk

INSTALLED_MODELS := $(OUTPUT)/local/share/cbmm/models

all: loader $(patsubst models/%.c,$(INSTALLED_MODELS)/%.o,$(wildcard models/*.c)) \
	$(OUTPUT)/local/bin/scenario_test $(OUTPUT)/local/bin/fault_cost

loader:
	+BUILD='$(abspath $(OUTPUT)/../../..)' ../../scripts/build-models install PREFIX='$(OUTPUT)/local'

$(INSTALLED_MODELS)/%.o: models/%.c $(MODEL_HEADERS)
	@mkdir -p $(@D)
	$(COMPILE_MODEL)

vpath scenario_test.c ../kselftest
$(OUTPUT)/local/bin/%: %.c $(LIBRARY_OBJECTS) $(HEADERS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -static $< $(LIBRARY_OBJECTS) -o $@

.PHONY: loader
