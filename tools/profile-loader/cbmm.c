// SPDX-License-Identifier: GPL-2.0
/* cbmm: load profiles, and explain what the kernel made of them. */
#include "verbs/verb.h"

static const struct verb * const verbs[] = {
	&run_verb, &load_verb, &show_verb, &clear_verb, &check_verb, &hook_verb,
	&list_verb, &why_verb, &stat_verb, &compare_verb, &doctor_verb, &model_verb,
	&record_verb, &reduce_verb, &import_verb, &plot_verb, &measure_verb,
};

static void print_usage(FILE *out)
{
	fputs("Usage: cbmm VERB [ARGUMENT]...\n"
	      "Tell the kernel what huge pages are worth to a program, and see what it decided.\n\n",
	      out);
	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (verbs[i]->summary)
			fprintf(out, "  %-8s%s\n", verbs[i]->name, verbs[i]->summary);
	fputs("\nSee cbmm VERB --help, and cbmm(1). cbmm --version prints the version.\n", out);
}

static int dispatch(int argc, char **argv)
{
	if (same(argv[0], "--version") || same(argv[0], "-V")) {
		puts("cbmm " VERSION);
		return EXIT_SUCCESS;
	}
	if (same(argv[0], "--help") || same(argv[0], "-h") || same(argv[0], "help")) {
		if (argc > 1 && *argv[1] != '-')
			return dispatch(2, (char *[]) { argv[1], "--help", NULL });
		print_usage(stdout);
		return EXIT_SUCCESS;
	}

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (same(argv[0], verbs[i]->name))
			return verbs[i]->main(verbs[i], argc, argv);

	complain("cbmm: unknown verb \"%s\"; cbmm --help lists them", argv[0]);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	int status;

	if (argc < 2) {
		print_usage(stderr);
		return EXIT_USAGE;
	}

	status = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %m");
	return status;
}
