// SPDX-License-Identifier: GPL-2.0
/*
 * Starting and stopping. In mode "off" there are no threads, no pool and no hooks
 * but those that pass a profile on and free it. Otherwise the threads exist, and
 * the hooks come with the first profile or BPF model.
 */
#include <linux/mm_estimator.h>
#include <linux/workqueue.h>

#include "../estimator_actions/prezero.h"
#include "../estimator_actions/promote.h"
#include "../estimator_actions/promote_queue.h"
#include "../estimator_actions/sampler.h"
#include "../estimator_actions/shared_review.h"
#include "../estimator_actions/supply.h"
#include "../estimator_actions/take_back.h"
#include "../estimator_actions/trim.h"
#include "../estimator_state/costs.h"
#include "../estimator_state/log.h"
#include "mappings.h"
#include "switch.h"

/* Patching the kernel interrupts every CPU, so a short spell of "off" does without. */
#define UNHOOK_DELAY	(10 * HZ)

/**
 * struct service - a part that has to be set up, started or stopped
 * @init: once, at boot
 * @prepare: before the hooks are put in, perhaps more than once
 * @start: before the mode leaves "off"
 * @stop: after it has become "off", or a start has failed
 * @wake: after a change that a sleeping thread would miss
 */
struct service {
	int (*init)(void);
	int (*prepare)(void);
	int (*start)(void);
	void (*stop)(void);
	void (*wake)(void);
};

static const struct service services[] = {
	{ .init = cbmm_costs_init },
	{ .prepare = cbmm_log_init },
	{ .init = cbmm_promote_init, .start = cbmm_promote_start, .stop = cbmm_promote_stop,
	  .wake = cbmm_promote_rescan_all },
	{ .init = cbmm_supply_init, .stop = cbmm_supply_stop },
	{ .init = cbmm_prezero_init, .start = cbmm_prezero_start, .stop = cbmm_prezero_stop,
	  .wake = cbmm_prezero_wake_all },
	{ .stop = cbmm_trim_stop },
	{ .stop = cbmm_sampler_stop_all },
	{ .stop = cbmm_review_stop, .wake = cbmm_review_wake },
	{ .stop = cbmm_shared_review_stop, .wake = cbmm_shared_review_wake },
};

#define for_each_service(service)				\
	for (const struct service *service = services;	\
	     service < services + ARRAY_SIZE(services); service++)

static DEFINE_MUTEX(switch_lock);
static bool ready __ro_after_init;
/* Never cleared: any user could otherwise have the kernel patched in a loop. */
static bool ever_loaded;

bool cbmm_ready(void)
{
	return READ_ONCE(ready);
}

void cbmm_wake_threads(void)
{
	for_each_service(service)
		if (service->wake)
			service->wake();
}

static int hook(void)
{
	int err = 0;

	for_each_service(service)
		if (!err && service->prepare)
			err = service->prepare();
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
	for_each_service(service)
		if (service->stop)
			service->stop();
}

/* The threads find nothing to do until the mode is changed. */
static int start(void)
{
	int err = 0;

	for_each_service(service)
		if (!err && service->start)
			err = service->start();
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

int cbmm_set_mode(enum cbmm_mode mode)
{
	bool was_off;
	int err = change_mode(mode, &was_off);

	if (err || mode == CBMM_MODE_OFF)
		return err;
	cbmm_wake_threads();
	/* Not under switch_lock, since any process can make us wait for its mmap_lock. */
	if (was_off)
		cbmm_drop_stale_names();
	return 0;
}

static int __init mode_setup(char *name)
{
	int mode = cbmm_parse_mode(name);

	if (mode < 0)
		pr_warn("cbmm: ignoring cbmm=%s: expected on, shadow or off\n", name);
	else
		cbmm_settings.mode = mode;
	return 1;
}
__setup("cbmm=", mode_setup);

static int __init cbmm_init(void)
{
	int err = 0;

	guard(mutex)(&switch_lock);
	for_each_service(service)
		if (!err && service->init)
			err = service->init();
	if (!err && !cbmm_off())
		err = start();
	if (err)
		pr_err("cbmm: could not start: %pe\n", ERR_PTR(err));
	WRITE_ONCE(ready, !err);
	return err;
}
late_initcall(cbmm_init);
