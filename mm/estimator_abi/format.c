// SPDX-License-Identifier: GPL-2.0
/* A decision as text, for procfs and debugfs. */
#include <linux/seq_file.h>
#include <linux/string_helpers.h>

#include "../estimator_models/huge.h"
#include "../estimator_state/log.h"
#include "format.h"

/* One line. Unless it is @whole, without the keys that a line of mm_decisions has or implies. */
void cbmm_show_decision(struct seq_file *m, const struct cbmm_decision *d, bool whole)
{
	const struct cbmm_shares *share = &d->estimate.share;
	const struct cbmm_inputs *in = &d->estimate.in;

	seq_printf(m, "time=%llu.%06llu", d->time / NSEC_PER_SEC,
		   d->time % NSEC_PER_SEC / NSEC_PER_USEC);
	if (whole) {
		seq_printf(m, " pid=%u comm=", in->process.tgid);
		seq_escape_str(m, d->comm, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, " =\\");
	}
	seq_printf(m, " address=0x%llx size=%llu node=%d", in->address, in->size, in->node);
	if (whole)
		seq_printf(m, " point=%s", cbmm_point_names[in->point]);
	seq_printf(m, " cost=%llu benefit=%llu", d->estimate.cost, d->estimate.benefit);
	if (whole)
		seq_printf(m, " row=%u", d->row);
	seq_printf(m, " verdict=%s reason=%s mode=%s model=%s supply=%s",
		   cbmm_verdict_names[d->verdict], cbmm_reason_names[d->reason],
		   cbmm_mode_names[d->shadow ? CBMM_MODE_SHADOW : CBMM_MODE_ON],
		   cbmm_model_name(d), cbmm_supply_names[in->supply]);
	seq_printf(m, " alloc=%llu zero=%llu copy=%llu compact=%llu swap=%llu memory=%llu cpu=%llu",
		   share->alloc, share->zero, share->copy, share->compact, share->swap,
		   share->memory, share->cpu);
	seq_printf(m, " headroom=%llu untouched=%llu limit=%llu took=%llu cpu_busy=%d undo=%llu",
		   in->headroom, (u64)in->untouched << PAGE_SHIFT, d->limit, d->took, in->cpu_busy,
		   share->undo);
	seq_printf(m, " proven=%llu in_place=%llu refault=%llu", (u64)in->proven << PAGE_SHIFT,
		   (u64)in->in_place << PAGE_SHIFT, share->refault);
	seq_printf(m, " shared=%llu max_untouched=%llu", (u64)in->shared << PAGE_SHIFT,
		   (u64)in->max_untouched << PAGE_SHIFT);
	if (in->point == CBMM_POINT_FAULT && in->stall_ns != CBMM_NO_LIMIT && !cbmm_may_stall(in))
		seq_printf(m, " stall=%llu", in->stall_ns);
	if (in->object_size)
		seq_printf(m, " object=%llu", in->object_size);
	seq_putc(m, '\n');
}
