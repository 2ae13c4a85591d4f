# SPDX-License-Identifier: GPL-2.0
# Stages in $(O)/root what the guest needs of an installed system.

all:
	rm -rf $(O)/root
	$(MAKE) -C ../../tools/profile-loader O=$(O)/../.. install DESTDIR=$(O)/root PREFIX=/usr
	install -D -m 644 -t $(O)/root/usr/lib/systemd/system /lib/systemd/system/redis-server.service
	install -D -m 644 -t $(O)/root/usr/share/tests ../explain/tap.sh

.PHONY: all
