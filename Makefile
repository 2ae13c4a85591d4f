# SPDX-License-Identifier: GPL-2.0
# The entry points. The work is done in scripts/; see docs/development.md.

define HELP
make demo        boot the kernel and show it beside stock's settings, and on Redis
make test        run the host tests, KUnit and the tests in booted kernels
make vm          run CMD='...' in the booted kernel, or without CMD a shell
make bench       run the benchmarks, with ARGS='...', such as --quick
make bench-walks check the model of page walks against this machine
make kernel      build the kernel
make image_name  print the path of its image
make tools       build build/ARCH/bin/cbmm
make install     install the tools and presets under DESTDIR and PREFIX
make deb         build Debian packages of the kernel and the tools, with REVISION=n MODULES=list
make nri-image   build the image of the Kubernetes plugin, build/ARCH/cbmm-nri.tar
make models      build the BPF models and their loader; install-models installs them
make bench-models  count the instructions that BPF models add, with FLAVOR=bpf
make tree        apply patches/ and copy the new files to build/linux
make refresh     regenerate patches/ from the commits in build/linux
make series      export the series to build/series, for git am, or ONLY='...' of it
make lint        run the static checks, or those named in ONLY='...'
make variants    compile the series in the configurations that no test boots
make test-base     apply the series to BASE, and compile what it touches
make test-debian   compile the series in Debian's configurations
make test-deb      package a small kernel and the tools, install them and boot them
make test-operating  follow docs/operating.md with those of make deb, under GRUB and systemd
make test-commits  compile each patch of the series by itself; LINK=1 links too
make test-upstream compare the kernel's own selftests with stock's, or ONLY='...'
make test-kubernetes  run the plugin and pods under containerd, in a guest
make soak        stress the debug kernel for 20 minutes, or MINUTES=n
make fuzz        fuzz the readers of profiles for 10 minutes, or MINUTES=n
make clean       remove what was built, but keep the kernel trees

ARCH=x86_64|arm64  FLAVOR=test|debug|bpf|modules|containers|debian|stock  LINUX_SRC=tree-or-tarball
BASE=6.12|7.3  KERNEL=image (boot it and build none)  KVM=1  VM_OPTIONS='...'  BUILD=dir  JOBS=n

Each target installs the Debian packages that it lacks.
endef

ARCH ?= x86_64
FLAVOR ?= test
PREFIX ?= /usr/local
bases := $(notdir $(wildcard patches/[0-9]*))
override BASE := $(or $(strip $(BASE)),6.12)
ifneq ($(words $(BASE)) $(filter $(bases),$(BASE)),1 $(BASE))
$(error unknown base '$(BASE)': use one of $(bases))
endif
override BUILD := $(abspath $(or $(BUILD),build/$(filter-out 6.12,$(BASE))))
override KVM := $(filter-out 0,$(KVM))
# Take CMD as it was typed, dollars included, and keep it from other makes.
override CMD := $(value CMD)
MAKEOVERRIDES :=
export ARCH BASE BUILD CMD FLAVOR FORCE HELP JOBS KVM LINUX_SRC MODULES REVISION

image = $(or $(abspath $(KERNEL)),$(shell \
	BUILD='$(BUILD)' scripts/build-kernel $(ARCH) $(FLAVOR) --image-name),$(error no such kernel))
stock_image = $(shell BUILD='$(BUILD)' scripts/build-kernel $(ARCH) stock --image-name)
host_root = $(if $(filter $(ARCH),$(subst aarch64,arm64,$(shell uname -m))),--host-root)
bench_env = KERNEL='$(image)' KSRC='$(BUILD)/linux-stock' \
	$(if $(STOCK),STOCK_KERNEL='$(stock_image)')

.PHONY: help demo test vm bench bench-walks kernel stock-kernel image_name tools install \
	models install-models bench-models tree refresh series lint variants test-base clean \
	deb test-debian test-deb test-operating test-commits test-upstream soak fuzz nri-image test-kubernetes
