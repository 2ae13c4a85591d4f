// SPDX-License-Identifier: GPL-2.0
/* A neighbour that lives on the page cache: it reads each page of a file once a second. */
#define _GNU_SOURCE
#include <signal.h>

#include "sparse_file.h"

#define USAGE \
	"usage: reread DIRECTORY MIB REPORT\n" \
	"  Is ready once its file is warm. On SIGTERM it writes its figures to REPORT."

#define BATCH		64
#define MOST_WARM_UPS	20

struct tally {
	uint64_t reads, misses;
};

static volatile sig_atomic_t stopped;
static char *view;
static size_t size;
static int file;

static void stop(int number)
{
	stopped = number;
}

/* The view is never touched. It is for mincore(), since a hole's miss does no I/O to count. */
static void read_batch(struct tally *tally, size_t offset)
{
	size_t page_size = getpagesize();
	unsigned char cached[BATCH];
	char byte;

	if (mincore(view + offset, BATCH * page_size, cached))
		err(1, "mincore");
	for (int i = 0; i < BATCH; i++) {
		if (pread(file, &byte, 1, offset + i * page_size) != 1)
			err(1, "pread");
		tally->reads++;
		tally->misses += !(cached[i] & 1);
	}
}

/* Returns the misses. */
static uint64_t read_file(struct tally *tally)
{
	uint64_t began = now_ns(), misses = tally->misses;
	size_t step = BATCH * getpagesize(), steps = size / step;

	for (size_t i = 0; i < steps && !stopped; i++) {
		read_batch(tally, i * step);
		sleep_until(began + NSEC_PER_SEC * (i + 1) / steps);
	}
	return tally->misses - misses;
}

int main(int argc, char **argv)
{
	struct tally warming = {}, tally = {};
	FILE *report;

	if (argc != 4)
		errx(2, USAGE);
	size = positive(argv[2]) * MIB;
	file = open_sparse_file(argv[1], size);
	view = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
	if (view == MAP_FAILED)
		err(1, "mmap");

	for (int passes = 1; read_file(&warming); passes++)
		if (passes == MOST_WARM_UPS)
			errx(1, "the file does not stay in the cache");
	signal(SIGTERM, stop);
	announce_ready();
	while (!stopped)
		read_file(&tally);

	report = fopen(argv[3], "w");
	if (!report)
		err(1, "%s", argv[3]);
	fprintf(report, "neighbour_reads=%" PRIu64 " neighbour_misses=%" PRIu64 "\n",
		tally.reads, tally.misses);
	if (fclose(report))
		err(1, "%s", argv[3]);
	/* The script checks that what it holds is alive. */
	return pause();
}
