// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/debug/cbmm: read-only, and root's alone since it shows everyone's addresses. */
#include <linux/debugfs.h>
#include <linux/mm_fault_trace.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "../estimator_state/log.h"
#include "format.h"

/* Taken at open, so that a slow reader sees one moment and holds up nobody. */
struct snapshot {
	struct cbmm_decision *decisions;
	size_t count;
};

static void *decisions_start(struct seq_file *m, loff_t *pos)
{
	struct snapshot *snapshot = m->private;

	return *pos < snapshot->count ? &snapshot->decisions[*pos] : NULL;
}

static void *decisions_next(struct seq_file *m, void *v, loff_t *pos)
{
	++*pos;
	return decisions_start(m, pos);
}

static void decisions_stop(struct seq_file *m, void *v)
{
}

static int decisions_show(struct seq_file *m, void *v)
{
	cbmm_show_decision(m, v, true);
	return 0;
}

static const struct seq_operations decisions_seq_ops = {
	.start = decisions_start,
	.next = decisions_next,
	.stop = decisions_stop,
	.show = decisions_show,
};

static int decisions_release(struct inode *inode, struct file *file)
{
	struct snapshot *snapshot = ((struct seq_file *)file->private_data)->private;

	kvfree(snapshot->decisions);
	return seq_release_private(inode, file);
}

static int decisions_open(struct inode *inode, struct file *file)
{
	struct snapshot *snapshot = __seq_open_private(file, &decisions_seq_ops, sizeof(*snapshot));

	if (!snapshot)
		return -ENOMEM;
	snapshot->decisions = cbmm_log_snapshot(&snapshot->count);
	if (!snapshot->decisions) {
		seq_release_private(inode, file);
		return -ENOMEM;
	}
	return 0;
}

static const struct file_operations decisions_fops = {
	.open = decisions_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = decisions_release,
};

DEFINE_SHOW_ATTRIBUTE(cbmm_stats);
DEFINE_SHOW_ATTRIBUTE(fault_histograms);

static int __init cbmm_debugfs_init(void)
{
	struct dentry *dir = debugfs_create_dir("cbmm", NULL);

	debugfs_create_file("decisions", 0400, dir, NULL, &decisions_fops);
	debugfs_create_file("stats", 0400, dir, NULL, &cbmm_stats_fops);
	debugfs_create_file("faults", 0400, dir, NULL, &fault_histograms_fops);
	return 0;
}
late_initcall(cbmm_debugfs_init);
