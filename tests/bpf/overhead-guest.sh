#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The guest's half of tests/bpf/overhead: a line of its table for each state.

set -e

line() {
	decided=$(fault_cost huge,any,,,1ns)
	unprofiled=$(fault_cost)
	printf '%-28s %12d %12d\n' "$1" "$decided" "$unprofiled"
}

if [ ! -e /sys/kernel/mm/cbmm/bpf_model ]; then
	line 'without CONFIG_CBMM_BPF'
	exit
fi

line 'no model'
for model in trivial governs_nobody ranges headroom; do
	cbmm model load $model
	line $model
	cbmm model unload
done
line 'no model, after unloading'
