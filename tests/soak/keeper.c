// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: keeper SEED ROUNDS [pin]
 * Writes, grows, frees, moves, migrates, merges and forks memory at random, and knows
 * what each byte must hold, also in pages that it never touched. Any call may fail
 * for lack of memory. It prints a line that begins with CORRUPT, or in the end "verified".
 *
 * With "pin" it also takes long-term pins, and prints "pinned" for each. Only one
 * keeper at a time may: gup_test has one pin, and no lock against a close.
 */
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "gup_test.h"

#define PAGE	4096UL
#define BLOCK	512
#define PAGES	(4 * BLOCK)
#define WORDS	(PAGE / sizeof(uint64_t))
#define LENGTH	(PAGES * PAGE)

static uint64_t (*memory)[WORDS];
/* Word N of a page holds its stamp times N + 1, so 0 stands for a page of zeroes. */
static uint64_t stamps[PAGES];
/* After MADV_FREE, a page may turn to zeroes at any moment until it is written. */
static bool lazy[PAGES];
static int pin_file = -1;
/* Where a run of writes has got to, and the way it goes */
static size_t frontier;
static int direction = 1;

static void verify_page(size_t page)
{
	for (size_t word = 0; word < WORDS; word++) {
		uint64_t found = __atomic_load_n(&memory[page][word], __ATOMIC_RELAXED);

		if (found == stamps[page] * (word + 1))
			continue;
		if (lazy[page] && !found) {
			stamps[page] = 0;
			verify_page(page);
			return;
		}
		dprintf(STDOUT_FILENO, "CORRUPT: %p holds %#lx, not %#lx\n", &memory[page][word],
			found, stamps[page] * (word + 1));
		_exit(EXIT_FAILURE);
	}
}

static void verify(size_t first, size_t count)
{
	for (size_t page = first; page < first + count; page++)
		verify_page(page);
}

/* An exec that fails late also ends in SIGSEGV, but runs no handler. */
static void report_lost_mapping(int number, siginfo_t *fault, void *context)
{
	dprintf(STDOUT_FILENO, "CORRUPT: %p cannot be accessed\n", fault->si_addr);
	_exit(EXIT_FAILURE);
}

static void write_page(size_t page, uint64_t stamp)
{
	/* Only a write fault earns a step. This one changes nothing, so it hides next to nothing. */
	if (!stamps[page])
		__atomic_store_n(&memory[page][random() % WORDS], 0, __ATOMIC_RELAXED);
	verify(page, 1);
	stamps[page] = stamp;
	lazy[page] = false;
	for (size_t word = 0; word < WORDS; word++)
		memory[page][word] = stamp * (word + 1);
}

static void write_pages(size_t first, size_t count, size_t stride)
{
	for (size_t page = first; page < first + count; page += stride)
		write_page(page, random());
}

/* It mostly stops within a step, and leaves a reservation partly filled for what comes next. */
static void grow(size_t count)
{
	for (; count && frontier < PAGES; count--, frontier += direction)
		write_page(frontier, random());
}

static void forget(size_t first, size_t count)
{
	for (size_t page = first; page < first + count; page++)
		stamps[page] = 0;
}

static void free_lazily(size_t first, size_t count)
{
	/* Even a call that fails may have freed some. */
	madvise(memory[first], count * PAGE, MADV_FREE);
	for (size_t page = first; page < first + count; page++)
		lazy[page] = true;
}

/* The pin lasts until the next, whatever becomes of its pages. */
static void move_pin(size_t first, size_t count)
{
	struct pin_longterm_test request = {
		.addr = (uintptr_t)memory[first],
		.size = count * PAGE,
		.flags = random() & (PIN_LONGTERM_TEST_FLAG_USE_WRITE | PIN_LONGTERM_TEST_FLAG_USE_FAST),
	};

	ioctl(pin_file, PIN_LONGTERM_TEST_STOP);
	if (!ioctl(pin_file, PIN_LONGTERM_TEST_START, &request))
		dprintf(STDOUT_FILENO, "pinned\n");
}

static void *map(void *address, size_t length, int protection)
{
	void *start = mmap(address, length, protection,
			   MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);

	if (start == MAP_FAILED)
		exit(EXIT_FAILURE);
	return start;
}

