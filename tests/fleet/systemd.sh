#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The installed drop-in on Debian's own unit for Redis, which has User= and a tight
# sandbox. systemd is the first process of a PID namespace.
# shellcheck source=../explain/tap.sh
. /usr/share/tests/tap.sh

UNITS=/etc/systemd/system
PROFILE=/etc/cbmm/profiles/redis-server.csv

prepare() {
	echo madvise >/sys/kernel/mm/transparent_hugepage/enabled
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
	printf '[Service]\nStandardOutput=append:/tmp/service.log\nRestart=no\n' \
		>$UNITS/redis-server.service.d/test.conf

	mount -t tmpfs tmpfs /run
	container='test' unshare --pid --fork --mount-proc systemd --log-target=kmsg &
	eventually test -S /run/systemd/private
	init=$(pidof systemd)
}

manage() {
	nsenter -t "$init" -p -m systemctl "$@"
}

attach() {
	command=$(sed -n 's/^ExecStart=//p' /usr/lib/systemd/system/redis-server.service)
	sed "s|COMMAND\$|$command|; s|^#ExecPaths|ExecPaths|" /usr/share/cbmm/systemd/cbmm.conf \
		>$UNITS/redis-server.service.d/cbmm.conf
	manage daemon-reload
}

# Leaves the KiB that Redis then has in huge pages in $huge.
restart_and_fill() {
	ln -s /tmp/service.log service.out
	manage restart redis-server
	redis-cli setrange key 30000000 x
	pid=$(pidof redis-server)
	grep '^Uid:.100.100' "/proc/$pid/status"
	huge=$(huge_kib "$pid")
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

prepare
run_tests service_gets_huge_pages_from_its_start bad_profile_fails_the_start_with_its_line \
	service_gets_none_once_the_drop_in_is_removed
