# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Paths and small functions that every script shares.

set -euo pipefail
shopt -s inherit_errexit nullglob
export LC_ALL=C

ROOT=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
SCRIPTS=$ROOT/scripts
# The release of Linux that the series is applied to
DEFAULT_BASE=6.12
BASE=${BASE:-$DEFAULT_BASE}
[[ $BASE == "$DEFAULT_BASE" ]] || : "${BUILD:=$ROOT/build/$BASE}"
BUILD=$(realpath -m "${BUILD:-$ROOT/build}")
# Outside the checkout, so that every clone shares it.
CACHE=${XDG_CACHE_HOME:-~/.cache}/cbmm
HOST_ARCH=${HOSTTYPE/aarch64/arm64}

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit "${FAILURE_STATUS:-1}"
}

# The comment at the head of a script is its help.
usage() {
	sed -n '3,/^$/s/^# \?//p' "$0"
}

check_arch() {
	[[ $1 == x86_64 || $1 == arm64 ]] ||
		die "unknown architecture '$1': use x86_64 or arm64"
}

debian_arch() {
	echo "${1/x86_64/amd64}"
}

cross_prefix() {
	[[ $1 == "$HOST_ARCH" ]] || echo "${1/arm64/aarch64}-linux-gnu-"
}

# Makes $SCRATCH, a directory that goes when the script ends.
make_scratch() {
	SCRATCH=$(mktemp -d)
	trap 'rm -rf "$SCRATCH"' EXIT
}

# The Debian packages that compile C for the architecture $1.
compiler_packages() {
	echo make gcc libc6-dev
	[[ $1 == "$HOST_ARCH" ]] ||
		echo "gcc-$(cross_prefix "$1" | tr _ - | sed 's/-$//') libc6-dev-$(debian_arch "$1")-cross"
}
