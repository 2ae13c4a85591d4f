// SPDX-License-Identifier: GPL-2.0
/*
 * age DIRECTORY [await-rcu]: age the machine, then see what huge pages are left.
 *
 * Anonymous memory is churned at random, and keeps memory under pressure.
 * Meanwhile bursts of empty files come and go in DIRECTORY, and a few stay.
 */
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <sys/xattr.h>

#include "age_census.h"
#include "common.h"
#include "proc_memory.h"

#define ROUNDS		16
#define SLOT_PAGES	16	/* an allocation uses up to so many */
#define LIVE_SHARE	3	/* a third of memory is in use */
#define CHURN		8	/* allocations for each group */
#define GROUP		32	/* files that share a fate */
#define LABEL_SIZE	2000	/* of an attribute, which triples a file's kernel memory */
#define MAX_BURST	512	/* groups */
#define SURVIVOR_EVERY	8	/* groups */
/* Long enough for a grace period and its callbacks. */
#define PAUSE_US	100000

static char *arena;
static size_t nr_slots, page_size;
static bool *in_use;
static size_t *live_slots, nr_live;

/* The value that follows @key in a file of such pairs. */
static unsigned long read_field(const char *path, const char *key)
{
	FILE *file = fopen(path, "r");
	char line[128];

	while (file && fgets(line, sizeof(line), file)) {
		if (!strncmp(line, key, strlen(key))) {
			fclose(file);
			return strtoul(line + strlen(key), NULL, 10);
		}
	}
	errx(1, "%s has no %s", path, key);
}

static char *slot_start(size_t slot)
{
	return arena + slot * SLOT_PAGES * page_size;
}

static size_t allocate_slot(void)
{
	size_t slot;

	do
		slot = random() % nr_slots;
	while (in_use[slot]);
	in_use[slot] = true;
	for (int page = random() % SLOT_PAGES; page >= 0; page--)
		touch(slot_start(slot) + page * page_size);
	return slot;
}

/* Freed lazily, as by a malloc: memory stays full, and the kernel has to reclaim. */
static void churn(size_t count)
{
	while (count--) {
		size_t *slot = &live_slots[random() % nr_live];

		advise(slot_start(*slot), SLOT_PAGES * page_size, MADV_FREE);
		in_use[*slot] = false;
		*slot = allocate_slot();
	}
}

static void fill_memory(void)
{
	size_t slots_in_memory = sysconf(_SC_PHYS_PAGES) / (SLOT_PAGES / 2);

	page_size = getpagesize();
	nr_slots = 2 * slots_in_memory;
	nr_live = slots_in_memory / LIVE_SHARE;
	in_use = calloc(nr_slots, sizeof(*in_use));
	live_slots = calloc(nr_live, sizeof(*live_slots));
	arena = mmap(NULL, nr_slots * SLOT_PAGES * page_size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (!in_use || !live_slots || arena == MAP_FAILED)
		err(1, "allocating the arena");
	advise(arena, nr_slots * SLOT_PAGES * page_size, MADV_NOHUGEPAGE);

	for (size_t i = 0; i < nr_live; i++)
		live_slots[i] = allocate_slot();
	churn(slots_in_memory);
}

static void create_file(const char *name)
{
	static const char label[LABEL_SIZE];
	int fd = creat(name, 0600);

	if (fd < 0 || fsetxattr(fd, "user.label", label, sizeof(label), 0) || close(fd))
		err(1, "creating %s", name);
}

static void delete_file(const char *name)
{
	if (unlink(name))
		err(1, "deleting %s", name);
}

static void visit_files(int group, void (*action)(const char *name))
{
	char name[16];

	for (int file = group * GROUP; file < (group + 1) * GROUP; file++) {
		snprintf(name, sizeof(name), "%d", file);
		action(name);
	}
}

static long slab_kib(void)
{
	return read_field("/proc/meminfo", "Slab:");
}

/*
 * Every round pauses once. With @await_rcu it does so after deleting, so that no
 * deleted object is still waiting for its grace period when new ones are made.
 */
static void age(bool await_rcu)
{
	long deferred_kib = 0, grown_kib = 0;
	int oldest = 0, next = 0;

	for (int round = 0; round < ROUNDS; round++) {
		if (!await_rcu)
			usleep(PAUSE_US);
		for (; oldest < next; oldest++)
			if (oldest % SURVIVOR_EVERY)
				visit_files(oldest, delete_file);
		if (await_rcu) {
			deferred_kib += slab_kib();
			usleep(PAUSE_US);
			deferred_kib -= slab_kib();
		}

		grown_kib -= slab_kib();
		for (int end = next + 1 + random() % MAX_BURST; next < end; next++) {
			churn(CHURN);
			visit_files(next, create_file);
		}
		grown_kib += slab_kib();
	}
	if (await_rcu)
		printf("slab_deferred_kib=%ld slab_grown_kib=%ld\n", deferred_kib, grown_kib);
}

/* Bytes read and written by compaction since boot: equation 1 of the Illuminator paper. */
static unsigned long compaction_cost(void)
{
	static const struct {
		const char *counter;
		int bytes;
	} terms[] = {
		{ "compact_migrate_scanned", 8 },
		{ "compact_free_scanned", 8 },
		{ "compact_isolated", 28 },
		{ "pgmigrate_success", 1040 },
		{ "pgmigrate_fail", 16 },
	};
	unsigned long cost = 0;

	for (size_t i = 0; i < sizeof(terms) / sizeof(*terms); i++)
		cost += terms[i].bytes * read_field("/proc/vmstat", terms[i].counter);
	return cost;
}

/* Asks for nine tenths of the memory that is not in use, as the paper's stress-highalloc does. */
static void ask_for_huge_pages(void)
{
	unsigned long cost_before = compaction_cost();
	struct vma totals;
	char *memory;
	size_t size;

	for (size_t slot = 0; slot < nr_slots; slot++)
		if (!in_use[slot])
			advise(slot_start(slot), SLOT_PAGES * page_size, MADV_DONTNEED);
	size = read_field("/proc/meminfo", "MemAvailable:") * 1024 / 10 * 9;
	size -= size % BLOCK_SIZE;
	printf("movable_pages=%lu\n", (read_field("/proc/meminfo", "Active:") +
				       read_field("/proc/meminfo", "Inactive:")) * 1024 / page_size);
	memory = map_anonymous(size);
	advise(memory, size, MADV_HUGEPAGE);
	for (size_t offset = 0; offset < size; offset += BLOCK_SIZE)
		touch(memory + offset);

	if (!read_own_totals(&totals))
		err(1, OWN_TOTALS);
	printf("huge_asked=%zu huge_obtained=%lu ageing_cost=%lu asking_cost=%lu\n",
	       size / BLOCK_SIZE, totals.anon_huge_kib * 1024 / BLOCK_SIZE,
	       cost_before, compaction_cost() - cost_before);
}

int main(int argc, char **argv)
{
	if (argc < 2 || argc > 3 || (argc == 3 && strcmp(argv[2], "await-rcu")))
		errx(2, "usage: age DIRECTORY [await-rcu]");
	if (chdir(argv[1]))
		err(1, "%s", argv[1]);
	/* Each boot is another sample. */
	srandom(time(NULL));

	fill_memory();
	age(argc == 3);
	print_census();
	ask_for_huge_pages();
	return 0;
}
