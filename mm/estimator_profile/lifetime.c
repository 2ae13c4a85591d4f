// SPDX-License-Identifier: GPL-2.0
/* A process and its profile, through load, fork, exec and exit. */
#include <linux/binfmts.h>
#include <linux/file.h>
#include <linux/fs_struct.h>
#include <linux/namei.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "../estimator_actions/actions.h"
#include "profile.h"

DEFINE_STATIC_KEY_FALSE(mm_estimator_placing);

LIST_HEAD(cbmm_processes);
unsigned int cbmm_nr_processes;
DEFINE_SPINLOCK(cbmm_processes_lock);
atomic_t cbmm_nr_governed;

/* The state of @mm, which has a user, made if need be. After cbmm_activate(). */
struct mm_estimator *cbmm_attach(struct mm_struct *mm)
{
	struct mm_estimator *est = READ_ONCE(mm->estimator), *other;

	if (est)
		return est;
	est = kzalloc(sizeof(*est), GFP_KERNEL_ACCOUNT);
	if (!est)
		return NULL;
	est->mm = mm;
	est->expected_node = numa_mem_id();
	spin_lock_init(&est->lock);
	mutex_init(&est->give_back_lock);
	xa_init_flags(&est->unprofiled_log, XA_FLAGS_ACCOUNT);
	xa_init_flags(&est->history, XA_FLAGS_ACCOUNT);
	cbmm_regions_init(est);
	cbmm_promote_init(est);

	other = cmpxchg(&mm->estimator, NULL, est);
	if (other) {
		kfree(est);
		return other;
	}
	guard(spinlock)(&cbmm_processes_lock);
	list_add_tail(&est->link, &cbmm_processes);
	cbmm_nr_processes++;
	return est;
}

/* In a walk of cbmm_processes: drop its lock, and call @visit with a user of the mm. */
void cbmm_visit(struct mm_estimator *est, void (*visit)(struct mm_estimator *est, void *data),
		void *data)
{
	if (!mmget_not_zero(est->mm))
		return;
	spin_unlock(&cbmm_processes_lock);
	visit(est, data);
	cond_resched();
	spin_lock(&cbmm_processes_lock);
	/* If this is the last user, @est still cannot leave the list before we unlock. */
	mmput_async(est->mm);
}

static struct cbmm_binding *alloc_binding(struct cbmm_profile *profile, bool applies)
{
	struct cbmm_binding *binding = kzalloc(sizeof(*binding), GFP_KERNEL_ACCOUNT);
	static atomic_t last_id;

	if (!binding)
		return NULL;
	kref_get(&profile->ref);
	binding->profile = profile;
	binding->id = atomic_inc_return(&last_id);
	binding->applies = applies;
	xa_init_flags(&binding->log, XA_FLAGS_ACCOUNT);
	return binding;
}

static void free_binding(struct cbmm_binding *binding)
{
	cbmm_row_log_destroy(&binding->log);
	cbmm_profile_put(binding->profile);
	kfree(binding);
}

static void free_binding_work(struct work_struct *work)
{
	free_binding(container_of(to_rcu_work(work), struct cbmm_binding, free_work));
}

static void update_flags(struct mm_estimator *est)
{
	struct cbmm_binding *binding =
		rcu_dereference_protected(est->binding, lockdep_is_held(&est->lock));
	const struct cbmm_profile *profile = binding && binding->applies ? binding->profile : NULL;

	assign_bit(CBMM_PRICES_SMALL, &est->flags, profile && (profile->orders & ~BIT(PMD_ORDER)));
	assign_bit(CBMM_PLACES, &est->flags, profile && profile->tables[CBMM_TABLE_NODE].groups);
	if (profile && profile->orders) {
		if (!test_and_set_bit(CBMM_GOVERNED, &est->flags))
			atomic_inc(&cbmm_nr_governed);
	} else if (test_and_clear_bit(CBMM_GOVERNED, &est->flags)) {
		if (atomic_dec_and_test(&cbmm_nr_governed))
			cbmm_prezero_wake_all();
	}
}

/* Put @binding, which may be NULL, in force. Returns the one that readers may still hold. */
static struct cbmm_binding *swap_binding(struct mm_estimator *est, struct cbmm_binding *binding)
{
	guard(spinlock)(&est->lock);
	binding = rcu_replace_pointer(est->binding, binding, lockdep_is_held(&est->lock));
	est->refusal[0] = '\0';
	update_flags(est);
	return binding;
}

struct cbmm_profile *cbmm_profile_get(struct mm_estimator *est)
{
	struct cbmm_binding *binding;

	guard(rcu)();
	binding = rcu_dereference(est->binding);
	if (!binding)
		return NULL;
	kref_get(&binding->profile->ref);
	return binding->profile;
}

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

static bool profile_applies(const struct cbmm_profile *profile, struct mm_struct *mm)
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

