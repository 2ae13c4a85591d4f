# SPDX-License-Identifier: GPL-2.0
# Usage: make O=DIRECTORY

$(O)/tlb.so: $(wildcard *.[ch]) Makefile
	mkdir -p $(O)
	gcc -O3 -Wall -Wextra -Wno-unused-parameter -shared -fPIC -fvisibility=hidden \
		-o $@ $(filter %.c,$^) $$(pkg-config --cflags --libs glib-2.0)
