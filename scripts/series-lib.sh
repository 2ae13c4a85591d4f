# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# How the repository maps onto the kernel tree: new files, and patches/.
#
# In $TREE, the tag `base` is pristine Linux and the branch `cbmm` has a commit
# for each patch. The tag `applied` marks the commit that matched patches/ when
# the two last agreed, and $APPLIED_SUM what patches/ then held; so we can tell
# which side has changed since.

. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

STOCK=$BUILD/linux-stock
TREE=$BUILD/linux
SERIES=$ROOT/patches/series
PATCHES=$ROOT/patches/$BASE
# Where Debian has this base, unless in the host's own suite
BASE_SUITE=$([[ ! -f $PATCHES/debian-suite ]] || cat "$PATCHES/debian-suite")
APPLIED_SUM=$TREE/.git/cbmm-applied-sum
# "SUM PATH" for each copy of a new file, as we last wrote it
COPIES=$TREE/.git/cbmm-copies
SELFTESTS=tools/testing/selftests/cbmm

# The user's git settings must not change what we generate.
tree_git() {
	GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 \
		GIT_COMMITTER_NAME=${sender_name:-CBMM} GIT_COMMITTER_EMAIL=${sender_email:-cbmm@localhost} \
		git -C "$TREE" -c core.abbrev=12 "$@"
}

bases() {
	find "$ROOT/patches" -mindepth 1 -maxdepth 1 -name '[0-9]*' -printf '%f\n' | sort -V
}

lock_tree() {
	mkdir -p "$BUILD"
	exec 9>"$BUILD/tree.lock"
	flock 9
}

# The files that the series may add to the kernel, by their paths in the repository.
# Our test runner's lists are not among them.
candidate_files() {
	local directory

	for directory in Documentation arch include mm tests/kselftest "patches/$BASE/mm"; do
		[[ ! -d $ROOT/$directory ]] || (cd "$ROOT" && find "$directory" -type f \
			! -name '*~' ! -name '.*.sw?' ! -name '*.orig' ! -name '*.rej' ! -name '*.pyc')
	done | sed -E '\,^tests/kselftest/(boots|expected-skips|packages)$,d' | sort
}

# Those that it adds to this base
new_files() {
	file_owners | awk -v foreign=" $(foreign_patches | xargs) " '!index(foreign, " " $1 " ") { print $2 }'
}

all_series_lines() {
	[[ ! -f $SERIES ]] || sed -e 's/#.*//' -e 's/[[:space:]]*$//' -e '/^$/d' "$SERIES"
}

# The patches that other bases have and this one is meant to do without
foreign_patches() {
	[[ ! -f $PATCHES/without ]] || sed '/^#/d' "$PATCHES/without"
}

series_lines() {
	all_series_lines | awk -v foreign=" $(foreign_patches | xargs) " \
		'/^[^ \t]/ { skip = index(foreign, " " $0 " ") } !skip'
}

patch_names() {
	series_lines | awk '/^[^ \t]/'
}

# What is listed under the patch $1: a path that it adds, or a path and the pattern of
# the lines that it adds there.
owned_paths() {
	all_series_lines | awk -v patch="$1" '/^[^ \t]/ { mine = $0 == patch; next } mine { $1 = $1; print }'
}

# Prints "PATCH FILE" for each new file; PATCH is "-" if none owns it. The
# longest path wins, so a later patch can add a file to an earlier one's directory.
file_owners() {
	awk 'FILENAME == ARGV[1] {
		if (/^[^ \t]/) patch = $0
		else if (NF == 1) { sub(/\/$/, "", $1); owner[$1] = patch }
		next
	} {
		path = $0
		while (!(path in owner) && sub(/\/[^\/]*$/, "", path)) ;
		print (path in owner ? owner[path] : "-"), $0
	}' <(all_series_lines; series_lines) <(candidate_files)
}

check_ownership() {
	local unowned path

	unowned=$(file_owners | sed -n 's/^- /\t/p')
	[[ ! $unowned ]] ||
		die "no patch owns these files; list each, indented, under its patch in patches/series:
$unowned"
	for path in $(series_lines | awk '/^[ \t]/ { print $1 }'); do
		[[ -e $ROOT/$path ]] || die "patches/series lists $path, which does not exist"
	done
}

