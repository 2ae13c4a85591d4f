// SPDX-License-Identifier: GPL-2.0
/* The libFuzzer target: see make fuzz. */
#include <assert.h>

#include "lib/json_reader.h"
#include "lib/preamble.h"
#include "properties.h"

static struct preamble preamble;

static void read_as_the_kernel(const char *text, size_t len)
{
	struct sample sample = { &machines[len % ARRAY_SIZE(machines)], text, len };
	struct parsed *whole = parse(&sample, NULL);

	assert(result_is_well_formed(&sample, whole));
	assert(splits_do_not_matter(&sample, whole));
	assert(canonical_form_round_trips(&sample, whole));
	discard(whole);
}

static int arrange(struct profile_parser *parser, struct profile_cells *cells)
{
	return arrange_by_header(&preamble, parser, cells);
}

/* With a title, and with columns in any order */
static void read_as_the_command(char *text, size_t len)
{
	struct sample sample = { &machines[0], text, len, arrange };
	struct parsed *whole;

	read_preamble(text, &preamble);
	whole = parse(&sample, NULL);
	assert(result_is_well_formed(&sample, whole));
	assert(canonical_form_round_trips(&sample, whole));
	discard(whole);
	free(preamble.header_text);
}

int LLVMFuzzerTestOneInput(const unsigned char *data, size_t len)
{
	char *text = memcpy(calloc(len + 1, 1), data, len);

	read_as_the_kernel((const char *)data, len);
	free(json_text(json_member(json_member(text, "annotations"), "cbmm.profile")));
	read_as_the_command(text, len);
	free(text);
	return 0;
}
