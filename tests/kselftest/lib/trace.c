// SPDX-License-Identifier: GPL-2.0
/* Counting trace events, in an instance that disturbs no other tracer. */
#include <fcntl.h>
#include <sys/stat.h>

#include "library.h"

#define INSTANCE "/sys/kernel/tracing/instances/cbmm-test/"

void start_trace(const char *event, const char *filter)
{
	if (mkdir(INSTANCE, 0700) && errno != EEXIST)
		die("mkdir " INSTANCE ": %m");
	write_text(text(INSTANCE "events/cbmm/%s/filter", event), filter);
	write_text(text(INSTANCE "events/cbmm/%s/enable", event), "1");
	close(open_file(INSTANCE "trace", O_WRONLY | O_TRUNC));
}

int traced_events(void)
{
	FILE *file = open_records(INSTANCE "trace");
	struct record record;
	int count = 0;

	while (next_record(file, "", &record))
		count += record.line[0] != '#';
	fclose(file);
	return count;
}

void remove_trace(void)
{
	if (rmdir(INSTANCE) && errno != ENOENT)
		die("remove " INSTANCE ": %m");
}
