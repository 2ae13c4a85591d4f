// SPDX-License-Identifier: GPL-2.0
/*
 * Write once to the pages of new memory, in some pattern, timing each write.
 * Then stay busy, and watch how much of it is huge and how much it costs.
 */
#include <pthread.h>

#include "charge.h"
#include "grow_plan.h"
#include "writes.h"

#define USAGE \
	"usage: grow [OPTION]... CGROUP\n" \
	"  CGROUP         the directory of the cgroup that it runs in\n" \
	"  -m MIB         the size of the memory, default 256\n" \
	"  -e RUN/STRIDE  write only to the first RUN pages of each STRIDE\n" \
	"  -f MIB         but to every page of the first MIB\n" \
	"  -d             go downwards\n" \
	"  -s             go in scattered order\n" \
	"  -q PERCENT     stop after this share of the writes\n" \
	"  -t THREADS     share the writes out, and time them in each thread's CPU time\n" \
	"  -b KIB         get the memory by brk, in steps of this size\n" \
	"  -a KIB         get it as mappings of this size\n" \
	"  -p             sleep 1 ms after each block (with -s, a block's worth), and in the watch\n" \
	"  -w SECONDS     how long to watch afterwards, default 0"

#define PAUSE_NS	NSEC_PER_MSEC
#define LOOK_NS		(10 * NSEC_PER_MSEC)

static struct pattern pattern = { .size = 256 * MIB, .run = 1, .stride = 1, .percent = 100 };
static unsigned long threads = 1, watch_seconds;
static bool paced, by_brk;
/* Of brk or mmap; 0 for one mapping, made beforehand */
static size_t step_size;

static char *arena;
static struct pool pool;
static uint64_t pool_peak;

struct writer {
	pthread_t thread;
	struct plan plan;
	struct latencies seen;
	/* In brk or mmap */
	uint64_t steps_ns;
};

/* Threads that share a CPU would otherwise time each other's turns. */
static uint64_t writer_ns(void)
{
	return clock_ns(threads > 1 ? CLOCK_THREAD_CPUTIME_ID : CLOCK_MONOTONIC);
}

static uint64_t timed_write(char *address)
{
	uint64_t start = writer_ns();

	touch(address);
	return writer_ns() - start;
}

