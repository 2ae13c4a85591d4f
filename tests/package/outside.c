// SPDX-License-Identifier: GPL-2.0
/* Built against the package of headers. It includes those that the series edits. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sched.h>

MODULE_DESCRIPTION("A module from outside the tree");
MODULE_LICENSE("GPL");
