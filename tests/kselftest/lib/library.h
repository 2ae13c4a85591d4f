/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the CBMM selftests share. A function that cannot do its job fails the
 * test with a message, unless it is said to return an error. A pid of 0 is the
 * caller.
 */
#ifndef CBMM_SELFTESTS_LIBRARY_H
#define CBMM_SELFTESTS_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#include "kselftest.h"

#define CBMM		"/sys/kernel/mm/cbmm/"
#define THP		"/sys/kernel/mm/transparent_hugepage/"
#define DEBUGFS		"/sys/kernel/debug/cbmm/"
#define SYSCTL_VM	"/proc/sys/vm/"
#define MGLRU		"/sys/kernel/mm/lru_gen/"
#define CGROUPS		"/sys/fs/cgroup/cbmm-test/"
#define SCRATCH		"/tmp/cbmm-test/"
#define DISK		"/disk/"

#define KB		(1UL << 10)
#define MB		(1UL << 20)
#define PAGE		((size_t)getpagesize())
#define BLOCK		block_size()
/* A multi-size page: 64 KiB with 4 KiB base pages */
#define MEDIUM		(16 * PAGE)

/* Rows for load(), which takes a format */
#define CARELESS	"huge,any,,,10ms\n"
#define COLLAPSE_ONLY	"stall,,,,0\n"
#define ALL_EAGER	"eager,any,,,100%%\n"
#define AUTO		"huge,any,,,auto\nstall,any,,,50us\ndensity,any,,,auto\n"
/* A row for load_growing(), which takes none */
#define BELIEVED_DENSE	"density,mmap,,,100%\n"

#define NOBODY		65534

/* files.c */

void die(const char *format, ...) __printf(1, 2) __attribute__((noreturn));
/* Formats into one of a few buffers, which later calls reuse. */
const char *text(const char *format, ...) __printf(1, 2);
const char *proc_path(pid_t pid, const char *name);
int open_file(const char *path, int flags);
/* Without the final newline; valid until the next call. */
const char *read_text(const char *path);
const char *read_to_end(int fd);
long read_number(const char *path);
/* The number after @key in a file such as /proc/vmstat */
long read_key(const char *path, const char *key);
long vmstat(const char *key);
long meminfo_bytes(const char *key);
/* These return 0 or a negative errno. */
int write_all(int fd, const char *data);
int try_write(const char *path, const char *data);
void write_text(const char *path, const char *data);

/* records.c: files of key=value lines */

struct record {
	char line[1024];
};

FILE *open_records(const char *path);
/* Finds the next line that has all the space-separated @words. */
bool next_record(FILE *file, const char *words, struct record *record);
/* Counts such lines, and keeps the last in @last if that is not NULL. */
int find_records(const char *path, const char *words, struct record *last);
const char *field_text(const struct record *record, const char *key);
long field(const struct record *record, const char *key);

/* settings.c */

/* Changes a sysfs or sysctl file until the end of the test. */
void set(const char *path, const char *value);
void set_number(const char *path, long value);
void set_size_enabled(size_t size, const char *value);
void restore_settings(void);

/* khugepaged.c */

void park_khugepaged(void);
/* Lets khugepaged scan all memory, and parks it again. */
void run_khugepaged(void);
/* Gives "promote" or "khugepaged" a turn. For the latter, promotion stays off. */
void let_collapse(const char *point);

/* A collapse that holds this long is not counted as undone. */
#define LASTING_SECONDS 10

/* wait.c */

#define DEADLINE_SECONDS 60

struct wait {
	long deadline;
	useconds_t pause;
};

bool keep_waiting(struct wait *wait);

/* Polls until @condition holds or the deadline passes, and tells which. */
#define eventually(condition) ({				\
	struct wait __wait = {};				\
	bool __met;						\
								\
	do {							\
		__met = (condition);				\
	} while (!__met && keep_waiting(&__wait));		\
	__met;							\
})

/* The same for a deadline that is part of the test: it polls a hundred times. */
#define within_ms(ms, condition) ({					\
	long __ms = (ms);						\
	long __end = clock_ns(CLOCK_MONOTONIC) + __ms * 1000000;	\
	bool __met;							\
									\
	do {								\
		usleep(__ms * 10);					\
		__met = (condition);					\
	} while (!__met && clock_ns(CLOCK_MONOTONIC) < __end);		\
	__met;								\
})

/* Gives the background threads time to do what they should not. */
void settle(void);

/* memory.c: private anonymous mappings */

