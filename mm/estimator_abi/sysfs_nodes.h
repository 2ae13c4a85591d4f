/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _MM_ESTIMATOR_ABI_SYSFS_NODES_H
#define _MM_ESTIMATOR_ABI_SYSFS_NODES_H

#include <linux/kobject.h>

int cbmm_sysfs_add_nodes(struct kobject *root);

#endif /* _MM_ESTIMATOR_ABI_SYSFS_NODES_H */
