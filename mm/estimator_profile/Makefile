# SPDX-License-Identifier: GPL-2.0
obj-y := parser.o parser_cells.o parser_row.o parser_values.o canonical.o
obj-y += profile.o lookup.o regions.o lifetime.o row_log.o procfs.o procfs_reports.o
obj-$(CONFIG_CBMM_KUNIT_TEST) += parser_test.o
