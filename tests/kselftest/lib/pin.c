// SPDX-License-Identifier: GPL-2.0
/* Long-term pins, as VFIO, RDMA and io_uring take them, through CONFIG_GUP_TEST. */
#include <fcntl.h>
#include <stdint.h>
#include <sys/ioctl.h>

#include "../../../mm/gup_test.h"	/* from the selftests' own directory */
#include "library.h"

int pin(char *start, size_t length, int how)
{
	int fd = open_file("/sys/kernel/debug/gup_test", O_RDWR | O_CLOEXEC);
	struct pin_longterm_test request = {
		.addr = (uintptr_t)start,
		.size = length,
		.flags = (how & PIN_READ_ONLY ? 0 : PIN_LONGTERM_TEST_FLAG_USE_WRITE) |
			 (how & PIN_LOCKED ? 0 : PIN_LONGTERM_TEST_FLAG_USE_FAST),
	};

	if (ioctl(fd, PIN_LONGTERM_TEST_START, &request))
		die("pin %zu bytes: %m", length);
	return fd;
}

void read_pinned(int fd, char *copy)
{
	uint64_t address = (uintptr_t)copy;

	if (ioctl(fd, PIN_LONGTERM_TEST_READ, &address))
		die("read the pinned pages: %m");
}

void unpin(int fd)
{
	if (ioctl(fd, PIN_LONGTERM_TEST_STOP))
		die("unpin: %m");
	close(fd);
}
