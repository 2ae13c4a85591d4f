// SPDX-License-Identifier: GPL-2.0
/* An OCI hook. It runs as root, and whoever starts a container writes the annotation. */
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <syslog.h>
#include <unistd.h>

#include "explain/settings.h"
#include "lib/files.h"
#include "lib/json_reader.h"
#include "lib/process.h"
#include "lib/profile_file.h"
#include "lib/text.h"
#include "verb.h"

#define ANNOTATION	"cbmm.profile"
#define DIRECTORY	"/etc/cbmm/profiles"
#define LARGEST_STATE	SZ_8M
/* A file that blocks must not hold up the container. */
#define PATIENCE_SECONDS 30

static bool is_plain_name(const char *name)
{
	for (const char *c = name; *c; c++)
		if (!isalnum(*c) && !strchr("._-", *c))
			return false;
	return isalnum(*name);
}

/* Nobody else may decide where @path leads: check each step, also those within links. */
static void check_trusted(const char *path, const char *directory)
{
	const char *slash = strrchr(path, '/'), *parent = NULL;
	char target[PATH_MAX] = "";
	struct stat file;

	if (slash && !same(path, "/")) {
		parent = slash == path ? "/" : format("%.*s", (int)(slash - path), path);
		check_trusted(parent, directory);
	}
	if (lstat(path, &file))
		die("%s: %m", path);
	if ((file.st_uid && file.st_uid != geteuid()) ||
	    (!S_ISLNK(file.st_mode) && (file.st_mode & 0022)))
		die("%s must belong to root, and be writable by nobody else",
		    *path == '/' ? path : format("%s%s", directory, path + 1));
	if (!S_ISLNK(file.st_mode))
		return;
	if (readlink(path, target, sizeof(target) - 1) < 0)
		die("%s: %m", path);
	check_trusted(*target == '/' ? target : format("%s/%s", parent, target), directory);
}

/* From within the directory, so that it cannot be exchanged after the check. */
static const struct profile *read_trusted(const char *directory, const char *name)
{
	const char *path = format("./%s.csv", name);
	struct stat file;

	if (chdir(directory) || stat(path, &file))
		die("%s/%s.csv: %m", directory, name);
	if (!S_ISREG(file.st_mode))
		die("%s/%s.csv is not a regular file", directory, name);
	check_trusted(path, directory);
	return read_profile_file(path);
}

static void load_annotated(const char *state, const char *directory)
{
	const char *annotation = json_member(json_member(state, "annotations"), ANNOTATION);
	const char *name = json_text(annotation);
	long pid = strtol(json_member(state, "pid") ?: "", NULL, 10);
	const struct profile *profile;

	if (pid < 1 || pid > INT_MAX)
		die("standard input is not the state of a container with a process");
	if (!annotation)
		return;
	if (!name || !is_plain_name(name))
		die(ANNOTATION " must be a name of letters, digits and ._-, not \"%.80s\"", name ?: "");

	profile = read_trusted(directory, name);
	if (profile_is_empty(profile))
		die("%s/%s.csv has no rows", directory, name);
	load_profile(pid, profile);
	warn_of_settings(profile);
}

/* Runtimes throw away what a hook prints, unless it fails. */
static void report(const char *container, const char *line)
{
	const char *cause = after(line, "cbmm: warning: ") ?: after(line, "cbmm: ") ?: line;

	warn("container %s: %s", container, cause);
	syslog(LOG_DAEMON | LOG_WARNING, "container %s: %s", printable(container), cause);
}

/* A child does the work, since a hook that fails in any way stops the container. */
static int hook(const struct verb *verb, int argc, char **argv)
{
	char **arguments = parse_arguments(verb, argc, argv, NULL, 0, 1);
	size_t len;
	const char *state = read_all(STDIN_FILENO, LARGEST_STATE, &len) ?: "";
	const char *container = json_text(json_member(state, "id")) ?: "?";
	char *complaints, *line;
	int ends[2], status;
	pid_t child;

	signal(SIGPIPE, SIG_IGN);
	child = pipe(ends) ? -1 : fork();
	if (child < 0) {
		report(container, format("cannot start a process: %m"));
		return EXIT_SUCCESS;
	}
	if (!child) {
		dup2(ends[1], STDERR_FILENO);
		alarm(PATIENCE_SECONDS);
		load_annotated(state, arguments[0] ?: DIRECTORY);
		exit(EXIT_SUCCESS);
	}

	close(ends[1]);
	complaints = read_all(ends[0], SIZE_MAX, &len);
	while ((line = next_line(&complaints)))
		report(container, line);
	if (waitpid(child, &status, 0) == child && status)
		report(container, "it runs without a profile");
	return EXIT_SUCCESS;
}

const struct verb hook_verb = {
	.name = "hook",
	.arguments = "[DIRECTORY]",
	.summary = "Give a container a profile, as an OCI hook",
	.help = "Read a container's state from standard input. If it has the annotation\n"
		ANNOTATION "=NAME, load DIRECTORY/NAME.csv into it. The default DIRECTORY\n"
		"is " DIRECTORY ". Whatever goes wrong is only a warning.\n",
	.main = hook,
};
