/* SPDX-License-Identifier: GPL-2.0 */
/* The machine's memory. */
#ifndef BENCH_MEMINFO_H
#define BENCH_MEMINFO_H

#include "common.h"

static inline size_t meminfo_bytes(const char *key)
{
	FILE *meminfo = fopen("/proc/meminfo", "r");
	char line[128], name[32];
	size_t kib;

	if (!meminfo)
		err(1, "/proc/meminfo");
	while (fgets(line, sizeof(line), meminfo)) {
		if (sscanf(line, "%31[^:]: %zu", name, &kib) == 2 && !strcmp(name, key)) {
			fclose(meminfo);
			return kib * 1024;
		}
	}
	errx(1, "/proc/meminfo has no %s", key);
}

#endif
