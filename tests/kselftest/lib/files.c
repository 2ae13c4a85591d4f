// SPDX-License-Identifier: GPL-2.0
/* Reading and writing the kernel's small text files. */
#include <fcntl.h>

#include "library.h"

#define TEXT_BUFFERS 8

void die(const char *format, ...)
{
	char message[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	fprintf(stderr, "# %s\n", message);
	_exit(KSFT_FAIL);
}

const char *text(const char *format, ...)
{
	static __thread char buffers[TEXT_BUFFERS][512];
	static __thread unsigned int next;
	char *buffer = buffers[next++ % TEXT_BUFFERS];
	va_list arguments;

	va_start(arguments, format);
	if (vsnprintf(buffer, sizeof(buffers[0]), format, arguments) >= sizeof(buffers[0]))
		die("too long: %s", buffer);
	va_end(arguments);
	return buffer;
}

const char *proc_path(pid_t pid, const char *name)
{
	/* Not getpid(): the /proc of another PID namespace numbers us otherwise. */
	return pid ? text("/proc/%d/%s", pid, name) : text("/proc/self/%s", name);
}

int open_file(const char *path, int flags)
{
	int fd = open(path, flags, 0644);

	if (fd < 0)
		die("open %s: %m", path);
	return fd;
}

const char *read_to_end(int fd)
{
	/* Not malloc(), which would disturb the heap and the mappings under test */
	static __thread char buffer[16 * KB];
	size_t length = 0;
	ssize_t got;

	while ((got = read(fd, buffer + length, sizeof(buffer) - length)) > 0)
		length += got;
	if (got < 0)
		die("read: %m");
	if (length == sizeof(buffer))
		die("more than %zu bytes to read", length - 1);
	if (length && buffer[length - 1] == '\n')
		length--;
	buffer[length] = '\0';
	return buffer;
}

const char *read_text(const char *path)
{
	int fd = open_file(path, O_RDONLY);
	const char *contents = read_to_end(fd);

	close(fd);
	return contents;
}

long read_number(const char *path)
{
	const char *contents = read_text(path);
	char *end;
	long number = strtol(contents, &end, 10);

	if (end == contents || *end)
		die("%s holds \"%s\", not a number", path, contents);
	return number;
}

long read_key(const char *path, const char *key)
{
	const char *contents = read_text(path);
	size_t length = strlen(key);

	for (const char *at = contents; (at = strstr(at, key)); at += length) {
		if ((at == contents || at[-1] == '\n') && strchr(": ", at[length]))
			return strtol(at + length + 1, NULL, 10);
	}
	die("%s has no %s", path, key);
}

long vmstat(const char *key)
{
	return read_key("/proc/vmstat", key);
}

long meminfo_bytes(const char *key)
{
	/* Folds in the counts that each CPU holds back. */
	write_text(SYSCTL_VM "stat_refresh", "1");
	return read_key("/proc/meminfo", key) * KB;
}

int write_all(int fd, const char *data)
{
	for (size_t left = strlen(data); left;) {
		ssize_t written = write(fd, data, left);

		if (written < 0)
			return -errno;
		data += written;
		left -= written;
	}
	return 0;
}

int try_write(const char *path, const char *data)
{
	int fd = open(path, O_WRONLY);
	int error;

	if (fd < 0)
		return -errno;
	error = write_all(fd, data);
	close(fd);
	return error;
}

void write_text(const char *path, const char *data)
{
	int error = try_write(path, data);

	if (error)
		die("write \"%s\" to %s: %s", data, path, strerror(-error));
}
