// SPDX-License-Identifier: GPL-2.0
/* /proc/<pid>/mm_regions, mm_decisions and mm_blocks. */
#include <linux/sched/mm.h>
#include <linux/seq_file.h>

#include "../estimator_state/binding.h"
#include "../estimator_state/log.h"
#include "../estimator_state/row_log.h"
#include "../estimator_state/usage.h"
#include "format.h"

/*
 * A report is a sequence of lines with rising keys, and the key is the file
 * position: it stays valid while the process changes between reads.
 */
struct report_type {
	/* The first line at or after @key, which is raised to it. Under RCU. */
	void *(*find)(struct mm_estimator *est, loff_t *key);
	void (*show)(struct seq_file *m, struct mm_estimator *est, void *line, loff_t key);
};

struct report {
	const struct report_type *type;
	struct mm_struct *mm;
	struct mm_estimator *est;	/* between start and stop */
	bool pinned;
	loff_t key;
};

static void *report_find(struct report *report, loff_t *pos)
{
	void *line = report->est ? report->type->find(report->est, pos) : NULL;

	report->key = *pos;
	return line;
}

static void *report_start(struct seq_file *m, loff_t *pos)
	__acquires(RCU)
{
	struct report *report = m->private;

	report->pinned = mmget_not_zero(report->mm);
	report->est = report->pinned ? cbmm_of(report->mm) : NULL;
	rcu_read_lock();
	return report_find(report, pos);
}

static void *report_next(struct seq_file *m, void *line, loff_t *pos)
{
	++*pos;
	return report_find(m->private, pos);
}

static void report_stop(struct seq_file *m, void *line)
	__releases(RCU)
{
	struct report *report = m->private;

	rcu_read_unlock();
	if (report->pinned)
		mmput(report->mm);
}

static int report_show(struct seq_file *m, void *line)
{
	struct report *report = m->private;

	report->type->show(m, report->est, line, report->key);
	return 0;
}

static const struct seq_operations report_seq_ops = {
	.start = report_start,
	.next = report_next,
	.stop = report_stop,
	.show = report_show,
};

static int report_open(struct inode *inode, struct file *file, const struct report_type *type)
{
	struct mm_struct *mm = proc_mm_estimator_open(inode);
	struct report *report;

	if (IS_ERR(mm))
		return PTR_ERR(mm);
	report = __seq_open_private(file, &report_seq_ops, sizeof(*report));
	if (!report) {
		mmdrop(mm);
		return -ENOMEM;
	}
	report->type = type;
	report->mm = mm;
	return 0;
}

static int report_release(struct inode *inode, struct file *file)
{
	struct report *report = ((struct seq_file *)file->private_data)->private;

	mmdrop(report->mm);
	return seq_release_private(inode, file);
}

/* Key 0 is data and heap. The key of a piece is the address of its last byte. */
static void *find_region(struct mm_estimator *est, loff_t *key)
{
	struct cbmm_piece_view piece;

	if (!READ_ONCE(est->regions.anchored))
		return NULL;
	if (!*key)
		return SEQ_START_TOKEN;
	if (!cbmm_pieces_read(&est->regions.pieces, *key, &piece))
		return NULL;
	*key = piece.end - 1;
	return &est->regions;
}

static void show_extent(struct seq_file *m, unsigned long start, unsigned long end,
			unsigned long origin)
{
	seq_printf(m, " start=0x%lx end=0x%lx origin=0x%lx", start, end, origin);
}

static void show_region(struct seq_file *m, struct mm_estimator *est, void *line, loff_t key)
{
	struct cbmm_regions *regions = &est->regions;
	struct cbmm_piece_view piece;

	if (line == SEQ_START_TOKEN) {
		seq_puts(m, "region=data");
		show_extent(m, regions->data_start, regions->data_end, regions->data_start);
		seq_puts(m, "\nregion=heap");
		show_extent(m, regions->heap_start, cbmm_heap_end(regions), regions->heap_start);
		seq_putc(m, '\n');
	} else if (cbmm_pieces_read(&regions->pieces, key, &piece) && piece.end - 1 == key) {
		seq_printf(m, "region=mmap:0x%lx", piece.name.length << PAGE_SHIFT);
		if (piece.name.ordinal != PROFILE_OPEN)
			seq_printf(m, ":%llu", piece.name.ordinal);
		show_extent(m, piece.start, piece.end, piece.name.origin);
		seq_printf(m, " length=%lu stack=%d\n", piece.name.remapped << PAGE_SHIFT,
			   piece.name.stack);
	}
}

