# SPDX-License-Identifier: GPL-2.0
obj-y += sysfs.o
obj-y += sysfs_nodes.o
obj-y += proc_profile.o
obj-y += proc_reports.o
obj-y += format.o
obj-y += debugfs.o
obj-$(CONFIG_CBMM_BPF) += struct_ops.o
