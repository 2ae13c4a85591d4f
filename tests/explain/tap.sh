# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# What the shell tests share. They work in a directory of their own.

cd "$(mktemp -d)" || exit
echo 'huge,mmap:16M-,,,1s' >pays.csv
printf 'huge,mmap:16M-,,,1s\nstall,,,,0\n' >stall.csv

# Runs each named function as a test, which fails with its first failing command.
run_tests() {
	echo "1..$#"
	number=0 status=0
	for name; do
		number=$((number + 1))
		# Not as a condition, which would switch off `set -e`.
		(set -ex; "$name") >log 2>&1
		result=$?
		[ $result = 0 ] || { sed 's/^/# /' log ./*.out; printf 'not '; status=1; }
		echo "ok $number $name"
		rm -f ./*.out
	done
	return $status
}

# Runs a command until it succeeds, for at most five minutes.
eventually() {
	deadline=$(($(date +%s) + 300))
	until "$@"; do
		[ "$(date +%s)" -lt $deadline ] || return
		sleep 0.5
	done
}

# The KiB that the process $1 has in huge pages
huge_kib() {
	awk '/AnonHugePages/ { print $2 }' "/proc/$1/smaps_rollup"
}

# Fills 16 MiB, of which at least seven blocks are whole, under the profile $1.
fill() {
	cbmm run "$1" -- dd if=/dev/zero of=/dev/null bs=16M count=1 status=none
}
