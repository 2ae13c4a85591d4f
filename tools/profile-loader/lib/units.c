// SPDX-License-Identifier: GPL-2.0
/*
 * A unit's cgroup goes when it stops. So a copy of the profile is kept among its drop-ins,
 * with one that loads it. A slice can run nothing, and gets a service for that.
 */
#include <fcntl.h>
#include <libgen.h>
#include <spawn.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bundle.h"
#include "cgroups.h"
#include "files.h"
#include "units.h"

#define UNTIL_REBOOT	"/run/systemd/system"
#define FOR_GOOD	"/etc/systemd/system"
#define NOTICE		"# Written by cbmm load, and removed by cbmm clear.\n"
/* Last, so that no other drop-in empties the list of commands after it */
#define DROP_IN		"zz-cbmm.conf"

const struct unit whole_system = { "-.slice", "/" };

/* Returns what it printed. */
static char *systemctl(char * const arguments[])
{
	posix_spawn_file_actions_t actions;
	int output[2], status, err;
	char *text;
	size_t len;
	pid_t pid;

	if (pipe2(output, O_CLOEXEC))
		die("pipe: %m");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
	err = posix_spawnp(&pid, "systemctl", &actions, NULL, arguments, environ);
	if (err)
		die("cannot run systemctl: %s; without systemd, use --cgroup", strerror(err));
	close(output[1]);
	text = read_all(output[0], SIZE_MAX, &len);
	close(output[0]);
	if (waitpid(pid, &status, 0) != pid || status || !text)
		die("systemctl %s failed", arguments[1]);
	return text;
}

static bool is_of_type(const struct unit *unit, const char *suffix)
{
	return same(strrchr(unit->name, '.') ?: "", suffix);
}

/* systemd puts "_" before a name that could be taken for a controller's file. */
static const char *own_cgroup_named(const char *name)
{
	const char *cgroup = cgroup_of("/proc/self");

	for (; cgroup; cgroup = cgroup_parent(cgroup)) {
		const char *last = strrchr(cgroup, '/') + 1;

		if (same(after(last, "_") ?: last, name))
			break;
	}
	return cgroup;
}

struct unit find_unit(const char *typed, bool may_be_own)
{
	struct unit unit = { typed, may_be_own ? own_cgroup_named(typed) : NULL };
	char *text;

	if (unit.cgroup)
		return unit;
	unit.name = NULL;
	text = systemctl((char *[]) {
		"systemctl", "show", "--property=Id,LoadState,ControlGroup", "--", (char *)typed, NULL
	});
	for (char *line; (line = next_line(&text));) {
		if (after(line, "Id=") && unit.name)
			die("%s names several units; give one", typed);
		unit.name = after(line, "Id=") ?: unit.name;
		if (after(line, "ControlGroup=/"))
			unit.cgroup = after(line, "ControlGroup=");
		if (same(line, "LoadState=not-found"))
			die("systemd has no unit %s", typed);
	}
	if (!unit.name)
		die("systemd has no unit %s", typed);
	if (!is_of_type(&unit, ".service") && !is_of_type(&unit, ".slice") && !is_of_type(&unit, ".scope"))
		die("%s runs no programs of its own; name a service, a scope or a slice", unit.name);
	return unit;
}

bool unit_can_restart(const struct unit *unit)
{
	return !is_of_type(unit, ".scope");
}

struct kept_files {
	char *profile, *drop_in, *loader;
};

static char *loader_name(const struct unit *unit)
{
	return same(unit->name, whole_system.name) ? "cbmm-system.service" :
						     format("cbmm-%s.service", unit->name);
}

static struct kept_files kept_files(const struct unit *unit, const char *root)
{
	bool system = same(unit->name, whole_system.name);
	/* The root slice is there before anything could be started for it. */
	const char *wanting = system ? "sysinit.target" : unit->name;

