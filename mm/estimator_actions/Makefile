# SPDX-License-Identifier: GPL-2.0
obj-y := fault.o collapse.o compact.o survey.o promote.o pool.o prezero.o thread.o \
	 eager.o pin.o unused.o give_back.o trim.o
obj-$(CONFIG_NUMA) += place.o
