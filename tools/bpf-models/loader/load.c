// SPDX-License-Identifier: GPL-2.0
/* From an object file to the model in force. */
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/sizes.h>

#include "lib/bundle.h"
#include "lib/files.h"
#include "lib/machine.h"
#include "loader.h"

static char verifier_log[SZ_8M];
/* Kept for a failure that the verifier does not explain. */
static char *libbpf_warnings = "";

static __printf(2, 0) int keep_warning(enum libbpf_print_level level, const char *fmt, va_list args)
{
	if (level == LIBBPF_WARN)
		libbpf_warnings = format("%s%s", libbpf_warnings, vformat(fmt, args));
	return 0;
}

static __noreturn void refuse(const char *path, char *details, const char *cause)
{
	for (char *line; (line = next_line(&details));)
		complain("%s", line);
	die("%s: %s; nothing was changed", path, cause);
}

static const char *find_object(const char *name)
{
	const char *built;
	struct stat file;

	if (strchr(name, '/') || (!stat(name, &file) && !S_ISDIR(file.st_mode)))
		return name;
	built = realpath(format("%s/../share/cbmm/models/%s.bpf.o",
				dirname(allocated(own_path())), name), NULL);
	if (!built)
		die("%s: no such file or model; make models builds those in tools/bpf-models", name);
	return built;
}

static struct bpf_object *open_object(const char *path)
{
	LIBBPF_OPTS(bpf_object_open_opts, options, .kernel_log_buf = verifier_log,
		    .kernel_log_size = sizeof(verifier_log));
	struct bpf_object *object;

	if (access(path, R_OK))
		die("%s: %m", path);
	object = bpf_object__open_file(path, &options);
	if (!object)
		refuse(path, libbpf_warnings, "not a compiled BPF model (NAME.bpf.o)");
	return object;
}

/* With a link, which is the only flag, the model would go when this program does. */
static struct bpf_map *find_ops(const struct bpf_object *object)
{
	const struct btf *btf = bpf_object__btf(object);
	struct bpf_map *map;

	bpf_object__for_each_map(map, object) {
		const struct btf_type *type;
		int id;

		if (bpf_map__type(map) != BPF_MAP_TYPE_STRUCT_OPS || bpf_map__map_flags(map))
			continue;
		id = btf__find_by_name_kind(btf, bpf_map__name(map), BTF_KIND_VAR);
		type = btf__type_by_id(btf, btf__resolve_type(btf, id));
		if (type && same(btf__name_by_offset(btf, type->name_off), OPS_TYPE))
			return map;
	}
	return NULL;
}

static void require_no_model(void)
{
	const char *loaded = bpf_model();

	if (loaded)
		die("the model \"%s\" is already loaded; run cbmm model unload first", loaded);
}

void load_model(const char *name)
{
	struct bpf_object *object;
	struct bpf_map *ops;
	const char *path;
	int err;

	require_model_support();
	require_no_model();
	libbpf_set_print(keep_warning);
	path = find_object(name);
	object = open_object(path);
	ops = find_ops(object);
	if (!ops)
		refuse(path, NULL, "it defines no model with CBMM_MODEL()");

	err = -bpf_object__load(object);
	if (err && *verifier_log)
		refuse(path, verifier_log, "the kernel's verifier refused it, for the reason above");
	if (err == EPERM)
		die("loading a model needs root");
	if (err)
		refuse(path, libbpf_warnings, format("cannot load it: %s", strerror(err)));

	/* The kernel keeps the model until it is unloaded. */
	if (bpf_map__attach_struct_ops(ops))
		return;
	err = errno;
	require_no_model();
	refuse(path, NULL, err != EINVAL ? format("cannot put it into force: %s", strerror(err)) :
	       "its name must be 1 to 15 letters, digits, '_' or '.', and not \"builtin\"");
}
