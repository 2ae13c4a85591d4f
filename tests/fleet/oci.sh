#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The installed OCI hook, under crun and runc.
# shellcheck source=../explain/tap.sh
. /usr/share/tests/tap.sh

PROFILES=/etc/cbmm/profiles
HOOK=$(sed -n 's/^ *"hook": \(.*\),$/\1/p' /usr/share/containers/oci/hooks.d/cbmm.json)

prepare() {
	echo madvise >/sys/kernel/mm/transparent_hugepage/enabled
	mkdir -p /run $PROFILES rootfs/inside rootfs/proc rootfs/dev
	cp /bin/busybox rootfs/inside
	# The path exists only in the container.
	{ echo exe,,,,/inside/busybox; cat pays.csv; } >$PROFILES/pays.csv
	ln -s /usr/share/cbmm/profiles/throughput.csv $PROFILES
	syslogd -O /tmp/syslog
}

huge_faults() {
	awk '/^thp_fault_alloc/ { print $2 }' /proc/vmstat
}

# run_container ANNOTATIONS: fills 16 MiB as a user, and leaves its huge pages in $huge.
run_container() {
	cat >config.json <<-END
		{
		"ociVersion": "1.0.2",
		"root": { "path": "rootfs" },
		"process": {
			"cwd": "/", "user": { "uid": 1000, "gid": 1000 },
			"args": ["/inside/busybox", "dd", "if=/dev/zero", "of=/dev/null", "bs=16M", "count=1"]
		},
		"mounts": [
			{ "destination": "/proc", "type": "proc", "source": "proc" },
			{ "destination": "/dev", "type": "tmpfs", "source": "tmpfs" }
		],
		"linux": { "namespaces": [{ "type": "mount" }, { "type": "pid" }] },
		"annotations": { $1 },
		"hooks": { "createRuntime": [$HOOK] }
		}
	END
	: >/tmp/syslog
	before=$(huge_faults)
	# The test kernel has no keyrings and no device filter, and its root cannot be pivoted.
	${runtime:-crun --cgroup-manager=disabled} run --no-pivot --no-new-keyring box >container.out 2>&1
	grep -F '1+0 records out' container.out
	huge=$(($(huge_faults) - before))
}

# starts_unprofiled NAME CAUSE
starts_unprofiled() {
	run_container "\"cbmm.profile\": \"$1\""
	[ "$huge" = 0 ]
	eventually grep -F 'container box: it runs without a profile' /tmp/syslog
	grep -F "$2" /tmp/syslog
}

annotation_picks_the_profile() {
	run_container '"note": "\"cbmm.profile\": \"x\"}", "cbmm.profile": "pays"'
	[ "$huge" -ge 7 ]
}

annotation_picks_the_profile_under_runc() {
	runtime='runc --rootless=true'
	annotation_picks_the_profile
}

preset_can_be_linked() {
	run_container '"cbmm.profile": "throughput"'
	[ "$huge" -ge 7 ]
}

no_annotation_no_profile() {
	run_container '"other": "pays"'
	[ "$huge" = 0 ]
	[ ! -s /tmp/syslog ]
}

name_cannot_leave_the_directory() {
	starts_unprofiled "../../..$PWD/pays" 'must be a name'
	starts_unprofiled latency 'No such file'
}

file_of_another_user_is_refused() {
	cp pays.csv $PROFILES/theirs.csv
	chown nobody $PROFILES/theirs.csv
	starts_unprofiled theirs 'must belong to root'
}

step_of_another_user_is_refused() {
	mkdir $PROFILES/theirs
	cp pays.csv $PROFILES/theirs
	ln -s theirs/pays.csv $PROFILES/through.csv
	ln -s pays.csv $PROFILES/link.csv
	chown -h nobody $PROFILES/theirs $PROFILES/link.csv
	starts_unprofiled through 'theirs must belong to root'
	starts_unprofiled link 'link.csv must belong to root'
}

rootless_hook_trusts_the_files_of_root() {
	cat >/tmp/rootless <<-'END'
		printf '{"pid": %d, "annotations": {"cbmm.profile": "throughput"}}' $$ | /usr/bin/cbmm hook
		cat /proc/$$/mm_profile
	END
	su nobody -c 'unshare -r sh /tmp/rootless' | grep '^huge,'
}

bad_profile_does_not_stop_the_container() {
	echo hug,any,,,1s >$PROFILES/bad.csv
	starts_unprofiled bad 'bad.csv:1: unknown action'
}

prepare
run_tests annotation_picks_the_profile annotation_picks_the_profile_under_runc preset_can_be_linked \
	no_annotation_no_profile name_cannot_leave_the_directory file_of_another_user_is_refused \
	step_of_another_user_is_refused rootless_hook_trusts_the_files_of_root \
	bad_profile_does_not_stop_the_container
