// SPDX-License-Identifier: GPL-2.0
/* Finding the model in force among the kernel's BPF objects, whoever loaded it. */
#include <unistd.h>

#include "lib/machine.h"
#include "loader.h"

#define KERNEL_BTF	"/sys/kernel/btf/vmlinux"
/* The kernel's limit for one program */
#define MAX_USED_MAPS	64

/* How the value of a struct_ops map begins. The model follows, as the member "data". */
struct ops_header {
	u32 references;
	enum { OPS_NEW, OPS_IN_USE, OPS_UNLOADED, OPS_FOR_A_LINK } state;
};

void require_model_support(void)
{
	if (!kernel_has_cbmm())
		die(NO_CBMM "; see cbmm doctor");
	if (access(KERNEL_BTF, F_OK))
		die("this kernel has no BTF, so it cannot run BPF models; it needs CONFIG_DEBUG_INFO_BTF and CONFIG_CBMM_BPF");
	if (access(CBMM_SYSFS "/bpf_model", F_OK))
		die("this kernel was built without BPF models (CONFIG_CBMM_BPF)");
}

/* Returns a descriptor, or -1 if the map has gone. */
static int open_map(u32 id, struct bpf_map_info *info)
{
	int fd = bpf_map_get_fd_by_id(id);
	u32 size = sizeof(*info);

	*info = (struct bpf_map_info) {};
	if (fd < 0 && errno == ENOENT)
		return -1;
	if (fd < 0 || bpf_obj_get_info_by_fd(fd, info, &size))
		die("cannot open BPF map %u: %m", id);
	return fd;
}

static void keep_if_known(struct model *model, u32 map_id)
{
	struct bpf_map_info map;
	int fd = open_map(map_id, &map);

	if (same(map.name, "cgroups") && map.type == BPF_MAP_TYPE_HASH &&
	    map.key_size == sizeof(u64) && map.value_size == sizeof(u64))
		model->cgroups = fd;
	else if (same(map.name, "processes") && map.type == BPF_MAP_TYPE_HASH_OF_MAPS &&
		 map.key_size == sizeof(u32))
		model->processes = fd;
	else
		close(fd);
}

static void find_maps(struct model *model, u32 program_id)
{
	u32 ids[MAX_USED_MAPS];
	struct bpf_prog_info info = { .nr_map_ids = ARRAY_SIZE(ids), .map_ids = (size_t)ids };
	int fd = bpf_prog_get_fd_by_id(program_id);
	u32 size = sizeof(info);

	if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size))
		die("cannot open BPF program %u: %m", program_id);
	for (u32 i = 0; i < MIN(info.nr_map_ids, ARRAY_SIZE(ids)); i++)
		keep_if_known(model, ids[i]);
	close(fd);
}

/* In the map's value, the kernel has put each program's id in place of its pointer. */
static void read_callbacks(struct model *model, const struct btf *btf, u32 value_type_id,
			   const char *value)
{
	const struct btf_type *outer = btf__type_by_id(btf, value_type_id);
	const struct btf_member *data = btf_members(outer) + btf_vlen(outer) - 1;
	const struct btf_type *ops = btf__type_by_id(btf, data->type);

	for (int i = 0; i < btf_vlen(ops); i++) {
		const struct btf_member *member = btf_members(ops) + i;
		const u64 *program_id = (const u64 *)(value + (data->offset + member->offset) / 8);

		if (!btf_is_ptr(btf__type_by_id(btf, member->type)) || !*program_id)
			continue;
		list_add(&model->callbacks, "%s", btf__name_by_offset(btf, member->name_off));
		find_maps(model, *program_id);
	}
}

static bool read_if_in_use(struct model *model, const struct btf *btf,
			   const struct bpf_map_info *map)
{
	struct ops_header *value = allocated(calloc(1, map->value_size));
	u32 key = 0;

	if (bpf_map_lookup_elem(model->fd, &key, value) || value->state != OPS_IN_USE)
		return false;
	read_callbacks(model, btf, map->btf_vmlinux_value_type_id, (const char *)value);
	return true;
}

struct model open_model(void)
{
	struct model model = { .name = bpf_model(), .cgroups = -1, .processes = -1 };
	struct bpf_map_info map;
	struct btf *btf;
	u32 id = 0;
	int type_id;

	require_model_support();
	if (!model.name)
		die("no BPF model is loaded");
	btf = btf__parse_raw(KERNEL_BTF);
	if (!btf)
		die(KERNEL_BTF ": %m");
	type_id = btf__find_by_name_kind(btf, "bpf_struct_ops_" OPS_TYPE, BTF_KIND_STRUCT);

	while (!bpf_map_get_next_id(id, &id)) {
		model.fd = open_map(id, &map);
		if (map.type == BPF_MAP_TYPE_STRUCT_OPS &&
		    (int)map.btf_vmlinux_value_type_id == type_id && read_if_in_use(&model, btf, &map))
			return model;
		close(model.fd);
	}
	if (errno == EPERM)
		die("the model \"%s\" is loaded, and only root can examine or change it", model.name);
	if (!bpf_model())
		die("no BPF model is loaded");
	die("the model \"%s\" is held by another program's BPF link; see bpftool link", model.name);
}

void unload_model(const struct model *model)
{
	u32 key = 0;

	if (bpf_map_delete_elem(model->fd, &key))
		die("cannot unload the model \"%s\": %m", model->name);
}
