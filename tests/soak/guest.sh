#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC3028
# Usage: soak SECONDS
# Memory is written and verified while everything around it changes. Prints TAP.
# scripts/vm fails the run if the kernel warns.

CBMM=/sys/kernel/mm/cbmm
THP=/sys/kernel/mm/transparent_hugepage
KSM=/sys/kernel/mm/ksm
CGROUP=/sys/fs/cgroup
DEBUG=/sys/kernel/debug
FAILURE_BUDGET=1000000000
STRESSORS='vm mmap mremap brk madvise malloc mmapfork vm-rw mprotect bigheap'
# Each must have moved, or the soak has missed a part of CBMM.
COUNTERS='cbmm_fault_grant cbmm_failed cbmm_pool_hit cbmm_pool_released cbmm_promoted
	cbmm_eager_pages cbmm_given_back cbmm_place_grant cbmm_profile_loaded pswpout pswpin
	pglazyfree pglazyfreed cbmm_step_pages cbmm_reserve_grant cbmm_taken_back
	cbmm_promoted_in_place cbmm_promote_own_us pgmigrate_success cow_ksm'
EVENTS='replacement mode limit reclaim cpu-hotplug memory-hotplug'

# Sets $picked to one of the arguments.
pick() {
	shift $((RANDOM % $#))
	picked=$1
}

# put FILE VALUE...: writes one of the values.
put() {
	local file="$1"

	shift
	pick "$@"
	echo "$picked" 2>/dev/null >"$file"
}

note() {
	echo "$1" >>events
}

# On this kernel, and by the wall clock, no reservation fits a preset's stall row. These
# have one between the time to allocate a huge page and the time to zero it as well.
write_growth_profiles() {
	local costs=$CBMM/node0/hugepages-2048kB stall

	stall=$(($(cat $costs/alloc_ns) + $(cat $costs/zero_ns) / 2))
	for density in auto 100%; do
		printf '%s\n' huge,any,,,10s "stall,any,,,$stall" "density,any,,,$density" >next.csv
		mv next.csv "profiles/grow-${density%\%}.csv"
	done
}

write_profiles() {
	mkdir profiles
	cp /usr/local/share/cbmm/profiles/latency.csv /usr/local/share/cbmm/profiles/throughput.csv profiles
	printf '%s\n' huge,any,,,10s stall,,,,0 bloat,,,,100% >profiles/collapse.csv
	printf '%s\n' huge,any,,,10s eager,any,,,100% >profiles/eager.csv
	printf '%s\n' huge-64K,any,,,1s eager,mmap,0,1M,100% node,any,,,1 >profiles/medium.csv
	printf '%s\n' huge,mmap:1M-,2M,,10s huge,heap,,,10s node,mmap,,,0-1 >profiles/regions.csv
	printf '%s\n' huge,any,,,10s density,any,,,auto >profiles/learned.csv
	write_growth_profiles
}

# They are new each time that the mode has been off.
mark_threads() {
	for thread in $(pidof kpromoted kpromoted1 kprezerod0 kprezerod1); do
		echo 1 >"/proc/$thread/make-it-fail"
	done
}

prepare() {
	echo scan=off >$DEBUG/kmemleak
	swapon /dev/vda
	echo madvise >$THP/hugepages-64kB/enabled
	echo 1000 >$THP/khugepaged/scan_sleep_millisecs
	echo 20 >$CBMM/promote_busy_percent
	echo 100 >$KSM/sleep_millisecs
	echo 500 >$KSM/pages_to_scan
	echo 1 >$KSM/run
	echo 0 >/proc/sys/vm/oom_dump_tasks
	mkdir $CGROUP/roomy $CGROUP/tight $CGROUP/failing $CGROUP/doomed
	echo 400M >$CGROUP/roomy/memory.max
	write_profiles
	# First loads patch the kernel's code: see kselftest/stress_test.c.
	for profile in profiles/*; do
		cbmm run "$profile" -- true
	done

	for kind in failslab fail_page_alloc; do
		echo 0 >$DEBUG/$kind/verbose
		echo $FAILURE_BUDGET >$DEBUG/$kind/times
	done
	# Anybody's large pages, unless they can wait; and any slab object of a marked task
	echo 2 >$DEBUG/fail_page_alloc/min-order
	echo N >$DEBUG/fail_page_alloc/ignore-gfp-highmem
	echo Y >$DEBUG/failslab/task-filter
	echo N >$DEBUG/failslab/ignore-gfp-wait
	mark_threads
}

# run_in CGROUP COMMAND...: under one of the profiles
run_in() {
	pick profiles/*
	(
		echo 0 >"$CGROUP/$1/cgroup.procs"
		[ "$1" != failing ] || echo 1 >/proc/self/make-it-fail
		shift
		exec cbmm run "$picked" -- "$@"
	)
}

# keep CGROUP [pin]
keep() {
	run_in "$1" keeper $RANDOM 20 ${2:+"$2"} >>keeper.log 2>/dev/null
	echo "keeper-$1 $?" >>statuses
}

keep_pinned() {
	pick roomy tight failing
	keep "$picked" pin
}

# shellcheck disable=SC2086
stress() {
	set -- $STRESSORS
	shift $(($(grep -c stress-ng events) % $#))
	run_in roomy stress-ng "--$1" 1 --verify --timeout 15 --oomable --vm-bytes 32M --mmap-bytes 16M \
		--mremap-bytes 16M --malloc-bytes 3M --malloc-max 32 --vm-rw-bytes 8M >>stress-ng.log 2>&1
	echo "$1 $?" >>statuses
	note stress-ng
}

# shellcheck disable=SC2046
pick_process() {
	pick $(cat $CGROUP/*/cgroup.procs) none
}

replace_profile() {
	sleep 1
	pick_process
	pid=$picked
	pick profiles/* clear
	if [ "$picked" = clear ]; then cbmm clear "$pid"; else cbmm load "$picked" "$pid"; fi &&
		cat "/proc/$pid/mm_regions" "/proc/$pid/mm_decisions" >/dev/null && note replacement
}

change_settings() {
	sleep 5
	put $CBMM/mode on on on on on on shadow off && note mode
	mark_threads
	pick $CBMM/models/*
	put "$picked" 1 1 1 1 1 0
	put $CBMM/pool_max_mb 0 8 32 64
	put $CBMM/fault_compact_us 0 1000000
	put $CBMM/promote_busy_percent 1 20
	put $KSM/use_zero_pages 0 1
	put $THP/enabled always madvise
	put $DEBUG/failslab/probability 0 1 2
	put $DEBUG/fail_page_alloc/probability 0 0 5 30
	write_growth_profiles
	cat $DEBUG/cbmm/stats >/dev/null
}

squeeze() {
	sleep 7
	put $CGROUP/tight/memory.swap.max max max 0
	put $CGROUP/tight/memory.max 8M 12M 24M 64M && note limit
	pick $CGROUP $CGROUP/roomy $CGROUP/tight
	put "$picked/memory.reclaim" 1M 4M '4M swappiness=0' && note reclaim
}

kill_a_keeper() {
	run_in doomed keeper $RANDOM 1000000 >>keeper.log &
	sleep $((5 + RANDOM % 10))
	# Until it has joined its cgroup, it would be spared.
	while kill -0 $!; do
		echo 1 >$CGROUP/doomed/cgroup.kill
		sleep 1
	done
	wait $!
	echo "keeper-doomed $?" >>statuses
	sleep 10
}

# The pool fills only while a CPU is idle.
lull() {
	sleep 50
	echo 1 | tee $CGROUP/*/cgroup.freeze >/dev/null
	sleep 6
	echo 0 | tee $CGROUP/*/cgroup.freeze >/dev/null
}

# shellcheck disable=SC2046
hotplug() {
	sleep 10
	pick /sys/devices/system/cpu/cpu[1-3]/online
	cpu=$picked
	echo 0 >"$cpu" && note cpu-hotplug
	pick $(grep -l Movable /sys/devices/system/memory/memory*/valid_zones)
	timeout 90 sh -c "echo offline >${picked%/*}/state" && note memory-hotplug
	sleep 2
	echo online_movable >"${picked%/*}/state"
	echo 1 >"$cpu"
}