static int regions_open(struct inode *inode, struct file *file)
{
	static const struct report_type regions = { find_region, show_region };

	return report_open(inode, file, &regions);
}

const struct file_operations proc_mm_regions_operations = {
	.open = regions_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = report_release,
};

/* Key 0 is the summary. The others are one more than an index of the log. */
static void *find_decision(struct mm_estimator *est, loff_t *key)
{
	struct cbmm_binding *binding = rcu_dereference(est->binding);
	unsigned long index = *key - 1;
	struct cbmm_row_log *entry;

	/* Without a profile, only a BPF model can govern. */
	if (!binding && !cbmm_decides(est))
		return NULL;
	if (!*key)
		return SEQ_START_TOKEN;
	entry = xa_find(binding ? &binding->log : &est->unprofiled_log, &index, ULONG_MAX,
			XA_PRESENT);
	*key = index + 1;
	return entry;
}

static void show_row_log(struct seq_file *m, struct cbmm_row_log *entry)
{
	const char *separator = "";
	struct cbmm_decision latest;
	int i;

	scoped_guard(spinlock, &entry->lock)
		latest = entry->latest;

	seq_printf(m, "row=%u point=%s", latest.row, cbmm_point_names[latest.estimate.in.point]);
	for (i = 0; i < NR_CBMM_VERDICTS; i++)
		seq_printf(m, " %s=%ld", cbmm_verdict_names[i],
			   atomic_long_read(&entry->verdicts[i]));
	seq_puts(m, " reasons=");
	for (i = 0; i < NR_CBMM_REASONS; i++) {
		long count = atomic_long_read(&entry->reasons[i]);

		if (count) {
			seq_printf(m, "%s%s:%ld", separator, cbmm_reason_names[i], count);
			separator = ",";
		}
	}
	seq_putc(m, ' ');
	cbmm_show_decision(m, &latest, false);
}

static void show_decision(struct seq_file *m, struct mm_estimator *est, void *line, loff_t key)
{
	const struct cbmm_binding *binding = rcu_dereference(est->binding);
	unsigned int queued = 0;

	if (key) {
		show_row_log(m, line);
		return;
	}
	queued = READ_ONCE(est->promotion.queued);
	seq_printf(m, "mode=%s rows=%u applies=%d governed=%d queued=%u cgroup=%llu\n",
		   cbmm_mode_names[cbmm_setting(mode)], binding ? binding->profile->nr_rows : 0,
		   binding && READ_ONCE(binding->applies), cbmm_decides(est), queued,
		   binding ? binding->cgroup_id : 0);
}

static int decisions_open(struct inode *inode, struct file *file)
{
	static const struct report_type decisions = { find_decision, show_decision };

	return report_open(inode, file, &decisions);
}

const struct file_operations proc_mm_decisions_operations = {
	.open = decisions_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = report_release,
};

/* The key is the block's number. */
static void *find_block(struct mm_estimator *est, loff_t *key)
{
	unsigned long index = *key;
	void *entry = xa_find(&est->sampling.blocks, &index, ULONG_MAX, XA_PRESENT);

	*key = index;
	return cbmm_learns(est) ? entry : NULL;
}

static void show_block(struct seq_file *m, struct mm_estimator *est, void *line, loff_t key)
{
	struct cbmm_usage usage = cbmm_usage_of(line);

	if (usage.sampled)
		seq_printf(m, "address=0x%llx huge=%d present_percent=%u worth=%llu\n",
			   key << PMD_SHIFT, !!usage.huge, 100U * (u32)usage.present / CBMM_SAMPLES,
			   cbmm_usage_worth(usage));
}

static int blocks_open(struct inode *inode, struct file *file)
{
	static const struct report_type blocks = { find_block, show_block };

	return report_open(inode, file, &blocks);
}

const struct file_operations proc_mm_blocks_operations = {
	.open = blocks_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = report_release,
};
