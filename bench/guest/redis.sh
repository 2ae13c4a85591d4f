# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# The demo's runs of Redis, after lib.sh. $DATA holds the input, which has $KEYS
# values, and takes the recorded profile and each run's decisions.

SOCKET=/tmp/redis.sock

ask() {
	redis-cli -s $SOCKET "$@"
}

# start_redis LAUNCHER...
start_redis() {
	"$@" redis-server --disable-thp no --port 0 --unixsocket $SOCKET --save '' \
		--dir /tmp --pidfile /tmp/redis.pid --logfile /tmp/redis.log >&2 &
	launcher=$!
	until ask ping >/dev/null 2>&1; do
		kill -0 $launcher
		sleep 0.2
	done
	redis=$(cat /tmp/redis.pid)
}

use_redis() {
	ask --pipe <"$DATA/commands" >/dev/null
	redis-benchmark -s $SOCKET -c 4 -P 32 -n "$KEYS" -r "$KEYS" get key:__rand_int__ >/dev/null
	[ "$(ask dbsize)" = "$KEYS" ]
	ask --raw get key:000000000000 | cmp - "$DATA/first-value" >&2
}

stop_redis() {
	ask shutdown nosave
	wait $launcher
}

# measure NAME LAUNCHER...
measure() {
	local name=$1

	shift
	echo "    running Redis, profile: $name" >&2
	start_redis "$@"
	use_redis
	# Time for promotion
	sleep 1
	awk -v name="$name" '/^(Anonymous|AnonHugePages):/ { sub(":", ""); print name "_" $1 "=" $2 }' \
		"/proc/$redis/smaps_rollup"
	sed -n "/ pid=$redis /p" "$DEBUG/decisions" >"$DATA/$name.decisions"
	stop_redis
}

echo "    recording a profile: cbmm record -o recorded.csv -- redis-server ..." >&2
start_redis cbmm record -o "$DATA/recorded.csv" --interval 0.5s --
use_redis
stop_redis

echo huge,any,,,0 >"$DATA/zero.csv"
measure none env
measure recorded cbmm run "$DATA/recorded.csv" --
measure zero cbmm run "$DATA/zero.csv" --
