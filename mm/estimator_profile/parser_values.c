// SPDX-License-Identifier: GPL-2.0
/*
 * What a cell can hold: sizes, times, shares, nodes and regions.
 *
 * memparse() reads octal and wraps around, and kstrtoull() takes no unit, so
 * the digits are read here.
 */
#include <linux/ctype.h>
#include <linux/hex.h>
#include <linux/kernel.h>
#include <linux/overflow.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "parser_cells.h"
#include "parser_values.h"

static const char too_large[] = "is too large";
static const char not_size[] = "is not a whole number such as 4096, 0x1000 or 4K";
static const char not_time[] = "is not a time such as 500ns, 20us, 1.5ms or 2s";
static const char not_share[] = "is not a share such as 10% or 12.5%";
static const char not_nodes[] = "is not a node such as 1, or a range such as 0-3";
static const char not_region[] =
	"is not any, addr, heap, data, mmap, mmap:SIZE, mmap:SIZE:N, mmap:LOW-HIGH or shared";

struct unit {
	const char *name;
	u64 scale;
};

static const struct unit time_units[] = {
	{ "", 1 },
	{ "ns", 1 },
	{ "us", NSEC_PER_USEC },
	{ "\xc2\xb5s", NSEC_PER_USEC },		/* the micro sign */
	{ "\xce\xbcs", NSEC_PER_USEC },		/* the Greek mu */
	{ "ms", NSEC_PER_MSEC },
	{ "s", NSEC_PER_SEC },
	{}
};

static const struct unit share_units[] = {
	{ "%", PROFILE_WHOLE / 100 },
	{}
};

/* Step over @word, in either case, and the blanks after it. */
static bool take(const char **text, const char *word)
{
	size_t len = strlen(word);

	if (strncasecmp(*text, word, len))
		return false;
	*text += len + strspn(*text + len, PROFILE_BLANKS);
	return true;
}

static const char *take_digits(const char **text, u64 *value, const char *malformed)
{
	unsigned int base = strncasecmp(*text, "0x", 2) ? 10 : 16;
	const char *first = *text + (base == 16 ? 2 : 0);

	if (**text == '-' && isdigit((*text)[1]))
		return "is negative";

	*value = 0;
	for (*text = first; base == 16 ? isxdigit(**text) : isdigit(**text); (*text)++)
		if (check_mul_overflow(*value, base, value) ||
		    check_add_overflow(*value, hex_to_bin(**text), value))
			return too_large;
	return *text == first ? malformed : NULL;
}

/* A whole number, its binary suffix if any, and the blanks after them. */
static const char *take_number(const char **text, u64 *value, const char *malformed)
{
	static const char * const suffixes[] = { "K", "M", "G", "T" };
	const char *problem = take_digits(text, value, malformed);

	if (problem)
		return problem;

	*text += strspn(*text, PROFILE_BLANKS);
	for (unsigned int i = 0; i < ARRAY_SIZE(suffixes); i++) {
		if (!take(text, suffixes[i]))
			continue;
		if (!take(text, "iB"))
			take(text, "B");
		return check_mul_overflow(*value, 1ULL << (10 * (i + 1)), value) ? too_large : NULL;
	}
	return NULL;
}

/* A number with a fraction and one of @units. What is finer than 1 is dropped. */
static const char *read_scaled(const char *text, const struct unit *units, u64 *value,
			       const char *malformed)
{
	const char *problem, *fraction;
	size_t decimals = 0;
	char mark = 0;
	u64 scale;

	*value = 0;
	if (*text != '.') {
		problem = take_digits(&text, value, malformed);
		if (problem)
			return problem;
	}

	fraction = text + 1;
	if (*text == '.' || *text == ',') {
		mark = *text;
		decimals = strspn(fraction, "0123456789");
		if (!decimals)
			return malformed;
		text = fraction + decimals;
	}
	text += strspn(text, PROFILE_BLANKS);

	/* Nobody means thousandths of a nanosecond, and 1,500ms can be read two ways. */
	if (decimals == 3 && *value && *value < 1000 && (mark == ',' || !*text))
		return "is ambiguous; write no thousands separator, and a fraction as in 1.5ms";

	while (units->name && strcasecmp(text, units->name))
		units++;
	if (!units->name)
		return malformed;

	scale = units->scale;
	if (check_mul_overflow(*value, scale, value))
		return too_large;
	for (size_t i = 0; i < decimals; i++) {
		scale /= 10;
		if (check_add_overflow(*value, (fraction[i] - '0') * scale, value))
			return too_large;
	}
	return NULL;
}

