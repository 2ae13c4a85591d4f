# SPDX-License-Identifier: GPL-2.0
obj-y := submodels.o huge.o collapse.o eager.o prezero.o
obj-$(CONFIG_CBMM_KUNIT_TEST) += models_test.o