/* The kernel keeps no peak for the pool, so we look often. */
static uint64_t look_at_pool(void)
{
	uint64_t bytes = pool_bytes(&pool), peak = __atomic_load_n(&pool_peak, __ATOMIC_RELAXED);

	while (bytes > peak && !__atomic_compare_exchange_n(&pool_peak, &peak, bytes, false,
							    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
	return bytes;
}

static char *take_step(struct writer *writer)
{
	uint64_t start = writer_ns();
	char *memory = by_brk ? sbrk(step_size) : map_anonymous(step_size);

	writer->steps_ns += writer_ns() - start;
	if (memory == (void *)-1)
		err(1, "sbrk");
	return memory;
}

static bool ends_block(const struct plan *plan, size_t i, size_t block_pages)
{
	if (i + 1 == plan->count)
		return true;
	if (pattern.order == SCATTERED)
		return (i + 1) % block_pages == 0;
	return plan->pages[i] / block_pages != plan->pages[i + 1] / block_pages;
}

static void *write_pages(void *argument)
{
	size_t page_size = getpagesize(), begin = 0, end = step_size ? 0 : pattern.size;
	struct writer *writer = argument;
	char *memory = arena;

	for (size_t i = 0; i < writer->plan.count; i++) {
		size_t offset = writer->plan.pages[i] * page_size;

		for (; offset >= end; begin = end, end += step_size)
			memory = take_step(writer);
		count_write(&writer->seen, timed_write(memory + offset - begin));
		if (!ends_block(&writer->plan, i, BLOCK_SIZE / page_size))
			continue;
		if (paced)
			sleep_until(now_ns() + PAUSE_NS);
		look_at_pool();
	}
	return NULL;
}

/* Each thread takes one stretch of the plan. Returns their sum. */
static struct writer write_in_threads(struct plan plan)
{
	struct writer writers[threads], sum = {};

	for (size_t i = 0; i < threads; i++) {
		size_t first = plan.count * i / threads, end = plan.count * (i + 1) / threads;

		writers[i] = (struct writer) { .plan = { plan.pages + first, end - first } };
		errno = pthread_create(&writers[i].thread, NULL, write_pages, &writers[i]);
		if (errno)
			err(1, "pthread_create");
	}
	for (size_t i = 0; i < threads; i++) {
		pthread_join(writers[i].thread, NULL);
		add_latencies(&sum.seen, &writers[i].seen);
	}
	return sum;
}

static void pass_time_until(uint64_t end)
{
	for (uint64_t now; (now = now_ns()) < end; look_at_pool()) {
		uint64_t next = now + LOOK_NS < end ? now + LOOK_NS : end;

		if (paced)
			sleep_until(next);
		else
			spin_until(next);
	}
}

static void watch(int cgroup, uint64_t start)
{
	for (unsigned long ms = 0; ms <= watch_seconds * 1000; ms += 1000) {
		uint64_t pooled, charged;

		pass_time_until(start + ms * NSEC_PER_MSEC);
		pooled = look_at_pool();
		charged = cgroup_number(cgroup, "memory.current", "");
		printf("huge_percent_%lums=%.2f\n", ms, own_huge_percent(pattern.size));
		printf("charge_%lums=%" PRIu64 " pool_%lums=%" PRIu64 "\n", ms, charged, ms, pooled);
	}
	printf("charge_peak=%" PRIu64 " pool_peak=%" PRIu64 "\n",
	       cgroup_number(cgroup, "memory.peak", ""), pool_peak);
}

/* What as many writes take when none of them faults */
static uint64_t timing_ns(size_t writes)
{
	uint64_t total = 0;
	char byte;

	while (writes--)
		total += timed_write(&byte);
	return total;
}

static void parse_options(int argc, char **argv)
{
	int option;

	while ((option = getopt(argc, argv, "a:b:de:f:m:pq:st:w:")) != -1) {
		switch (option) {
		case 'a':
		case 'b':
			by_brk = option == 'b';
			step_size = positive(optarg) * 1024;
			break;
		case 'd':
			pattern.order = DOWNWARDS;
			break;
		case 'e':
			pattern.run = positive(strsep(&optarg, "/"));
			pattern.stride = positive(optarg ?: "");
			break;
		case 'f':
			pattern.dense = positive(optarg) * MIB;
			break;
		case 'm':
			pattern.size = positive(optarg) * MIB;
			break;
		case 'p':
			paced = true;
			break;
		case 'q':
			pattern.percent = positive(optarg);
			break;
		case 's':
			pattern.order = SCATTERED;
			break;
		case 't':
			threads = positive(optarg);
			break;
		case 'w':
			watch_seconds = positive(optarg);
			break;
		default:
			errx(2, USAGE);
		}
	}
	if (optind != argc - 1 || pattern.percent > 100)
		errx(2, USAGE);
	if (step_size && (threads > 1 || pattern.order != UPWARDS))
		errx(2, "-a and -b take one thread, going upwards");
}

int main(int argc, char **argv)
{
	struct writer writer = {};
	uint64_t began, ended;
	int cgroup;

	parse_options(argc, argv);
	cgroup = open_to_read(argv[optind]);
	pool = open_pool();
	writer.plan = make_plan(&pattern);
	if (!step_size)
		arena = map_anonymous(pattern.size);

	began = now_ns();
	if (threads > 1)
		writer = write_in_threads(writer.plan);
	else
		write_pages(&writer);
	ended = now_ns();
	watch(cgroup, ended);

	print_latencies(&writer.seen);
	printf("steps_ns=%" PRIu64 " elapsed_ns=%" PRIu64 " timing_ns=%" PRIu64 "\n",
	       writer.steps_ns, ended - began, timing_ns(writer.seen.writes));
	return 0;
}
