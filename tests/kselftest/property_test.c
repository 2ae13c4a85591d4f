// SPDX-License-Identifier: GPL-2.0
/*
 * Never worse than base pages. A process takes seeded random steps, first on base
 * pages to measure its peak, and then under each preset with memory.max a tenth
 * above that. It must not be killed, and must always read what a plain model holds.
 *
 * CBMM_FIRST_SEED and CBMM_SEEDS choose the seeds. With CBMM_VERBOSE set, each step
 * is printed with the cgroup's charge.
 */
#include <glob.h>
#include <sys/wait.h>

#include "fixture.h"
#include "property_steps.h"

#define DEFAULT_SEEDS	3
#define INSTALLED	"/usr/local/share/cbmm/profiles/"

/* Copies, since a kernel tree does not have the cbmm command's files */
static const struct preset {
	const char *name, *rows;
	bool huge, grows;
} presets[] = {
	{ "auto",	AUTO "huge,shared,,,auto\nstall,shared,,,50us\ndensity,shared,,,auto",
										true, true },
	{ "compact",	"huge,any,,,10ms\nstall,any,,,0\nbloat,any,,,2%",	true },
	{ "latency",	"huge,any,,,10ms\nstall,any,,,50us\ndensity,any,,,auto", true, true },
	{ "no-huge",	"huge,any,,,0",						false },
	{ "throughput",	"huge,any,,,100ms\nbloat,any,,,50%",			true },
}, base_pages = { "base pages" };

/* Each must move, or growth by steps has gone untried. */
static const char * const growth_counters[] = {
	"cbmm_step_pages", "cbmm_reserve_grant", "cbmm_taken_back", "cbmm_promoted_in_place",
};

struct outcome {
	bool passed;
	size_t peak;
	long promoted, times_at_limit;
};

CBMM_FIXTURE(property)

static unsigned int from_environment(const char *name, unsigned int otherwise)
{
	const char *value = getenv(name);
	unsigned long number;
	char *end;

	if (!value)
		return otherwise;
	number = strtoul(value, &end, 10);
	if (*end || !number || number > INT_MAX)
		die("%s must be from 1 to %d, not \"%s\"", name, INT_MAX, value);
	return number;
}

static void work(const struct preset *preset, size_t limit)
{
	/* There no reservation fits the preset's stall row. */
	if (preset->grows && debugging_kernel())
		load_growing("");
	/* And a collapse costs more than a preset says that it is worth. */
	else if (preset->huge && debugging_kernel())
		load_into(0, text("huge,any,,,1s\n%s", preset->rows));
	else if (preset->rows)
		load_into(0, preset->rows);
	else if (prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0))
		die("PR_SET_THP_DISABLE: %m");
	join_cgroup("worker");
	if (limit)
		write_text(WORKER "memory.max", text("%zu", limit));
	take_steps(getenv("CBMM_VERBOSE"));
}

/* Takes the planned steps in a new cgroup. Without a @limit, it is to measure them. */
static struct outcome run(unsigned int seed, const struct preset *preset, size_t limit)
{
	long promoted = vmstat("cbmm_promoted"), kills;
	struct outcome outcome;
	pid_t worker;
	int status;

	shared->measuring = !limit;
	shared->current_step = 0;
	shared->most_huge = 0;
	shared->most_swapped = 0;
	shared->met = (struct states){};
	worker = fork();
	if (!worker) {
		work(preset, limit);
		_exit(0);
	}
	if (worker < 0 || waitpid(worker, &status, 0) != worker)
		die("run a worker: %m");

	kills = read_key(WORKER "memory.events", "oom_kill");
	outcome = (struct outcome){
		.passed = !status && !kills,
		.peak = read_number(WORKER "memory.peak"),
		.promoted = vmstat("cbmm_promoted") - promoted,
		.times_at_limit = read_key(WORKER "memory.events", "max"),
	};
	ksft_print_msg("seed %u, %s: peak %zu KiB, %s, %zu KiB swapped, %zu MiB huge, %ld promoted\n",
		       seed, preset->name, outcome.peak / KB,
		       limit ? text("%ld times at the limit", outcome.times_at_limit) : "no limit",
		       shared->most_swapped / KB, shared->most_huge / MB, outcome.promoted);
	if (!outcome.passed)
		ksft_print_msg("FAILED: seed %u, %s: %s in %s\n", seed, preset->name,
			       kills ? "OOM kill" : text("wait status %#x", status),
			       describe_step(shared->current_step));
	fflush(stdout);

