// SPDX-License-Identifier: GPL-2.0
/*
 * Sampling how a process uses its blocks, in sweeps over its address space.
 *
 * Each turn ends the window of one batch of blocks, and begins that of the next. So a
 * window is as long, and a turn as short, in a large process as in a small one. Every
 * process has a work item of its own, and pays for it.
 */
#include <linux/memcontrol.h>
#include <linux/pagewalk.h>
#include <linux/sched/cputime.h>
#include <linux/sched/mm.h>

#include "../estimator.h"
#include "../estimator_state/gain.h"
#include "../estimator_state/owner.h"
#include "../estimator_state/usage.h"
#include "../internal.h"
#include "accessed.h"
#include "charge.h"
#include "demote.h"
#include "promote_queue.h"
#include "sampler.h"

struct turn {
	struct mm_estimator *est;
	unsigned int work;
	unsigned int nr_cold;
	unsigned long cold[CBMM_DEMOTIONS_A_TURN];
};

/* Keeps count of the blocks that wait for a huge page, and of those that have got one. */
static void note_starvation(struct cbmm_sampling *s, unsigned long index, struct cbmm_usage usage)
{
	if (!xa_get_mark(&s->blocks, index, CBMM_STARVED))
		return;
	if (!usage.huge && !cbmm_is_cold(usage)) {
		s->this.starved++;
		s->this.starved_worth_ns += cbmm_usage_worth(usage);
		return;
	}
	xa_clear_mark(&s->blocks, index, CBMM_STARVED);
	if (usage.huge && s->demoted) {
		s->demoted--;
		s->last.starved -= !!s->last.starved;
	}
}

/* Full blocks cost much the same to copy, so one bar does for all. */
static u64 bar_of(struct cbmm_sampling *s, unsigned long index)
{
	return xa_get_mark(&s->blocks, index, CBMM_TOO_COLD) ? READ_ONCE(s->bar_ns) : CBMM_NO_LIMIT;
}

static void end_window(struct turn *turn, const struct cbmm_probe *probe, struct cbmm_usage before)
{
	struct cbmm_bits bits = cbmm_read_accessed(probe);
	struct cbmm_sampling *s = &turn->est->sampling;
	unsigned long index = probe->block >> PMD_SHIFT;
	struct cbmm_usage usage = before;

	/* A page that came during the window was filled, which says nothing of its use. */
	bits.present &= before.watched;
	bits.accessed &= before.watched;
	if (bits.huge != before.huge)
		usage.watched = 0;
	else if (bits.huge)
		cbmm_saw_huge_page(&usage, bits.accessed || !s->flushed, PROFILE_ASSUMED_NS);
	else
		cbmm_saw_base_pages(&usage, hweight_long(bits.present), hweight_long(bits.accessed),
				    HPAGE_PMD_NR);
	cbmm_usage_store(turn->est, probe->block, usage);
	note_starvation(s, index, usage);

	s->this.may_warm_up |= cbmm_may_warm_up(usage);
	if (usage.huge && bits.accessed && cbmm_governs(turn->est))
		s->this.huge_worth_ns += cbmm_usage_worth(usage);
	if (usage.huge && cbmm_is_cold(usage) && vma_is_anonymous(probe->vma) &&
	    turn->nr_cold < ARRAY_SIZE(turn->cold))
		turn->cold[turn->nr_cold++] = probe->block;
	if (cbmm_usage_is_news(before, usage, bar_of(s, index))) {
		xa_clear_mark(&s->blocks, index, CBMM_TOO_COLD);
		s->this.news |= cbmm_may_warm_up(usage);
		cbmm_promote_kick(turn->est, probe->block, PMD_SIZE);
	}
}

