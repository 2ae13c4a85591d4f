// SPDX-License-Identifier: GPL-2.0
/* cbmm stat INTERVAL: a line for each interval, in the manner of vmstat. */
#include "lib/machine.h"
#include "snapshot.h"

static void print_header(void)
{
	puts("----fault---- --collapse--- ----eager---- ------ -------pool------- --promotion- ----zero--- -declined-\n"
	     "   yes     no    yes     no    yes     no failed pages   hit   miss queue   done     us err% reasons");
}

static u64 pool_pages(const struct snapshot *snapshot)
{
	u64 pages = 0;

	for_each(pool, &snapshot->pools)
		pages += pool->pages;
	return pages;
}

/* Of one huge page, as a mean over the nodes. */
static u64 zeroing_us(const struct snapshot *snapshot)
{
	u64 ns = 0, nodes = 0;

	for_each(cost, &snapshot->costs) {
		if (same(cost->name, "zero") && cost->page_size == order_size(pmd_order())) {
			ns += cost->ns;
			nodes++;
		}
	}
	return nodes ? ns / nodes / 1000 : 0;
}

static const char *zeroing_error(const struct snapshot *snapshot)
{
	for_each(line, &snapshot->estimates)
		if (same(field_text(line, "estimate"), "zero") && field_number(line, "samples"))
			return field_text(line, "mean_error_percent");
	return "-";
}

/* A pool that is full enough declines to grow, and a right guess to be taken back: no news. */
static bool is_decline(const struct record *line, const char *reason)
{
	return same(field_text(line, "verdict"), "decline") &&
	       same(field_text(line, "reason"), reason) &&
	       !same(field_text(line, "point"), "prezero") &&
	       !same(field_text(line, "point"), "take-back");
}

static u64 declines(const struct snapshot *snapshot, const char *reason)
{
	u64 count = 0;

	for_each(line, &snapshot->reasons)
		if (is_decline(line, reason))
			count += field_number(line, "count");
	return count;
}

static const struct record *first_decline(const struct snapshot *snapshot, const char *reason)
{
	for_each(line, &snapshot->reasons)
		if (is_decline(line, reason))
			return line;
	return NULL;
}

static void print_reasons(const struct snapshot *now, const struct snapshot *before)
{
	char separator = ' ';

	for_each(line, &now->reasons) {
		const char *reason = field_text(line, "reason");
		u64 count = declines(now, reason) - declines(before, reason);

		if (count && line == first_decline(now, reason)) {
			printf("%c%s:%llu", separator, reason, count);
			separator = ',';
		}
	}
	puts(separator == ' ' ? " -" : "");
}

static void print_line(const struct snapshot *now, const struct snapshot *before)
{
	static const char * const verdicts[] = {
		"fault_grant", "fault_decline", "collapse_grant", "collapse_decline",
		"eager_grant", "eager_decline", "failed",
	};

	for (size_t i = 0; i < ARRAY_SIZE(verdicts); i++)
		printf("%6llu ", counted(now, before, verdicts[i]));
	printf("%5llu %5llu %6llu %5llu %6llu %6llu %4s", pool_pages(now),
	       counted(now, before, "pool_hit"), counted(now, before, "pool_miss"),
	       now->promote_queue, counted(now, before, "promoted"), zeroing_us(now),
	       zeroing_error(now));
	print_reasons(now, before);
}

const struct table decisions_table = { print_header, print_line };
