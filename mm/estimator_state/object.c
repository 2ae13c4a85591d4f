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
static unsigned long nr_objects;
/* The link of the object that had the last turn */
static struct list_head *turn = &objects;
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
	mutex_init(&object->room_lock);
	INIT_LIST_HEAD(&object->link);
	if (cmpxchg(&SHMEM_I(inode)->estimator, NULL, object))
		kfree(object);
	return cbmm_object_of(inode);
}

static void leave_list(struct mm_estimator_object *object)
{
	if (list_empty(&object->link))
		return;
	if (turn == &object->link)
		turn = turn->prev;
	list_del_init(&object->link);
	nr_objects--;
}

static bool unlist(struct mm_estimator_object *object)
{
	guard(spinlock)(&objects_lock);
	if (object->visitors)
		return false;
	leave_list(object);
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
		if (list_empty(&object->link)) {
			list_add_tail(&object->link, &objects);
			nr_objects++;
		}
		swap(object->guesser, guesser);
	}
	if (guesser)
		mmdrop(guesser);
}

/* May the block's pages of zeroes be taken for unused? */
bool cbmm_block_is_guess(struct inode *inode, unsigned long block)
{
	struct mm_estimator_object *object = cbmm_object_of(inode);

	return object && xa_load(&object->guesses, block);
}

/* The blocks from @first up to @end are the owner's to keep, or have nothing more to give. */
void cbmm_object_settle(struct mm_estimator_object *object, unsigned long first, unsigned long end)
{
	unsigned long block;
	void *entry;

	if (first >= end)
		return;
	xa_for_each_range(&object->guesses, block, entry, first, end - 1)
		xa_erase(&object->guesses, block);
	/* Pages that reclaim has dropped count against the mount until this is done. */
	shmem_uncharge(object->inode, 0);
}

/* With a user; or NULL if it has exited. */
struct mm_struct *cbmm_object_guesser(struct mm_estimator_object *object)
{
	guard(spinlock)(&objects_lock);
	return mmget_not_zero(object->guesser) ? object->guesser : NULL;
}

/* Under the list's lock, which it drops meanwhile. Sets @next to the link that follows by then. */
static bool visit_object(struct list_head *link, cbmm_object_visitor *visit, void *data,
			 struct list_head **next)
{
	struct mm_estimator_object *object = list_entry(link, typeof(*object), link);
	/* Reclaim from within a visit must not come to evict the inode, and wait for us. */
	unsigned int flags = memalloc_nofs_save();
	bool more;

	object->visitors++;
	spin_unlock(&objects_lock);
	more = visit(object, data);
	memalloc_nofs_restore(flags);
	cond_resched();
	spin_lock(&objects_lock);
	*next = link->next;
	if (--object->visitors)
		return more;
	if (xa_empty(&object->guesses))
		leave_list(object);
	/* As wake_up_var() requires */
	smp_mb();
	wake_up_var(object);
	return more;
}

/* Each object that holds a guess */
void cbmm_visit_objects(cbmm_object_visitor *visit, void *data)
{
	struct list_head *link;

	guard(spinlock)(&objects_lock);
	link = objects.next;
	while (link != &objects && visit_object(link, visit, data, &link))
		;
}

/* The same, but beginning after the last that any caller of this has visited. */
void cbmm_visit_objects_in_turn(cbmm_object_visitor *visit, void *data)
{
	struct list_head *next;

	guard(spinlock)(&objects_lock);
	for (unsigned long left = nr_objects; left && nr_objects; left--) {
		turn = list_is_last(turn, &objects) ? objects.next : turn->next;
		if (!visit_object(turn, visit, data, &next))
			break;
	}
}

static bool settle_object(struct mm_estimator_object *object, void *unused)
{
	cbmm_object_settle(object, 0, ULONG_MAX);
	return true;
}

/* Without the hooks, nothing tells which zeroes are written meanwhile. */
void cbmm_settle_all_objects(void)
{
	cbmm_visit_objects(settle_object, NULL);
}

/* A run of zeroes earns no guess: its pages could not be told from unused ones. */
static bool holds_data(struct inode *inode, pgoff_t index)
{
	struct folio *folio = filemap_get_folio(inode->i_mapping, index);
	bool data;

	if (IS_ERR(folio))
		return false;
	data = folio_test_uptodate(folio) && !cbmm_page_is_zero(folio_file_page(folio, index));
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