	return (struct kept_files) {
		.profile = format("%s/%s.d/cbmm-profile.csv", root, wanting),
		.drop_in = format("%s/%s.d/" DROP_IN, root, wanting),
		.loader = format("%s/%s", root, loader_name(unit)),
	};
}

bool unit_persists(const struct unit *unit)
{
	return !access(kept_files(unit, FOR_GOOD).profile, F_OK);
}

/* All of it or none, even in a crash. */
static void save(const char *path, const char *text)
{
	char *unfinished = format("%s.part", path), *directory = dirname(format("%s", path));
	FILE *file;

	if (mkdir(directory, 0755) && errno != EEXIST)
		die("cannot make %s: %m", directory);
	file = fopen(unfinished, "we");
	if (!file || fputs(text, file) < 0 || fflush(file) || fsync(fileno(file)) || fclose(file) ||
	    rename(unfinished, path))
		die("cannot write %s: %m", path);
}

/* As one word of a command line in a unit file */
static char *quoted(const char *text)
{
	char *word = allocated(calloc(strlen(text) + 1, strlen("\\xff"))), *end = word;

	for (; *text; text++) {
		if (*text == '%' || *text == '$')
			*end++ = *text;
		if (*text == '\\' || *text == '"' || iscntrl(*text))
			end += sprintf(end, "\\x%02x", *text);
		else
			*end++ = *text;
	}
	return format("\"%s\"", word);
}

void check_own_path(void)
{
	char *self = own_path();
	struct stat file;

	if (!self)
		die("cannot tell where this command is installed");
	for (char *path = format("%s", self);; path = dirname(path)) {
		if (stat(path, &file) || file.st_uid ||
		    ((file.st_mode & 0022) && !(file.st_mode & S_ISVTX)))
			die("systemd would run %s as root, but others can change %s; install the command, or use --now",
			    self, path);
		if (same(path, "/"))
			return;
	}
}

/* "-" lets the unit start whatever goes wrong, and "+" keeps the command out of its sandbox. */
static char *load_command(const struct unit *unit, const struct kept_files *files)
{
	return format("\"-+%s load %s --now %s", quoted(own_path()) + 1, quoted(files->profile),
		      same(unit->name, whole_system.name) ? "--system" :
		      quoted(format("--unit=%s", unit->name)));
}

static bool remove_files(const struct unit *unit, const char *root)
{
	struct kept_files files = kept_files(unit, root);
	const char * const paths[] = { files.drop_in, files.loader, files.profile };
	bool any = false;

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (access(paths[i], F_OK))
			continue;
		if (unlink(paths[i]))
			die("cannot remove %s: %m", paths[i]);
		any = true;
	}
	if (any)
		rmdir(dirname(files.profile));
	return any;
}

static void reload(void)
{
	systemctl((char *[]) { "systemctl", "daemon-reload", NULL });
}

void keep_profile(const struct unit *unit, const struct profile *profile, bool persist)
{
	struct kept_files files = kept_files(unit, persist ? FOR_GOOD : UNTIL_REBOOT);
	char *command = load_command(unit, &files);

	save(files.profile, profile_text(profile));
	if (is_of_type(unit, ".service")) {
		save(files.drop_in, format(NOTICE "[Service]\nExecStartPre=%s\n", command));
	} else {
		save(files.loader,
		     format(NOTICE "[Unit]\nDescription=Load a CBMM profile\nDefaultDependencies=no\n"
			    "After=%s local-fs.target\n\n[Service]\nType=oneshot\nSlice=%s\nExecStart=%s\n",
			    unit->name, unit->name, command));
		save(files.drop_in, format(NOTICE "[Unit]\nWants=%s\n", loader_name(unit)));
	}
	if (persist)
		remove_files(unit, UNTIL_REBOOT);
	reload();
}

bool forget_profile(const struct unit *unit)
{
	bool any = remove_files(unit, UNTIL_REBOOT);

	any |= remove_files(unit, FOR_GOOD);
	if (any)
		reload();
	return any;
}
