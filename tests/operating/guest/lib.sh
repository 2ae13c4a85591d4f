# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What the boots that follow the manual share.

FILES=/run/rehearsal
MANUAL=$FILES/operating.md
CBMM=/sys/kernel/mm/cbmm

# shellcheck source=../../explain/tap.sh
. $FILES/tap.sh
# shellcheck source=manual.sh
. $FILES/manual.sh

shopt -s inherit_errexit
exec 3>&1
release=$(<$FILES/release)
old_release=$(</root/old-release)
eval "$(block Install | grep '^menu=')"

# follow COMMANDS: run and show them, and leave what they print in said.out.
follow() {
	[[ $1 ]]
	(set +x; cd "${directory-.}"; eval "$1") >said.out 2>&1
	{ echo "$ ${1//$'\n'/$'\n$ '}"; cat said.out; } | tr -d '\r' | sed 's/^/# /' >&3
}

# set_grub OLD NEW: edit GRUB's settings.
set_grub() {
	grep -xF "$1" /etc/default/grub
	sed -i "s/^$1\$/$2/" /etc/default/grub
}

# GRUB names the image that it loaded.
booted() {
	[[ $(uname -r) == "$1" && $(</proc/cmdline) == "BOOT_IMAGE=/boot/vmlinuz-$1 "* ]]
}

ask_for_one_boot() {
	follow "$(block 'Boot it once' | head -n1)"
	grub-editenv - list | grep -x "next_entry=.* $release"
}
