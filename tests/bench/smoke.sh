#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Runs the harness as on a real server, with this guest for the server. It looks
# at the pages that the programs counted, and at no time.

repository=$PWD
build=$(dirname "$(command -v cbmm)")/../..
programs=$(dirname "$(command -v cbmm)")/../bench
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

counts_the_charge() {
	[ "$(figure never charge_settled)" -ge $((64 << 20)) ]
	[ "$(figure never charge_peak)" -lt $((68 << 20)) ]
}

# Starts a command in the background, in $cgroup.
start_in_cgroup() {
	sh -c 'echo 0 >"$0/cgroup.procs" && exec "$@"' "$cgroup" "$@" &
}

# grows WRITES OPTION...: in 8 MiB, which is 2,048 pages
grows() {
	writes=$1
	shift
	cgroup=$(mktemp -d /sys/fs/cgroup/grow.XXXXXX)
	start_in_cgroup "$programs/grow" -m 8 "$@" "$cgroup" >grow.out
	wait $!
	grep "^writes=$writes " grow.out
	[ "$(sed -n 's/^charge_0ms=\([0-9]*\).*/\1/p' grow.out)" -ge $((writes * 4096)) ]
}

grows_in_each_pattern() {
	grows 2048 -d
	grows 2048 -t 3
	grows 2048 -b 128
	grows 2048 -a 1024
	grows 512 -s -q 25
	grows 800 -e 100/256 -p -w 1
	grep huge_percent_1000ms= grow.out
	grows 1026 -f 4 -e 1/512
}

runs_short_jobs() {
	"$programs/short-jobs" 2 | grep elapsed_ns=
}

watches_a_busy_process() {
	"$programs/busy" 4 1 | grep worst_ns=
	cgroup=$(mktemp -d /sys/fs/cgroup/busy.XXXXXX)
	echo 20000 100000 >"$cgroup/cpu.max"
	start_in_cgroup "$programs/busy" 4
	trap 'kill $!' EXIT
	"$programs/cpu-usage" "$cgroup" $! 1 | grep 'charged_ns=[1-9]'
}

# under_thp SETTING COMMAND...: runs it in $cgroup, with its output in figures.out
under_thp() {
	echo "$1" >/sys/kernel/mm/transparent_hugepage/enabled
	shift
	start_in_cgroup "$@" >figures.out
	wait $!
}

sees_when_a_steady_process_is_huge() {
	cgroup=$(mktemp -d /sys/fs/cgroup/steady.XXXXXX)
	under_thp never "$programs/steady" 8 1 "$cgroup"
	grep -x huge_percent=0.00 figures.out
	[ "$(grep -c mostly_huge_ns= figures.out)" = 0 ]
	under_thp always "$programs/steady" 8 2 "$cgroup"
	grep -x huge_percent=100.00 figures.out
	grep mostly_huge_ns= figures.out
}

sees_when_tenants_are_huge() {
	cgroup=$(mktemp -d /sys/fs/cgroup/tenants.XXXXXX)
	under_thp never "$programs/tenants" -n 2 -w 1
	grep -x huge_percent_1000ms=0.00 figures.out
	[ "$(grep -c waited_ns= figures.out)" = 0 ]
	under_thp always "$programs/tenants" -n 2 -x 100 -s 1024 -w 1
	grep -x huge_percent_1000ms=100.00 figures.out
	grep waited_ns= figures.out
}

# The program fills 64 MiB, and the run has to outlast two looks at its memory.
measures_a_whole_run() {
	for setting in never always; do
		cgroup=$(mktemp -d /sys/fs/cgroup/whole.XXXXXX)
		echo $setting >/sys/kernel/mm/transparent_hugepage/enabled
		"$programs/whole-run" "$cgroup" "$programs/moving" 1024 100000 | tr ' ' '\n' >$setting.out
		[ "$(sed -n 's/^memory_peak=//p' $setting.out)" -ge $((64 << 20)) ]
		[ "$(sed -n 's/^memory_peak=//p' $setting.out)" -lt $((68 << 20)) ]
	done
	grep -x huge_percent=0.0 never.out
	grep -E '^huge_percent=(9[0-9]|100)\.' always.out
	grep '^counted_cpu_ns=[1-9]' always.out
	# This guest has no plugin.
	[ "$(grep -c ^walks= always.out)" = 0 ]
	"$programs/whole-run" "$cgroup" false 2>&1 | grep 'false failed'
}

# Its pages could not be dropped.
refuses_to_cache_a_tmpfs() {
	"$programs/cache" /tmp 2>&1 | grep 'not on a disk'
}

run_tests runs_and_puts_the_settings_back counts_base_pages counts_huge_pages counts_the_charge \
	grows_in_each_pattern runs_short_jobs watches_a_busy_process \
	sees_when_a_steady_process_is_huge sees_when_tenants_are_huge measures_a_whole_run \
	refuses_to_cache_a_tmpfs
