// SPDX-License-Identifier: GPL-2.0
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/bundle.h"
#include "lib/files.h"
#include "lib/machine.h"
#include "lib/text.h"
#include "parser_row.h"
#include "settings.h"
#include "surroundings.h"

/* The smaller page sizes that are switched on, or off; or NULL. */
static char *smaller_sizes(bool on)
{
	char *sizes = NULL;

	for (unsigned int order = PROFILE_MIN_ORDER; order < pmd_order(); order++) {
		const char *value = thp_setting(order).value;

		if (value && same(value, "never") != on)
			list_add(&sizes, "%s", size_text(order_size(order)));
	}
	return sizes;
}

/* Free memory that is in whole blocks. */
static u64 free_block_bytes(void)
{
	char *text = read_text("/proc/buddyinfo");
	u64 bytes = 0;

	for (char *line; (line = next_line(&text));) {
		/* "Node 0, zone Normal", then a count for each order from 0. */
		int order = -4;

		for (char *word = strtok(line, " "); word; word = strtok(NULL, " "), order++)
			if (order >= (int)pmd_order())
				bytes += strtoull(word, NULL, 10) * order_size(order);
	}
	return bytes;
}

static void print_shared_memory(void)
{
	const char *anonymous = shmem_setting(NULL, false).value, *sysv = shmem_setting(NULL, true).value;
	struct shmem_mounts mounts = shmem_mounts();
	char *allowed = NULL;

	if (!anonymous)
		return;
	for_each(mount, &mounts) {
		struct thp_setting setting = shmem_setting(mount, false);

		if (mount->path && !forbids_huge_pages(setting))
			list_add(&allowed, "%s (%s)", mount->path, setting.value);
	}
	printf("Huge pages for shared anonymous and memfd memory: %s; for SysV: %s\n", anonymous, sysv);
	print_paragraph(0, "Huge pages on tmpfs: ", allowed ?: "on no mount");
}

void print_surroundings(void)
{
	const char *block = size_text(order_size(pmd_order()));
	const char *model = bpf_model();
	struct utsname system;

	if (uname(&system))
		die("uname: %m");
	printf("Kernel: %s on %s, %s\n", printable(system.release), system.machine,
	       kernel_has_cbmm() ? format("CBMM mode %s", cbmm_mode() ?: "unknown") : "without CBMM");
	if (model)
		printf("BPF model: %s\n", printable(model));
	printf("Pages of %s: %s\n", block, thp_setting(pmd_order()).value ?: "not available");
	printf("Smaller large pages: %s\n", smaller_sizes(true) ?: "none enabled");
	print_shared_memory();
	printf("Free in whole blocks of %s: %s\n", block, size_text(free_block_bytes()));
}

static void check_budgets(struct findings *notes)
{
	static const struct {
		const char *file;
		const char *effect;
	} budgets[] = {
		{ "pool_max_mb", "a fault must zero its own huge page" },
		{ "eager_max_mb", "eager rows populate nothing" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(budgets); i++)
		if (setting_is_zero(budgets[i].file))
			add_finding(notes, "zero-budget",
				    format("%s is 0, so %s.", budgets[i].file, budgets[i].effect),
				    format("As root, raise " CBMM_SYSFS "/%s.", budgets[i].file));
}

static void check_pages(struct findings *notes)
{
	struct thp_setting setting = thp_setting(pmd_order());

	if (setting.value && same(setting.value, "always"))
		add_finding(notes, "always",
			    "Processes without a profile get huge pages whatever they cost.",
			    format("If only those with a profile should, as root: `echo madvise > %s`",
				   setting.file));
	if (kernel_has_cbmm() && smaller_sizes(false))
		add_finding(notes, "smaller-sizes",
			    format("huge-SIZE rows have no effect for %s, which are set to never. The steps of a density row need none of them.",
				   smaller_sizes(false)),
			    "If a profile uses one, as root: `echo madvise > " THP_SYSFS
			    "/hugepages-SIZEkB/enabled`");
	if (!free_block_bytes())
		add_finding(notes, "fragmented",
			    "No whole block is free, so huge pages must wait for compaction.",
			    "Free some memory, or allow time for background promotion.");
}

static void check_shared_memory(struct findings *notes)
{
	struct thp_setting setting = shmem_setting(NULL, false);
	struct shmem_mounts mounts = shmem_mounts();
	const struct shmem_mount *posix = NULL;

	if (!forbids_huge_pages(setting) && !same(setting.value, "advise"))
		add_finding(notes, "shmem-always",
			    "Shared memory that no profile governs gets huge pages whatever they cost.",
			    format("If only governed memory should, as root: `echo advise > %s`",
				   setting.file));

	if (!same(setting.file, SHMEM_ENABLED)) {
		find_shmem_veto(notes, "Shared anonymous and memfd memory", NULL, false);
		find_shmem_veto(notes, "SysV memory", NULL, true);
	} else {
		find_shmem_veto(notes, "Shared anonymous, SysV and memfd memory", NULL, false);
	}

	/* The other mounts hold few files that are mapped. The last on a path hides the rest. */
	for_each(mount, &mounts)
		if (same(mount->path ?: "", "/dev/shm"))
			posix = mount;
	if (posix && !shmem_setting(posix, false).file)
		find_shmem_veto(notes, "POSIX shared memory", posix, false);
}

static void check_tools(struct findings *notes)
{
	if (kernel_has_cbmm() && !geteuid() && access(CBMM_DEBUGFS "/stats", R_OK))
		add_finding(notes, "debugfs",
			    "debugfs cannot be read, so `cbmm stat` lacks reasons and estimate errors.",
			    "As root: `mount -t debugfs none /sys/kernel/debug`");
	if (!profiler_script() || !find_program("python3"))
		add_finding(notes, "profiler", "record, reduce, import and plot cannot run.",
			    profiler_script() ? "Install python3." :
			    "Install the whole of cbmm, with `make install`.");
}

static void check_age(struct findings *notes)
{
	const char *vmstat = read_text("/proc/vmstat");

	if (kernel_has_cbmm() && vmstat && !strstr(vmstat, "\ncbmm_step_grant "))
		add_finding(notes, "no-density",
			    "This kernel has no density rows, so cbmm loads profiles without them. Memory does not grow by steps, and sparse memory may get whole huge pages.",
			    "Boot a newer CBMM kernel.");
}

void find_surrounding_notes(struct findings *notes)
{
	check_age(notes);
	check_budgets(notes);
	check_pages(notes);
	check_shared_memory(notes);
	check_tools(notes);
}
