// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/<pid>/mm_profile.
 *
 * Each open file parses into a profile of its own, which replaces the process's
 * at a commit row or at the last close. Never in ->flush(): that runs at every
 * close, and shells close a duplicate before they have written anything.
 */
#include <linux/cred.h>
#include <linux/sched/mm.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../estimator_hooks/process.h"
#include "../estimator_state/binding.h"
#include "../estimator_state/exe.h"
#include "profile_text.h"

struct upload {
	struct profile_parser parser;
	struct cbmm_profile *profile;
	struct mm_struct *mm;
	const struct cred *opener;
	bool exe_matches;
	bool finished;
	char text[PAGE_SIZE];
};

struct profile_file {
	struct mm_struct *mm;

	struct mutex write_lock;
	struct upload *upload;
	int err;			/* the first, and so final, error of a write */

	struct cbmm_view view;
};

static void snapshot(struct profile_file *pf)
{
	struct mm_estimator *est;

	cbmm_view_clear(&pf->view);
	if (!mmget_not_zero(pf->mm))
		return;
	est = cbmm_of(pf->mm);
	if (est) {
		pf->view.profile = cbmm_profile_get(est);
		scoped_guard(spinlock, &est->lock)
			strscpy(pf->view.refusal, est->refusal);
	}
	mmput(pf->mm);
}

static struct cbmm_view *view_of(struct seq_file *m)
{
	return &((struct profile_file *)m->private)->view;
}

static void *profile_start(struct seq_file *m, loff_t *pos)
{
	if (!*pos)
		snapshot(m->private);
	return cbmm_view_at(view_of(m), *pos);
}

static void *profile_next(struct seq_file *m, void *v, loff_t *pos)
{
	return cbmm_view_at(view_of(m), ++*pos);
}

static void profile_stop(struct seq_file *m, void *v)
{
}

static int profile_show(struct seq_file *m, void *v)
{
	return cbmm_view_show(m, view_of(m), v);
}

static const struct seq_operations profile_seq_ops = {
	.start = profile_start,
	.next = profile_next,
	.stop = profile_stop,
	.show = profile_show,
};

static int profile_open(struct inode *inode, struct file *file)
{
	struct mm_struct *mm = proc_mm_estimator_open(inode);
	struct profile_file *pf;

	if (IS_ERR(mm))
		return PTR_ERR(mm);
	pf = __seq_open_private(file, &profile_seq_ops, sizeof(*pf));
	if (!pf) {
		mmdrop(mm);
		return -ENOMEM;
	}
	pf->mm = mm;
	mutex_init(&pf->write_lock);
	return 0;
}

/* As each row arrives: by the last close, the task may have no namespaces left to look in. */
static int match_exe(struct upload *upload, const char *path)
{
	const struct cred *cred;

	if (current->flags & (PF_EXITING | PF_KTHREAD))
		return profile_refuse(&upload->parser, -EINVAL,
				      "an exe row that ends the file needs its newline");
	if (fatal_signal_pending(current))
		return -EINTR;
	if (!mmget_not_zero(upload->mm))
		return -ESRCH;
	cred = override_creds(upload->opener);
	upload->exe_matches = cbmm_runs(upload->mm, path);
	revert_creds(cred);
	mmput(upload->mm);
	return 0;
}

static int add_row(struct profile_parser *parser, const struct profile_row *row)
{
	struct upload *upload = container_of(parser, struct upload, parser);
	int err = 0;

	if (row->action == PROFILE_EXE && !upload->exe_matches)
		err = match_exe(upload, row->path);
	return err ?: cbmm_profile_add_row(upload->profile, row);
}

static struct upload *start_upload(struct file *file, struct mm_struct *mm)
{
	struct upload *upload = kvzalloc(sizeof(*upload), GFP_KERNEL_ACCOUNT);

	if (!upload)
		return NULL;
	upload->profile = cbmm_profile_alloc();
	if (!upload->profile) {
		kvfree(upload);
		return NULL;
	}
	upload->mm = mm;
	upload->opener = file->f_cred;
	upload->parser.machine = &cbmm_machine;
	upload->parser.add_row = add_row;
	return upload;
}

static int parse(struct upload *upload, const char __user *buf, size_t count)
{
	size_t done, len;
	int err = 0;

	for (done = 0; done < count && !err; done += len) {
		len = min(count - done, sizeof(upload->text));
		if (copy_from_user(upload->text, buf + done, len))
			return -EFAULT;
		err = profile_parse(&upload->parser, upload->text, len);
		cond_resched();
	}
	return err;
}

static int commit(struct upload *upload)
{
	struct cbmm_profile *profile = upload->profile;

	if (upload->parser.clear)
		return cbmm_load(upload->mm, NULL, false);
	if (!profile->nr_rows)
		return 0;
	return cbmm_profile_index(profile) ?:
	       cbmm_load(upload->mm, profile, !profile->has_exe || upload->exe_matches);
}

/* The file has ended, with @err: put it into force, or note why not. */
static int finish(struct profile_file *pf, int err)
{
	char refusal[CBMM_REFUSAL_SIZE];

	if (pf->upload->finished)
		return err;
	pf->upload->finished = true;
	if (!mmget_not_zero(pf->mm))
		return err ?: -ESRCH;

	err = err ?: commit(pf->upload);
	if (err) {
		cbmm_format_refusal(refusal, &pf->upload->parser, err);
		cbmm_refuse(pf->mm, refusal);
	}
	mmput(pf->mm);
	return err;
}

static ssize_t profile_write(struct file *file, const char __user *buf, size_t count, loff_t *pos)
{
	struct profile_file *pf = ((struct seq_file *)file->private_data)->private;
	int err;

	if (mutex_lock_killable(&pf->write_lock))
		return -EINTR;
	err = pf->err;
	if (err)
		goto out;

	pf->upload = pf->upload ?: start_upload(file, pf->mm);
	if (!pf->upload) {
		err = -ENOMEM;
		goto out;
	}
	err = parse(pf->upload, buf, count);
	if (err || pf->upload->parser.committed)
		err = finish(pf, err);
out:
	WRITE_ONCE(pf->err, err);
	mutex_unlock(&pf->write_lock);
	return err ?: count;
}

static int profile_flush(struct file *file, fl_owner_t id)
{
	struct profile_file *pf = ((struct seq_file *)file->private_data)->private;

	return READ_ONCE(pf->err);
}

static int profile_release(struct inode *inode, struct file *file)
{
	struct profile_file *pf = ((struct seq_file *)file->private_data)->private;

	if (pf->upload) {
		if (!pf->upload->finished)
			finish(pf, profile_parse_end(&pf->upload->parser));
		cbmm_profile_put(pf->upload->profile);
		kvfree(pf->upload);
	}
	cbmm_view_clear(&pf->view);
	mmdrop(pf->mm);
	return seq_release_private(inode, file);
}

const struct file_operations proc_mm_profile_operations = {
	.open = profile_open,
	.read = seq_read,
	.write = profile_write,
	.llseek = seq_lseek,
	.flush = profile_flush,
	.release = profile_release,
};