static void move(void)
{
	char *target = map(NULL, LENGTH, PROT_NONE);

	/* It fails if the memory is in several VMAs. */
	if (mremap(memory, LENGTH, LENGTH, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target)
		memory = (void *)target;
	else
		munmap(target, LENGTH);
}

static void renew(size_t first, size_t count)
{
	map(memory[first], count * PAGE, PROT_READ | PROT_WRITE);
	forget(first, count);
}

static void start_growing(void)
{
	renew(0, PAGES);
	direction = random() % 2 ? 1 : -1;
	frontier = direction > 0 ? 0 : PAGES - 1;
	grow(BLOCK + random() % BLOCK);
}

/* Leaves a block of base pages, and goes on writing to it while it may be promoted by copy. */
static void keep_busy(size_t block)
{
	time_t end = time(NULL) + 2;

	renew(block, BLOCK);
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	write_pages(block + 1, BLOCK - 1, 1);
	prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0);
	write_pages(block, 1, 1);
	while (time(NULL) < end)
		write_pages(block + random() % BLOCK, 1, 1);
}

static void migrate(size_t first, size_t count)
{
	void *pages[BLOCK / 16];
	int nodes[BLOCK / 16], status[BLOCK / 16], node = random() % 2;

	for (int i = 0; i < BLOCK / 16; i++) {
		pages[i] = memory[first + random() % count];
		nodes[i] = node;
	}
	syscall(SYS_move_pages, 0, BLOCK / 16, pages, nodes, status, MPOL_MF_MOVE);
}

/* ksmd finds these, and the pages of zeroes that a step has mapped ahead. */
static void write_twins(size_t first, size_t count)
{
	madvise(memory, LENGTH, MADV_MERGEABLE);
	for (size_t page = first; page < first + count; page++)
		write_page(page, 1);
}

/* The huge page stays, and is mapped by PTEs. */
static void protect_briefly(size_t page)
{
	mprotect(memory[page], PAGE, PROT_READ);
	if (mprotect(memory[page], PAGE, PROT_READ | PROT_WRITE))
		exit(EXIT_FAILURE);
}

static void share_with_child(size_t first, size_t count)
{
	pid_t child = fork();
	int status;

	/* Or an orphan would end the next keeper's pin. */
	if (!child && pin_file >= 0)
		close(pin_file);
	/* Both grow into the one reservation, with different bytes. */
	if (!child)
		srandom(~random());
	grow(BLOCK / 4);
	write_pages(first, count, 8);
	if (child) {
		/* The child's crash is ours. Only the OOM killer may end it. */
		if (child > 0 && waitpid(child, &status, 0) == child && WIFSIGNALED(status) &&
		    WTERMSIG(status) != SIGKILL) {
			signal(SIGSEGV, SIG_DFL);
			raise(WTERMSIG(status));
		}
		return;
	}
	verify(first, count);
	execl("/bin/true", "true", NULL);
	_exit(EXIT_FAILURE);
}

static void act(void)
{
	size_t first = random() % PAGES, count = 1 + random() % (PAGES - first);
	size_t block = first / BLOCK * BLOCK;

	if (pin_file >= 0 && !(random() % 4)) {
		move_pin(first, count);
		return;
	}
	switch (random() % 19) {
	case 0:
		write_pages(first, count, 1 + random() % 64);
		break;
	case 1:
		if (madvise(memory[first], count * PAGE, MADV_DONTNEED))
			exit(EXIT_FAILURE);
		forget(first, count);
		break;
	case 2:
		renew(block, BLOCK);
		write_pages(block, BLOCK, BLOCK / 4);
		break;
	case 3:
		move();
		break;
	case 4:
		share_with_child(first, count);
		break;
	case 5:
		verify(block, BLOCK);
		break;
	case 6:
		free_lazily(first, count);
		break;
	case 7:
		/* Little enough to leave the block worth promoting */
		free_lazily(block + first % (BLOCK / 2), 1 + count % (BLOCK / 8));
		break;
	case 8:
	case 9:
		start_growing();
		break;
	case 10:
		keep_busy(block);
		break;
	case 11:
		migrate(first, count);
		break;
	case 12:
		write_twins(first, 1 + (count - 1) % 16);
		break;
	case 13:
		madvise(memory[first], count * PAGE, MADV_PAGEOUT);
		break;
	case 14:
		protect_briefly(first);
		break;
	default:
		/* A full block and a pause invite promotion. */
		write_pages(block, BLOCK, 1);
		usleep(random() % 1000000);
	}
}

int main(int argc, char **argv)
{
	struct sigaction on_fault = { .sa_sigaction = report_lost_mapping, .sa_flags = SA_SIGINFO };

	if (argc < 3 || argc > 4 || sigaction(SIGSEGV, &on_fault, NULL))
		return EXIT_FAILURE;
	if (argc == 4)
		pin_file = open("/sys/kernel/debug/gup_test", O_RDWR);
	srandom(atoi(argv[1]));
	memory = map(NULL, LENGTH, PROT_READ | PROT_WRITE);
	for (int round = atoi(argv[2]); round > 0; round--) {
		act();
		if (random() % 2)
			grow(random() % (BLOCK / 2));
	}
	verify(0, PAGES);
	puts("verified");
	return EXIT_SUCCESS;
}