size_t block_size(void);
char *align_up(const void *address, size_t alignment);
char *map_with(void *address, size_t length, int protection, int flags);
char *map(size_t length);
/* Aligned to a block */
char *map_blocks(size_t blocks);
char *reserve_blocks(size_t blocks);
/* Maps writable memory over a reservation. */
char *overlay(char *address, size_t length);
/* Moves a mapping to a new, aligned address. */
char *move_mapping(char *address, size_t length, size_t new_length);
char *grow_heap(size_t length);
void unmap(char *address, size_t length);
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif
void advise(char *address, size_t length, int advice);
/* Writes a mark, made of its offset, at every @stride bytes. */
void touch(char *start, size_t length, size_t stride);
/* Whether those marks are there, and the other pages begin with zeros */
bool intact(const char *start, size_t length, size_t stride);
void read_pages(const char *start, size_t length);
bool all_zero(const char *start, size_t length);
/* A mapping with one page of each block touched; one with all of them */
char *sparse_blocks(size_t blocks);
char *dense_blocks(size_t blocks);
/* The same in base pages, whatever the profile */
char *dense_base_pages(size_t length);
/* Before any load: full blocks of base pages that may be collapsed later */
char *base_page_blocks(size_t blocks);

/* contents.c: every byte of a range. Each word holds @tag plus its offset. */

void fill_words(char *start, size_t length, size_t tag);
/* It prints the first wrong word. */
bool holds(const char *start, size_t length, size_t tag);

/* orders.c: the orders in which a process may go through its pages */

enum order { UPWARDS, DOWNWARDS, SCATTERED };

/* The offset of the page that comes @turn in @length bytes */
size_t offset_in_order(enum order order, size_t length, size_t turn);
/* As touch() of every page, but only for the turns from @from up to @to */
void touch_in_order(char *start, size_t length, enum order order, size_t from, size_t to);

/* pages.c: what backs an address */

/* These leave out the zero page. Huge means mapped by a PMD. */
size_t huge_bytes_of(pid_t pid, const char *start, size_t length);
size_t huge_bytes(const char *start, size_t length);
size_t resident_bytes(const char *start, size_t length);
size_t swapped_bytes(const char *start, size_t length);
/* Of all the caller's memory */
long total_resident_bytes(void);
long total_huge_bytes(void);
/* Of the whole blocks in the range */
int huge_percent(const char *start, size_t length);
/* A character for each block: H if it is huge, else a dot */
const char *block_map(const char *start, size_t blocks);
/* Touches each block, and gives the block map. */
const char *touch_blocks(char *start, size_t blocks);
/* Whether a new mapping gets a huge page at its first fault */
bool gets_huge_page(void);
unsigned long page_frame(const char *address);
bool frame_has_flag(unsigned long frame, int flag);
/* The size of the folio at @address, or 0 if there is none */
size_t folio_size(const char *address);
/* Whether the page is of a huge page that is mapped by PTEs, and only in part */
bool in_reservation(const char *address);
/* Whether the block's pages are the frames from @first on, in order */
bool maps_frames(const char *block, unsigned long first);
size_t bytes_in_folios(const char *start, size_t length, size_t size);
size_t bytes_on_node(const char *start, size_t length, int node);

/* process.c */

/* Forks. The parent goes on when the child calls hold(). */
pid_t fork_until_held(void);
void hold(void);
/* Resumes a held child until it holds again. */
void step(pid_t pid);
/* Lets a child run to its end, and returns its wait status. */
int finish(pid_t pid);
/* A held child in @cgroup that has filled a range with base pages, and checks them at its end */
pid_t fork_filled(const char *cgroup, char *start, size_t length);
void become_user(uid_t uid);
void pin_to_cpu(int cpu);
/* A numeric field of /proc/<pid>/stat, counted as in proc(5) */
unsigned long stat_field(pid_t pid, int number);
char *data_origin(void);
char *heap_origin(void);
long page_faults(void);
long clock_ns(clockid_t clock);
/* The CPU time of a process or a kernel thread */
long cpu_ns(pid_t pid);
/* Spins in user space for this much of the clock's time. */
void keep_busy(long ns);
bool has_kernel_thread(const char *name);
pid_t find_kernel_thread(const char *name);
/* The CPU time of all the threads whose names begin with @prefix */
long kernel_threads_ns(const char *prefix);

#define SELF "/proc/self/exe"

/*
 * Defines something that this program does, instead of testing, when a test
 * executes it. A role reports by printing.
 */
