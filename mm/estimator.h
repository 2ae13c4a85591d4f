/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cbmm_decide_*() functions neither act, record nor sleep. They write all of the
 * decision, which a hot path may declare __uninitialized.
 */
#ifndef _MM_ESTIMATOR_H
#define _MM_ESTIMATOR_H

#include "estimator_models/take_back.h"
#include "estimator_state/decision.h"
#include "estimator_state/process.h"

struct cbmm_binding;
struct cbmm_block;
struct cbmm_census;
struct cbmm_order;
struct cbmm_region;
struct cbmm_row;
struct mm_estimator_object;

void cbmm_decide_fault(struct cbmm_decision *d, struct mm_estimator *est,
		       struct vm_area_struct *vma, unsigned long address, int order, int node,
		       const struct vm_fault *vmf);
void cbmm_decide_size(struct cbmm_decision *d, struct mm_estimator *est, struct vm_fault *vmf,
		      unsigned long orders);
void cbmm_decide_pmd(struct cbmm_decision *d, struct mm_estimator *est, struct vm_fault *vmf);
u32 cbmm_decide_shared_fault(struct cbmm_decision *d, struct mm_estimator *est,
			     const struct vm_fault *vmf, struct mm_estimator_object *object,
			     vm_flags_t mappers);
unsigned long cbmm_small_orders(struct mm_estimator *est, struct vm_fault *vmf);
u64 cbmm_stall_limit(struct mm_estimator *est, unsigned long start, unsigned long end);
u32 cbmm_bloat_limit(struct mm_estimator *est, unsigned long start, unsigned long end);
void cbmm_decide_collapse(struct cbmm_decision *d, struct mm_estimator *est,
			  struct vm_area_struct *vma, unsigned long address,
			  const struct cbmm_census *census, enum cbmm_point point);
void cbmm_decide_small_collapse(struct cbmm_decision *d, struct mm_estimator *est,
				unsigned long address, int order, int node);
bool cbmm_may_promote(struct vm_area_struct *vma);
bool cbmm_decide_block(struct cbmm_decision *d, struct mm_estimator *est, unsigned long address,
		       enum cbmm_point point);
void cbmm_decide_step(struct cbmm_decision *d, struct mm_estimator *est,
		      const struct cbmm_region *region, unsigned long address, int direction,
		      unsigned int pages, int node, u64 stall_ns);
void cbmm_decide_reservation(struct cbmm_decision *d, struct mm_estimator *est,
			     const struct cbmm_region *region, unsigned long address,
			     unsigned int written, int node, u64 stall_ns);
enum cbmm_outcome cbmm_decide_take_back(struct cbmm_decision *d, struct mm_estimator *est,
					const struct cbmm_region *region, unsigned long address,
					const struct cbmm_use *use, int node, u32 waits);
bool cbmm_decide_eager(struct cbmm_decision *d, struct mm_estimator *est,
		       struct vm_area_struct *vma, unsigned long start, unsigned long *span_end,
		       u64 budget);
void cbmm_decide_supply(struct cbmm_decision *d, const struct cbmm_block *block,
			const struct cbmm_order *order);
void cbmm_decide_demotion(struct cbmm_decision *d, struct mm_estimator *est, unsigned long address,
			  int node, u64 worth_ns);
void cbmm_decide_prezero(struct cbmm_decision *d, int node, u32 demand, u32 pooled, u32 cap,
			 bool own);
void cbmm_decide_place(struct cbmm_decision *d, struct mm_estimator *est,
		       const struct cbmm_binding *binding, const struct cbmm_row *row,
		       unsigned long address, int order, int node);

#endif /* _MM_ESTIMATOR_H */