patches_sum() {
	local name

	for name in $(patch_names); do
		cat "$PATCHES/$name" 2>/dev/null || echo "no $name"
	done | sha256sum
}

patches_changed() {
	[[ $(patches_sum) != "$(cat "$APPLIED_SUM" 2>/dev/null || sha256sum </dev/null)" ]]
}

has_unrefreshed_commits() {
	[[ $(tree_git rev-parse HEAD) != \
		"$(tree_git rev-parse -q --verify applied || tree_git rev-parse base)" ]]
}

mark_applied() {
	tree_git update-ref refs/tags/applied HEAD
	patches_sum >"$APPLIED_SUM"
}

check_on_branch() {
	[[ $(tree_git branch --show-current) == cbmm ]] ||
		die "$TREE is not on the branch cbmm: finish the rebase there, or switch back"
}

# Writes to $SCRATCH/stage the new files as they stand once the patches $@ are in, in the words
# of this base.
write_new_files() {
	local applied=" $* "

	[[ -f $SCRATCH/owners ]] || file_owners >"$SCRATCH/owners"
	rm -rf "$SCRATCH/stage"
	mkdir "$SCRATCH/stage"
	{
		awk -v applied="$applied" -v selftests="$SELFTESTS" '{
			target = $2
			sub(/^tests\/kselftest/, selftests, target)
			sub(/^patches\/[^\/]*\//, "", target)
			print (index(applied, " " $1 " ") ? "add" : "later"), $2, target
		}' "$SCRATCH/owners"
		# A claim that a patch of this base makes too is that patch's.
		all_series_lines | awk -v applied="$applied" '/^[^ \t]/ { later = !index(applied, " " $0 " "); next }
			NF > 1 { if (later) claims[$0]; else made[$0] }
			END { for (claim in claims) if (!(claim in made)) print "claim" claim }'
	} | "$SCRIPTS/stage_files.py" "$ROOT" "$SCRATCH/stage" --renames "$PATCHES/renames"
}

stage_new_files() {
	write_new_files "$@"
	(cd "$SCRATCH/stage" && find . -type f -printf '%P\n') |
		tree_git --work-tree="$SCRATCH/stage" update-index --add --stdin
}

# commit_patches [--with-new-files PATCH...]: commits patches/, or those named, on top
# of `base` and prints the last commit. It uses an index in $SCRATCH, so no file in
# the tree changes.
commit_patches() (
	export GIT_INDEX_FILE=$SCRATCH/index
	commit=$(tree_git rev-parse 'base^{commit}')
	tree_git read-tree base

	field() {
		sed -n "s/^$1: //p" "$SCRATCH/header"
	}

	wanted=("${@:2}") applied=()
	(($#)) || mapfile -t wanted < <(patch_names)
	for name in "${wanted[@]}"; do
		applied+=("$name")
		[[ -f $PATCHES/$name ]] ||
			die "patches/series lists $name, which does not exist in patches/$BASE:" \
				"port it, or list it in patches/$BASE/without"
		tree_git mailinfo "$SCRATCH/body" "$SCRATCH/diff" <"$PATCHES/$name" >"$SCRATCH/header"
		[[ ! -s $SCRATCH/diff ]] || tree_git apply --cached -C2 "$SCRATCH/diff" ||
			die "patches/$BASE/$name does not apply to $(tree_git log -1 --format=%s base);" \
				"see \"Moving to another kernel\" in docs/development.md"
		[[ ! ${1-} ]] || stage_new_files "${applied[@]}"
		commit=$({ field Subject; echo; cat "$SCRATCH/body"; } | git stripspace |
			GIT_AUTHOR_NAME=$(field Author) GIT_AUTHOR_EMAIL=$(field Email) \
			GIT_AUTHOR_DATE=$(field Date) GIT_COMMITTER_DATE=$(field Date) \
			tree_git commit-tree -p "$commit" "$(tree_git write-tree)")
	done
	echo "$commit"
)

kernel_version() {
	sed -nE 's/^(VERSION|PATCHLEVEL|SUBLEVEL) = //p' "$1/Makefile" | paste -sd.
}
