// SPDX-License-Identifier: GPL-2.0
/* Whether a process runs an executable that exe rows name. */
#include <linux/cred.h>
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/mm.h>
#include <linux/namei.h>
#include <linux/sched/signal.h>

#include "exe.h"

static bool get_process_root(struct mm_struct *mm, struct path *root)
{
	struct task_struct *task;
	bool found;

	guard(rcu)();
	task = rcu_dereference(mm->owner);
	if (!task)
		return false;
	task_lock(task);
	found = task->fs;
	if (found)
		get_fs_root(task->fs, root);
	task_unlock(task);
	return found;
}

static bool runs(struct mm_struct *mm, const char *name, unsigned int flags)
{
	struct file *exe __free(fput) = get_mm_exe_file(mm);
	struct path root, path;
	bool same = false;

	if (!exe || !get_process_root(mm, &root))
		return false;
	if (!vfs_path_lookup(root.dentry, root.mnt, name, LOOKUP_FOLLOW | flags, &path)) {
		same = d_inode(path.dentry) == file_inode(exe);
		path_put(&path);
	}
	path_put(&root);
	return same;
}

/* Is @name, in the root of the process, what it runs? Looked up with current's credentials. */
bool cbmm_runs(struct mm_struct *mm, const char *name)
{
	return runs(mm, name, 0);
}

static bool applies(const struct cbmm_profile *profile, struct mm_struct *mm, unsigned int flags)
{
	unsigned int i;

	if (!profile->has_exe)
		return true;
	for (i = 0; i < profile->nr_rows && !fatal_signal_pending(current); i++) {
		if (profile->rows[i].action == PROFILE_EXE && runs(mm, profile->rows[i].path, flags))
			return true;
		cond_resched();
	}
	return false;
}

bool cbmm_profile_applies(const struct cbmm_profile *profile, struct mm_struct *mm)
{
	return applies(profile, mm, 0);
}

static const struct cred *get_process_cred(struct mm_struct *mm)
{
	struct task_struct *owner;

	guard(rcu)();
	owner = rcu_dereference(mm->owner);
	return owner ? get_task_cred(owner) : NULL;
}

/*
 * For whoever must not wait for the process's file systems. It finds only names that are
 * cached, as the executable's own is, and looks with the process's credentials.
 */
bool cbmm_profile_applies_now(const struct cbmm_profile *profile, struct mm_struct *mm)
{
	const struct cred *cred = profile->has_exe ? get_process_cred(mm) : NULL, *own;
	bool found;

	if (!cred)
		return !profile->has_exe;
	own = override_creds(cred);
	found = applies(profile, mm, LOOKUP_CACHED);
	revert_creds(own);
	put_cred(cred);
	return found;
}
