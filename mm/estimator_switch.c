// SPDX-License-Identifier: GPL-2.0
/*
 * Starting and stopping. In mode "off" there are no threads, no pool and no hooks
 * but those that pass a profile on and free it. Otherwise the threads exist, and
 * the hooks come with the first profile or BPF model.
 */
#include <linux/workqueue.h>

#include "estimator_actions/actions.h"
#include "estimator_profile/profile.h"

/* Patching the kernel interrupts every CPU, so a short spell of "off" does without. */
#define UNHOOK_DELAY	HZ

DEFINE_STATIC_KEY_FALSE(mm_estimator_in_use);

static DEFINE_MUTEX(switch_lock);
static bool ready;
/* Never cleared: any user could otherwise have the kernel patched in a loop. */
static bool ever_loaded;

static int hook(void)
{
	int err = cbmm_log_init();

	if (!err)
		static_branch_enable(&mm_estimator_in_use);
	return err;
}

static void unhook(struct work_struct *work)
{
	guard(mutex)(&switch_lock);
	if (cbmm_off())
		static_branch_disable(&mm_estimator_in_use);
}
static DECLARE_DELAYED_WORK(unhook_work, unhook);

/* Before a process gets any state. */
int cbmm_activate(void)
{
	int err;

	/* No shortcut by the key: its sites are patched one at a time. */
	guard(mutex)(&switch_lock);
	if (!ready)
		return -ENODEV;
	err = cbmm_off() ? 0 : hook();
	if (!err)
		ever_loaded = true;
	return err;
}

static void stop(void)
{
	cbmm_promote_stop();
	cbmm_prezero_stop();
	cbmm_trim_stop();
}

/* The threads find nothing to do until the mode is changed. */
static int start(void)
{
	int err = cbmm_prezero_start() ?: cbmm_promote_start();

	if (!err && ever_loaded)
		err = hook();
	if (err)
		stop();
	return err;
}

static int change_mode(enum cbmm_mode mode, bool *was_off)
{
	int err;

	guard(mutex)(&switch_lock);
	*was_off = cbmm_off();
	if (*was_off && mode != CBMM_MODE_OFF) {
		err = start();
		if (err)
			return err;
	}
	WRITE_ONCE(cbmm_settings.mode, mode);
	if (!*was_off && mode == CBMM_MODE_OFF) {
		stop();
		mod_delayed_work(system_unbound_wq, &unhook_work, UNHOOK_DELAY);
	}
	return 0;
}

static void drop_stale_names(struct mm_estimator *est, void *unused)
{
	if (mmap_write_lock_killable(est->mm))
		return;
	cbmm_regions_prune(est, 0, TASK_SIZE_MAX);
	mmap_write_unlock(est->mm);
}

int cbmm_set_mode(enum cbmm_mode mode)
{
	struct mm_estimator *est;
	bool was_off;
	int err = change_mode(mode, &was_off);

	if (err || mode == CBMM_MODE_OFF)
		return err;
	cbmm_promote_kick_all();
	cbmm_prezero_wake_all();
	if (!was_off)
		return 0;

	/* Not under switch_lock, since any process can make us wait for its mmap_lock. */
	guard(spinlock)(&cbmm_processes_lock);
	list_for_each_entry(est, &cbmm_processes, link)
		cbmm_visit(est, drop_stale_names, NULL);
	return 0;
}

static int __init cbmm_init(void)
{
	int err = cbmm_costs_init() ?: cbmm_pool_init() ?: cbmm_prezero_init();

	guard(mutex)(&switch_lock);
	if (!err && !cbmm_off())
		err = start();
	err = err ?: cbmm_sysfs_init();
	if (err)
		pr_err("cbmm: could not start: %pe\n", ERR_PTR(err));
	ready = !err;
	return err;
}
late_initcall(cbmm_init);