#define ROLE(name)							\
static void role_##name(void);						\
static void __attribute__((constructor))				\
start_role_##name(int argc, char **argv)				\
{									\
	play_role(argc, argv, #name, role_##name);			\
}									\
static void role_##name(void)

void play_role(int argc, char **argv, const char *name, void (*role)(void));
/* These return what was printed, as read_text() does. */
const char *run_role(const char *program, const char *name);
const char *run_shell(const char *command);
void copy_self(const char *path, mode_t mode);

/* cgroup.c */

/* Moves the caller into CGROUPS/@name, which is made if need be. */
void join_cgroup(const char *name);
/* A cgroup's file, and its memory.current */
const char *cgroup_path(const char *name, const char *file);
long charge(const char *name);
/* Makes it, below a parent that holds no process, and leaves the caller where it is. */
void add_cgroup(const char *name);
/* Adds the commit row. Returns 0 or a negative errno. */
int try_load_cgroup(const char *name, const char *rows);
void load_cgroup(const char *name, const char *rows);
/* Sets cpu.max. */
void limit_cgroup_cpu(const char *name, long quota_us, long period_us);
/* Writes to memory.reclaim, and does not mind if there was less to be had. */
void reclaim(const char *name, size_t bytes);
/* Kills what is in those cgroups, and removes them. */
void remove_cgroups(void);

/* profile.c */

/* Adds the commit row. Returns 0 or a negative errno. */
int try_load(pid_t pid, const char *rows);
void load_into(pid_t pid, const char *rows);
void load(const char *format, ...) __printf(1, 2);
/* Whether lockdep, and what usually comes with it, makes every action far dearer */
bool debugging_kernel(void);
/* Loads @more_rows, and then those of the preset "latency". */
void load_latency(const char *more_rows);
/* The same without the density row, so that a block is all or nothing */
void load_latency_without_density(const char *more_rows);
/* As load_latency(), but on any kernel a step fits the stall row and a huge fault does not. */
void load_growing(const char *more_rows);
/*
 * Maps @length in large pages of @size, and touches it at every @stride. This takes
 * a profile that grants them at the fault, which stays in force.
 */
char *large_pages(size_t length, size_t size, size_t stride);
/* How many decisions mm_decisions counts at @point for @reason */
long decisions(pid_t pid, const char *point, const char *reason);
long pool_pages(int node);
/* Starts a process whose untouched memory keeps a node's pool this full. */
pid_t fill_pool(int node, long blocks);

/* pressure.c: change THP settings first, since that raises min_free_kbytes */

/* Drops what page cache it can, and returns the bytes left, which reclaim may yet take. */
size_t drop_cache(void);
/* Sets aside all free memory but about @bytes. */
void leave_free(size_t bytes);
/* The same for one node, until relieve_node(). Returns what is left. */
size_t leave_free_on(int node, size_t bytes);
/* Leaves about @bytes free, in pieces of @grain, and no free block. */
void fragment_memory(size_t bytes, size_t grain);
/* Maps huge pages until a fault gets none. */
void take_free_blocks(void);
/* A mapping that costs @count unmovable pages and no others: a page table for each block */
char *page_tables(size_t count);
/* Makes the caller's pages come from @node alone, or for -1 from any. */
void bind_to_node(int node);
/* Puts a node below its low watermark, but far above the minimum; or ends that. */
void press_node(int node);
void relieve_node(int node);
/* Sets kswapd going if the node is short of memory, even if it had given up. */
void wake_kswapd(int node);
/* Swaps to the guest's disk until the end of the test. */
void use_swap(void);
void end_swap(void);

/* cache.c: files in DISK, which must be on a block device, and their page cache */

bool has_disk(void);
/* An open file with no name and no readahead, which is one hole */
int disk_file(size_t length);
/* As fill_words() and holds(), through write() and read() */
void write_words(int fd, size_t length, size_t tag);
bool file_holds(int fd, size_t length, size_t tag);
/* Writes a file back, and drops its cache. */
void uncache(int fd);
char *map_file(int fd, size_t length);
size_t cached_bytes(int fd, size_t length);
/*
 * Leaves no more memory free than kswapd would, no free block, and about @bytes of
 * clean cache that the cgroup "cache" has read once. The caller ends up in "main".
 */
void fill_with_cache(size_t bytes);
/* Drops some of that cache in every block, until there is room for @bytes. */
void vacate_cache(size_t bytes);
/* Fills what those have left. The caller ends up in "main". */
void top_up_cache(void);
size_t cold_cache_bytes(void);

/* pin.c: the machine holds one such pin at a time */

/* By default as io_uring and RDMA pin; or with the mmap lock held, as VFIO does. */
enum { PIN_LOCKED = 1, PIN_READ_ONLY = 2 };

int pin(char *start, size_t length, int how);
/* Copies out what the pinned pages hold now. */
void read_pinned(int fd, char *copy);
void unpin(int fd);

/* trace.c */

/* Records, afresh, the events cbmm:@event that pass @filter. */
void start_trace(const char *event, const char *filter);
int traced_events(void);
void remove_trace(void);

/* fixture.c */

void begin_test(void);
void end_test(void);

#endif
