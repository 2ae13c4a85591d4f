// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/mm/cbmm/node<N>: what is known of each node. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "../estimator_state/compactor.h"
#include "../estimator_state/costs.h"
#include "../estimator_state/pool.h"
#include "../mixed_pageblocks.h"
#include "sysfs_nodes.h"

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

static ssize_t stock_pages_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n",
			  cbmm_stock_count(container_of(kobj, struct cost_dir, kobj)->node));
}
static struct kobj_attribute stock_pages_attr = __ATTR_RO(stock_pages);

static struct attribute *node_attrs[] = {
	&pool_pages_attr.attr,
	&stock_pages_attr.attr,
	COST(copy_ns, CBMM_COST_COPY),
	COST(populate_ns, CBMM_COST_POPULATE),
	COST(prezero_ns, CBMM_COST_PREZERO),
	COST(compact_ns, CBMM_COST_COMPACT),
	COST(move_ns, CBMM_COST_MOVE),
	COST(drop_ns, CBMM_COST_DROP),
	COST(hold_ns, CBMM_COST_HOLD),
	COST(step_ns, CBMM_COST_STEP),
	COST(piece_ns, CBMM_COST_PIECE),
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

int __init cbmm_sysfs_add_nodes(struct kobject *root)
{
	const unsigned long orders = THP_ORDERS_ALL_ANON;
	struct kobject *node_dir;
	int node, order;

	for_each_node(node) {
		node_dir = add_cost_dir(root, node, 0);
		if (!node_dir)
			return -ENOMEM;
		for_each_set_bit(order, &orders, BITS_PER_LONG)
			if (!add_cost_dir(node_dir, node, order))
				return -ENOMEM;
	}
	return 0;
}
