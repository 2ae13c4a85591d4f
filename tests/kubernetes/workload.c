// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: workload [MIB]
 * Fill MIB of memory, and keep reading and checking it. SIGUSR1 replaces it with new memory.
 * Without MIB, do nothing, as a pod's sandbox does.
 */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define STRIDE		(4096 / sizeof(size_t))
#define REST_US		50000

static volatile sig_atomic_t replace;

static void ask_to_replace(int signal)
{
	replace = 1;
}

static void use_until_replaced(size_t bytes)
{
	volatile size_t *words = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t count = bytes / sizeof(*words);

	if (words == MAP_FAILED)
		err(EXIT_FAILURE, "mmap");
	for (size_t i = 0; i < count; i += STRIDE)
		words[i] = ~i;
	replace = 0;
	puts("filled");
	fflush(stdout);

	do {
		usleep(REST_US);
		for (size_t i = 0; i < count; i += STRIDE)
			if (words[i] != ~i)
				errx(EXIT_FAILURE, "word %zu has changed", i);
	} while (!replace);
	munmap((void *)words, bytes);
}

int main(int argc, char **argv)
{
	signal(SIGUSR1, ask_to_replace);
	for (;;) {
		if (argc > 1)
			use_until_replaced(strtoul(argv[1], NULL, 10) << 20);
		else
			pause();
	}
}