/* Replace the profile of @mm, which has a user; NULL removes it. */
int cbmm_load(struct mm_struct *mm, struct cbmm_profile *profile, bool applies)
{
	struct cbmm_binding *binding = NULL;
	struct mm_estimator *est;
	int err;

	if (!profile && !mm_estimator_kept(mm))
		return 0;
	err = cbmm_activate();
	if (err)
		return err;
	if (profile && profile->tables[CBMM_TABLE_NODE].groups)
		static_branch_enable(&mm_estimator_placing);
	est = cbmm_attach(mm);
	if (!est)
		return -ENOMEM;

	if (profile) {
		err = cbmm_regions_anchor(est, false);
		if (err)
			return err;
		binding = alloc_binding(profile, applies);
		if (!binding)
			return -ENOMEM;
		count_vm_event(CBMM_PROFILE_LOADED);
	}

	binding = swap_binding(est, binding);
	if (binding) {
		INIT_RCU_WORK(&binding->free_work, free_binding_work);
		queue_rcu_work(system_unbound_wq, &binding->free_work);
	}
	cbmm_hold_zero_page(est);
	cbmm_promote_kick(est);
	return 0;
}

/* Keep the cause for the next reader: a shell never sees the errors of close(). */
void cbmm_refuse(struct mm_struct *mm, unsigned int line, const char *cause)
{
	struct mm_estimator *est = cbmm_activate() ? NULL : cbmm_attach(mm);

	count_vm_event(CBMM_PROFILE_REFUSED);
	if (!est)
		return;
	guard(spinlock)(&est->lock);
	scnprintf(est->refusal, sizeof(est->refusal), "line %u: %s", line, cause);
}

/* Give a new address space, which nobody else can see yet, the profile of @from. */
static int inherit(struct mm_estimator *est, struct mm_estimator *from, bool same_image)
{
	struct cbmm_profile *profile;
	struct cbmm_binding *binding;
	bool applies;

	scoped_guard(spinlock, &from->lock) {
		binding = rcu_dereference_protected(from->binding, lockdep_is_held(&from->lock));
		if (!binding)
			return 0;
		profile = binding->profile;
		applies = same_image && binding->applies;
		kref_get(&profile->ref);
	}
	binding = alloc_binding(profile, applies);
	cbmm_profile_put(profile);
	if (!binding)
		return -ENOMEM;
	swap_binding(est, binding);
	return 0;
}

int __mm_estimator_fork(struct mm_struct *mm, struct mm_estimator *parent)
{
	struct mm_estimator *est = cbmm_attach(mm);
	int err;

	if (!est)
		return -ENOMEM;
	err = cbmm_regions_fork(est, parent) ?: inherit(est, parent, true);
	if (!err)
		cbmm_give_back_fork(est, parent);
	/* Then this allocates nothing. */
	if (!err && test_bit(MMF_HUGE_ZERO_PAGE, &parent->mm->flags))
		cbmm_hold_zero_page(est);
	return err;
}

void __mm_estimator_exec_begin(struct mm_estimator *old, struct linux_binprm *bprm)
{
	struct mm_estimator *est;

	/* Whoever loaded the profile must not steer a process that they could not trace. */
	if (bprm->secureexec || (bprm->interp_flags & BINPRM_FLAGS_ENFORCE_NONDUMP))
		return;
	if (!rcu_access_pointer(old->binding))
		return;
	/* It is too late for the exec to fail, so without memory it runs unprofiled. */
	est = cbmm_attach(bprm->mm);
	if (est)
		inherit(est, old, false);
}

void __mm_estimator_exec_done(struct mm_estimator *est)
{
	struct cbmm_profile *profile;
	struct cbmm_binding *binding;
	bool applies;

	if (cbmm_regions_anchor(est, true))
		return;
	profile = cbmm_profile_get(est);
	if (!profile)
		return;
	applies = profile_applies(profile, est->mm);

	scoped_guard(spinlock, &est->lock) {
		binding = rcu_dereference_protected(est->binding, lockdep_is_held(&est->lock));
		if (binding && binding->profile == profile) {
			WRITE_ONCE(binding->applies, applies);
			update_flags(est);
		}
	}
	cbmm_profile_put(profile);
	cbmm_hold_zero_page(est);
	mm_estimator_writable(est->data_start, est->data_end);
}

void __mm_estimator_exit(struct mm_estimator *est)
{
	struct cbmm_binding *binding = swap_binding(est, NULL);

	scoped_guard(spinlock, &cbmm_processes_lock) {
		cbmm_give_back_exit(est);
		list_del(&est->link);
		cbmm_nr_processes--;
	}
	cbmm_promote_exit(est);
	cbmm_prezero_expect(est, 0);

	/* Every reader holds a user of the mm or one of its VMAs, so none is left. */
	if (binding)
		free_binding(binding);
	cbmm_row_log_destroy(&est->unprofiled_log);
	cbmm_regions_destroy(est);
	xa_destroy(&est->history);
	WRITE_ONCE(est->mm->estimator, NULL);
	kfree(est);
}
