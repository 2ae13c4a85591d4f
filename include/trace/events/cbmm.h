/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM cbmm

#if !defined(_TRACE_CBMM_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_CBMM_H

#include <linux/tracepoint.h>

#define CBMM_NAME_SIZE 16

/* Names are arrays so that a BPF program can use them as keys, without a table. */
TRACE_EVENT(decision,

	TP_PROTO(const struct cbmm_decision *d),

	TP_ARGS(d),

	TP_STRUCT__entry(
		__field(u64, address)
		__field(u64, size)
		__field(u64, cost)
		__field(u64, benefit)
		__field(u64, took)
		__field(pid_t, tgid)
		__field(int, node)
		__field(u32, row)
		__field(u32, shadow)
		__array(char, point, CBMM_NAME_SIZE)
		__array(char, verdict, CBMM_NAME_SIZE)
		__array(char, reason, CBMM_NAME_SIZE)
		__array(char, model, CBMM_NAME_SIZE)
	),

	TP_fast_assign(
		__entry->address = d->estimate.in.address;
		__entry->size = d->estimate.in.size;
		__entry->cost = d->estimate.cost;
		__entry->benefit = d->estimate.benefit;
		__entry->took = d->took;
		__entry->tgid = d->estimate.in.process.tgid;
		__entry->node = d->estimate.in.node;
		__entry->row = d->row;
		__entry->shadow = d->shadow;
		strscpy_pad(__entry->point, cbmm_point_names[d->estimate.in.point]);
		strscpy_pad(__entry->verdict, cbmm_verdict_names[d->verdict]);
		strscpy_pad(__entry->reason, cbmm_reason_names[d->reason]);
		strscpy_pad(__entry->model, cbmm_model_name(d), CBMM_NAME_SIZE);
	),

	TP_printk("pid=%d address=0x%llx size=%llu node=%d point=%s cost=%llu benefit=%llu row=%u verdict=%s reason=%s mode=%s model=%s took=%llu",
		  __entry->tgid, __entry->address, __entry->size, __entry->node, __entry->point,
		  __entry->cost, __entry->benefit, __entry->row, __entry->verdict,
		  __entry->reason, __entry->shadow ? "shadow" : "on", __entry->model,
		  __entry->took)
);

#endif /* _TRACE_CBMM_H */

#include <trace/define_trace.h>
