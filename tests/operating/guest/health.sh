#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck source=../../explain/tap.sh
. /run/rehearsal/tap.sh

# A warning taints it, and so does a module without a good signature.
the_kernel_is_not_tainted() {
	[[ $(</proc/sys/kernel/tainted) == 0 ]]
}

# Stalls and failed allocations taint nothing.
the_kernel_printed_no_backtrace() {
	dmesg >kernel.log
	if grep -B15 -A30 'Call Trace:' kernel.log; then false; fi
}

no_unit_failed() {
	systemctl --failed --no-legend >failed.out
	[[ ! -s failed.out ]]
}

run_tests the_kernel_is_not_tainted the_kernel_printed_no_backtrace no_unit_failed
