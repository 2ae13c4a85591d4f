// SPDX-License-Identifier: GPL-2.0
/*
 * The named ranges of one address space.
 *
 * Every mmap() and munmap() changes them, and few faults look. A maple tree would
 * copy a node for each change, which adds a third to those calls. So this is an
 * rbtree that is changed in place. A reader takes no lock: it copies its answer out,
 * and tries again if the tree has changed meanwhile. RCU only keeps it from walking
 * into freed memory, so a piece can be used again at once, within the same tree.
 */
#include <linux/rbtree_augmented.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "pieces.h"

#define MAX_SPARES	16
#define COPY_BATCH	64
#define FREE_BATCH	64

void cbmm_pieces_init(struct cbmm_pieces *pieces)
{
	seqlock_init(&pieces->lock);
}

/* A piece to insert, with the name of @holder. If that is NULL, the caller fills in its own. */
struct cbmm_piece *cbmm_piece_alloc(struct cbmm_pieces *pieces, struct cbmm_piece *holder,
				    unsigned long start, unsigned long end, gfp_t gfp)
{
	struct cbmm_piece *piece = pieces->spares;

	if (piece) {
		pieces->spares = piece->next_spare;
		pieces->nr_spares--;
	} else {
		piece = kmalloc(sizeof(*piece), gfp);
		if (!piece)
			return NULL;
	}
	/* Before write_seqlock(), whose barrier then covers every link that is made to it. */
	WRITE_ONCE(piece->node.rb_left, NULL);
	WRITE_ONCE(piece->node.rb_right, NULL);
	WRITE_ONCE(piece->holder, holder ?: piece);
	WRITE_ONCE(piece->start, start);
	WRITE_ONCE(piece->end, end);
	piece->copy = NULL;
	return piece;
}

static void retire(struct cbmm_pieces *pieces, struct cbmm_piece *piece)
{
	if (pieces->nr_spares == MAX_SPARES) {
		kfree_rcu(piece, rcu);
		return;
	}
	piece->next_spare = pieces->spares;
	pieces->spares = piece;
	pieces->nr_spares++;
}

static void count_piece(struct cbmm_pieces *pieces, struct cbmm_piece *piece)
{
	piece->holder->name.nr_pieces++;
	pieces->count++;
}

static void link_piece(struct cbmm_pieces *pieces, struct cbmm_piece *piece,
		       struct cbmm_piece *neighbour)
{
	struct rb_node *top = neighbour ? &neighbour->node : NULL, *parent = NULL;
	struct rb_node **link = neighbour ? &top : &pieces->root.rb_node;

	while (*link) {
		parent = *link;
		if (piece->start < rb_entry(parent, struct cbmm_piece, node)->start)
			link = &parent->rb_left;
		else
			link = &parent->rb_right;
	}
	rb_set_parent_color(&piece->node, parent, RB_RED);
	WRITE_ONCE(*link, &piece->node);
	rb_insert_color(&piece->node, &pieces->root);
	count_piece(pieces, piece);
}

/* At vacant addresses. The piece just before or after it, as @neighbour, saves a search. */
void cbmm_piece_insert(struct cbmm_pieces *pieces, struct cbmm_piece *piece,
		       struct cbmm_piece *neighbour)
{
	write_seqlock(&pieces->lock);
	link_piece(pieces, piece, neighbour);
	write_sequnlock(&pieces->lock);
}

/* Cut @piece short at @end and insert its @tail, which no reader may find without a name. */
void cbmm_piece_split(struct cbmm_pieces *pieces, struct cbmm_piece *piece, unsigned long end,
		      struct cbmm_piece *tail)
{
	write_seqlock(&pieces->lock);
	WRITE_ONCE(piece->end, end);
	link_piece(pieces, tail, piece);
	write_sequnlock(&pieces->lock);
}

/* Any addresses that it gains are vacant. */
void cbmm_piece_resize(struct cbmm_pieces *pieces, struct cbmm_piece *piece, unsigned long start,
		       unsigned long end)
{
	write_seqlock(&pieces->lock);
	WRITE_ONCE(piece->start, start);
	WRITE_ONCE(piece->end, end);
	write_sequnlock(&pieces->lock);
}

void cbmm_piece_remove(struct cbmm_pieces *pieces, struct cbmm_piece *piece)
{
	struct cbmm_piece *holder = piece->holder;

	write_seqlock(&pieces->lock);
	rb_erase(&piece->node, &pieces->root);
	write_sequnlock(&pieces->lock);
	pieces->count--;
	if (piece != holder)
		retire(pieces, piece);
	if (!--holder->name.nr_pieces)
		retire(pieces, holder);
}

/*
 * The copies of pieces that shared a name share one too. The originals note which,
 * until forget_copies() has been as far as @shared_until.
 */
