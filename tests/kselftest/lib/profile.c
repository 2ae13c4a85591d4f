// SPDX-License-Identifier: GPL-2.0
/* Loading profiles, and asking CBMM what it made of them. */
#include <fcntl.h>

#include "library.h"

int try_load(pid_t pid, const char *rows)
{
	int fd = open(proc_path(pid, "mm_profile"), O_WRONLY);
	int error;

	if (fd < 0)
		return -errno;
	error = write_all(fd, rows) ?: write_all(fd, "\ncommit\n");
	close(fd);
	return error;
}

void load_into(pid_t pid, const char *rows)
{
	int error = try_load(pid, rows);

	if (error)
		die("load: %s: %.200s", strerror(-error), read_text(proc_path(pid, "mm_profile")));
}

void load(const char *format, ...)
{
	va_list arguments;
	char rows[2048];

	va_start(arguments, format);
	if (vsnprintf(rows, sizeof(rows), format, arguments) >= sizeof(rows))
		die("the profile is too long");
	va_end(arguments);
	load_into(0, rows);
}

bool debugging_kernel(void)
{
	return !access("/proc/lockdep", F_OK);
}

void load_latency_without_density(const char *more_rows)
{
	/* There a collapse can cost more than the preset says that it saves. */
	load("%s\nhuge,any,,,%s\nstall,any,,,50us", more_rows, debugging_kernel() ? "1s" : "10ms");
}

void load_latency(const char *more_rows)
{
	load_latency_without_density(text("%s\ndensity,any,,,auto", more_rows));
}

static long learned_ns(const char *what)
{
	return read_number(text(CBMM "node0/hugepages-%zukB/%s_ns", BLOCK / KB, what));
}

/* Enough huge faults for the averages to settle, in a process of their own */
static void teach_costs(void)
{
	pid_t pid = fork();

	if (!pid) {
		load("huge,mmap,,,1s");
		for (int i = 0; i < 64; i++)
			unmap(sparse_blocks(1), BLOCK);
		_exit(0);
	}
	if (finish(pid))
		die("cannot teach the costs");
}

void load_growing(const char *more_rows)
{
	char rows[256];

	snprintf(rows, sizeof(rows), "%s", more_rows);
	if (!debugging_kernel()) {
		load_latency(rows);
		return;
	}
	/* There, merely to allocate a huge page takes longer than the preset allows. */
	teach_costs();
	load_latency(text("%s\nstall,any,,,%ld", rows, learned_ns("alloc") + learned_ns("zero") / 2));
}

char *large_pages(size_t length, size_t size, size_t stride)
{
	char *start;

	if (size != BLOCK)
		set_size_enabled(size, "madvise");
	load("huge-%zuK,mmap,,,1s", size / KB);
	start = map_blocks(length / BLOCK);
	touch(start, length, stride);
	if (bytes_in_folios(start, length, size) != length)
		die("the faults did not all get pages of %zu KiB", size / KB);
	return start;
}

long decisions(pid_t pid, const char *point, const char *reason)
{
	FILE *file = open_records(proc_path(pid, "mm_decisions"));
	struct record record;
	long count = 0;

	while (next_record(file, text("point=%s", point), &record)) {
		const char *reasons = text(",%s", field_text(&record, "reasons"));
		const char *found = strstr(reasons, text(",%s:", reason));

		if (found)
			count += atol(strchr(found, ':') + 1);
	}
	fclose(file);
	return count;
}

long pool_pages(int node)
{
	return read_number(text(CBMM "node%d/pool_pages", node));
}

pid_t fill_pool(int node, long blocks)
{
	pid_t pid;

	set_number(CBMM "pool_max_mb", blocks * BLOCK / MB);
	pid = fork_until_held();
	if (!pid) {
		pin_to_cpu(atoi(read_text(text("/sys/devices/system/node/node%d/cpulist", node))));
		load("huge,mmap,,,1s");
		map_blocks(4 * blocks);
		hold();
		_exit(0);
	}
	if (!eventually(pool_pages(node) == blocks))
		die("node %d's pool has %ld pages, not %ld", node, pool_pages(node), blocks);
	return pid;
}
