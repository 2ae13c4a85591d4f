# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2034
# The start of every guest's script. Figures go to stdout as key=value.
# The harness has set PROGRAMS, SERVICES, DATA, SCALE, and two directories for scratch:
# WORK, and DISK, which is not in memory.

set -eu

PATH=$PROGRAMS:$PATH
THP=/sys/kernel/mm/transparent_hugepage
CBMM=/sys/kernel/mm/cbmm
DEBUG=/sys/kernel/debug/cbmm
TRACING=/sys/kernel/tracing/instances/cbmm-bench
CGROUP=/sys/fs/cgroup/cbmm-bench
OTHER_CGROUP=/sys/fs/cgroup/cbmm-bench-other

# enter CGROUP COMMAND...: become COMMAND, in that cgroup. For a subshell, or `hold`.
enter() {
	mkdir -p "$1"
	echo 0 >"$1/cgroup.procs"
	shift
	exec "$@"
}

# hold COMMAND...: start COMMAND, wait for its first line, and leave it running.
hold() {
	mkfifo "$WORK/ready"
	"$@" >"$WORK/ready" &
	held="$held $!"
	head -n 1 "$WORK/ready" | grep ready=1
	rm "$WORK/ready"
}

# A run is void if a process that it relied on has died.
check_held() {
	local pid

	for pid in $held; do
		grep -q '^State:.[RSD]' "/proc/$pid/status"
	done
}

# counters SUFFIX: the kernel's counters of huge pages, compaction and CBMM.
counters() {
	awk -v suffix="$1" '/^(thp|compact|cbmm)_/ { print $1 "_" suffix "=" $2 }' /proc/vmstat
	[ -d $CBMM ] || return 0
	echo "promote_queue_$1=$(cat $CBMM/promote_queue)"
	echo "pool_pages_$1=$(cat $CBMM/node0/pool_pages)"
	[ ! -f $CBMM/node0/stock_pages ] || echo "stock_pages_$1=$(cat $CBMM/node0/stock_pages)"
}

# trace_own_work PROGRAM: what it does itself to get memory, by the kernel's
# ordinary events, which owe nothing to CBMM's accounting.
trace_own_work() {
	local event

	mkdir $TRACING
	for event in compaction/mm_compaction_begin migrate/mm_migrate_pages_start \
		vmscan/mm_vmscan_direct_reclaim_begin vmscan/mm_vmscan_memcg_reclaim_begin; do
		echo "comm == \"$1\"" >$TRACING/events/$event/filter
		echo 1 >$TRACING/events/$event/enable
	done
}

count_own_work() {
	awk '/mm_compaction_begin/ { compactions++ }
		/mm_migrate_pages_start/ { migrations++ }
		/reclaim_begin/ { reclaims++ }
		END {
			printf "own_compactions=%d own_migrations=%d own_reclaims=%d\n",
				compactions, migrations, reclaims
		}' $TRACING/trace
}

# Those that kpromoted carries out, and not those that a busy process takes over
trace_promotions() {
	mkdir $TRACING
	echo 'point == "promote" && verdict == "grant" && comm ~ "kpromoted*"' \
		>$TRACING/events/cbmm/decision/filter
	echo 1 >$TRACING/events/cbmm/decision/enable
}

count_promotions() {
	awk -F ' took=' 'NF == 2 { count++; took += $2 }
		END { printf "promotions=%d promoting_ns=%.0f\n", count, took }' $TRACING/trace
}

# count_estimates ACTION POINT: the kernel's own tally for ACTION alone, and ours
# of the whole cost of the decisions at POINT against what they then took.
count_estimates() {
	sed -n "s/^estimate=$1 //p" $DEBUG/stats | grep samples=
	sed -n "/ point=$2 /s/.* cost=\([0-9]*\) .* took=\([1-9][0-9]*\).*/\1 \2/p" $DEBUG/decisions |
		awk '$1 >= 0.75 * $2 && $1 <= 1.25 * $2 { near++ }
			END { printf "timed_decisions=%d close_decisions=%d\n", NR, near; exit !NR }'
}

# The kernel's defaults for a large machine, whatever this one has now.
reset_settings() {
	local file

	for file in "$THP"/hugepages-*/enabled; do
		echo never >"$file"
	done
	echo inherit >$THP/hugepages-2048kB/enabled
	echo madvise >$THP/defrag
	echo 1 >$THP/use_zero_page
	echo 1 >$THP/khugepaged/defrag
	echo 511 >$THP/khugepaged/max_ptes_none
	echo 4096 >$THP/khugepaged/pages_to_scan
	echo 10000 >$THP/khugepaged/scan_sleep_millisecs
	echo 60000 >$THP/khugepaged/alloc_sleep_millisecs
	echo always >$THP/enabled
	echo 20 >/proc/sys/vm/compaction_proactiveness
}

held='' advised=''
mkdir -p "$WORK"
reset_settings
# The kernel changes its clock source in its first seconds, which stalls everyone.
sleep 2
