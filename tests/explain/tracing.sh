#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The bpftrace scripts, and the perf recipes of docs/troubleshooting.md.
scripts=$(realpath "$(dirname "$0")/../../tools/bpftrace")
. "$(dirname "$0")/tap.sh"

# Every fault that zeroes a huge page is then a slow one.
echo 0 >/sys/kernel/mm/cbmm/pool_max_mb
echo 1 >/sys/kernel/mm/cbmm/fault_threshold_us
cat >workload <<END
#!/bin/sh
for profile in pays.csv stall.csv; do
	cbmm run \$profile -- dd if=/dev/zero of=/dev/null bs=16M count=1 status=none
done
END
chmod +x workload
printf 'huge,mmap:16M-,,,10ms\nstall,,,,10ms\ndensity,,,,auto\n' >steps.csv
echo 'cbmm run steps.csv -- dd if=/dev/zero of=/dev/null bs=16M count=1 status=none' >growth

trace() {
	bpftrace -c "/bin/sh ${2:-workload}" "$scripts/$1" >trace.out
}

live_decisions() {
	trace decisions.bt
	[ "$(grep -c 'row=1 benefit=1000000000 .* verdict=grant reason=pays' trace.out)" -ge 7 ]
	grep 'point=fault verdict=decline reason=stall' trace.out
}

costliest_refusals() {
	trace refusals.bt
	grep -E '^@forgone_us\[[0-9]+, 1, fault, stall\]: [0-9]{7,}' trace.out
	[ "$(grep -c pays trace.out)" = 0 ]
}

sparse_is_no_refusal() {
	trace decisions.bt growth
	grep 'point=fault verdict=decline reason=sparse' trace.out
	trace refusals.bt growth
	[ "$(grep -c sparse trace.out)" = 0 ]
}

steps_and_reservations() {
	trace steps.bt growth
	grep -F '@step_kib' trace.out
	grep -E '^@reservations\[[0-9]+, 3\]: [1-9]' trace.out
}

fault_latency_by_cause() {
	trace fault-latency.bt
	grep -F '@us[all]' trace.out
	[ "$(sed -n '/^@us\[huge\]/,/^$/p' trace.out | awk -F'[)|]' '{ n += $2 } END { print n }')" -ge 7 ]
}

perf_records_slow_faults() {
	perf record -o perf.data -e cbmm:fault --filter 'causes & 0x1' -g -- ./workload
	perf script -i perf.data -G >script.out
	[ "$(grep -c 'dd .* cbmm:fault: .* clear_ns=[1-9].* causes=huge' script.out)" -ge 7 ]
}

perf_filters_by_time() {
	perf record -o perf.data -a -e cbmm:fault --filter 'total_ns > 50000' -- ./workload
	perf script -i perf.data -F trace | sed 's/.*total_ns=//; s/ .*//' | sort -n >times.out
	[ "$(head -n 1 times.out)" -gt 50000 ]
}

perf_records_refusals() {
	perf record -o perf.data -a -e cbmm:decision --filter 'verdict != "grant"' -- ./workload
	perf script -i perf.data -F trace >script.out
	grep 'point=fault .* verdict=decline reason=stall' script.out
	[ "$(grep -c verdict=grant script.out)" = 0 ]
}

run_tests live_decisions costliest_refusals sparse_is_no_refusal steps_and_reservations \
	fault_latency_by_cause perf_records_slow_faults perf_filters_by_time perf_records_refusals