const char *profile_read_size(const char *text, u64 *bytes)
{
	const char *problem = take_number(&text, bytes, not_size);

	return problem ?: *text ? not_size : NULL;
}

const char *profile_read_time(const char *text, u64 *ns)
{
	return read_scaled(text, time_units, ns, not_time);
}

const char *profile_read_share(const char *text, u32 *share)
{
	const char *problem;
	u64 value;

	problem = read_scaled(text, share_units, &value, not_share);
	if (problem)
		return problem;
	if (value > PROFILE_WHOLE)
		return "is more than 100%";
	*share = value;
	return NULL;
}

const char *profile_read_share_or_auto(const char *text, u32 *share)
{
	const char *problem;

	*share = PROFILE_AUTO;
	problem = strcasecmp(text, "auto") ? profile_read_share(text, share) : NULL;
	return problem == not_share ? "is neither auto nor a share such as 90%" : problem;
}

const char *profile_read_nodes(const char *text, u32 *first, u32 *last)
{
	const char *problem;
	u64 low, high;

	problem = take_number(&text, &low, not_nodes);
	if (problem)
		return problem;

	high = low;
	if (take(&text, "-")) {
		problem = take_number(&text, &high, not_nodes);
		if (problem)
			return problem;
	}
	if (*text)
		return not_nodes;
	if (low > high)
		return "runs backwards; put the lower node first";
	if (high >= PROFILE_MAX_NODES)
		return "names a node that does not exist";

	*first = low;
	*last = high;
	return NULL;
}

/* What follows the colon: SIZE, SIZE:N or LOW-HIGH, where either bound may be empty. */
static const char *read_lengths(const char *text, struct profile_row *row)
{
	const char *problem = NULL;

	if (*text != '-')
		problem = take_number(&text, &row->min_length, not_region);
	if (problem)
		return problem;

	if (take(&text, "-")) {
		if (*text)
			problem = take_number(&text, &row->max_length, not_region);
	} else {
		row->max_length = row->min_length;
		if (take(&text, ":")) {
			problem = take_number(&text, &row->ordinal, not_region);
			if (!problem && row->ordinal == PROFILE_OPEN)
				problem = too_large;
		}
	}
	return problem ?: *text ? not_region : NULL;
}

const char *profile_read_region(const char *text, unsigned int page_shift,
				struct profile_row *row)
{
	/* The longest length that can still be rounded up to pages. */
	u64 longest = U64_MAX << page_shift;
	const char *problem;

	row->min_length = 0;
	row->max_length = PROFILE_OPEN;
	row->ordinal = PROFILE_OPEN;

	if (!*text || take(&text, "any"))
		row->region = PROFILE_ANY;
	else if (take(&text, "addr"))
		row->region = PROFILE_ADDR;
	else if (take(&text, "heap"))
		row->region = PROFILE_HEAP;
	else if (take(&text, "data"))
		row->region = PROFILE_DATA;
	else if (take(&text, "mmap"))
		row->region = PROFILE_MMAP;
	else if (take(&text, "shared"))
		row->region = PROFILE_SHARED;
	else
		return not_region;

	if (!*text)
		return NULL;
	if (!profile_has_lengths(row->region) || !take(&text, ":"))
		return not_region;

	problem = read_lengths(text, row);
	if (problem)
		return problem;
	if (row->region == PROFILE_SHARED && row->ordinal != PROFILE_OPEN)
		return "has an ordinal; use shared, shared:SIZE or shared:LOW-HIGH";
	if (!row->max_length)
		return "matches nothing: no mapping has length 0";
	if (row->min_length > row->max_length)
		return "runs backwards; put the shorter length first";
	if (row->min_length > longest ||
	    (row->max_length > longest && row->max_length != PROFILE_OPEN))
		return too_large;
	return NULL;
}
