// SPDX-License-Identifier: GPL-2.0
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "files.h"
#include "shmem.h"

void add_tmpfs_mounts(struct shmem_mounts *mounts, const char *mountinfo)
{
	char *text = read_text("%s", mountinfo);

	for (char *line; (line = next_line(&text));) {
		/* Spaces in paths are escaped, and the superblock's options come last. */
		char *huge = strstr(strrchr(line, ' ') ?: "", ",huge="), *path;
		unsigned int major, minor;

		if (!strstr(line, " - tmpfs ") ||
		    sscanf(line, "%*u %*u %u:%u %*s %ms", &major, &minor, &path) != 3)
			continue;
		*append(mounts) = (struct shmem_mount) {
			.device = makedev(major, minor),
			.path = path,
			.huge = huge ? strtok(huge + strlen(",huge="), ",") : "never",
		};
	}
}

struct shmem_mounts shmem_mounts(void)
{
	int fd = memfd_create("cbmm", MFD_CLOEXEC);
	struct shmem_mounts mounts = {};
	struct stat file;

	/* No table lists the kernel's own mount, so ask a file on it. */
	if (fd >= 0) {
		if (!fstat(fd, &file))
			append(&mounts)->device = file.st_dev;
		close(fd);
	}
	add_tmpfs_mounts(&mounts, "/proc/self/mountinfo");
	return mounts;
}

struct thp_setting shmem_setting(const struct shmem_mount *mount, bool sysv)
{
	struct thp_setting all = { read_choice(SHMEM_ENABLED), SHMEM_ENABLED }, size;

	if (!all.value || same(all.value, "deny"))
		return all;
	if (mount && mount->path)
		return same(all.value, "force") ? all : (struct thp_setting) { mount->huge, NULL };

	/* Since Linux 6.11 each size has a setting, which SysV segments ignore. */
	size.file = format(THP_SYSFS "/hugepages-%llukB/shmem_enabled", order_size(pmd_order()) / 1024);
	size.value = read_choice(size.file);
	return sysv || !size.value || same(size.value, "inherit") ? all : size;
}