# Each step already uses every CPU, and apt runs one at a time.
.NOTPARALLEL:

help:
	@echo "$$HELP"

# Say so before the kernel is built.
ifeq ($(filter demo,$(MAKECMDGOALS))$(host_root),demo)
$(error the demo runs this host's Redis, which ARCH=$(ARCH) cannot: try make test or make vm)
endif

demo: kernel tools $(if $(STOCK),stock-kernel)
	@scripts/need-packages python3
	@scripts/prepare-stock
	@$(bench_env) bench/demo $(ARGS)

bench: STOCK = 1
bench: kernel tools stock-kernel
	@scripts/need-packages python3 python3-matplotlib
	@scripts/prepare-stock
	@$(bench_env) PATH="/usr/bin:$$PATH" bench/run $(ARGS)

bench-walks: kernel tools
	@scripts/need-packages python3
	@$(bench_env) bench/check-model

test: kernel tools
	@scripts/need-packages python3
	@scripts/run_tests.py --arch $(ARCH) --flavor $(FLAVOR) --kernel '$(image)' \
		$(if $(KVM),--kvm) $(ONLY)

vm: kernel tools
	@scripts/vm --arch $(ARCH) --kernel '$(image)' $(host_root) $(if $(KVM),--kvm) \
		$(VM_OPTIONS) -- "$$CMD"

kernel:
ifeq ($(KERNEL),)
	@scripts/build-kernel $(ARCH) $(FLAVOR)
else
	@test -f '$(KERNEL)' || { echo 'KERNEL: no image at $(KERNEL)' >&2; exit 1; }
endif

stock-kernel:
	@scripts/build-kernel $(ARCH) stock

image_name:
	@echo '$(image)'

tools:
	@scripts/build-tools $(ARCH)

install:
	@scripts/build-tools $(ARCH) install PREFIX='$(PREFIX)' DESTDIR='$(abspath $(DESTDIR))'

deb: FLAVOR = debian
deb:
	@scripts/build-deb $(ARCH) $(FLAVOR)

nri-image:
	@scripts/build-nri-image $(ARCH)

models: tools
	@scripts/build-models

install-models: install
	@scripts/build-models install PREFIX='$(PREFIX)' DESTDIR='$(abspath $(DESTDIR))'

bench-models: kernel tools
	@tests/bpf/overhead '$(image)' $(ARGS)

tree:
	@scripts/prepare-tree

refresh:
	@scripts/refresh-patches

series:
	@scripts/export-series $(ONLY)

lint:
	@scripts/lint $(ONLY)

variants:
	@scripts/check-variants

test-base:
	@scripts/check-base

test-debian:
	@scripts/check-debian

test-deb:
	@rm -rf '$(BUILD)/$(ARCH)/deb-modules'
	@scripts/build-deb $(ARCH) modules
	@tests/package/check $(ARCH) '$(BUILD)/$(ARCH)/deb-modules'

test-operating:
	@scripts/need-packages python3
	@tests/operating/rehearse $(ARCH)

test-commits:
	@scripts/check-commits $(ARCH) $(FLAVOR) $(if $(LINK),--link) \
		$(if $(filter file,$(origin FLAVOR)),--lean)

test-upstream: kernel stock-kernel tools
	@scripts/need-packages python3
	@tests/upstream/compare --kernel '$(image)' --stock '$(stock_image)' $(ARGS) $(ONLY)

test-kubernetes:
	@$(MAKE) --no-print-directory test FLAVOR=containers KERNEL='$(KERNEL)' ONLY='$(or $(ONLY),kubernetes)'

soak: FLAVOR = debug
soak: kernel tools
	@tests/soak/soak '$(image)' $(or $(MINUTES),20) $(if $(KVM),--kvm) $(VM_OPTIONS)

fuzz:
	@tests/parser/fuzz $(or $(MINUTES),10) $(ARGS)

clean:
	rm -rf $(foreach directory,x86_64 arm64 series,'$(BUILD)/$(directory)')
