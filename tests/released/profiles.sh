#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Profiles saved with the first release, 341635a, load whole. Each NAME.canonical is what
# that release's `cbmm check` printed for NAME.csv. Add to them; never edit one.
SAVED=$(realpath "$(dirname "$0")/profiles")
. "$(dirname "$0")/../explain/tap.sh"

echo madvise >/sys/kernel/mm/transparent_hugepage/enabled

written_to_procfs() {
	for profile in "$SAVED"/*.csv; do
		sh -c 'cat "$0" >/proc/$$/mm_profile && cat /proc/$$/mm_profile' "$profile" >loaded.out
		diff "${profile%.csv}.canonical" loaded.out
	done
}

given_to_the_command() {
	for profile in "$SAVED"/*.csv; do
		cbmm run "$profile" -- cat /proc/self/mm_profile >loaded.out
		diff "${profile%.csv}.canonical" loaded.out
	done
}

# What a user got by reading mm_profile
saved_from_the_kernel() {
	for profile in "$SAVED"/*.canonical; do
		cbmm run "$profile" -- cat /proc/self/mm_profile >loaded.out
		diff "$profile" loaded.out
	done
}

# huge_kib_of PROFILE MIB: of a mapping of that size, once it is filled
huge_kib_of() {
	cbmm run "$SAVED/$1" -- /usr/bin/python3 -I - "$2" <<'END'
import mmap, re, sys
memory = mmap.mmap(-1, int(sys.argv[1]) << 20, mmap.MAP_PRIVATE)
memory[::4096] = b"x" * (len(memory) // 4096)
print(re.search(r"AnonHugePages: *(\d+)", open("/proc/self/smaps_rollup").read())[1])
END
}

rows_keep_their_meaning() {
	[ "$(huge_kib_of every-row.csv 16)" = 8192 ]
	[ "$(huge_kib_of throughput.csv 16)" -ge 16384 ]
	[ "$(huge_kib_of no-huge.csv 16)" = 0 ]
}

run_tests written_to_procfs given_to_the_command saved_from_the_kernel rows_keep_their_meaning
