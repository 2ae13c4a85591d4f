// SPDX-License-Identifier: GPL-2.0
#include "mappings.h"
#include "proc_memory.h"
#include "process.h"

static enum mapping_kind kind_of(const struct vma *vma)
{
	const char *name = vma->name;

	if (strstr(vma->flags, " ht"))
		return MAPPING_HUGETLB;
	if (strchr(vma->permissions, 's'))
		return MAPPING_SHARED;
	/* A private mapping of /dev/zero is anonymous in all but name. */
	if (vma->inode && !same(name, "/dev/zero"))
		return MAPPING_FILE;
	if (*name == '[' && !same(name, "[heap]") && !same(name, "[stack]") && !after(name, "[anon:"))
		return MAPPING_KERNEL;
	return MAPPING_ANONYMOUS;
}

struct mappings read_mappings(pid_t pid)
{
	char *text = read_process_file(pid, "smaps");
	struct mappings mappings = {};
	struct vma vma;

	while (next_vma(&text, &vma)) {
		*append(&mappings) = (struct mapping) {
			.span = { vma.start, vma.end },
			.kind = kind_of(&vma),
			.name = vma.name,
			.executable = strchr(vma.permissions, 'x'),
			.no_huge_pages = strstr(vma.flags, " nh"),
		};
	}

	if (!mappings.count)
		die("process %d has no memory: it has exited, or is a kernel thread", pid);
	return mappings;
}