static __always_inline struct cbmm_piece *duplicate(struct cbmm_pieces *pieces,
						    struct cbmm_piece *piece, unsigned long shift,
						    unsigned long *shared_until, gfp_t gfp)
{
	struct cbmm_piece *holder = piece->holder, *copy;

	copy = cbmm_piece_alloc(pieces, holder->copy, piece->start + shift, piece->end + shift,
				gfp);
	if (!copy || holder->copy)
		return copy;
	copy->name = data_race(holder->name);	/* see cbmm_regions_shrunk() */
	copy->name.origin += shift;
	copy->name.nr_pieces = 0;
	if (holder->name.nr_pieces > 1) {
		holder->copy = copy;
		*shared_until = max(*shared_until, piece->start + 1);
	}
	return copy;
}

static void forget_copies(struct cbmm_pieces *pieces, unsigned long from, unsigned long to)
{
	struct cbmm_piece *piece;

	for_each_cbmm_piece(piece, pieces, from, to) {
		piece->holder->copy = NULL;
		cond_resched();
	}
}

/* Copy [@from, @to) of @source to a vacant range, @shift further on, until there are @most. */
int cbmm_pieces_copy(struct cbmm_pieces *pieces, struct cbmm_pieces *source, unsigned long from,
		     unsigned long to, unsigned long shift, unsigned long most, gfp_t gfp)
{
	struct cbmm_piece *piece, *copy, *last = NULL;
	unsigned long shared_until = 0;
	int err = 0;

	for_each_cbmm_piece(piece, source, from, to) {
		if (pieces->count >= most)
			break;
		copy = duplicate(pieces, piece, shift, &shared_until, gfp);
		if (!copy) {
			err = -ENOMEM;
			break;
		}
		WRITE_ONCE(copy->start, max(piece->start, from) + shift);
		WRITE_ONCE(copy->end, min(piece->end, to) + shift);
		cbmm_piece_insert(pieces, copy, last);
		last = copy;
		cond_resched();
	}
	forget_copies(source, from, shared_until);
	return err;
}

/* Has @copy got each child that @node has? */
static bool has_children_of(const struct rb_node *copy, const struct rb_node *node)
{
	return (copy->rb_left || !node->rb_left) && (copy->rb_right || !node->rb_right);
}

/*
 * The copy takes the shape and the colours of the original, and so needs no balancing.
 * A failure leaves it unbalanced, in an address space that is about to be destroyed.
 */
int cbmm_pieces_fork(struct cbmm_pieces *pieces, struct cbmm_pieces *parent, unsigned long most)
{
	struct rb_node *node = parent->root.rb_node, *root = NULL, **link = &root, *above = NULL;
	unsigned long shared_until = 0;

	if (parent->count > most)
		return cbmm_pieces_copy(pieces, parent, 0, ULONG_MAX, 0, most, GFP_KERNEL_ACCOUNT);
	while (node) {
		struct cbmm_piece *copy = duplicate(pieces, rb_entry(node, struct cbmm_piece, node),
						    0, &shared_until, GFP_KERNEL_ACCOUNT);

		if (!copy)
			break;
		rb_set_parent_color(&copy->node, above, rb_color(node));
		*link = &copy->node;
		count_piece(pieces, copy);
		if (!(pieces->count % COPY_BATCH))
			cond_resched();

		for (above = *link; node && has_children_of(above, node); above = rb_parent(above))
			node = rb_parent(node);
		if (node && node->rb_left && !above->rb_left) {
			link = &above->rb_left;
			node = node->rb_left;
		} else if (node) {
			link = &above->rb_right;
			node = node->rb_right;
		}
	}
	forget_copies(parent, 0, shared_until);
	/* Pairs with the READ_ONCE() in cbmm_piece_from(). */
	smp_store_release(&pieces->root.rb_node, root);
	return node ? -ENOMEM : 0;
}

/* No reader is left. */
void cbmm_pieces_destroy(struct cbmm_pieces *pieces)
{
	void *batch[FREE_BATCH] __uninitialized;
	struct cbmm_piece *piece, *next;
	size_t nr = 0;

	static_assert(MAX_SPARES + 2 <= FREE_BATCH);
	for (piece = pieces->spares; piece; piece = piece->next_spare)
		batch[nr++] = piece;
	rbtree_postorder_for_each_entry_safe(piece, next, &pieces->root, node) {
		struct cbmm_piece *holder = piece->holder;

		if (piece != holder)
			batch[nr++] = piece;
		if (!--holder->name.nr_pieces)
			batch[nr++] = holder;
		if (nr + 2 > FREE_BATCH) {
			kfree_bulk(nr, batch);
			nr = 0;
			cond_resched();
		}
	}
	kfree_bulk(nr, batch);
}
