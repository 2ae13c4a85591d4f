/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_PROFILE_PIECES_H
#define _MM_ESTIMATOR_PROFILE_PIECES_H

#include <linux/rbtree.h>
#include <linux/seqlock.h>

/* The name of a private anonymous mapping, which all of its pieces share. */
struct cbmm_mapping {
	unsigned long origin;
	unsigned long length;		/* as first requested, in pages */
	unsigned long remapped;		/* after the latest mremap, in pages */
	u64 ordinal;			/* PROFILE_OPEN if it was not counted */
	bool stack;
	unsigned int nr_pieces;
};

/**
 * struct cbmm_piece - a contiguous part of a mapping
 * @node: in the tree, by address
 * @start: its first byte
 * @end: and the one after its last
 * @holder: the piece that has the name: this one, unless the mapping was split.
 *	A holder that is unmapped stays allocated for as long as the others need it.
 * @name: of a holder
 * @copy: the holder of the name's copy, only during a fork or an mremap
 * @next_spare: of a piece that waits to be used again
 * @rcu: of one that waits to be freed
 */
struct cbmm_piece {
	struct rb_node node;
	unsigned long start;
	unsigned long end;
	struct cbmm_piece *holder;
	union {
		struct {
			struct cbmm_mapping name;
			struct cbmm_piece *copy;
		};
		struct cbmm_piece *next_spare;
		struct rcu_head rcu;
	};
};

struct cbmm_pieces {
	seqlock_t lock;
	struct rb_root root;
	unsigned int count;
	unsigned int nr_spares;
	struct cbmm_piece *spares;
};

/* What a reader gets: a piece as it was at one moment. */
struct cbmm_piece_view {
	unsigned long start;
	unsigned long end;
	struct cbmm_mapping name;
};

void cbmm_pieces_init(struct cbmm_pieces *pieces);
void cbmm_pieces_destroy(struct cbmm_pieces *pieces);

/* These need the mmap write lock. */
struct cbmm_piece *cbmm_piece_alloc(struct cbmm_pieces *pieces, struct cbmm_piece *holder,
				    unsigned long start, unsigned long end, gfp_t gfp);
void cbmm_piece_insert(struct cbmm_pieces *pieces, struct cbmm_piece *piece,
		       struct cbmm_piece *neighbour);
void cbmm_piece_split(struct cbmm_pieces *pieces, struct cbmm_piece *piece, unsigned long end,
		      struct cbmm_piece *tail);
void cbmm_piece_resize(struct cbmm_pieces *pieces, struct cbmm_piece *piece, unsigned long start,
		       unsigned long end);
void cbmm_piece_remove(struct cbmm_pieces *pieces, struct cbmm_piece *piece);
int cbmm_pieces_copy(struct cbmm_pieces *pieces, struct cbmm_pieces *source, unsigned long from,
		     unsigned long to, unsigned long shift, unsigned long most, gfp_t gfp);
int cbmm_pieces_fork(struct cbmm_pieces *pieces, struct cbmm_pieces *parent, unsigned long most);

/* The first piece that ends above @address. Under the mmap lock, or either side of the seqlock. */
static inline struct cbmm_piece *cbmm_piece_from(struct cbmm_pieces *pieces, unsigned long address)
{
	struct rb_node *node = READ_ONCE(pieces->root.rb_node);
	struct cbmm_piece *first = NULL;

	while (node) {
		struct cbmm_piece *piece = rb_entry(node, struct cbmm_piece, node);

		if (READ_ONCE(piece->end) > address) {
			first = piece;
			node = READ_ONCE(node->rb_left);
		} else {
			node = READ_ONCE(node->rb_right);
		}
	}
	return first;
}

/* Under RCU. The first piece that ends above @address; false if there is none. */
static __always_inline bool cbmm_pieces_read(struct cbmm_pieces *pieces, unsigned long address,
					     struct cbmm_piece_view *view)
{
	struct cbmm_piece *piece;
	unsigned int seq;

	do {
		seq = read_seqbegin(&pieces->lock);
		piece = cbmm_piece_from(pieces, address);
		if (piece) {
			view->start = piece->start;
			view->end = piece->end;
			view->name = READ_ONCE(piece->holder)->name;
		}
	} while (read_seqretry(&pieces->lock, seq));
	return piece;
}

/* Under the mmap lock. The piece after @piece, unless that reaches @end itself. */
static inline struct cbmm_piece *cbmm_piece_next(struct cbmm_piece *piece, unsigned long end)
{
	return piece->end < end ? rb_entry_safe(rb_next(&piece->node), struct cbmm_piece, node) :
				  NULL;
}

/* Each piece that ends above @from and starts below @to. */
#define for_each_cbmm_piece(piece, pieces, from, to)					\
	for ((piece) = cbmm_piece_from(pieces, from); (piece) && (piece)->start < (to);	\
	     (piece) = cbmm_piece_next(piece, to))

#endif /* _MM_ESTIMATOR_PROFILE_PIECES_H */
