// SPDX-License-Identifier: GPL-2.0
/*
 * One pattern of access, with base or huge pages by madvise(). A real machine
 * gives its time, and the TLB plugin its walks, so the two can be compared.
 */
#include <string.h>

#include "tlb.h"

#define USAGE \
	"usage: pattern NAME MIB base|huge|time\n" \
	"  base, huge  count the walks on those pages\n" \
	"  time        time what huge pages save"
#define ROUNDS		9
/* Enough to turn over the core's own caches */
#define OPERATIONS	50000

/* A cache line */
struct node {
	uint64_t key;
	struct node *next[2];
	uint64_t rest[5];
};

struct pattern {
	const char *name;
	void (*build)(void);
	/* The result decides the next operation, as a request's data would. */
	uint64_t (*operate)(uint64_t number);
};

static struct node *nodes;
static size_t count;

static size_t below(uint64_t number, size_t limit)
{
	return (__uint128_t)number * limit >> 64;
}

static uint64_t load(uint64_t number)
{
	return nodes[below(number, count)].key;
}

/* Nine in ten go to a tenth of the memory. */
static uint64_t load_skewed(uint64_t number)
{
	return nodes[below(number << 8, number % 10 ? count / 10 : count)].key;
}

/* Chains that hang from the first eighth of the memory, and wander through the rest */
static void build_chains(void)
{
	size_t heads = count / 8;

	for (size_t i = heads; i < heads * 4; i++) {
		struct node *head = &nodes[below(scramble(i), heads)];
		struct node *node = &nodes[heads + (i - heads) * 7 / 3];

		node->next[0] = head->next[0];
		head->next[0] = node;
	}
}

static uint64_t follow_chain(uint64_t number)
{
	struct node *node = &nodes[below(number, count / 8)];

	while (node->next[0])
		node = node->next[0];
	return node->key;
}

/* The nodes lie in the order of their arrival. */
static void build_tree(void)
{
	for (size_t i = 4; i < count; i += 4) {
		struct node **link = &nodes->next[0];

		nodes[i].key = scramble(i);
		while (*link)
			link = &(*link)->next[nodes[i].key > (*link)->key];
		*link = &nodes[i];
	}
}

static uint64_t descend(uint64_t number)
{
	uint64_t key = 0;

	for (struct node *node = nodes->next[0]; node; node = node->next[number > key])
		key = node->key;
	return key;
}

/* Reads a record of 256 bytes, and writes to it. */
static uint64_t update_record(uint64_t number)
{
	struct node *record = &nodes[below(number, count / 4) * 4];

	return record[0].key += record[1].key + record[2].key + record[3].key;
}

/* Returns nothing that was loaded, so a real CPU overlaps the walks. */
static uint64_t increment(uint64_t number)
{
	nodes[below(number, count)].key++;
	return 0;
}

static const struct pattern patterns[] = {
	{ "uniform", NULL, load },
	{ "skewed", NULL, load_skewed },
	{ "chains", build_chains, follow_chain },
	{ "tree", build_tree, descend },
	{ "records", NULL, update_record },
	{ "independent", NULL, increment },
};

static uint64_t run(const struct pattern *pattern, struct node *memory, int operations)
{
	uint64_t began = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	static uint64_t result, sequence;

	nodes = memory;
	for (int i = 0; i < operations; i++)
		result = pattern->operate(scramble(++sequence + result));
	return clock_ns(CLOCK_THREAD_CPUTIME_ID) - began;
}

static struct node *build(const struct pattern *pattern, size_t size, bool huge)
{
	nodes = (struct node *)map_anonymous(size);
	count = size / sizeof(*nodes);
	advise((char *)nodes, size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
	advise((char *)nodes, size, MADV_POPULATE_WRITE);
	if (pattern->build)
		pattern->build();
	if (huge && own_huge_percent(size) < 99)
		errx(1, "madvise() gave %.0f%% huge pages", own_huge_percent(size));
	return nodes;
}

static void count_walks(const struct pattern *pattern, struct node *memory)
{
	struct tlb_counts before;

	/* The first look starts the model. */
	read_tlb_totals(&before);
	run(pattern, memory, OPERATIONS);
	read_tlb_totals(&before);
	run(pattern, memory, OPERATIONS);
	print_tlb_since(&before);
	printf("operations=%d\n", OPERATIONS);
}

/* The sizes take turns, since a machine's speed drifts by more than they differ. */
static void time_saving(const struct pattern *pattern, struct node *base, struct node *huge)
{
	/* A round may show a loss. */
	const uint64_t offset = NSEC_PER_SEC;
	uint64_t saved[ROUNDS];

	for (int round = 0; round < ROUNDS; round++) {
		run(pattern, base, OPERATIONS);
		saved[round] = offset + run(pattern, base, OPERATIONS);
		run(pattern, huge, OPERATIONS);
		saved[round] -= run(pattern, huge, OPERATIONS);
	}
	printf("saved_ns=%.2f\n", ((double)quantile(saved, ROUNDS, 0.5) - offset) / OPERATIONS);
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 4 && i < sizeof(patterns) / sizeof(*patterns); i++) {
		const struct pattern *pattern = &patterns[i];
		size_t size = positive(argv[2]) * MIB;

		if (strcmp(argv[1], pattern->name))
			continue;
		if (!strcmp(argv[3], "time"))
			time_saving(pattern, build(pattern, size, false), build(pattern, size, true));
		else if (!strcmp(argv[3], "base") || !strcmp(argv[3], "huge"))
			count_walks(pattern, build(pattern, size, !strcmp(argv[3], "huge")));
		else
			break;
		return 0;
	}
	errx(2, USAGE);
}
