#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs the harness as on a real server, with this guest for the server. It looks
# at the pages that the probe counted, and at no time.

repository=$PWD
build=$(dirname "$(command -v cbmm)")/../..
. "$(dirname "$0")/../explain/tap.sh"

settings() {
	grep -r . /sys/kernel/mm/transparent_hugepage /sys/kernel/mm/cbmm/mode \
		/proc/sys/vm/min_free_kbytes /proc/sys/vm/compaction_proactiveness \
		--exclude-dir=stats --exclude=full_scans --exclude=pages_collapsed
}

# figure POLICY KEY
figure() {
	sed -n "s/.*\"$2\": \([0-9]*\).*/\1/p" "results/paced/clean/$1/1.json"
}

runs_and_puts_the_settings_back() {
	echo defer >/sys/kernel/mm/transparent_hugepage/defrag
	echo shadow >/sys/kernel/mm/cbmm/mode
	settings >before
	mkdir -p results/profiles
	echo huge,any,,,1s >results/profiles/fill.csv
	# -S hides matplotlib, which takes minutes to load here.
	python3 -S "$repository/bench/run" --here --build "$build" --results results --boots 1 \
		paced/clean/never paced/clean/cbmm-no-stall
	settings | diff before -
}

# The program writes to 16,384 pages in 32 blocks.
counts_base_pages() {
	[ "$(figure never faults)" -ge 16384 ]
	[ "$(figure never faults)" -lt 17000 ]
	[ "$(figure never dense_blocks)" = 32 ]
	[ "$(figure never dense_huge_blocks)" = 0 ]
}

counts_huge_pages() {
	[ "$(figure cbmm-no-stall faults)" -lt 1000 ]
	[ "$(figure cbmm-no-stall dense_huge_blocks)" = 32 ]
}

run_tests runs_and_puts_the_settings_back counts_base_pages counts_huge_pages
