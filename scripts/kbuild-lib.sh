# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Configuring and running the kernel's own build.

. "$(dirname "${BASH_SOURCE[0]}")/series-lib.sh"

# Paths relative to the checkout and a fixed identity let another clone hit the cache.
export CCACHE_DIR=${CCACHE_DIR:-$CACHE/ccache} CCACHE_BASEDIR=${BUILD%/*} CCACHE_NOHASHDIR=1
# With its heap in huge pages, the compiler is faster.
export GLIBC_TUNABLES=glibc.malloc.hugetlb=1
export KBUILD_BUILD_TIMESTAMP=@0 KBUILD_BUILD_USER=cbmm KBUILD_BUILD_HOST=cbmm
# Our Makefile's options are not meant for the kernel's.
unset MAKEFLAGS MFLAGS MAKELEVEL

# select_kernel ARCH FLAVOR [VARIANT]: sets the variables that the rest use.
# A variant is configs/variants/VARIANT.config on top of the flavour.
select_kernel() {
	local names=(common "linux-$BASE" "$1")

	check_arch "$1"
	arch=$1 variant=${3-} source_tree=$TREE base_config=''
	case $2 in
	test) names+=(cbmm) ;;
	bpf) names+=(cbmm bpf) ;;
	debug) names+=(cbmm debug bpf) ;;
	modules) names+=(cbmm modules) ;;
	containers) names+=(cbmm containers) ;;
	debian) names=(debian) base_config=$BUILD/$1/debian.config ;;
	stock) source_tree=$STOCK ;;
	*) die "unknown flavour '$2': use test, debug, bpf, modules, containers, debian or stock" ;;
	esac
	# BTF needs the debug information's types, and not where variables live, which is slow.
	[[ ${names[-1]} != bpf ]] || export KCFLAGS=${KCFLAGS--fno-var-tracking}
	# Without this compiler, Debian's arm64 would lose its vDSO for 32-bit programs.
	[[ $1/$2 != arm64/debian ]] || export CROSS_COMPILE_COMPAT=arm-linux-gnueabihf-
	[[ ! $variant ]] || names+=("variants/$variant")

	fragments=("${names[@]/%/.config}")
	fragments=("${fragments[@]/#/$ROOT/configs/}")
	output=$BUILD/$arch/kernel-${variant:-$2}
	image=$output/arch/x86/boot/bzImage
	[[ $arch == x86_64 ]] || image=$output/arch/arm64/boot/Image
}

kernel_make() {
	local cross

	cross=$(cross_prefix "$arch")
	make -s -C "$source_tree" O="$output" ARCH="$arch" CROSS_COMPILE="$cross" \
		CC="$SCRIPTS/cached-cc ${cross}gcc" -j"${JOBS:-$(nproc)}" "$@" </dev/null
}

# Kconfig silently drops an option that is unknown or whose dependencies are unmet.
check_config() {
	local required=("${fragments[@]}") missed

	# A variant takes away what some of the flavour's other options depend on.
	[[ ! $variant ]] || required=("${fragments[-1]}")
	missed=$(awk -F= 'FILENAME == ARGV[1] { value[$1] = $0; next }
		/^CONFIG_/ && value[$1] != $0 { print "\t" $0 }
		/^# CONFIG_.* is not set$/ { split($0, word, " "); if (value[word[2]]) print "\t" $0 }
		' "$1" "${required[@]}")
	[[ ! $missed ]] || die "these lines of configs/ did not reach $1:
$missed"
}

config_inputs() {
	cat ${base_config:+"$base_config"} "${fragments[@]}"
	"$(cross_prefix "$arch")gcc" --version
	[[ $source_tree == "$TREE" ]] || return 0
	tree_git diff base -- '*Kconfig*'
	new_files | awk '/Kconfig/' | (cd "$ROOT" && xargs -r cat)
}

# Works in a directory of its own, since a new date on .config costs a rebuild.
generate_config() {
	local output=$output.config

	mkdir -p "$output"
	if [[ $base_config ]]; then
		cp "$base_config" "$output/.config"
	else
		kernel_make tinyconfig >/dev/null
	fi
	(cd "$output" && "$source_tree/scripts/kconfig/merge_config.sh" -m .config "${fragments[@]}" >/dev/null)
	kernel_make olddefconfig
	check_config "$output/.config"
}

# The configuration of Debian's kernel for servers and PCs
fetch_debian_config() (
	name=$(debian_arch "$arch")
	make_scratch
	SUITE=$BASE_SUITE "$SCRIPTS/unpack-package" "$arch" "linux-config-$BASE" "$SCRATCH"
	xz -d <"$SCRATCH/usr/src/linux-config-$BASE/config.${name}_none_$name.xz" >"$SCRATCH/config"
	mv "$SCRATCH/config" "$base_config"
)

# Installs the tools, and brings the sources and .config up to date.
prepare_kernel() {
	local packages inputs

	packages="$(compiler_packages "$arch") bc bison ccache flex libelf-dev libssl-dev perl"
	# resolve_btfids builds libbpf, whose headers a Python script generates.
	[[ ${fragments[*]} != */bpf.config* && ! $base_config ]] || packages+=" pahole python3 zlib1g-dev"
	[[ ${fragments[*]} != */modules.config* && ! $base_config ]] || packages+=" cpio openssl xz-utils zstd"
	[[ ! $base_config || $arch != arm64 ]] || packages+=" gcc-arm-linux-gnueabihf"
	# shellcheck disable=SC2086
	"$SCRIPTS/need-packages" $packages
	if [[ $source_tree == "$TREE" ]]; then
		"$SCRIPTS/prepare-tree"
	else
		"$SCRIPTS/prepare-stock"
	fi

	mkdir -p "$output"
	exec 8>"$output.lock"
	flock 8
	[[ ! $base_config || -f $base_config ]] || fetch_debian_config
	inputs=$(config_inputs | sha256sum)
	[[ ! -f $output/.config || $inputs != "$(cat "$output/.config-inputs" 2>/dev/null)" ]] || return 0
	generate_config
	cmp -s "$output.config/.config" "$output/.config" || cp "$output.config/.config" "$output/.config"
	echo "$inputs" >"$output/.config-inputs"
}

# configured_objects DIRECTORY/ OBJECT...: those of the objects that .config builds.
# Kbuild compiles any object that is asked for, even where it cannot work.
configured_objects() {
	local directory=$1 entry entries
	shift

	entries=$(make -s -f "$SCRIPTS/list-objects.mk" srctree="$source_tree" objtree="$output" \
		SRCARCH="${arch/x86_64/x86}" obj="$directory" list-objects)
	for entry in $entries; do
		if [[ $entry == */ && " $*" == *" $entry"* ]]; then
			configured_objects "$entry" "$@"
		elif [[ " $* " == *" $entry "* ]]; then
			echo "$entry"
		fi
	done | sort -u
}

new_objects() {
	new_files | sed -n 's/\.c$/.o/p'
}

patched_objects() {
	tree_git diff --name-only base | sed -n 's/\.c$/.o/p'
}

# compile_series_objects TITLE: what the series adds or edits, with warnings as errors
compile_series_objects() {
	local objects

	prepare_kernel
	# shellcheck disable=SC2046
	objects=$(configured_objects '' $(new_objects) $(patched_objects))
	[[ $objects ]] || die "$1: found no object to compile"
	# shellcheck disable=SC2086
	kernel_make KCFLAGS=-Werror $objects
	say "$1: compiled $(wc -l <<<"$objects") objects"
}
