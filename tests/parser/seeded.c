// SPDX-License-Identifier: GPL-2.0
/* The parser's properties, on random profiles, whole and damaged. Usage: seeded [FIRST-SEED] */
#include <stdlib.h>

#include <linux/kernel.h>

#include "generator.h"

#define SEEDS 4000

static struct generated profile;

static bool reads_what_was_meant(const struct sample *sample, const struct parsed *whole)
{
	return !whole->parser.err && has_rows(whole, profile.rows, profile.nr_rows);
}

#define PROPERTY(function, damaged) { #function, function, damaged }

static const struct property {
	const char *name;
	bool (*holds)(const struct sample *sample, const struct parsed *whole);
	bool damaged;
} properties[] = {
	PROPERTY(reads_what_was_meant, false),
	PROPERTY(canonical_form_round_trips, false),
	PROPERTY(canonical_form_round_trips, true),
	PROPERTY(splits_do_not_matter, false),
	PROPERTY(splits_do_not_matter, true),
	PROPERTY(result_is_well_formed, true),
};

static void show_failure(unsigned int seed, const struct profile_parser *parser)
{
	printf("# seed %u, line %u: %s\n# ", seed, parser->line, parser->err ? parser->cause : "accepted");
	for (size_t i = 0; i < profile.sample.len; i++)
		printf(isprint(profile.text[i]) ? "%c" : "\\x%02x", profile.text[i]);
	putchar('\n');
}

static bool always_holds(const struct property *property, unsigned int first_seed)
{
	unsigned int refused = 0;
	bool holds = true;

	for (unsigned int seed = first_seed; holds && seed < first_seed + SEEDS; seed++) {
		struct parsed *whole;

		srandom(seed);
		generate(&profile);
		if (property->damaged)
			damage(&profile);
		whole = parse(&profile.sample, NULL);
		refused += !!whole->parser.err;
		holds = property->holds(&profile.sample, whole);
		if (!holds)
			show_failure(seed, &whole->parser);
		discard(whole);
	}
	/* Damage must lead both ways, or half of the parser goes untested. */
	return holds && (!property->damaged || (refused > SEEDS / 20 && refused < SEEDS - SEEDS / 20));
}

int main(int argc, char **argv)
{
	unsigned int first_seed = argc > 1 ? atoi(argv[1]) : 1;
	bool failed = false;

	printf("1..%zu\n", ARRAY_SIZE(properties));
	for (size_t i = 0; i < ARRAY_SIZE(properties); i++) {
		bool holds = always_holds(&properties[i], first_seed);

		printf("%sok %zu %s%s\n", holds ? "" : "not ", i + 1, properties[i].name,
		       properties[i].damaged ? ", damaged" : "");
		failed |= !holds;
	}
	return failed;
}
