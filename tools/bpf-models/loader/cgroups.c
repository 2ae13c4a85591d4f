// SPDX-License-Identifier: GPL-2.0
/* A model's map of chosen cgroups. */
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "lib/text.h"
#include "loader.h"

#define CGROUP_ROOT	"/sys/fs/cgroup"
#define FILEID_KERNFS	0xfe

struct ids {
	u64 *items;
	size_t count;
};

static struct ids chosen(const struct model *model)
{
	struct ids ids = {};
	u64 id;

	while (!bpf_map_get_next_key(model->cgroups, ids.count ? &id : NULL, &id))
		*append(&ids) = id;
	return ids;
}

/* The path of a cgroup, found through another one's @directory; or NULL, with errno. */
static char *path_of(const char *directory, u64 id)
{
	struct file_handle *handle = allocated(calloc(1, sizeof(*handle) + sizeof(id)));
	int mount = open(directory, O_RDONLY | O_CLOEXEC), fd;
	char *path;

	handle->handle_bytes = sizeof(id);
	handle->handle_type = FILEID_KERNFS;
	memcpy(handle->f_handle, &id, sizeof(id));
	fd = open_by_handle_at(mount, handle, O_RDONLY | O_CLOEXEC);
	close(mount);
	if (fd < 0)
		return NULL;
	path = realpath(format("/proc/self/fd/%d", fd), NULL);
	close(fd);
	return path;
}

static u64 id_of(const struct model *model, const char *path)
{
	struct statfs filesystem;
	struct stat directory;

	if (model->cgroups < 0)
		die("the model \"%s\" has no map of cgroups", model->name);
	if (stat(path, &directory) || statfs(path, &filesystem))
		die("%s: %m", path);
	if (filesystem.f_type != CGROUP2_SUPER_MAGIC || !S_ISDIR(directory.st_mode))
		die("%s is not a directory of cgroup v2, such as " CGROUP_ROOT "/system.slice", path);
	return directory.st_ino;
}

void add_cgroup(const struct model *model, const char *path, u64 bytes)
{
	u64 id = id_of(model, path);
	struct ids others = chosen(model);

	for_each(other, &others)
		if (!path_of(path, *other) && errno == ESTALE)
			bpf_map_delete_elem(model->cgroups, other);
	if (bpf_map_update_elem(model->cgroups, &id, &bytes, BPF_ANY))
		die("cannot add %s: %s", path, errno == E2BIG ? "the map is full" : strerror(errno));
}

void remove_cgroup(const struct model *model, const char *path)
{
	u64 id = id_of(model, path);

	if (bpf_map_delete_elem(model->cgroups, &id))
		die("cannot remove %s: %s", path, errno == ENOENT ? "it was not added" : strerror(errno));
}

void list_cgroups(const struct model *model)
{
	struct ids ids = chosen(model);
	u64 bytes;

	for_each(id, &ids)
		if (!bpf_map_lookup_elem(model->cgroups, id, &bytes))
			printf("  cgroup %s: %s\n",
			       printable(path_of(CGROUP_ROOT, *id) ?: format("%llu (not found)", *id)),
			       size_text(bytes));
}
