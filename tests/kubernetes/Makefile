# SPDX-License-Identifier: GPL-2.0
# Stages in $(O) the programs and images of a node.

SCRIPTS := ../../scripts
# Debian 12's containerd is older than NRI.
CONTAINERD_SUITE ?= trixie
CONTAINERD := $(O)/containerd-$(CONTAINERD_SUITE)

all:
	$(SCRIPTS)/unpack-once $(CONTAINERD_SUITE) x86_64 containerd $(CONTAINERD)
	install -D -t $(O)/bin go-tap $(addprefix $(CONTAINERD)/usr/bin/,containerd containerd-shim-runc-v2 ctr)
	$(O)/bin/containerd --version
	$(SCRIPTS)/go test -C ../../tools/kubernetes -c -tags guest -o $(O)/bin/guest.test ./guest
	mkdir -p $(O)/images $(O)/workload
	$(SCRIPTS)/build-nri-image x86_64
	cp $(O)/../../cbmm-nri.tar $(O)/images
	$(CROSS_COMPILE)gcc -O2 -Wall -static -o $(O)/workload/workload workload.c
	$(SCRIPTS)/pack-image x86_64 localhost/workload:latest $(O)/workload /workload $(O)/images/workload.tar

.PHONY: all
