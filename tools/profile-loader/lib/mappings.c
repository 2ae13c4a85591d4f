// SPDX-License-Identifier: GPL-2.0
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "mappings.h"
#include "proc_memory.h"
#include "process.h"

static enum mapping_kind kind_of(const struct vma *vma)
{
	const char *name = vma->name;

	if (strstr(vma->flags, " ht"))
		return MAPPING_HUGETLB;
	if (strchr(vma->permissions, 's'))
		return MAPPING_SHARED_FILE;
	/* A private mapping of /dev/zero is anonymous in all but name. */
	if (vma->inode && !same(name, "/dev/zero"))
		return MAPPING_FILE;
	if (*name == '[' && !same(name, "[heap]") && !same(name, "[stack]") && !after(name, "[anon:"))
		return MAPPING_KERNEL;
	return MAPPING_ANONYMOUS;
}

/* Only root may follow map_files. Others have the path, while it still leads to that file. */
static bool stat_object(const char *directory, const struct mapping *mapping, dev_t device,
			struct stat *file)
{
	if (!stat(format("%smap_files/%llx-%llx", directory, mapping->span.start, mapping->span.end),
		  file))
		return true;
	return !stat(format("%sroot%s", directory, mapping->name), file) &&
	       file->st_dev == device && file->st_ino == mapping->inode;
}

/* Makes @mapping MAPPING_SHARED, if @header, its first line in smaps, shows it to be. */
static void find_object(struct mapping *mapping, const char *header, const char *directory,
			const struct shmem_mounts *mounts)
{
	unsigned int major, minor;
	struct stat file;

	if (sscanf(header, "%*s %*s %llx %x:%x %llu", &mapping->offset, &major, &minor,
		   &mapping->inode) != 4)
		return;
	for_each(mount, mounts)
		if (mount->device == makedev(major, minor))
			mapping->mount = mount;
	if (!mapping->mount)
		return;

	if (!stat_object(directory, mapping, mapping->mount->device, &file))
		mapping->object_size = mapping->offset + span_size(mapping->span);
	else if (S_ISREG(file.st_mode))
		mapping->object_size = roundup(file.st_size, order_size(0));
	else
		return;
	mapping->kind = MAPPING_SHARED;
}

/* mprotect() and madvise() split a mapping, and its last piece shows the most of the object. */
static void join_pieces(struct mappings *mappings)
{
	for (struct mapping *next = mappings->items + mappings->count - 1; next > mappings->items; next--) {
		struct mapping *piece = next - 1;

		if (piece->mount && piece->mount == next->mount && piece->inode == next->inode &&
		    same(piece->name, next->name))
			piece->object_size = MAX(piece->object_size, next->object_size);
	}
}

struct mappings read_mappings(pid_t pid)
{
	char *text = read_process_file(pid, "smaps");
	const char *directory = process_path(pid, "");
	struct shmem_mounts mounts = shmem_mounts();
	struct mappings mappings = {};
	struct vma vma;

	add_tmpfs_mounts(&mounts, process_path(pid, "mountinfo"));
	for (const char *header = text; next_vma(&text, &vma); header = text) {
		struct mapping *mapping = append(&mappings);

		*mapping = (struct mapping) {
			.span = { vma.start, vma.end },
			.kind = kind_of(&vma),
			.name = vma.name,
			.executable = strchr(vma.permissions, 'x'),
			.no_huge_pages = strstr(vma.flags, " nh"),
		};
		if (mapping->kind == MAPPING_SHARED_FILE)
			find_object(mapping, header, directory, &mounts);
	}

	if (!mappings.count)
		die("process %d has no memory: it has exited, or is a kernel thread", pid);
	join_pieces(&mappings);
	return mappings;
}
