# SPDX-License-Identifier: GPL-2.0
# Read after each of Kbuild's makefiles, to skip the modules that the file
# $(ONLY_MODULES) does not name. Turning their options off would change the image,
# which has code and fields for many of them.

wanted-modules := $(file <$(ONLY_MODULES))
module-name = $(subst -,_,$(basename $(notdir $1)))

obj-m := $(filter %/,$(obj-m)) \
	$(foreach object,$(filter %.o,$(obj-m)), \
		$(if $(filter $(call module-name,$(object)),$(strip $(wanted-modules))),$(object)))
