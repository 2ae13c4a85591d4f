// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

#include "files.h"

char *read_all(int fd, size_t limit, size_t *len)
{
	size_t size = 0;
	char *text = NULL;
	ssize_t got;

	*len = 0;
	do {
		if (*len == size) {
			size = MIN(2 * size + BUFSIZ, limit);
			text = allocated(realloc(text, size + 1));
		}
		got = read(fd, text + *len, size - *len);
		if (got < 0) {
			free(text);
			return NULL;
		}
		*len += got;
	} while (got && *len < limit);

	text[*len] = '\0';
	return text;
}

char *read_text(const char *path_fmt, ...)
{
	char *path, *text;
	va_list args;
	size_t len;
	int fd;

	va_start(args, path_fmt);
	path = vformat(path_fmt, args);
	va_end(args);

	fd = open(path, O_RDONLY | O_CLOEXEC);
	free(path);
	if (fd < 0)
		return NULL;

	text = read_all(fd, SIZE_MAX, &len);
	close(fd);
	if (text && len && text[len - 1] == '\n')
		text[len - 1] = '\0';
	return text;
}

char *next_line(char **text)
{
	char *line;

	do {
		line = strsep(text, "\n");
	} while (line && !*line);
	return line;
}

const char *find_program(const char *name)
{
	char *path = format("%s", getenv("PATH") ?: "/bin:/usr/bin");

	if (strchr(name, '/'))
		return name;
	for (char *directory; (directory = strsep(&path, ":"));) {
		char *file = format("%s/%s", *directory ? directory : ".", name);

		if (!access(file, X_OK))
			return file;
	}
	return NULL;
}
