# SPDX-License-Identifier: GPL-2.0

$(O)/keeper: keeper.c
	$(CROSS_COMPILE)gcc -O2 -Wall -D_GNU_SOURCE -iquote $(KSRC)/mm -static -o $@ $<
