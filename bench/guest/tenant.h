/* SPDX-License-Identifier: GPL-2.0 */
/* A child of `tenants`: it fills its memory, and then takes a fault twice a second. */
#ifndef BENCH_TENANT_H
#define BENCH_TENANT_H

#include <signal.h>
#include <sys/prctl.h>

#include "common.h"

#define FAULT_NS	(500 * NSEC_PER_MSEC)
/* Enough for a minute of faults */
#define SPARSE_SIZE	(32 * MIB)
#define SPARSE_STRIDE	(MIB / 4)

struct shape {
	/* It fills @size bytes, in the middle of a mapping of @span. */
	size_t size, span;
	/* Of one page each, on both sides of that */
	size_t small_mappings;
};

struct tenant {
	pid_t pid;
	uint64_t address, filled_at;
};

static char *reserve(size_t size, int protection)
{
	char *memory = mmap(NULL, size, protection,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap of %zu bytes", size);
	return memory;
}

/* Every second one is read-only, so that they do not merge. */
static void map_small(size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (i % 2)
			reserve(getpagesize(), PROT_READ);
		else
			touch(reserve(getpagesize(), PROT_READ | PROT_WRITE));
}

static void live(const struct shape *shape, int parent)
{
	struct tenant self = { .pid = getpid() };
	char *dense, *sparse;

	map_small(shape->small_mappings / 2);
	dense = reserve(shape->span, PROT_READ | PROT_WRITE);
	dense += (shape->span - shape->size) / 2 / BLOCK_SIZE * BLOCK_SIZE;
	/* With a gap at each end, so that the two do not merge */
	sparse = map_anonymous(SPARSE_SIZE + 2 * BLOCK_SIZE) + BLOCK_SIZE;
	munmap(sparse - BLOCK_SIZE, BLOCK_SIZE);
	munmap(sparse + SPARSE_SIZE, BLOCK_SIZE);
	map_small(shape->small_mappings / 2);

	for (size_t offset = 0; offset < shape->size; offset += getpagesize())
		touch(dense + offset);
	self.address = (uintptr_t)dense;
	self.filled_at = now_ns();
	if (write(parent, &self, sizeof(self)) != sizeof(self))
		err(1, "write");

	for (size_t i = 0; i < SPARSE_SIZE / SPARSE_STRIDE; i++) {
		sleep_until(self.filled_at + (i + 1) * FAULT_NS);
		touch(sparse + i * SPARSE_STRIDE);
	}
	errx(1, "a tenant has run out of pages to fault");
}

/* Returns when it has filled its memory. It dies with the caller. */
static struct tenant start_tenant(const struct shape *shape)
{
	struct tenant tenant;
	int ends[2];
	pid_t pid;

	if (pipe(ends))
		err(1, "pipe");
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		live(shape, ends[1]);
	}
	close(ends[1]);
	if (read(ends[0], &tenant, sizeof(tenant)) != sizeof(tenant))
		errx(1, "a tenant died as it started");
	close(ends[0]);
	return tenant;
}

#endif
