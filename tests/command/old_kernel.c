// SPDX-License-Identifier: GPL-2.0
/*
 * Linked into the command with ld's --wrap, this stands in for a CBMM kernel that lacks the
 * action in $UNKNOWN_ACTION, learned benefits and the region shared. The file in
 * $MM_PROFILE is every process's mm_profile.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REFUSED	"# last load refused: line %u: "
#define LEARNED	"huge,any,,,auto"
#define SHARED	",shared"

typeof(access) __real_access;
typeof(open) __real_open;
typeof(write) __real_write;

static int upload = -1;

static const char *redirect(const char *path)
{
	const char *name = strrchr(path, '/') ?: "";

	if (!strcmp(name, "/mm_profile"))
		return getenv("MM_PROFILE");
	return strcmp(name, "/mm_regions") ? path : "/dev/null";
}

int __wrap_access(const char *path, int mode)
{
	return __real_access(redirect(path), mode);
}

int __wrap_open(const char *path, int flags)
{
	int fd = __real_open(redirect(path), flags);

	if (redirect(path) != path && (flags & O_ACCMODE) == O_WRONLY)
		upload = fd;
	return fd;
}

ssize_t __wrap_write(int fd, const char *text, size_t len)
{
	const char *action = getenv("UNKNOWN_ACTION");
	unsigned int number = 1;

	if (fd != upload)
		return __real_write(fd, text, len);
	upload = -1;
	if (ftruncate(fd, 0))
		return -1;

	for (const char *line = text; line < text + len; line = strchr(line, '\n') + 1, number++) {
		if (!strncmp(line, action, strlen(action)))
			dprintf(fd, REFUSED "unknown action \"%s\" (use huge)\n", number, action);
		else if (!strncmp(line, LEARNED, strlen(LEARNED)))
			dprintf(fd, REFUSED "value \"auto\" is not a time\n", number);
		else if (memmem(line, strcspn(line, "\n"), SHARED, strlen(SHARED)))
			dprintf(fd, REFUSED "region \"shared\" is not any, addr or heap\n", number);
		else
			continue;
		errno = EINVAL;
		return -1;
	}
	return __real_write(fd, text, len);
}
