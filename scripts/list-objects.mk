# SPDX-License-Identifier: GPL-2.0
# Prints the objects and subdirectories that .config selects in the kernel
# directory $(obj), which is empty or ends in a slash.

src := $(srctree)/$(obj)

include $(objtree)/.config
include $(firstword $(wildcard $(src)Kbuild) $(src)Makefile)

parts = $(foreach object,$(filter %.o,$(obj-y)),$($(object:.o=-y)) $($(object:.o=-objs)))

.PHONY: list-objects
list-objects:
	@echo $(addprefix $(obj),$(obj-y) $(lib-y) $(parts))
