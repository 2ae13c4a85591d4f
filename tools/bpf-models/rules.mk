# SPDX-License-Identifier: GPL-2.0
# How a model is compiled. It needs clang and libbpf's headers, but no kernel build.

MODELS_DIR := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
CLANG ?= clang

MODEL_HEADERS := $(wildcard $(MODELS_DIR)/*.h) $(MODELS_DIR)/../../mm/estimator_models/models.h
# The BPF target has no asm/ headers of its own.
COMPILE_MODEL = $(CLANG) -target bpf -mcpu=v3 -O2 -g -ffreestanding -Wall -Werror \
	$(addprefix -I,$(sort $(dir $(MODEL_HEADERS)))) -I$(MODELS_DIR)/../profile-loader/compat \
	-idirafter /usr/include/$(shell $(CLANG) -print-multiarch) -c -o $@ $<
