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
#include <linux/sched.h>
#include <linux/slab.h>

#include "pieces.h"

#define MAX_SPARES	16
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
	/* Before write_seqlock(), whose barrier then covers the links that rotations make. */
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
	rb_link_node_rcu(&piece->node, parent, link);
	rb_insert_color(&piece->node, &pieces->root);
	piece->holder->name.nr_pieces++;
	pieces->count++;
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
