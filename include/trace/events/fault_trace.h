/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM cbmm

#if !defined(_TRACE_FAULT_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_FAULT_TRACE_H

#include <linux/mm_fault_trace.h>
#include <linux/tracepoint.h>

#define FAULT_CAUSE_NAMES			\
	{ 0x001, "huge" },			\
	{ 0x002, "multi-size" },		\
	{ 0x004, "pool" },			\
	{ 0x008, "zero-page" },			\
	{ 0x010, "cow" },			\
	{ 0x020, "fallback" },			\
	{ 0x040, "compaction" },		\
	{ 0x080, "reclaim" },			\
	{ 0x100, "huge-failed" }

TRACE_EVENT_FN(fault,

	TP_PROTO(unsigned long address, u64 total_ns, u64 alloc_ns, u64 clear_ns, u32 causes),

	TP_ARGS(address, total_ns, alloc_ns, clear_ns, causes),

	TP_STRUCT__entry(
		__field(u64, address)
		__field(u64, total_ns)
		__field(u64, alloc_ns)
		__field(u64, clear_ns)
		__field(u32, causes)
	),

	TP_fast_assign(
		__entry->address = address;
		__entry->total_ns = total_ns;
		__entry->alloc_ns = alloc_ns;
		__entry->clear_ns = clear_ns;
		__entry->causes = causes;
	),

	TP_printk("address=0x%llx total_ns=%llu alloc_ns=%llu clear_ns=%llu causes=%s",
		  __entry->address, __entry->total_ns, __entry->alloc_ns, __entry->clear_ns,
		  __entry->causes ? __print_flags(__entry->causes, "|", FAULT_CAUSE_NAMES) : "none"),

	fault_trace_get, fault_trace_put
);

#endif /* _TRACE_FAULT_TRACE_H */

#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE fault_trace
#include <trace/define_trace.h>
