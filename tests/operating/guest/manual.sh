# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Taking commands from the manual, $MANUAL. What it does not say is a failure.

# block HEADING: the first block of shell commands under that heading
block() {
	awk -v heading="$1" '
		/^```/ { if (wanted) exit; fenced = !fenced; wanted = here && $0 == "```sh"; next }
		!fenced && sub(/^#+ /, "") { here = $0 == heading }
		wanted { print; found = 1 }
		END { exit !found }' "$MANUAL" ||
		{ echo "the manual has no commands under '$1'" >&2; return 1; }
}

# quoted TEXT: TEXT, which the manual's prose must have as code
quoted() {
	grep -qF "\`$1\`" "$MANUAL" || { echo "the manual does not say '$1'" >&2; return 1; }
	echo "$1"
}
