// SPDX-License-Identifier: GPL-2.0
/*
 * Start tenants one after another, and then a newcomer like them. Watch how soon
 * their memory is huge, and then what the kernel's threads go on using.
 */
#include <sys/wait.h>

#include "cpu_time.h"
#include "tenant.h"

#define USAGE \
	"usage: tenants [OPTION]...\n" \
	"  -n COUNT    how many come before the newcomer, default none\n" \
	"  -m MIB      what each fills, default 4\n" \
	"  -s MIB      the size of the mapping that this lies in\n" \
	"  -x COUNT    how many small mappings each has besides\n" \
	"  -w SECONDS  how long to watch the coverage, and then the threads; default 10"

#define LOOK_NS		(20 * NSEC_PER_MSEC)

static const char * const thread_names[] = { "kpromoted", "kprezerod", "kworker" };

#define NR_THREADS	(sizeof(thread_names) / sizeof(*thread_names))

static struct shape shape = { .size = 4 * MIB };
static unsigned long earlier, seconds = 10;
static struct tenant *tenants, *newcomer;
/* Of the newcomer: how much is known to be huge, and how long all of it took */
static uint64_t known_huge, waited_ns;

static size_t huge_bytes(const struct tenant *tenant, size_t offset, size_t size)
{
	struct page_scan scan = { .start = tenant->address + offset, .with = SCAN_HUGE };
	struct page_run run;
	size_t bytes = 0;
	char path[64];
	int found;

	snprintf(path, sizeof(path), "/proc/%d/pagemap", tenant->pid);
	scan.pagemap = open_to_read(path);
	scan.end = scan.start + size;
	while ((found = next_page_runs(&scan, &run, 1)) > 0)
		bytes += run.end - run.start;
	if (found < 0)
		err(1, "PAGEMAP_SCAN");
	close(scan.pagemap);
	return bytes;
}

static void print_coverage(unsigned long second)
{
	size_t bytes = 0;

	for (struct tenant *tenant = tenants; tenant <= newcomer; tenant++)
		bytes += huge_bytes(tenant, 0, shape.size);
	printf("huge_percent_%lums=%.2f\n", second * 1000,
	       100.0 * bytes / shape.size / (earlier + 1));
}

/* Looks at little, since the promoter slows down while others want the CPU. */
static void watch_newcomer_until(uint64_t end)
{
	while (!waited_ns && now_ns() < end) {
		while (known_huge < shape.size && huge_bytes(newcomer, known_huge, BLOCK_SIZE))
			known_huge += BLOCK_SIZE;
		if (known_huge == shape.size)
			waited_ns = now_ns() - newcomer->filled_at;
		else
			sleep_until(now_ns() + LOOK_NS);
	}
	sleep_until(end);
}

static uint64_t thread_ns(const char *name)
{
	const char * const names[] = { name, NULL };

	return threads_ns(names);
}

static void watch_threads(void)
{
	uint64_t before[NR_THREADS], began = now_ns();

	for (size_t i = 0; i < NR_THREADS; i++)
		before[i] = thread_ns(thread_names[i]);
	watch_newcomer_until(began + seconds * NSEC_PER_SEC);
	printf("later_ns=%" PRIu64 "\n", now_ns() - began);
	for (size_t i = 0; i < NR_THREADS; i++)
		printf("later_%s_ns=%" PRIu64 "\n", thread_names[i],
		       thread_ns(thread_names[i]) - before[i]);
}

static void parse_options(int argc, char **argv)
{
	int option;

	while ((option = getopt(argc, argv, "m:n:s:w:x:")) != -1) {
		switch (option) {
		case 'm':
			shape.size = positive(optarg) * MIB;
			break;
		case 'n':
			earlier = positive(optarg);
			break;
		case 's':
			shape.span = positive(optarg) * MIB;
			break;
		case 'w':
			seconds = positive(optarg);
			break;
		case 'x':
			shape.small_mappings = positive(optarg);
			break;
		default:
			errx(2, USAGE);
		}
	}
	shape.span = shape.span ?: shape.size;
	if (optind != argc || shape.span < shape.size)
		errx(2, USAGE);
	if (shape.size % BLOCK_SIZE || shape.span % BLOCK_SIZE)
		errx(2, "the sizes must be whole blocks of 2 MiB");
}

int main(int argc, char **argv)
{
	uint64_t promoter_ns;

	parse_options(argc, argv);
	promoter_ns = thread_ns("kpromoted");
	tenants = allocate(earlier + 1, sizeof(*tenants));
	newcomer = tenants + earlier;
	for (struct tenant *tenant = tenants; tenant <= newcomer; tenant++)
		*tenant = start_tenant(&shape);

	for (unsigned long second = 0; second <= seconds; second++) {
		watch_newcomer_until(newcomer->filled_at + second * NSEC_PER_SEC);
		print_coverage(second);
	}
	watch_threads();
	print_coverage(2 * seconds);
	if (waited_ns)
		printf("waited_ns=%" PRIu64 "\n", waited_ns);
	if (waitpid(-1, NULL, WNOHANG))
		errx(1, "a tenant has died");

	for (struct tenant *tenant = tenants; tenant <= newcomer; tenant++)
		kill(tenant->pid, SIGKILL);
	printf("kpromoted_ns=%" PRIu64 "\n", thread_ns("kpromoted") - promoter_ns);
	while (wait(NULL) > 0)
		;
	return 0;
}