/* Of the batch before the cursor. What it did not watch there is no longer a block of ours. */
static void end_windows(struct turn *turn)
{
	struct cbmm_sampling *s = &turn->est->sampling;
	struct mm_struct *mm = turn->est->mm;
	struct cbmm_probe probe = { .sweep = s->sweeps };
	unsigned long index;
	void *entry;

	xa_for_each_range(&s->blocks, index, entry, s->batch >> PMD_SHIFT, (s->cursor - 1) >> PMD_SHIFT) {
		probe.block = index << PMD_SHIFT;
		if (probe.block < s->batch)
			continue;
		probe.vma = vma_lookup(mm, probe.block);
		probe.pmd = mm_find_pmd(mm, probe.block);
		if (cbmm_usage_of(entry).watched && probe.vma && cbmm_may_promote(probe.vma) &&
		    probe.pmd && probe.vma->vm_end - probe.block >= PMD_SIZE)
			end_window(turn, &probe, cbmm_usage_of(entry));
		else
			xa_erase(&s->blocks, index);
	}
	s->batch = s->cursor;
}

/* The walk ends at @address, once it has done the work of a turn. */
static int spend(struct mm_walk *walk, unsigned long address, unsigned int work)
{
	struct turn *turn = walk->private;

	turn->est->sampling.cursor = address;
	turn->work += work;
	return turn->work < CBMM_SAMPLING_WORK ? 0 : -EAGAIN;
}

static int begin_window(pmd_t *pmd, unsigned long address, unsigned long end, struct mm_walk *walk)
{
	struct mm_estimator *est = ((struct turn *)walk->private)->est;
	struct cbmm_probe probe = { walk->vma, pmd, address, est->sampling.sweeps };
	struct cbmm_usage usage;
	struct cbmm_bits bits;

	if (end - address < PMD_SIZE || !cbmm_learns_at(est, walk->vma, address))
		return spend(walk, end, 1);
	bits = cbmm_clear_accessed(&probe);
	if (bits.present) {
		usage = cbmm_usage_at(est, address);
		usage.watched = bits.present;
		usage.huge = bits.huge;
		cbmm_usage_store(est, address, usage);
		est->sampling.watching = true;
	}
	return spend(walk, end, bits.huge ? CBMM_HUGE_BLOCK_WORK : CBMM_BASE_BLOCK_WORK);
}

static int pass_hole(unsigned long address, unsigned long end, int depth, struct mm_walk *walk)
{
	return spend(walk, end, 1);
}

static int test_vma(unsigned long start, unsigned long end, struct mm_walk *walk)
{
	if (ALIGN(start, PMD_SIZE) + PMD_SIZE <= end && cbmm_may_promote(walk->vma))
		return 0;
	return spend(walk, end, 1) ?: 1;
}

static void begin_windows(struct turn *turn)
{
	static const struct mm_walk_ops ops = {
		.pmd_entry = begin_window,
		.pte_hole = pass_hole,
		.test_walk = test_vma,
		.walk_lock = PGWALK_RDLOCK,
	};
	struct cbmm_sampling *s = &turn->est->sampling;

	if (!walk_page_range(turn->est->mm, s->cursor, TASK_SIZE_MAX, &ops, turn))
		s->cursor = TASK_SIZE_MAX;
	if (s->watching)
		s->flushed = cbmm_flush_accessed(turn->est->mm);
}

/* Returns the rest before the next. */
static unsigned int end_sweep(struct mm_estimator *est)
{
	struct cbmm_sampling *s = &est->sampling;

	cbmm_count_time(est, CBMM_GAIN_WALKS_SAVED,
			cbmm_walks_saved(s->this.huge_worth_ns, jiffies_to_msecs(jiffies - s->swept_at)));
	s->swept_at = jiffies;
	s->demoted = min(s->demoted, s->this.starved);
	s->rest_ms = cbmm_next_sweep_ms(s->rest_ms, s->this.news || s->this.demoted,
					s->this.may_warm_up);
	s->last = s->this;
	s->this = (struct cbmm_sweep) {};
	s->batch = 0;
	s->cursor = 0;
	s->sweeps++;
	return s->rest_ms;
}

