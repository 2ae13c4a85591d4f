#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Makes the guest a node, and runs the tests of tools/kubernetes/guest whose names begin
# with $TESTS, under the cgroup driver $DRIVER. Both come from the kernel's command line.
set -e

# runc cannot pivot away from the initial root, but can from a mount of it.
if [ $# = 0 ]; then
	mkdir /node
	mount -o rbind / /node
	cd /node
	mount -o move . /
	exec chroot . "$0" pivotable
fi

mkdir -p /run /var
ln -s ../run /var/run
mount -t tmpfs tmpfs /run
# As systemd mounts it
mount -o remount,nsdelegate /sys/fs/cgroup
touch /etc/resolv.conf /etc/hostname /etc/machine-id

enter=''
if [ "$DRIVER" = systemd ]; then
	mkdir -p /etc/systemd/system
	printf '[Unit]\nDefaultDependencies=no\n' >/etc/systemd/system/default.target
	container='test' unshare --pid --fork --mount-proc systemd --log-target=kmsg &
	until [ -S /run/systemd/private ]; do sleep 0.5; done
	enter="nsenter -t $(pidof systemd) -p -m"
fi

# shellcheck disable=SC2086
$enter go-tap guest.test -driver "$DRIVER" -test.v -test.run "^$TESTS" && exit
tail -n 30 /tmp/containerd.log | sed 's/^/# /'
exit 1
