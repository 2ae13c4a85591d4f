// SPDX-License-Identifier: GPL-2.0
/*
 * What a huge page is worth, from how its block is used.
 *
 * An accessed bit that is set again within a window shows a page walk, which a huge
 * page would have saved. It cannot show how many, but the share of such pages can: if
 * walks fall at random on n pages, k of them have been hit after 1/n + 1/(n-1) + ...
 * + 1/(n-k+1) walks a page. The block is taken to go on like that for a minute.
 *
 * So at 50 ns a walk, a block of 512 pages is worth 0.96 ms if one of 16 watched pages
 * was used in 100 ms, 10 ms if half were, and 52 ms if all were. The last is a floor:
 * a block that is used a hundred times as much looks the same.
 *
 * A huge page has one accessed bit, so its worth can only be remembered, for as long
 * as that bit keeps being set. After that it may be given up for a block that waits.
 */
#include <linux/minmax.h>

#include "submodels.h"
#include "usage.h"

/* Not learned. */
#define WALK_NS			50
#define HORIZON_MS		60000
#define MAX_WORTH_US		((1U << 24) - 1)
/* A turn is followed by at least this many times its length of rest. */
#define SAMPLING_REST		400
/* The longest rest between sweeps, while some block might come to deserve a huge page */
#define MAX_WATCHFUL_REST_MS	3200
#define MAX_REST_MS		25600

/* The stride is odd, so as not to keep time with the process's. Each sweep takes other pages. */
u32 cbmm_sample_index(u32 sample, u32 sweep, u32 block_pages)
{
	return (sample * (block_pages / CBMM_SAMPLES + 1) + sweep * 13) % block_pages;
}

static u64 window_worth_us(u32 present, u32 used, u32 block_pages)
{
	u64 ns = (u64)WALK_NS * block_pages * (HORIZON_MS / CBMM_WINDOW_MS), worth_ns = 0;

	for (u32 hit = 0; hit < used; hit++)
		worth_ns += ns / (present - hit);
	return worth_ns / NSEC_PER_USEC;
}

static void end_window(struct cbmm_usage *usage, bool used, bool huge)
{
	if (used)
		usage->idle = 0;
	else if (!usage->sampled && !huge)
		usage->idle = CBMM_COLD_AFTER;
	else if (!cbmm_is_cold(*usage))
		usage->idle++;
	usage->sampled = true;
	usage->huge = huge;
	usage->watched = 0;
}

/* The latest window weighs 0.6, as in HawkEye (Panwar et al., ASPLOS 2019). */
void cbmm_saw_base_pages(struct cbmm_usage *usage, u32 present, u32 used, u32 block_pages)
{
	u64 worth_us = window_worth_us(present, used, block_pages);

	if (usage->sampled)
		worth_us = (6 * worth_us + 4 * cbmm_usage_worth(*usage) / NSEC_PER_USEC) / 10;
	usage->worth_us = min_t(u64, worth_us, MAX_WORTH_US);
	usage->present = present;
	end_window(usage, used, false);
}

/* One that was never seen in use on base pages is worth what a new block is. */
void cbmm_saw_huge_page(struct cbmm_usage *usage, bool used, u64 assumed_ns)
{
	if (!usage->worth_us)
		usage->worth_us = assumed_ns / NSEC_PER_USEC;
	usage->present = CBMM_SAMPLES;
	end_window(usage, used, true);
}

u64 cbmm_usage_worth(struct cbmm_usage usage)
{
	return cbmm_is_cold(usage) ? 0 : (u64)usage.worth_us * NSEC_PER_USEC;
}

/* Could a block of base pages become huge, were it only used more? */
bool cbmm_may_warm_up(struct cbmm_usage usage)
{
	return !usage.huge && usage.present >= CBMM_SAMPLES / 4;
}

/* A block that was nearly empty, and idle, may have been filled since. */
bool cbmm_usage_is_known(struct cbmm_usage usage)
{
	return usage.sampled && (usage.present >= CBMM_SAMPLES / 4 || !cbmm_is_cold(usage));
}

/* Should promotion look again? @bar_ns is the worth that it last found wanting, if any. */
bool cbmm_usage_is_news(struct cbmm_usage before, struct cbmm_usage now, u64 bar_ns)
{
	if (now.huge || !cbmm_usage_is_known(now))
		return false;
	return !cbmm_usage_is_known(before) || cbmm_usage_worth(now) > bar_ns;
}

/* What huge pages of this worth, in all, have saved in some time. */
u64 cbmm_walks_saved(u64 worth_ns, u32 elapsed_ms)
{
	return worth_ns / HORIZON_MS * elapsed_ms;
}

u32 cbmm_next_turn_ms(u64 spent_ns, bool watching)
{
	return max_t(u64, watching ? CBMM_WINDOW_MS : 1, spent_ns * SAMPLING_REST / NSEC_PER_MSEC);
}

/* The rest between sweeps doubles while they bring no news. */
u32 cbmm_next_sweep_ms(u32 rest_ms, bool news, bool may_warm_up)
{
	if (news)
		return 0;
	return clamp_t(u32, 2 * rest_ms, 2 * CBMM_WINDOW_MS,
		       may_warm_up ? MAX_WATCHFUL_REST_MS : MAX_REST_MS);
}

/* A cold huge page is worth nothing itself. Its pages must move, and the hot block's be copied. */
static void price_demotion(struct cbmm_estimate *e)
{
	const struct cbmm_inputs *in = &e->in;

	e->share = (struct cbmm_shares) {
		.compact = in->compact_ns,
		.copy = in->unit_ns * in->pages,
	};
	e->cost = cbmm_sum_shares(&e->share);
	e->benefit = in->worth_ns;
}

static enum cbmm_reason judge_demotion(const struct cbmm_estimate *e, u64 *limit)
{
	return e->benefit > e->cost ? CBMM_REASON_PAYS : CBMM_REASON_COST;
}

const struct cbmm_model cbmm_demote_model = { price_demotion, judge_demotion };