/* Returns how long to rest, beyond what any turn must. */
static unsigned int take_turn(struct mm_estimator *est)
{
	struct cbmm_sampling *s = &est->sampling;
	struct turn turn = { .est = est };
	unsigned int rest_ms = 0;

	if (!mmap_read_trylock(est->mm))
		return 0;
	if (s->batch < s->cursor)
		end_windows(&turn);
	s->watching = false;
	if (s->cursor == TASK_SIZE_MAX)
		rest_ms = end_sweep(est);
	else
		begin_windows(&turn);
	mmap_read_unlock(est->mm);

	for (unsigned int i = 0; i < turn.nr_cold; i++)
		cbmm_demote(est, turn.cold[i]);
	return rest_ms;
}

/* Returns the time until the next turn. */
static unsigned int take_paid_turn(struct mm_estimator *est)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(est->mm), *old = set_active_memcg(memcg);
	u64 began = task_sched_runtime(current), spent;
	unsigned int rest_ms = take_turn(est);

	set_active_memcg(old);
	mem_cgroup_put(memcg);
	spent = task_sched_runtime(current) - began;
	cbmm_charge(est->mm, spent);
	return max(rest_ms, cbmm_next_turn_ms(spent, est->sampling.watching));
}

static void sample(struct work_struct *work)
{
	struct mm_estimator *est = container_of(work, struct mm_estimator, sampling.work.work);
	struct cbmm_sampling *s = &est->sampling;
	unsigned int wait_ms = CBMM_WINDOW_MS;

	if (!mmget_not_zero(est->mm))
		return;
	if (s->watching || !cbmm_overdrawn(est->mm))
		wait_ms = take_paid_turn(est);
	scoped_guard(spinlock, &est->lock) {
		s->running = cbmm_learns(est) && cbmm_decides(est);
		s->resting = !s->cursor && !s->urgent && wait_ms > CBMM_WINDOW_MS;
		if (!s->cursor && s->urgent)
			wait_ms = min(wait_ms, CBMM_WINDOW_MS);
		s->urgent &= s->cursor != 0;
		if (s->running)
			mod_delayed_work(system_unbound_wq, &s->work, msecs_to_jiffies(wait_ms));
	}
	mmput_async(est->mm);
}

/* After a survey. It is @urgent if a block of the process waits to be sampled. */
void cbmm_sampler_start(struct mm_estimator *est, bool urgent)
{
	unsigned long pages = get_mm_counter(est->mm, MM_ANONPAGES);
	struct cbmm_sampling *s = &est->sampling;

	if (test_bit(CBMM_SHARES, &est->flags))
		pages += get_mm_counter(est->mm, MM_SHMEMPAGES);
	if (!cbmm_learns(est) || pages < HPAGE_PMD_NR / 4)
		return;
	guard(spinlock)(&est->lock);
	if (!s->work.work.func)
		INIT_DELAYED_WORK(&s->work, sample);
	if (!s->running)
		s->swept_at = jiffies;
	if (!s->running || (urgent && s->resting)) {
		s->running = true;
		s->resting = false;
		mod_delayed_work(system_unbound_wq, &s->work, 0);
	} else {
		s->urgent |= urgent;
	}
}

static void stop(struct mm_estimator *est, void *unused)
{
	struct cbmm_sampling *s = &est->sampling;

	if (s->work.work.func)
		cancel_delayed_work_sync(&s->work);
	s->running = false;
}

void cbmm_sampler_exit(struct mm_estimator *est)
{
	stop(est, NULL);
	xa_destroy(&est->sampling.blocks);
}

/* Once the promotion threads have stopped, which alone start it. */
void cbmm_sampler_stop_all(void)
{
	struct mm_estimator *est;

	guard(spinlock)(&cbmm_processes_lock);
	list_for_each_entry(est, &cbmm_processes, link)
		cbmm_visit(est, stop, NULL);
}
