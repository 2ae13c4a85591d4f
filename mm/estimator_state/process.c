// SPDX-License-Identifier: GPL-2.0
/* The processes that have state here: those that have had a profile, or were adopted. */
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "process.h"

LIST_HEAD(cbmm_processes);
unsigned int cbmm_nr_processes;
DEFINE_SPINLOCK(cbmm_processes_lock);
atomic_t cbmm_nr_governed;
unsigned int cbmm_adopter = 1;

static struct list_head *next_turn = &cbmm_processes;

/* The state of @mm, which has a user, made if need be. After cbmm_activate(). */
struct mm_estimator *__cbmm_attach(struct mm_struct *mm, gfp_t gfp)
{
	struct mm_estimator *est = cbmm_of(mm), *other;

	if (est)
		return est;
	est = kzalloc(sizeof(*est), gfp);
	if (!est)
		return NULL;
	est->mm = mm;
	est->expected_node = cbmm_home_node();
	spin_lock_init(&est->lock);
	mutex_init(&est->give_back_lock);
	xa_init_flags(&est->unprofiled_log, XA_FLAGS_ACCOUNT);
	xa_init_flags(&est->history, XA_FLAGS_ACCOUNT);
	cbmm_regions_init(&est->regions, mm);
	mutex_init(&est->promotion.lock);
	est->promotion.node = cbmm_home_node();
	xa_init_flags(&est->growth.guesses, XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&est->growth.link);
	xa_init_flags(&est->sampling.blocks, XA_FLAGS_ACCOUNT);

	other = cmpxchg(&mm->estimator, NULL, est);
	if (other) {
		kfree(est);
		return other;
	}
	guard(spinlock)(&cbmm_processes_lock);
	list_add_tail(&est->link, &cbmm_processes);
	cbmm_nr_processes++;
	return est;
}

/* The first step of an exit: after this, no walk of the list finds it. */
void cbmm_unlist(struct mm_estimator *est)
{
	guard(spinlock)(&cbmm_processes_lock);
	if (next_turn == &est->link)
		next_turn = next_turn->next;
	list_del(&est->link);
	cbmm_nr_processes--;
}

/* And the last. */
void cbmm_detach(struct mm_estimator *est)
{
	cbmm_regions_destroy(&est->regions);
	xa_destroy(&est->history);
	WRITE_ONCE(est->mm->estimator, NULL);
	kfree(est);
}

/* For walks that stop early, and go on where the last one stopped. NULL if there is none. */
struct mm_estimator *cbmm_next_in_turn(void)
{
	struct list_head *turn = next_turn == &cbmm_processes ? next_turn->next : next_turn;

	lockdep_assert_held(&cbmm_processes_lock);
	next_turn = turn->next;
	return turn == &cbmm_processes ? NULL : list_entry(turn, struct mm_estimator, link);
}

/* In a walk of cbmm_processes: drop its lock, and call @visit with a user of the mm. */
void cbmm_visit(struct mm_estimator *est, void (*visit)(struct mm_estimator *est, void *data),
		void *data)
{
	if (!mmget_not_zero(est->mm))
		return;
	spin_unlock(&cbmm_processes_lock);
	visit(est, data);
	cond_resched();
	spin_lock(&cbmm_processes_lock);
	/* If this is the last user, @est still cannot leave the list before we unlock. */
	mmput_async(est->mm);
}
