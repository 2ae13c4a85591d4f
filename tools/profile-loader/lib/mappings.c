// SPDX-License-Identifier: GPL-2.0
#include "files.h"
#include "mappings.h"
#include "process.h"

static enum mapping_kind kind_of(const char *name, const char *permissions, u64 inode)
{
	if (strchr(permissions, 's'))
		return MAPPING_SHARED;
	/* A private mapping of /dev/zero is anonymous in all but name. */
	if (inode && !same(name, "/dev/zero"))
		return MAPPING_FILE;
	if (*name == '[' && !same(name, "[heap]") && !same(name, "[stack]") && !after(name, "[anon:"))
		return MAPPING_KERNEL;
	return MAPPING_ANONYMOUS;
}

struct mappings read_mappings(pid_t pid)
{
	char *text = read_process_file(pid, "smaps");
	struct mappings mappings = {};
	struct mapping *last = NULL;

	for (char *line; (line = next_line(&text));) {
		char permissions[sizeof("rwxp")];
		struct span span;
		int name_at;
		u64 inode;

		if (sscanf(line, "%llx-%llx %4s %*s %*s %llu %n", &span.start, &span.end,
			   permissions, &inode, &name_at) == 4) {
			last = append(&mappings);
			last->span = span;
			last->name = line + name_at;
			last->executable = strchr(permissions, 'x');
			last->kind = kind_of(last->name, permissions, inode);
		} else if (last && after(line, "VmFlags:")) {
			last->no_huge_pages = strstr(line, " nh");
			if (strstr(line, " ht"))
				last->kind = MAPPING_HUGETLB;
		}
	}

	if (!mappings.count)
		die("process %d has no memory: it has exited, or is a kernel thread", pid);
	return mappings;
}
