/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of cbmm-model share. A function that fails dies with the cause. */
#ifndef CBMM_LOADER_H
#define CBMM_LOADER_H

#include <sys/types.h>

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include "lib/base.h"

#define OPS_TYPE	"cbmm_model_ops"

/* The model that is in force. */
struct model {
	const char *name;
	int fd;			/* of its struct_ops map */
	char *callbacks;	/* as a list for people, or NULL */
	int cgroups;		/* the maps of cbmm_maps.h, or -1 */
	int processes;
};

/* load.c */
void load_model(const char *name);

/* model.c */
void require_model_support(void);
struct model open_model(void);
void unload_model(const struct model *model);

/* cgroups.c */
void add_cgroup(const struct model *model, const char *path, u64 bytes);
void remove_cgroup(const struct model *model, const char *path);
void list_cgroups(const struct model *model);

/* processes.c */
void add_process(const struct model *model, pid_t pid, const char *profile_name);
void remove_process(const struct model *model, pid_t pid);
void list_processes(const struct model *model);

#endif
