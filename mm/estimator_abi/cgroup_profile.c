// SPDX-License-Identifier: GPL-2.0
/* memory.mm_profile, which is written and read as /proc/<pid>/mm_profile is. */
#include <linux/cgroup.h>
#include <linux/memcontrol.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/task_work.h>

#include "../estimator_hooks/cgroup.h"
#include "../estimator_hooks/switch.h"
#include "../estimator_state/cgroup.h"
#include "profile_text.h"

struct upload {
	struct profile_parser parser;
	struct cbmm_profile *profile;
	struct mem_cgroup *memcg;
	const struct cred *opener;
	struct callback_head at_close;
	bool finished;
};

/* kernfs serialises the reads and writes of one open file. */
struct profile_file {
	struct upload *upload;
	int err;			/* the first, and so final, error of a write */
	struct cbmm_view view;
};

static struct profile_file *file_of(struct kernfs_open_file *of)
{
	return *of_stream(of);
}

static void snapshot(struct cbmm_view *view, struct mem_cgroup *memcg)
{
	const struct mm_estimator_cgroup *given;

	cbmm_view_clear(view);
	guard(rcu)();
	given = rcu_dereference(memcg->estimator);
	if (!given)
		return;
	strscpy(view->refusal, given->refusal);
	view->profile = given->profile;
	if (view->profile)
		kref_get(&view->profile->ref);
}

static void *profile_start(struct seq_file *m, loff_t *pos)
{
	struct cbmm_view *view = &file_of(m->private)->view;

	if (!*pos)
		snapshot(view, mem_cgroup_from_seq(m));
	return cbmm_view_at(view, *pos);
}

static void *profile_next(struct seq_file *m, void *line, loff_t *pos)
{
	return cbmm_view_at(&file_of(m->private)->view, ++*pos);
}

static int profile_show(struct seq_file *m, void *line)
{
	return cbmm_view_show(m, &file_of(m->private)->view, line);
}

static int add_row(struct profile_parser *parser, const struct profile_row *row)
{
	return cbmm_profile_add_row(container_of(parser, struct upload, parser)->profile, row);
}

static struct upload *start_upload(struct kernfs_open_file *of)
{
	struct upload *upload = kvzalloc(sizeof(*upload), GFP_KERNEL_ACCOUNT);

	if (!upload)
		return NULL;
	upload->profile = cbmm_profile_alloc();
	if (!upload->profile) {
		kvfree(upload);
		return NULL;
	}
	css_get(of_css(of));
	upload->memcg = mem_cgroup_from_css(of_css(of));
	upload->opener = get_cred(of->file->f_cred);
	upload->parser.machine = &cbmm_machine;
	upload->parser.add_row = add_row;
	return upload;
}

static void free_upload(struct upload *upload)
{
	cbmm_profile_put(upload->profile);
	mem_cgroup_put(upload->memcg);
	put_cred(upload->opener);
	kvfree(upload);
}

static int commit(struct upload *upload)
{
	if (upload->parser.clear)
		return cbmm_load_cgroup(upload->memcg, NULL, NULL);
	if (!upload->profile->nr_rows)
		return 0;
	return cbmm_profile_index(upload->profile) ?:
	       cbmm_load_cgroup(upload->memcg, upload->profile, upload->opener);
}

/* The file has ended, with @err: put it into force, or note why not. */
static int finish(struct upload *upload, int err)
{
	char refusal[CBMM_REFUSAL_SIZE];

	if (upload->finished)
		return err;
	upload->finished = true;
	err = err ?: commit(upload);
	if (err) {
		count_vm_event(CBMM_PROFILE_REFUSED);
		cbmm_format_refusal(refusal, &upload->parser, err);
		cbmm_cgroup_refuse(upload->memcg, refusal);
	}
	return err;
}

static ssize_t profile_write(struct kernfs_open_file *of, char *buf, size_t count, loff_t off)
{
	struct profile_file *pf = file_of(of);

	if (pf->err)
		return pf->err;
	pf->upload = pf->upload ?: start_upload(of);
	pf->err = pf->upload ? profile_parse(&pf->upload->parser, buf, count) : -ENOMEM;
	if (pf->upload && (pf->err || pf->upload->parser.committed))
		pf->err = finish(pf->upload, pf->err);
	return pf->err ?: count;
}

static int profile_open(struct kernfs_open_file *of)
{
	*of_stream(of) = kzalloc(sizeof(struct profile_file), GFP_KERNEL_ACCOUNT);
	return file_of(of) ? 0 : -ENOMEM;
}

static void finish_at_close(struct callback_head *work)
{
	struct upload *upload = container_of(work, struct upload, at_close);

	finish(upload, profile_parse_end(&upload->parser));
	free_upload(upload);
}

/*
 * This runs under a lock of kernfs that CPU hotplug takes too, and a load may patch the
 * kernel. So that waits until the task is about to return, or to end.
 */
static void profile_release(struct kernfs_open_file *of)
{
	struct profile_file *pf = file_of(of);
	struct upload *upload = pf->upload;

	cbmm_view_clear(&pf->view);
	kfree(pf);
	if (!upload)
		return;
	init_task_work(&upload->at_close, finish_at_close);
	if (upload->finished || cbmm_cgroup_file_is_gone(upload->memcg) ||
	    (current->flags & PF_KTHREAD) || task_work_add(current, &upload->at_close, TWA_RESUME))
		free_upload(upload);
}

static struct cftype files[] = {
	{
		.name = "mm_profile",
		.flags = CFTYPE_NS_DELEGATABLE | CFTYPE_STREAM,
		.open = profile_open,
		.release = profile_release,
		.seq_start = profile_start,
		.seq_next = profile_next,
		.seq_show = profile_show,
		.write = profile_write,
	},
	{}
};

static int __init cbmm_cgroup_init(void)
{
	return cbmm_ready() ? cgroup_add_dfl_cftypes(&memory_cgrp_subsys, files) : -ENODEV;
}
late_initcall_sync(cbmm_cgroup_init);
