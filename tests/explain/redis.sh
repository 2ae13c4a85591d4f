#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The case of docs/troubleshooting.md, as an ordinary user meets it.
. "$(dirname "$0")/tap.sh"

# Under madvise, Redis leaves THP alone.
echo always >/sys/kernel/mm/transparent_hugepage/enabled
echo 'huge,mmap:5M-,,,100ms' >redis.csv
cp "$(command -v cbmm)" .
chown nobody .

as_user() {
	setpriv --reuid nobody --regid nogroup --clear-groups "$@"
}

# Leaves why's report in why.out, and the KiB in huge pages in $huge.
try_redis() {
	as_user ./cbmm run redis.csv -- redis-server --port 0 --unixsocket socket --save '' "$@" \
		>redis.out &
	trap 'redis-cli -s socket shutdown; wait' EXIT
	eventually redis-cli -s socket ping
	redis-cli -s socket setrange key 30000000 x
	pid=$(redis-cli -s socket info server | tr -d '\r' | sed -n 's/^process_id://p')
	huge=$(huge_kib "$pid")
	as_user ./cbmm why "$pid" >why.out
}

default_redis_is_told_the_fix() {
	try_redis
	[ "$huge" = 0 ]
	grep -F '[prctl]' why.out
	grep -F -- '--disable-thp no' why.out
}

the_fix_works() {
	try_redis --disable-thp no
	[ "$huge" -gt 0 ]
	grep -F '[pays]' why.out
	[ "$(grep -cF '[prctl]' why.out)" = 0 ]
}

run_tests default_redis_is_told_the_fix the_fix_works
