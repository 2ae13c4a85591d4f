// SPDX-License-Identifier: GPL-2.0
/* Whether a process runs an executable that exe rows name. */
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/mm.h>
#include <linux/namei.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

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

/* Is @name, in the root of the process, what it runs? Looked up with current's credentials. */
bool cbmm_runs(struct mm_struct *mm, const char *name)
{
	struct file *exe __free(fput) = get_mm_exe_file(mm);
	struct path root, path;
	bool same = false;

	if (!exe || !get_process_root(mm, &root))
		return false;
	if (!vfs_path_lookup(root.dentry, root.mnt, name, LOOKUP_FOLLOW, &path)) {
		same = d_inode(path.dentry) == file_inode(exe);
		path_put(&path);
	}
	path_put(&root);
	return same;
}

bool cbmm_profile_applies(const struct cbmm_profile *profile, struct mm_struct *mm)
{
	unsigned int i;

	if (!profile->has_exe)
		return true;
	for (i = 0; i < profile->nr_rows && !fatal_signal_pending(current); i++) {
		if (profile->rows[i].action == PROFILE_EXE && cbmm_runs(mm, profile->rows[i].path))
			return true;
		cond_resched();
	}
	return false;
}

/* The same by the executable's own path, for whoever must not wait for a lookup. */
bool cbmm_profile_names(const struct cbmm_profile *profile, struct mm_struct *mm, gfp_t gfp)
{
	struct file *exe __free(fput) = profile->has_exe ? get_mm_exe_file(mm) : NULL;
	char *buffer __free(kfree) = exe ? kmalloc(PATH_MAX, gfp) : NULL;
	struct path root;
	const char *name;

	if (!buffer || !get_process_root(mm, &root))
		return !profile->has_exe;
	name = __d_path(&exe->f_path, &root, buffer, PATH_MAX);
	path_put(&root);
	for (unsigned int i = 0; i < profile->nr_rows && !IS_ERR_OR_NULL(name); i++)
		if (profile->rows[i].action == PROFILE_EXE && !strcmp(profile->rows[i].path, name))
			return true;
	return false;
}
