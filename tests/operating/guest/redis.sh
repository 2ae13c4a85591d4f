# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Debian's Redis, and the pages that it has for one large value.

DROP_INS=/etc/systemd/system/redis-server.service.d
VALUE_MIB=32
# The value's ends share their blocks with other memory.
HUGE_KIB=$(((VALUE_MIB - 4) * 1024))

# Debian's default, always, would give huge pages with no profile too.
set_thp() {
	echo "$1" >/sys/kernel/mm/transparent_hugepage/enabled
}

redis_pid() {
	systemctl show --property=MainPID --value redis-server
}

redis_answers() {
	[[ $(redis-cli ping) == PONG ]]
}

fill_redis() {
	head -c ${VALUE_MIB}M /dev/zero | tr '\0' x | redis-cli -x set key
	read_redis
}

# Each x has four bits set.
read_redis() {
	[[ $(redis-cli bitcount key) == $((4 * VALUE_MIB << 20)) ]]
}

refill_redis() {
	systemctl restart redis-server
	fill_redis
}

redis_huge_kib() {
	huge_kib "$(redis_pid)"
}

# Under auto, only memory that is in use gains.
use_redis() {
	read_redis
	sleep 0.5
}

redis_becomes_huge() {
	local rounds=0

	until (($(redis_huge_kib) >= HUGE_KIB)); do
		((++rounds <= 60))
		use_redis
	done
	read_redis
	echo "# After $rounds reads, Redis has $(redis_huge_kib) KiB in huge pages" >&3
}

# A profile brings its first huge pages within a round or two.
redis_stays_on_base_pages() {
	for _ in {1..6}; do
		use_redis
	done
	[[ $(redis_huge_kib) == 0 ]]
}
