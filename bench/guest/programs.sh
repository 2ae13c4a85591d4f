# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2154
# The programs of the matrix, after lib.sh. For each, command_NAME prints its
# command line, and drive_NAME returns when its load is over. The program stays
# alive after that, so that its memory can be looked at. With $advised set, each
# is told in its own way to use MADV_HUGEPAGE.

await() {
	local tries=600

	until "$@"; do
		tries=$((tries - 1))
		[ $tries -gt 0 ] || { echo "gave up waiting for: $*" >&2; exit 1; }
		sleep 0.1
	done
}

await_line() {
	head -n 1 "$WORK/$1.pipe" | grep -q ready=1
}

command_fill() {
	echo "fill -s ${advised:+-a} -m $((64 * SCALE)) >$WORK/fill.pipe"
}

drive_fill() {
	await_line fill
}

command_scatter() {
	echo "scatter ${advised:+-a} $((64 * SCALE)) >$WORK/scatter.pipe"
}

drive_scatter() {
	await_line scatter
}

# The snapshot's delay stands for a disk, so that it lasts while keys are overwritten.
command_redis() {
	echo "${advised:+env MALLOC_CONF=thp:always} redis-server --disable-thp no --port 0" \
		"--unixsocket $WORK/redis.sock --dir $WORK --logfile redis.log --save ''" \
		"--rdbcompression no --rdbchecksum no --rdb-key-save-delay 50"
}

drive_redis() {
	await test -S "$WORK/redis.sock"
	client redis "$WORK/redis.sock" $((40 * SCALE))
}

command_memcached() {
	echo "memcached ${advised:+-L} -u root -m $((80 * SCALE)) -s $WORK/memcached.sock"
}

drive_memcached() {
	await test -S "$WORK/memcached.sock"
	client memcached "$WORK/memcached.sock" $((40 * SCALE))
}

# The tables of xz -8, with a shallow search so that an emulator gets through them.
# busybox would run its own xz unless given a path.
command_xz() {
	echo "${advised:+env GLIBC_TUNABLES=glibc.malloc.hugetlb=1}" \
		"$(which xz) -T1 --lzma2=preset=8,mode=fast,nice=8,depth=1 <>$WORK/xz.pipe >/dev/null"
}

drive_xz() {
	cat "$DATA/text" >"$WORK/xz.pipe"
}

# drive PID PROGRAM...: load the programs, all at once, and then tell PID.
drive() {
	local watcher=$1 drivers='' each

	shift
	for each; do
		"drive_$each" &
		drivers="$drivers $!"
	done
	for each in $drivers; do
		wait "$each"
	done
	${before_stop-}
	kill "$watcher"
	wait "$watcher"
}

# measure PROGRAM...: each runs under $WORK/PROGRAM.csv, if the policy wrote one,
# or else under $launch.
measure() {
	local programs="$*" each launcher

	set --
	for each in $programs; do
		mkfifo "$WORK/$each.pipe"
		launcher=$launch
		[ ! -f "$WORK/$each.csv" ] || launcher="cbmm run $WORK/$each.csv --"
		set -- "$@" "$launcher $("command_$each")"
	done
	mkdir "$CGROUP"
	counters before
	probe 10 "$CGROUP" "$@" &
	# shellcheck disable=SC2086
	drive $! $programs
	counters after
	case $programs in *redis*) test -s "$WORK/dump.rdb" ;; esac
}

# record PROGRAM: prints its profile.
record() {
	mkfifo "$WORK/$1.pipe"
	cbmm record -o "$WORK/recorded.csv" --interval 0.1s -- sh -c "exec $("command_$1")" >&2 &
	# The recorder has to see the memory at its full size.
	before_stop='sleep 0.5'
	drive $! "$1" >/dev/null
	cat "$WORK/recorded.csv"
}
