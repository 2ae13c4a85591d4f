// SPDX-License-Identifier: GPL-2.0
/*
 * What is known of each shared object. Its pages belong to no one process, and may outlive
 * all that map them, so this hangs from the inode. It holds no reference to that, which
 * would keep a deleted file's memory, or its mount busy: eviction waits for visitors instead.
 */
#include <linux/memcontrol.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "../estimator_models/take_back.h"
#include "../estimator_models/usage.h"
#include "object.h"
#include "zeroes.h"

static LIST_HEAD(objects);
static DEFINE_SPINLOCK(objects_lock);

/* Does not sleep: the charge is forced, as a history's is. NULL without memory. */
struct mm_estimator_object *cbmm_object_attach(struct inode *inode, struct mm_struct *payer)
{
	struct mm_estimator_object *object = cbmm_object_of(inode);
	struct mem_cgroup *memcg, *old;

	if (object)
		return object;
	memcg = get_mem_cgroup_from_mm(payer);
	old = set_active_memcg(memcg);
	object = kzalloc(sizeof(*object), GFP_NOWAIT | __GFP_HIGH | __GFP_ACCOUNT);
	set_active_memcg(old);
	mem_cgroup_put(memcg);
	if (!object)
		return NULL;

	object->inode = inode;
	xa_init_flags(&object->history, XA_FLAGS_ACCOUNT);
	xa_init_flags(&object->guesses, XA_FLAGS_ACCOUNT);
	INIT_LIST_HEAD(&object->link);
	if (cmpxchg(&SHMEM_I(inode)->estimator, NULL, object))
		kfree(object);
	return cbmm_object_of(inode);
}

static bool unlist(struct mm_estimator_object *object)
{
	guard(spinlock)(&objects_lock);
	if (object->visitors)
		return false;
	list_del(&object->link);
	return true;
}

/* At eviction, once the pages have gone: until then reclaim may come with one of them. */
void cbmm_object_detach(struct mm_estimator_object *object)
{
	wait_var_event(object, unlist(object));
	if (object->guesser)
		mmdrop(object->guesser);
	xa_destroy(&object->history);
	xa_destroy(&object->guesses);
	kfree(object);
}

/* A race can only leave a block to be earned by its use. */
void cbmm_object_grew(struct mm_estimator_object *object, unsigned long block)
{
	unsigned long now = jiffies, until = now + msecs_to_jiffies(CBMM_NEW_MS);
	bool lapsed = now >= READ_ONCE(object->new_until);

	if (lapsed || block < READ_ONCE(object->new_first))
		WRITE_ONCE(object->new_first, block);
	if (lapsed || block > READ_ONCE(object->new_last))
		WRITE_ONCE(object->new_last, block);
	if (READ_ONCE(object->new_until) != until)
		WRITE_ONCE(object->new_until, until);
}

bool cbmm_block_is_new(struct inode *inode, unsigned long block)
{
	struct mm_estimator_object *object = cbmm_object_of(inode);
	unsigned long now = jiffies;

	return object && now < READ_ONCE(object->new_until) &&
	       block >= READ_ONCE(object->new_first) && block <= READ_ONCE(object->new_last);
}

/* Does not sleep. */
void cbmm_object_guessed(struct mm_estimator_object *object, unsigned long block, u32 bloat,
			 struct mm_struct *guesser)
{
	struct mem_cgroup *memcg = get_mem_cgroup_from_mm(guesser), *old = set_active_memcg(memcg);
	struct cbmm_shared_guess guess = { .word = 0 };

	guess.bloat = bloat;
	guess.zero_samples = CBMM_UNREVIEWED;
	xa_store(&object->guesses, block, xa_mk_value(guess.word), GFP_NOWAIT | __GFP_HIGH);
	set_active_memcg(old);
	mem_cgroup_put(memcg);
	WRITE_ONCE(object->give_back_at, 0);

	mmgrab(guesser);
	scoped_guard(spinlock, &objects_lock) {
		if (list_empty(&object->link))
			list_add_tail(&object->link, &objects);
		swap(object->guesser, guesser);
	}
	if (guesser)
		mmdrop(guesser);
}

/* With a user; or NULL if it has exited. */
struct mm_struct *cbmm_object_guesser(struct mm_estimator_object *object)
{
	guard(spinlock)(&objects_lock);
	return mmget_not_zero(object->guesser) ? object->guesser : NULL;
}

/* Each object that holds a guess, until @visit returns false. That may sleep. */
void cbmm_visit_objects(bool (*visit)(struct mm_estimator_object *object, void *data), void *data)
{
	/* Reclaim from within a visit must not come to evict the inode, and wait for us. */
	unsigned int flags = memalloc_nofs_save();
	struct mm_estimator_object *object;
	bool more = true;

	spin_lock(&objects_lock);
	list_for_each_entry(object, &objects, link) {
		if (xa_empty(&object->guesses))
			continue;
		object->visitors++;
		spin_unlock(&objects_lock);
		more = visit(object, data);
		cond_resched();
		spin_lock(&objects_lock);
		if (!--object->visitors) {
			/* As wake_up_var() requires */
			smp_mb();
			wake_up_var(object);
		}
		if (!more)
			break;
	}
	spin_unlock(&objects_lock);
	memalloc_nofs_restore(flags);
}

/* A base page is there only because it was touched. */
static bool holds_data(struct inode *inode, pgoff_t index)
{
	struct folio *folio = filemap_get_folio(inode->i_mapping, index);
	bool data;

	if (IS_ERR(folio))
		return false;
	data = folio_test_uptodate(folio) &&
	       (!folio_test_large(folio) || !cbmm_page_is_zero(folio_file_page(folio, index)));
	folio_put(folio);
	return data;
}

/* Of the sampled pages of the block that a run has left, if it is now at @index. */
unsigned int cbmm_blanks_behind(struct inode *inode, pgoff_t index)
{
	unsigned int stride = HPAGE_PMD_NR / CBMM_NEIGHBOUR_SAMPLES + 1, blanks = 0;
	pgoff_t first = round_down(index, HPAGE_PMD_NR);

	if (first && index - first < CBMM_NEARBY)
		first -= HPAGE_PMD_NR;
	else if (index - first >= HPAGE_PMD_NR - CBMM_NEARBY)
		first += HPAGE_PMD_NR;
	else
		return CBMM_NEIGHBOUR_SAMPLES;
	for (unsigned int sample = 0; sample < CBMM_NEIGHBOUR_SAMPLES; sample++)
		blanks += !holds_data(inode, first + HPAGE_PMD_NR - 1 - sample * stride);
	return blanks;
}
