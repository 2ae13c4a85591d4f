/* SPDX-License-Identifier: GPL-2.0 */
/* Clean page cache that costs no I/O. Needs _GNU_SOURCE. */
#ifndef BENCH_SPARSE_FILE_H
#define BENCH_SPARSE_FILE_H

#include <linux/magic.h>
#include <sys/vfs.h>

#include "common.h"

/* A file of holes, with no name and no readahead */
static inline int open_sparse_file(const char *directory, size_t size)
{
	int fd = open(directory, O_TMPFILE | O_RDWR, 0600);
	struct statfs system;

	if (fd < 0 || ftruncate(fd, size) || fstatfs(fd, &system))
		err(1, "a file in %s", directory);
	if (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC)
		errx(1, "%s is not on a disk", directory);
	errno = posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
	if (errno)
		err(1, "posix_fadvise");
	return fd;
}

#endif
