/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ACTIONS_THREAD_H
#define _MM_ESTIMATOR_ACTIONS_THREAD_H

#include <linux/sched.h>

struct cbmm_thread {
	struct task_struct __rcu *task;
	int woken;
};

#define CBMM_FOREVER	U64_MAX

int cbmm_thread_start(struct cbmm_thread *thread, int (*fn)(void *data), void *data, int node,
		      int policy, const char *name);
void cbmm_thread_stop(struct cbmm_thread *thread);
void cbmm_thread_wake(struct cbmm_thread *thread);
void cbmm_thread_sleep(struct cbmm_thread *thread, int node, u64 ns);

#endif /* _MM_ESTIMATOR_ACTIONS_THREAD_H */