repeat() {
	(
		RANDOM=$seed
		until [ -e stop ]; do
			"$@" 2>>errors
		done
	) &
	seed=$((seed + 1))
}

# check NAME COMMAND...
check() {
	name=$1 number=$((number + 1))
	shift
	"$@" || { printf 'not '; status=1; }
	echo "ok $number $name"
}

finds_nothing() {
	! grep "$@"
}

# An object is reported only once it has stayed the same for a while.
nothing_leaked() {
	for _ in 1 2; do
		sleep 6
		echo scan >$DEBUG/kmemleak || return
	done
	finds_nothing . $DEBUG/kmemleak
}

happened() {
	check "$1: ${2:-0}" [ "${2:-0}" -gt 0 ]
}

cd "$(mktemp -d)" || exit
touch events
seed=1 number=0 status=0
set -e
prepare
set +e
cat /proc/vmstat >vmstat

for cgroup in roomy tight tight failing; do
	repeat keep $cgroup
done
for activity in keep_pinned stress replace_profile change_settings squeeze kill_a_keeper lull hotplug; do
	repeat $activity
done
sleep "$1"
touch stop
wait
echo 0 | tee $DEBUG/failslab/probability >$DEBUG/fail_page_alloc/probability

check 'no byte was corrupted' finds_nothing CORRUPT keeper.log
check 'stress-ng verified its memory' finds_nothing -E ' (fail|error): ' stress-ng.log
sort statuses | uniq -c | awk '{ print "# " $2 ": status " $3 ", " $1 " times" }'
# SIGILL, SIGABRT, SIGBUS or SIGSEGV. An injected failure of exec ends in the last.
grep -vx 'keeper-failing 139' statuses >unexcused
check 'nothing crashed' finds_nothing ' 13[2459]$' unexcused
happened pin "$(grep -cx pinned keeper.log)"
happened kill "$(grep -cx 'keeper-doomed 137' statuses)"
for workload in keeper-roomy keeper-tight keeper-failing $STRESSORS; do
	happened "$workload" "$(grep -cx "$workload 0" statuses)"
done
check 'swap is given back' swapoff /dev/vda
check 'kmemleak finds nothing' nothing_leaked
for event in $EVENTS; do
	happened "$event" "$(grep -cx "$event" events)"
done
for counter in $COUNTERS; do
	happened "$counter" $(($(sed -n "s/^$counter //p" /proc/vmstat) - $(sed -n "s/^$counter //p" vmstat)))
done
for kind in failslab fail_page_alloc; do
	happened "$kind" $((FAILURE_BUDGET - $(cat $DEBUG/$kind/times)))
done
echo "1..$number"
[ $status = 0 ]
