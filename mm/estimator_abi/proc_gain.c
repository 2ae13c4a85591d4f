// SPDX-License-Identifier: GPL-2.0
/* /proc/<pid>/mm_gain: what a profile has brought a process, and cost it. */
#include <linux/sched/mm.h>
#include <linux/seq_file.h>

#include "../estimator_actions/footprint.h"

static const char * const gain_names[NR_CBMM_GAINS] = {
	[CBMM_GAIN_PAGES_AHEAD]		= "pages_ahead",
	[CBMM_GAIN_PAGES_UNUSED]	= "pages_unused",
	[CBMM_GAIN_STALLS_AVOIDED]	= "stalls_avoided",
	[CBMM_GAIN_WALKS_SAVED]		= "walks_saved_us",
	[CBMM_GAIN_BACKGROUND]		= "background_us",
};

static int show_shared(struct seq_file *m, struct mm_estimator *est)
{
	struct cbmm_footprint f;
	int err = cbmm_measure_footprint(est, &f, true);

	seq_printf(m, " shared_resident=%lu shared_huge=%lu shared_matched=%lu",
		   f.resident << PAGE_SHIFT, f.huge << PAGE_SHIFT, f.matched << PAGE_SHIFT);
	seq_printf(m, " shared_hot=%lu shared_hot_huge=%lu", f.hot << PAGE_SHIFT,
		   f.hot_huge << PAGE_SHIFT);
	return err;
}

static int show_gain(struct seq_file *m, struct mm_estimator *est)
{
	struct cbmm_footprint f;
	int err = cbmm_measure_footprint(est, &f, false);

	if (err)
		return err;
	seq_printf(m, "resident=%lu huge=%lu matched=%lu hot=%lu hot_huge=%lu",
		   f.resident << PAGE_SHIFT, f.huge << PAGE_SHIFT, f.matched << PAGE_SHIFT,
		   f.hot << PAGE_SHIFT, f.hot_huge << PAGE_SHIFT);
	seq_printf(m, " zeroes=%lu reserved=%lu", f.zeroes << PAGE_SHIFT, f.reserved << PAGE_SHIFT);
	for (int i = 0; i < NR_CBMM_GAINS; i++)
		seq_printf(m, " %s=%ld", gain_names[i], atomic_long_read(&est->gains[i]));
	seq_printf(m, " dropped=%d", test_bit(CBMM_DROPPED, &est->flags));
	err = show_shared(m, est);
	seq_putc(m, '\n');
	return err;
}

static int gain_show(struct seq_file *m, void *unused)
{
	struct mm_struct *mm = m->private;
	int err;

	if (!mmget_not_zero(mm))
		return 0;
	err = cbmm_of(mm) ? show_gain(m, cbmm_of(mm)) : 0;
	mmput(mm);
	return err;
}

static int gain_open(struct inode *inode, struct file *file)
{
	struct mm_struct *mm = proc_mm_estimator_open(inode);
	int err;

	if (IS_ERR(mm))
		return PTR_ERR(mm);
	err = single_open(file, gain_show, mm);
	if (err)
		mmdrop(mm);
	return err;
}

static int gain_release(struct inode *inode, struct file *file)
{
	mmdrop(((struct seq_file *)file->private_data)->private);
	return single_release(inode, file);
}

const struct file_operations proc_mm_gain_operations = {
	.open = gain_open,
	.read = seq_read,
	.llseek = seq_lseek,
	.release = gain_release,
};
