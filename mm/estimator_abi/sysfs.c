// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/mm/cbmm: the administrator's controls. */
#include <linux/kobject.h>
#include <linux/mm_fault_trace.h>
#include <linux/sysfs.h>

#include "../estimator_actions/prezero.h"
#include "../estimator_actions/promote_queue.h"
#include "../estimator_benefits/bpf.h"
#include "../estimator_hooks/switch.h"
#include "sysfs_nodes.h"

static DEFINE_MUTEX(settings_lock);

static ssize_t mode_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	int mode = cbmm_setting(mode), len = 0, i;

	for (i = 0; i < ARRAY_SIZE(cbmm_mode_names); i++)
		len += sysfs_emit_at(buf, len, i == mode ? "[%s] " : "%s ", cbmm_mode_names[i]);
	buf[len - 1] = '\n';
	return len;
}

static ssize_t mode_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			  size_t count)
{
	int mode = cbmm_parse_mode(buf);

	return mode < 0 ? mode : cbmm_set_mode(mode) ?: count;
}
static struct kobj_attribute mode_attr = __ATTR_RW(mode);

static ssize_t promote_queue_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%lu\n", cbmm_promote_queue_length());
}
static struct kobj_attribute promote_queue_attr = __ATTR_RO(promote_queue);

#ifdef CONFIG_CBMM_BPF
static ssize_t bpf_model_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return cbmm_bpf_show_name(buf);
}
static struct kobj_attribute bpf_model_attr = __ATTR_RO(bpf_model);
#endif

struct setting {
	struct kobj_attribute attr;
	unsigned int *value;
	unsigned int min, max;
	void (*changed)(void);
};

static ssize_t setting_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", READ_ONCE(*container_of(attr, struct setting, attr)->value));
}

static ssize_t setting_store(struct kobject *kobj, struct kobj_attribute *attr, const char *buf,
			     size_t count)
{
	struct setting *setting = container_of(attr, struct setting, attr);
	unsigned int value;
	int err = kstrtouint(buf, 10, &value);

	if (err)
		return err;
	if (value < setting->min || value > setting->max)
		return -EINVAL;

	guard(mutex)(&settings_lock);
	if (value != *setting->value) {
		WRITE_ONCE(*setting->value, value);
		if (setting->changed)
			setting->changed();
	}
	return count;
}

#define NUMBER(_name, _value, _min, _max, _changed)			\
	(&(&(struct setting) {						\
		.attr = __ATTR(_name, 0644, setting_show, setting_store), \
		.value = &(_value),					\
		.min = _min, .max = _max, .changed = _changed,		\
	})->attr.attr)

#define SETTING(_name, ...)	NUMBER(_name, cbmm_settings._name, __VA_ARGS__)

static struct attribute *cbmm_attrs[] = {
	&mode_attr.attr,
	&promote_queue_attr.attr,
#ifdef CONFIG_CBMM_BPF
	&bpf_model_attr.attr,
#endif
	SETTING(fault_compact_us, 0, UINT_MAX, NULL),
	SETTING(pool_max_mb, 0, UINT_MAX, cbmm_prezero_wake_all),
	SETTING(promote_idle_percent, 1, 100, NULL),
	SETTING(promote_busy_percent, 1, 100, NULL),
	SETTING(eager_max_mb, 0, UINT_MAX, NULL),
	NUMBER(fault_histograms, fault_histograms, 0, 1, fault_histograms_changed),
	NUMBER(fault_threshold_us, fault_trace_threshold_us, 0, UINT_MAX, NULL),
	NULL
};

static struct attribute *model_attrs[] = {
	SETTING(huge, 0, 1, cbmm_wake_threads),
	SETTING(prezero, 0, 1, cbmm_wake_threads),
	SETTING(promote, 0, 1, cbmm_wake_threads),
	SETTING(compact, 0, 1, cbmm_wake_threads),
	SETTING(eager, 0, 1, NULL),
	SETTING(node, 0, 1, NULL),
	NULL
};

static const struct attribute_group cbmm_group = { .attrs = cbmm_attrs };
static const struct attribute_group model_group = { .name = "models", .attrs = model_attrs };
static const struct attribute_group *cbmm_groups[] = { &cbmm_group, &model_group, NULL };

static int __init cbmm_sysfs_init(void)
{
	struct kobject *root;
	int err = 0;

	if (!cbmm_ready())
		return -ENODEV;
	root = kobject_create_and_add("cbmm", mm_kobj);
	if (!root)
		return -ENOMEM;
	err = cbmm_sysfs_add_nodes(root);
	return err ?: sysfs_create_groups(root, cbmm_groups);
}
late_initcall_sync(cbmm_sysfs_init);
