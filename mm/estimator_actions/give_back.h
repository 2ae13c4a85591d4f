/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_GIVE_BACK_H
#define _MM_ESTIMATOR_ACTIONS_GIVE_BACK_H

#include <linux/memcontrol.h>
#include <linux/nodemask.h>

/* These return the base pages that they freed. */
unsigned long cbmm_give_back_gently(struct mem_cgroup *memcg, int node, unsigned long wanted);
unsigned long cbmm_give_back_at_last(struct mem_cgroup *memcg, const nodemask_t *nodes);

void cbmm_give_back_shared_room(struct super_block *sb);
void cbmm_give_back_before_swap(struct folio *folio, struct list_head *list);

#endif /* _MM_ESTIMATOR_ACTIONS_GIVE_BACK_H */
