/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_THREAD_H
#define _MM_ESTIMATOR_ACTIONS_THREAD_H

#include <linux/notifier.h>
#include <linux/sched.h>

/**
 * struct cbmm_crew - a thread for each node that has memory
 * @work: their function, which is given the node
 * @policy: their scheduling policy
 * @name: their name, to which the node's number is added
 * @bare_first_name: except for node 0
 * @running: under the memory hotplug lock
 * @threads: by node
 * @notifier: for nodes that gain memory
 */
struct cbmm_crew {
	int (*work)(void *node);
	int policy;
	const char *name;
	bool bare_first_name;
	bool running;
	struct cbmm_thread *threads;
	struct notifier_block notifier;
};

#define CBMM_FOREVER	U64_MAX

int cbmm_crew_init(struct cbmm_crew *crew);
int cbmm_crew_start(struct cbmm_crew *crew);
void cbmm_crew_stop(struct cbmm_crew *crew);
void cbmm_crew_wake(struct cbmm_crew *crew, int node);
void cbmm_crew_sleep(struct cbmm_crew *crew, int node, u64 ns);

#endif /* _MM_ESTIMATOR_ACTIONS_THREAD_H */
