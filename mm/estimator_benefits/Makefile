# SPDX-License-Identifier: GPL-2.0
obj-y += benefits.o
obj-y += rows.o
obj-y += learned.o
obj-$(CONFIG_CBMM_BPF) += bpf.o
