// SPDX-License-Identifier: GPL-2.0
/* cbmm-model: what `cbmm model` runs. It is apart so that cbmm needs no libbpf. */
#include "lib/machine.h"
#include "loader.h"
#include "parser_values.h"
#include "verbs/model.h"

static const struct verb verb = { MODEL_VERB };

static void load(char **arguments)
{
	load_model(arguments[0]);
}

static void list(char **arguments)
{
	struct model model;

	require_model_support();
	if (!bpf_model()) {
		puts("No BPF model is loaded.");
		return;
	}
	model = open_model();
	printf("%s: %s\n", model.name, model.callbacks ?: "no callbacks");
	list_cgroups(&model);
	list_processes(&model);
}

static void unload(char **arguments)
{
	struct model model = open_model();

	unload_model(&model);
}

/* The PID that @target is, or 0 if it is a cgroup's directory. */
static pid_t pid_of(const char *target)
{
	return target[strspn(target, "0123456789")] ? 0 : parse_pid(&verb, target);
}

static void add(char **arguments)
{
	pid_t pid = pid_of(arguments[0]);
	const char *problem;
	struct model model;
	u64 bytes;

	problem = pid ? NULL : profile_read_size(arguments[1], &bytes);
	if (problem)
		usage_error(&verb, "SIZE \"%s\" %s", arguments[1], problem);

	model = open_model();
	if (pid)
		add_process(&model, pid, arguments[1]);
	else
		add_cgroup(&model, arguments[0], bytes);
}

static void remove_target(char **arguments)
{
	pid_t pid = pid_of(arguments[0]);
	struct model model = open_model();

	if (pid)
		remove_process(&model, pid);
	else
		remove_cgroup(&model, arguments[0]);
}

static const struct action {
	const char *name;
	int nr_arguments;
	void (*run)(char **arguments);
} actions[] = {
	{ "load", 1, load },
	{ "list", 0, list },
	{ "unload", 0, unload },
	{ "add", 2, add },
	{ "remove", 1, remove_target },
};

int main(int argc, char **argv)
{
	char **words = parse_arguments(&verb, argc, argv, NULL, 1, 3);
	int count = argv + argc - words - 1;

	for (const struct action *action = actions; action < actions + ARRAY_SIZE(actions); action++) {
		if (!same(words[0], action->name))
			continue;
		if (count != action->nr_arguments)
			usage_error(&verb, "%s takes %d argument%s", action->name,
				    action->nr_arguments, plural(action->nr_arguments));
		action->run(words + 1);
		if (fflush(stdout) || ferror(stdout))
			die("cannot write the output: %m");
		return EXIT_SUCCESS;
	}
	usage_error(&verb, "unknown action \"%s\"", words[0]);
}
