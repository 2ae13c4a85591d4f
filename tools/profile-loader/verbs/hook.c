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
#include "lib/holder.h"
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

/* In the user namespace of a rootless runtime, root's files show another owner than 0. */
static bool is_trusted_owner(uid_t owner)
{
	struct stat root;

	return !owner || owner == geteuid() || (!stat("/", &root) && owner == root.st_uid);
}

/*
 * Nobody else may decide where @path leads: check each step, also those within links.
 * A sticky directory protects a subdirectory, but anybody could link a file into it.
 */
static void check_trusted(const char *path, bool may_be_sticky)
{
	const char *slash = strrchr(path, '/');
	const char *parent = slash ? format("%.*s", (int)(slash - path) ?: 1, path) : ".";
	char target[PATH_MAX] = "";
	struct stat file;
	bool guarded;

	if (lstat(path, &file))
		die("%s: %m", path);
	guarded = S_ISLNK(file.st_mode) || !(file.st_mode & 0022) ||
		  (may_be_sticky && (file.st_mode & S_ISVTX));
	if (!guarded || !is_trusted_owner(file.st_uid))
		die("%s must belong to root, and be writable by nobody else", path);
	if (!same(path, parent))
		check_trusted(parent, S_ISDIR(file.st_mode));
	if (!S_ISLNK(file.st_mode))
		return;
	if (readlink(path, target, sizeof(target) - 1) < 0)
		die("%s: %m", path);
	check_trusted(*target == '/' ? target : format("%s/%s", parent, target), may_be_sticky);
}

static const struct profile *read_trusted(const char *path)
{
	struct stat file;

	if (stat(path, &file))
		die("%s: %m", path);
	if (!S_ISREG(file.st_mode))
		die("%s is not a regular file", path);
	check_trusted(path, false);
	return read_profile_file(path);
}

static void load_annotated(const char *state, const char *directory)
{
	const char *annotation = json_member(json_member(state, "annotations"), ANNOTATION);
	const char *name = json_text(annotation), *path;
	long pid = strtol(json_member(state, "pid") ?: "", NULL, 10);
	const struct profile *profile;

	if (pid < 1 || pid > INT_MAX)
		die("standard input is not the state of a container with a process");
	if (!annotation)
		return;
	if (!name || !is_plain_name(name))
		die(ANNOTATION " must be a name of letters, digits and ._-, not \"%.80s\"", name ?: "");

	path = format("%s/%s.csv", directory, name);
	profile = read_trusted(path);
	if (profile_is_empty(profile))
		die("%s has no rows", path);
	if (!load_profile(PROCESS(pid), profile))
		exit(EXIT_FAILURE);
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
		if (!getppid())
			die("cannot find the container: this hook's children start in another PID namespace");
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
