/* SPDX-License-Identifier: GPL-2.0 */
/* Shared memory of each kind, for the tests of the region "shared". */
#ifndef CBMM_SELFTESTS_SHARED_H
#define CBMM_SELFTESTS_SHARED_H

#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sched.h>

#include "fixture.h"

#define TAG		0x1111000000000000
#define OTHER_TAG	0x2222000000000000
#define TMPFS		SCRATCH "tmpfs/"

/* Rows for load(). The benefit is enough on any kernel. */
#define SHARED_AT_FAULT	"huge,shared,,,1s\n"
#define SHARED_BY_COPY	SHARED_AT_FAULT "stall,shared,,,0\n"
#define SHARED_IF_DENSE	SHARED_AT_FAULT "density,shared,,,auto\n"

enum kind { ANONYMOUS, SYSV, MEMFD, TMPFS_FILE };

struct segment {
	enum kind kind;
	size_t length;
	int handle;		/* a descriptor, or the id of a SysV segment */
	char *start;
};

#define CBMM_FIXTURE_EACH_KIND(name)					\
FIXTURE_VARIANT(name) { enum kind kind; };				\
CBMM_FIXTURE(name)							\
FIXTURE_VARIANT_ADD(name, anonymous) { ANONYMOUS };			\
FIXTURE_VARIANT_ADD(name, sysv) { SYSV };				\
FIXTURE_VARIANT_ADD(name, memfd) { MEMFD };				\
FIXTURE_VARIANT_ADD(name, tmpfs) { TMPFS_FILE }

/* On TMPFS, in a namespace that ends with the test */
static inline void mount_tmpfs(const char *options)
{
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mkdir(TMPFS, 0755) || mount("tmpfs", TMPFS, "tmpfs", 0, options))
		die("mount a tmpfs with %s: %m", options);
}

static inline void allow_shared_huge_pages(void)
{
	set(THP "shmem_enabled", "advise");
	mount_tmpfs("huge=advise,size=2G");
}

static inline int sized(int fd, size_t length)
{
	if (fd < 0 || ftruncate(fd, length))
		die("make a shared file: %m");
	return fd;
}

static inline int tmpfs_file(const char *name, size_t length)
{
	return sized(open(text(TMPFS "%s", name), O_RDWR | O_CREAT, 0666), length);
}

static inline char *map_shared(int fd, size_t length, int protection)
{
	char *start = mmap(NULL, length, protection, MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);

	if (start == MAP_FAILED)
		die("mmap: %m");
	return start;
}

/* A new mapping of it. Anonymous memory has no other way in than the mapping that there is. */
static inline char *attach(const struct segment *segment)
{
	char *start;

	if (segment->kind == SYSV)
		start = shmat(segment->handle, NULL, 0);
	else if (segment->kind == ANONYMOUS && segment->start)
		start = mremap(segment->start, 0, segment->length, MREMAP_MAYMOVE);
	else
		start = map_shared(segment->handle, segment->length, PROT_READ | PROT_WRITE);
	if (start == MAP_FAILED)
		die("attach: %m");
	return start;
}

static inline struct segment make_segment(enum kind kind, size_t length)
{
	struct segment segment = { .kind = kind, .length = length, .handle = -1 };
	static int files;

	if (kind == SYSV)
		segment.handle = shmget(IPC_PRIVATE, length, 0666);
	else if (kind == MEMFD)
		segment.handle = sized(memfd_create("test", MFD_ALLOW_SEALING), length);
	else if (kind == TMPFS_FILE)
		segment.handle = tmpfs_file(text("segment-%d", files++), length);
	segment.start = attach(&segment);
	if (kind == SYSV)
		shmctl(segment.handle, IPC_RMID, NULL);
	return segment;
}

/* What the object holds of the range, whoever maps it */
static inline size_t held_bytes(char *start, size_t length)
{
	unsigned char *pages = malloc(length / PAGE);
	size_t bytes = 0;

	if (!pages || mincore(start, length, pages))
		die("mincore: %m");
	for (size_t i = 0; i < length / PAGE; i++)
		bytes += (pages[i] & 1) * PAGE;
	free(pages);
	return bytes;
}

static inline size_t allocated_bytes(int fd)
{
	struct stat status;

	if (fstat(fd, &status))
		die("fstat: %m");
	return status.st_blocks * 512;
}

static inline void punch(int fd, size_t offset, size_t length)
{
	if (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, length))
		die("punch a hole: %m");
}

#endif
