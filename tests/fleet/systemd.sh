#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# cbmm load --unit, and the installed drop-in, on Debian's own unit for Redis, which has User= and a tight
# sandbox. systemd is the first process of a PID namespace.
# shellcheck source=../explain/tap.sh
. /usr/share/tests/tap.sh

THP=/sys/kernel/mm/transparent_hugepage/enabled
UNITS=/etc/systemd/system
PROFILE=/etc/cbmm/profiles/redis-server.csv

prepare() {
	echo madvise >$THP
	echo huge,any,,,1s >any.csv
	echo hug >bad.csv
	echo redis:x:100:100::/:/bin/false >>/etc/passwd
	echo redis:x:100: >>/etc/group
	# Where the unit allows programs to be
	mv /usr/local/bin/redis-server /usr/bin
	mv /lib64 /usr/lib
	ln -s usr/lib/lib64 /lib64
	mkdir -p /run /var/tmp /etc/redis $UNITS/redis-server.service.d ${PROFILE%/*}
	printf '%s\n' 'save ""' 'disable-thp no' >/etc/redis/redis.conf
	touch /etc/machine-id
	for target in default sysinit basic; do
		printf '[Unit]\nDefaultDependencies=no\n' >$UNITS/$target.target
	done
	printf '[Service]\nStandardOutput=append:/tmp/service.log\nRestart=no\nEnvironment=PATH=/none\n' \
		>$UNITS/redis-server.service.d/test.conf

	mount -t tmpfs tmpfs /run
	container='test' unshare --pid --fork --mount-proc systemd --log-target=kmsg &
	eventually test -S /run/systemd/private
	init=$(pidof systemd)
}

inside() {
	nsenter -t "$init" -p -m "$@"
}

manage() {
	inside systemctl "$@"
}

attach() {
	command=$(sed -n 's/^ExecStart=//p' /usr/lib/systemd/system/redis-server.service)
	sed "s|COMMAND\$|$command|; s|^#ExecPaths|ExecPaths|" /usr/share/cbmm/systemd/cbmm.conf \
		>$UNITS/redis-server.service.d/cbmm.conf
	manage daemon-reload
}

# Leaves the KiB that Redis then has in huge pages in $huge.
restart_and_fill() {
	ln -sf /tmp/service.log service.out
	manage restart redis-server
	head -c 30000000 /dev/zero | tr '\0' x | redis-cli -x set key
	pid=$(pidof redis-server)
	grep '^Uid:.100.100' "/proc/$pid/status"
	huge=$(huge_kib "$pid")
}

is_huge() {
	[ "$(huge_kib "$pid")" -ge 16384 ]
}

service_gets_huge_pages_from_its_start() {
	printf 'exe,,,,/usr/bin/redis-server\nhuge,mmap:5M-,,,1s\n' >$PROFILE
	attach
	restart_and_fill
	[ "$huge" -ge 16384 ]
}

bad_profile_fails_the_start_with_its_line() {
	echo hug,any,,,1s >$PROFILE
	attach
	manage restart redis-server && return 1
	grep -F "$PROFILE:1: unknown action" /tmp/service.log
}

service_gets_none_once_the_drop_in_is_removed() {
	cp pays.csv $PROFILE
	rm $UNITS/redis-server.service.d/cbmm.conf
	manage daemon-reload
	restart_and_fill
	[ "$huge" = 0 ]
}

# What a new boot would leave
forget_the_run() {
	manage stop redis-server
	inside rm -rf /run/systemd/system
	inside mkdir /run/systemd/system
	manage daemon-reload
}

one_command_governs_the_running_unit_and_one_undoes_it() {
	echo always >$THP
	echo 'save ""' >/etc/redis/redis.conf
	restart_and_fill
	inside cbmm load auto --unit redis-server 2>load.out
	grep 'turned huge pages off for itself.*disable-thp no' load.out
	inside cbmm list | grep 'redis-server *auto *prctl */system.slice/redis-server.service'

	echo 'disable-thp no' >>/etc/redis/redis.conf
	echo madvise >$THP
	restart_and_fill
	eventually is_huge
	inside cbmm why --unit redis-server | grep 'from cgroup /system.slice/redis-server.service'
	inside cbmm stat --unit redis-server | grep -v Missed | grep '%.*(redis-server)'

	inside cbmm clear --unit redis-server
	[ -z "$(cat "/proc/$pid/mm_profile")" ]
	[ -z "$(inside find /run/systemd/system $UNITS -name '*cbmm*')" ]
	restart_and_fill
	sleep 2
	[ "$(huge_kib "$pid")" = 0 ]
}

only_a_persistent_profile_outlasts_the_boot() {
	inside cbmm load "$PWD/any.csv" --unit redis-server
	forget_the_run
	restart_and_fill
	[ "$huge" = 0 ]

	manage stop redis-server
	inside cbmm load "$PWD/any.csv" --unit redis-server --persist | grep 'not running'
	cp /usr/bin/cbmm mine
	chown redis mine
	inside "$PWD/mine" load "$PWD/any.csv" --unit redis-server 2>&1 | grep 'others can change'
	inside cbmm load "$PWD/bad.csv" --unit redis-server && return 1
	forget_the_run
	restart_and_fill
	[ "$huge" -ge 16384 ]
	inside cbmm clear --unit redis-server
}

slice_and_system_get_it_again() {
	printf '[Service]\nSlice=data-base.slice\n' >$UNITS/redis-server.service.d/slice.conf
	forget_the_run
	inside cbmm load "$PWD/any.csv" --unit data.slice --persist
	restart_and_fill
	eventually is_huge
	inside cbmm clear --unit data.slice

	inside cbmm load "$PWD/any.csv" --system --persist
	echo clear >/sys/fs/cgroup/memory.mm_profile
	manage restart sysinit.target
	eventually grep -q huge /sys/fs/cgroup/memory.mm_profile
	restart_and_fill
	[ "$huge" -ge 16384 ]
	inside cbmm clear --system
	[ -z "$(inside find $UNITS -name '*cbmm*')$(cat /sys/fs/cgroup/memory.mm_profile)" ]
}

prepare
run_tests service_gets_huge_pages_from_its_start bad_profile_fails_the_start_with_its_line \
	service_gets_none_once_the_drop_in_is_removed \
	one_command_governs_the_running_unit_and_one_undoes_it \
	only_a_persistent_profile_outlasts_the_boot slice_and_system_get_it_again
