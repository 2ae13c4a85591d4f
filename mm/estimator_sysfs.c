// SPDX-License-Identifier: GPL-2.0
/* The administrator's controls: the cbmm= boot option and /sys/kernel/mm/cbmm. */
#include <linux/kobject.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "estimator_actions/actions.h"
#include "mixed_pageblocks.h"

struct cbmm_settings cbmm_settings __read_mostly = {
	.mode = CBMM_MODE_ON,
	.huge = 1, .prezero = 1, .promote = 1, .compact = 1, .eager = 1, .node = 1,
	.pool_max_mb = 64,
	.promote_idle_percent = 50,
	.promote_busy_percent = 1,
	.eager_max_mb = 1024,
	.fault_threshold_us = 50,
};

const char * const cbmm_mode_names[] = {
	[CBMM_MODE_ON] = "on",
	[CBMM_MODE_SHADOW] = "shadow",
	[CBMM_MODE_OFF] = "off",
};

static DEFINE_MUTEX(settings_lock);

static int __init mode_setup(char *name)
{
	int mode = sysfs_match_string(cbmm_mode_names, name);

	if (mode < 0)
		pr_warn("cbmm: ignoring cbmm=%s: expected on, shadow or off\n", name);
	else
		cbmm_settings.mode = mode;
	return 1;
}
__setup("cbmm=", mode_setup);

/* The threads may be asleep on the strength of the old settings. */
static void wake_threads(void)
{
	cbmm_promote_kick_all();
	cbmm_prezero_wake_all();
}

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
	int mode = sysfs_match_string(cbmm_mode_names, buf);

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

#define SETTING(_name, _min, _max, _changed)				\
	(&(&(struct setting) {						\
		.attr = __ATTR(_name, 0644, setting_show, setting_store), \
		.value = &cbmm_settings._name,				\
		.min = _min, .max = _max, .changed = _changed,		\
	})->attr.attr)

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
	SETTING(fault_histograms, 0, 1, cbmm_fault_histograms_changed),
	SETTING(fault_threshold_us, 0, UINT_MAX, NULL),
	NULL
};

static struct attribute *model_attrs[] = {
	SETTING(huge, 0, 1, wake_threads),
	SETTING(prezero, 0, 1, wake_threads),
	SETTING(promote, 0, 1, wake_threads),
	SETTING(compact, 0, 1, wake_threads),
	SETTING(eager, 0, 1, NULL),
	SETTING(node, 0, 1, NULL),
	NULL
};

static const struct attribute_group cbmm_group = { .attrs = cbmm_attrs };
static const struct attribute_group model_group = { .name = "models", .attrs = model_attrs };
static const struct attribute_group *cbmm_groups[] = { &cbmm_group, &model_group, NULL };

/* node<N>/, where the order is 0, or a directory for one size below it. */
struct cost_dir {
	struct kobject kobj;
	int node;
	int order;
};

struct cost_attribute {
	struct kobj_attribute attr;
	enum cbmm_cost which;
};

static ssize_t cost_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	struct cost_dir *dir = container_of(kobj, struct cost_dir, kobj);
	enum cbmm_cost which = container_of(attr, struct cost_attribute, attr)->which;

	return sysfs_emit(buf, "%llu\n", cbmm_cost(dir->node, which + dir->order));
}

#define COST(_name, _which)						\
	(&(&(struct cost_attribute) {					\
		.attr = __ATTR(_name, 0444, cost_show, NULL),		\
		.which = _which,					\
	})->attr.attr)

static ssize_t pool_pages_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n",
			  cbmm_pool_count(container_of(kobj, struct cost_dir, kobj)->node));
}
static struct kobj_attribute pool_pages_attr = __ATTR_RO(pool_pages);

static struct attribute *node_attrs[] = {
	&pool_pages_attr.attr,
	COST(copy_ns, CBMM_COST_COPY),
	COST(populate_ns, CBMM_COST_POPULATE),
	COST(prezero_ns, CBMM_COST_PREZERO),
	COST(compact_ns, CBMM_COST_COMPACT),
	NULL
};

#define CENSUS_ATTR(_name, _field)							\
static ssize_t _name##_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf) \
{											\
	int node = container_of(kobj, struct cost_dir, kobj)->node;			\
											\
	return sysfs_emit(buf, "%u\n", pageblock_census(node)._field);			\
}											\
static struct kobj_attribute _name##_attr = __ATTR_RO(_name)

CENSUS_ATTR(pageblocks, total);
CENSUS_ATTR(unmovable_pageblocks, unmovable);
CENSUS_ATTR(mixed_pageblocks, mixed);
CENSUS_ATTR(freeable_pageblocks, freeable);

static struct attribute *census_attrs[] = {
	&pageblocks_attr.attr,
	&unmovable_pageblocks_attr.attr,
	&mixed_pageblocks_attr.attr,
	&freeable_pageblocks_attr.attr,
	NULL
};

static umode_t census_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	return mixed_pageblocks_enabled() ? attr->mode : 0;
}

static const struct attribute_group node_group = { .attrs = node_attrs };
static const struct attribute_group census_group = {
	.attrs = census_attrs,
	.is_visible = census_visible,
};

static const struct attribute_group *node_groups[] = { &node_group, &census_group, NULL };

static struct attribute *size_attrs[] = {
	COST(alloc_ns, CBMM_COST_ALLOC),
	COST(zero_ns, CBMM_COST_ZERO),
	NULL
};
ATTRIBUTE_GROUPS(size);

static void cost_dir_release(struct kobject *kobj)
{
	kfree(container_of(kobj, struct cost_dir, kobj));
}

static const struct kobj_type node_ktype = {
	.release = cost_dir_release,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = node_groups,
};

static const struct kobj_type size_ktype = {
	.release = cost_dir_release,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = size_groups,
};

static struct kobject * __init add_cost_dir(struct kobject *parent, int node, int order)
{
	struct cost_dir *dir = kzalloc(sizeof(*dir), GFP_KERNEL);
	int err;

	if (!dir)
		return NULL;
	dir->node = node;
	dir->order = order;
	if (order)
		err = kobject_init_and_add(&dir->kobj, &size_ktype, parent, "hugepages-%lukB",
					   (PAGE_SIZE << order) / SZ_1K);
	else
		err = kobject_init_and_add(&dir->kobj, &node_ktype, parent, "node%d", node);
	if (err) {
		kobject_put(&dir->kobj);
		return NULL;
	}
	return &dir->kobj;
}

int __init cbmm_sysfs_init(void)
{
	const unsigned long orders = THP_ORDERS_ALL_ANON;
	struct kobject *root, *node_dir;
	int node, order;

	root = kobject_create_and_add("cbmm", mm_kobj);
	if (!root)
		return -ENOMEM;
	for_each_node(node) {
		node_dir = add_cost_dir(root, node, 0);
		if (!node_dir)
			return -ENOMEM;
		for_each_set_bit(order, &orders, BITS_PER_LONG)
			if (!add_cost_dir(node_dir, node, order))
				return -ENOMEM;
	}
	return sysfs_create_groups(root, cbmm_groups);
}