	/* A worker that failed may have left its child. */
	write_text(WORKER "cgroup.kill", "1");
	if (!eventually(!rmdir(WORKER)))
		die("remove " WORKER ": %m");
	return outcome;
}

/* No time-out: the number of seeds is open, and an emulator's clock may leap while swap is read. */
TEST_F_TIMEOUT(property, no_kill_and_no_wrong_byte, NO_TIMEOUT)
{
	unsigned int first = from_environment("CBMM_FIRST_SEED", 1);
	unsigned int seeds = from_environment("CBMM_SEEDS", DEFAULT_SEEDS);
	long promoted = 0, times_at_limit = 0, before[ARRAY_SIZE(growth_counters)];
	struct states met = {};
	size_t swapped = 0;

	if (PAGE != PAGE_BYTES)
		SKIP(return, "needs 4 KiB pages");
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	ASSERT_NE(MAP_FAILED, shared);
	use_swap();
	/* Only the steps may swap, or any limit could be met; and only they may read it back. */
	set_number(SYSCTL_VM "swappiness", 0);
	set_number(SYSCTL_VM "page-cluster", 0);
	set_number(KSM "run", 0);
	set_number(KSM "pages_to_scan", BLOCK_PAGES);
	set_number(KSM "sleep_millisecs", 1);
	set_number(KSM "smart_scan", 0);
	for (int i = 0; i < ARRAY_SIZE(growth_counters); i++)
		before[i] = vmstat(growth_counters[i]);

	for (unsigned int seed = first; seed < first + seeds; seed++) {
		struct outcome outcome;
		size_t limit;

		plan(seed);
		outcome = run(seed, &base_pages, 0);
		ASSERT_TRUE(outcome.passed);
		limit = outcome.peak + outcome.peak / 10;
		/* The peak left out lazily freed pages, so show that the limit is fair. */
		ASSERT_TRUE(run(seed, &base_pages, limit).passed);

		for (int i = 0; i < ARRAY_SIZE(presets); i++) {
			outcome = run(seed, &presets[i], limit);
			EXPECT_TRUE(outcome.passed);
			EXPECT_EQ(presets[i].huge, shared->most_huge > 0);
			if (!presets[i].huge)
				continue;
			promoted += outcome.promoted;
			times_at_limit += outcome.times_at_limit;
			swapped += shared->most_swapped;
			if (!presets[i].grows)
				continue;
			met.reservations += shared->met.reservations;
			met.copies += shared->met.copies;
			met.merged_pages += shared->met.merged_pages;
		}
	}
	ksft_print_msg("met %d reservations, %d copies under way and %d merged pages\n",
		       met.reservations, met.copies, met.merged_pages);
	fflush(stdout);

	/* Or it has proved little. Any seed invites promotion, but a few do without the rest. */
	EXPECT_GT(promoted, 0);
	if (first == 1 && seeds >= DEFAULT_SEEDS) {
		EXPECT_GT(times_at_limit, 0);
		EXPECT_GT(swapped, 0);
		EXPECT_GT(met.reservations, 0);
		EXPECT_GT(met.copies, 0);
		EXPECT_GT(met.merged_pages, 0);
		for (int i = 0; i < ARRAY_SIZE(growth_counters); i++) {
			EXPECT_GT(vmstat(growth_counters[i]), before[i])
				TH_LOG("%s", growth_counters[i]);
		}
	}
}

static char *canonical_form(const char *rows)
{
	load_into(0, rows);
	return strdup(read_text(proc_path(0, "mm_profile")));
}

TEST_F(property, presets_are_those_installed)
{
	glob_t files;

	if (glob(INSTALLED "*.csv", 0, NULL, &files))
		SKIP(return, "needs the presets in " INSTALLED);
	ASSERT_EQ(ARRAY_SIZE(presets), files.gl_pathc);
	for (int i = 0; i < ARRAY_SIZE(presets); i++) {
		char *copy = canonical_form(presets[i].rows);
		char *original = canonical_form(read_text(text(INSTALLED "%s.csv", presets[i].name)));

		EXPECT_STREQ(original, copy);
		free(copy);
		free(original);
	}
}

TEST_HARNESS_MAIN
