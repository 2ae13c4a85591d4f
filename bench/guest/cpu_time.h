/* SPDX-License-Identifier: GPL-2.0 */
/* The CPU time of other processes, and of the kernel's threads. */
#ifndef BENCH_CPU_TIME_H
#define BENCH_CPU_TIME_H

#include <glob.h>

#include "common.h"

static inline uint64_t process_ns(pid_t pid)
{
	struct timespec used;
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock) || clock_gettime(clock, &used))
		errx(1, "no CPU clock for process %d", pid);
	return used.tv_sec * NSEC_PER_SEC + used.tv_nsec;
}

/* Since boot, of those whose name begins with one of @prefixes, a list that ends in NULL */
static inline uint64_t threads_ns(const char * const *prefixes)
{
	uint64_t total = 0;
	glob_t found;

	if (glob("/proc/[0-9]*/comm", 0, NULL, &found))
		errx(1, "/proc lists no process");
	for (char **path = found.gl_pathv; *path; path++) {
		FILE *comm = fopen(*path, "r");
		char name[32];

		if (!comm)
			continue;
		if (fgets(name, sizeof(name), comm))
			for (const char * const *prefix = prefixes; *prefix; prefix++)
				if (!strncmp(name, *prefix, strlen(*prefix)))
					total += process_ns(atoi(*path + strlen("/proc/")));
		fclose(comm);
	}
	globfree(&found);
	return total;
}

static inline uint64_t memory_threads_ns(void)
{
	static const char * const names[] = {
		"khugepaged", "kcompactd", "kswapd", "kprezerod", "kpromoted", NULL
	};

	return threads_ns(names);
}

#endif
