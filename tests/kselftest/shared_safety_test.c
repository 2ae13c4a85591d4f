// SPDX-License-Identifier: GPL-2.0
/* Huge pages leave shared memory's bytes, holes, quota and charges as base pages would. */
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "shared.h"

#define BLOCKS		4
#define LENGTH		(BLOCKS * BLOCK)

CBMM_FIXTURE(safe)

/* Full of base pages, and of no profile yet */
static struct segment filled(enum kind kind)
{
	struct segment segment;

	allow_shared_huge_pages();
	segment = make_segment(kind, LENGTH);
	fill_words(segment.start, LENGTH, TAG);
	return segment;
}

/* In huge pages, of which one base page each holds data */
static struct segment swollen(enum kind kind, size_t blocks)
{
	struct segment segment = make_segment(kind, blocks * BLOCK);

	load(SHARED_AT_FAULT);
	touch(segment.start, segment.length, BLOCK);
	if (huge_bytes(segment.start, segment.length) != segment.length)
		die("the faults got no huge pages");
	return segment;
}

static bool becomes(const struct segment *segment, const char *blocks)
{
	eventually(!strcmp(block_map(segment->start, strlen(blocks)), blocks));
	settle();
	return !strcmp(block_map(segment->start, strlen(blocks)), blocks);
}

/* Reading through a mapping would fill the holes. */
static bool first_words_intact(const struct segment *segment)
{
	for (size_t offset = 0; offset < segment->length; offset += BLOCK) {
		size_t word;

		if (pread(segment->handle, &word, sizeof(word), offset) != sizeof(word) || !word)
			return false;
	}
	return true;
}

TEST_F(safe, a_block_with_a_few_holes_is_promoted)
{
	struct segment segment;

	allow_shared_huge_pages();
	segment = make_segment(MEMFD, 2 * BLOCK);
	load(SHARED_BY_COPY);
	fill_words(segment.start, BLOCK - PAGE, TAG);
	fill_words(segment.start + BLOCK, BLOCK / 2, TAG);
	EXPECT_TRUE(becomes(&segment, "H."));
	EXPECT_TRUE(holds(segment.start, BLOCK - PAGE, TAG));
	EXPECT_TRUE(all_zero(segment.start + BLOCK - PAGE, PAGE));
	EXPECT_EQ(BLOCK + BLOCK / 2, allocated_bytes(segment.handle));
}

TEST_F(safe, a_punched_hole_is_not_refilled_by_promotion)
{
	struct segment segment = filled(MEMFD);

	load(SHARED_BY_COPY);
	ASSERT_TRUE(becomes(&segment, "HHHH"));
	punch(segment.handle, BLOCK + PAGE, PAGE);
	read_pages(segment.start + BLOCK, PAGE);
	EXPECT_TRUE(eventually(decisions(0, "promote", "freed")));
	run_khugepaged();
	EXPECT_EQ(LENGTH - PAGE, allocated_bytes(segment.handle));
	EXPECT_EQ(BLOCK + PAGE, lseek(segment.handle, 0, SEEK_HOLE));
	EXPECT_TRUE(holds(segment.start, BLOCK + PAGE, TAG));

	/* Until the process fills it. */
	EXPECT_TRUE(all_zero(segment.start + BLOCK + PAGE, PAGE));
	EXPECT_TRUE(becomes(&segment, "HHHH"));
	EXPECT_TRUE(holds(segment.start + BLOCK + 2 * PAGE, LENGTH - BLOCK - 2 * PAGE,
			  TAG + BLOCK + 2 * PAGE));
}

TEST_F(safe, nor_by_a_fault_even_if_it_is_older_than_the_profile)
{
	struct segment segment = filled(ANONYMOUS);

	advise(segment.start, BLOCK, MADV_REMOVE);
	load(SHARED_AT_FAULT);
	EXPECT_TRUE(all_zero(segment.start, PAGE));
	EXPECT_TRUE(becomes(&segment, ".HHH"));
	EXPECT_EQ(PAGE, held_bytes(segment.start, BLOCK));
}

TEST_F(safe, a_block_that_is_punched_again_and_again_is_not_copied_each_time)
{
	struct segment segment = filled(MEMFD);
	int copies = 0;

	load(SHARED_BY_COPY);
	for (int i = 0; i < 20; i++) {
		usleep(400000);
		copies += huge_bytes(segment.start, BLOCK) / BLOCK;
		punch(segment.handle, 0, BLOCK / 2);
		touch(segment.start, BLOCK, PAGE);
	}
	EXPECT_LE(copies, 2);
	EXPECT_TRUE(becomes(&segment, "HHHH"));
}

TEST_F(safe, truncation_frees_the_tail_and_leaves_nothing_stale)
{
	struct segment segment = filled(TMPFS_FILE);
	size_t kept = BLOCK + BLOCK / 2;

	load(SHARED_BY_COPY);
	ASSERT_TRUE(becomes(&segment, "HHHH"));
	ASSERT_EQ(0, ftruncate(segment.handle, kept));
	EXPECT_TRUE(holds(segment.start, kept, TAG));
	settle();
	EXPECT_EQ(kept, allocated_bytes(segment.handle));
	ASSERT_EQ(0, ftruncate(segment.handle, LENGTH));
	EXPECT_TRUE(all_zero(segment.start + kept, LENGTH - kept));
}

TEST_F(safe, no_page_reaches_beyond_the_end)
{
	struct segment segment;

	allow_shared_huge_pages();
	segment = make_segment(TMPFS_FILE, 2 * BLOCK);
	ASSERT_EQ(0, ftruncate(segment.handle, 2 * BLOCK - PAGE));
	load(SHARED_AT_FAULT);
	touch(segment.start, 2 * BLOCK - PAGE, PAGE);
	EXPECT_TRUE(becomes(&segment, "H."));
	EXPECT_EQ(2 * BLOCK - PAGE, allocated_bytes(segment.handle));
}

TEST_F(safe, a_sealed_file_is_promoted_and_stays_sealed)
{
	struct segment segment = filled(MEMFD);
	size_t word = 1;

	punch(segment.handle, LENGTH - PAGE, PAGE);
	unmap(segment.start, LENGTH);
	ASSERT_EQ(0, fcntl(segment.handle, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW));
	load(SHARED_BY_COPY);
	segment.start = map_shared(segment.handle, LENGTH, PROT_READ);
	read_pages(segment.start, LENGTH - PAGE);
	EXPECT_TRUE(becomes(&segment, "HHH."));
	EXPECT_TRUE(holds(segment.start, LENGTH - PAGE, TAG));
	EXPECT_EQ(-1, pwrite(segment.handle, &word, sizeof(word), 0));
	EXPECT_EQ(-1, mprotect(segment.start, BLOCK, PROT_READ | PROT_WRITE));
	EXPECT_EQ(LENGTH - PAGE, allocated_bytes(segment.handle));
}

/* Sealing waits for every reference to the pages to go. */
TEST_F(safe, a_file_of_huge_pages_can_be_sealed)
{
	struct segment segment;

	allow_shared_huge_pages();
	segment = swollen(MEMFD, BLOCKS);
	unmap(segment.start, LENGTH);
	EXPECT_EQ(0, fcntl(segment.handle, F_ADD_SEALS, F_SEAL_WRITE));
	EXPECT_TRUE(first_words_intact(&segment));
}

TEST_F_TIMEOUT(safe, swapped_pages_stay_out_and_come_back_whole, NO_TIMEOUT)
{
	struct segment segment;

	if (!getenv("CBMM_SWAP_DISK"))
		SKIP(return, "needs CBMM_SWAP_DISK");
	use_swap();
	/* No readahead, by which any page that comes back could bring others. */
	set(SYSCTL_VM "page-cluster", "0");
	segment = filled(TMPFS_FILE);
	advise(segment.start, 4 * PAGE, MADV_PAGEOUT);
	ASSERT_TRUE(eventually((reclaim("main", PAGE), held_bytes(segment.start, 4 * PAGE) == 0)));
	/* Reclaim may have taken far more. */
	read_pages(segment.start + 4 * PAGE, LENGTH - 4 * PAGE);
	load(SHARED_BY_COPY);
	EXPECT_TRUE(becomes(&segment, ".HHH"));
	EXPECT_GT(decisions(0, "promote", "swapped"), 0);
	EXPECT_EQ(0, held_bytes(segment.start, 4 * PAGE));

	EXPECT_TRUE(holds(segment.start, LENGTH, TAG));
	EXPECT_TRUE(becomes(&segment, "HHHH"));
	EXPECT_TRUE(eventually((reclaim("main", LENGTH), held_bytes(segment.start, LENGTH) < LENGTH)));
	EXPECT_TRUE(holds(segment.start, LENGTH, TAG));
}

TEST_F_TIMEOUT(safe, unused_pages_take_no_swap, NO_TIMEOUT)
{
	struct segment segment;

	if (!getenv("CBMM_SWAP_DISK"))
		SKIP(return, "needs CBMM_SWAP_DISK");
	use_swap();
	allow_shared_huge_pages();
	segment = swollen(MEMFD, BLOCKS);
	advise(segment.start, LENGTH, MADV_PAGEOUT);
	EXPECT_LT(read_number(cgroup_path("main", "memory.swap.current")), LENGTH / 8);
	EXPECT_LT(allocated_bytes(segment.handle), LENGTH / 8);
	EXPECT_TRUE(intact(segment.start, LENGTH, BLOCK));
}

TEST_F(safe, a_mount_holds_as_much_as_with_base_pages)
{
	size_t size = 4 * LENGTH, rest = size - BLOCKS * PAGE;
	struct segment sparse;
	char *dense;

	mount_tmpfs(text("huge=advise,size=%zu", size));
	sparse = swollen(TMPFS_FILE, BLOCKS);
	/* A page too few would be a SIGBUS. */
	dense = map_shared(tmpfs_file("dense", rest), rest, PROT_READ | PROT_WRITE);
	touch(dense, rest, PAGE);
	EXPECT_TRUE(intact(dense, rest, PAGE));
	EXPECT_EQ(BLOCKS * PAGE, allocated_bytes(sparse.handle));
	EXPECT_TRUE(first_words_intact(&sparse));
	EXPECT_EQ(-1, write(tmpfs_file("more", 0), "x", 1));
}

/* Writes to a new file until the mount or a quota refuses. Returns how much it took. */
static size_t room_left(void)
{
	int fd = tmpfs_file("rest", 0);
	char *page = memset(map(PAGE), 1, PAGE);

	while (write(fd, page, PAGE) == PAGE)
		;
	return allocated_bytes(fd);
}

TEST_F(safe, a_quota_holds_as_much_as_with_base_pages)
{
	size_t quota = 2 * LENGTH;
	struct segment sparse, other;

	mount_tmpfs("huge=advise");
	if (mount("tmpfs", TMPFS, "tmpfs", 0,
		  text("huge=advise,usrquota,usrquota_block_hardlimit=%zu", quota)))
		SKIP(return, "needs CONFIG_TMPFS_QUOTA");
	load(SHARED_AT_FAULT);
	/* Another user's, in the same group, is no help. */
	other = make_segment(TMPFS_FILE, LENGTH);
	ASSERT_EQ(0, fchown(other.handle, 0, NOBODY));
	ASSERT_STREQ("HHHH", touch_blocks(other.start, BLOCKS));
	become_user(NOBODY);
	sparse = make_segment(TMPFS_FILE, LENGTH);
	ASSERT_STREQ("HHHH", touch_blocks(sparse.start, BLOCKS));
	EXPECT_EQ(quota - BLOCKS * PAGE, room_left());
	EXPECT_EQ(EDQUOT, errno);
	EXPECT_EQ(LENGTH, allocated_bytes(other.handle));
	EXPECT_TRUE(first_words_intact(&sparse));
}

TEST_F(safe, zeroes_that_were_written_or_populated_keep_their_room)
{
	struct segment sparse;

	mount_tmpfs(text("huge=advise,size=%zu", 2 * LENGTH));
	sparse = swollen(TMPFS_FILE, BLOCKS);
	ASSERT_EQ(BLOCK - PAGE, pwrite(sparse.handle, map(BLOCK), BLOCK - PAGE, PAGE));
	advise(sparse.start + BLOCK, BLOCK, MADV_POPULATE_WRITE);
	room_left();
	EXPECT_EQ(2 * BLOCK + (BLOCKS - 2) * PAGE, allocated_bytes(sparse.handle));
	EXPECT_TRUE(first_words_intact(&sparse));
}

TEST_F(safe, and_so_do_those_that_were_written_before_promotion)
{
	size_t written = BLOCK - 2 * PAGE;
	struct segment segment;

	mount_tmpfs(text("huge=advise,size=%zu", 2 * LENGTH));
	segment = make_segment(TMPFS_FILE, 2 * BLOCK);
	ASSERT_EQ(written, write(segment.handle, map(BLOCK), written));
	read_pages(segment.start, written);
	touch(segment.start + BLOCK, written, PAGE);
	load(SHARED_BY_COPY);
	EXPECT_TRUE(becomes(&segment, ".H"));
	room_left();
	EXPECT_EQ(2 * written, allocated_bytes(segment.handle));
}

TEST_F(safe, and_those_that_were_written_while_there_were_no_hooks)
{
	struct segment sparse;

	mount_tmpfs(text("huge=advise,size=%zu", 2 * LENGTH));
	sparse = swollen(TMPFS_FILE, 1);
	set(CBMM "mode", "off");
	sleep(15);
	ASSERT_EQ(BLOCK, write(sparse.handle, map(BLOCK), BLOCK));
	set(CBMM "mode", "on");
	room_left();
	EXPECT_EQ(BLOCK, allocated_bytes(sparse.handle));
}

TEST_F(safe, what_fallocate_promised_is_kept)
{
	struct segment sparse;
	int fd;

	mount_tmpfs(text("huge=advise,size=%zu", 2 * LENGTH));
	sparse = swollen(TMPFS_FILE, BLOCKS);
	ASSERT_EQ(0, fallocate(sparse.handle, 0, 0, LENGTH));
	fd = tmpfs_file("more", 0);
	EXPECT_EQ(-1, fallocate(fd, 0, 0, LENGTH + PAGE));
	EXPECT_EQ(LENGTH, allocated_bytes(sparse.handle));
}

TEST_F(safe, unused_pages_are_given_back_after_their_process_has_exited)
{
	size_t length = 4 * LENGTH;
	struct segment segment;
	pid_t pid;

	allow_shared_huge_pages();
	pid = fork();
	if (!pid) {
		join_cgroup("tenant");
		swollen(TMPFS_FILE, length / BLOCK);
		_exit(0);
	}
	ASSERT_EQ(0, finish(pid));
	segment = make_segment(TMPFS_FILE, length);
	ASSERT_EQ(length, allocated_bytes(segment.handle));

	write_text(cgroup_path("tenant", "memory.max"), text("%zu", length + 2 * BLOCK));
	pid = fork_filled("tenant", map(length), length);
	EXPECT_EQ(0, finish(pid));
	EXPECT_LT(allocated_bytes(segment.handle), length / 4);
	EXPECT_TRUE(intact(segment.start, length, BLOCK));
}

TEST_F(safe, a_file_and_its_mount_can_go_while_guesses_are_open)
{
	long before = meminfo_bytes("Shmem");
	struct segment segment;

	allow_shared_huge_pages();
	load(SHARED_AT_FAULT "density,shared,,,100%%");
	segment = make_segment(TMPFS_FILE, LENGTH);
	ASSERT_STREQ("HHHH", touch_blocks(segment.start, BLOCKS));
	unmap(segment.start, LENGTH);
	close(segment.handle);
	EXPECT_EQ(0, umount(TMPFS));
	settle();
	EXPECT_LT(meminfo_bytes("Shmem"), before + BLOCK);
}

static long shmem_charge(const char *cgroup)
{
	return read_key(cgroup_path(cgroup, "memory.stat"), "shmem");
}

TEST_F(safe, the_charge_stays_with_a_process_that_has_exited)
{
	struct segment segment;
	long own;

	allow_shared_huge_pages();
	segment = make_segment(SYSV, LENGTH);
	ASSERT_EQ(0, finish(fork_filled("tenant", segment.start, LENGTH - PAGE)));
	own = charge("main");
	load(SHARED_BY_COPY);
	read_pages(segment.start, LENGTH - PAGE);
	/* The last block's hole would be more for the tenant to pay. */
	EXPECT_TRUE(becomes(&segment, "HHH."));
	EXPECT_LT(charge("main"), own + BLOCK / 2);
	EXPECT_GE(charge("tenant"), LENGTH - PAGE);
	EXPECT_LT(charge("tenant"), LENGTH + BLOCK / 2);
	EXPECT_GT(shmem_charge("tenant"), LENGTH - BLOCK / 2);
	EXPECT_TRUE(intact(segment.start, LENGTH - PAGE, PAGE));
}

TEST_F(safe, a_block_that_two_cgroups_pay_for_is_left)
{
	struct segment segment;

	allow_shared_huge_pages();
	segment = make_segment(MEMFD, 2 * BLOCK);
	ASSERT_EQ(0, finish(fork_filled("tenant", segment.start, BLOCK / 2)));
	load(SHARED_BY_COPY);
	touch(segment.start, 2 * BLOCK, PAGE);
	EXPECT_TRUE(becomes(&segment, ".H"));
	EXPECT_GT(decisions(0, "promote", "shared"), 0);
}

TEST_F(safe, of_two_profiles_that_disagree_the_grant_wins_and_nothing_is_undone)
{
	struct segment segment;
	unsigned long frame;
	pid_t modest;

	allow_shared_huge_pages();
	segment = make_segment(MEMFD, LENGTH);
	modest = fork_until_held();
	if (!modest) {
		load("huge,shared,,,0");
		fill_words(segment.start, LENGTH / 2, TAG);
		hold();
		fill_words(segment.start, LENGTH, OTHER_TAG);
		hold();
		_exit(0);
	}
	settle();
	EXPECT_EQ(0, huge_bytes_of(modest, segment.start, LENGTH));

	load(SHARED_AT_FAULT);
	EXPECT_TRUE(holds(segment.start, LENGTH / 2, TAG));
	read_pages(segment.start, LENGTH);
	EXPECT_TRUE(becomes(&segment, "HHHH"));
	EXPECT_EQ(LENGTH / 2, huge_bytes_of(modest, segment.start, LENGTH));
	frame = page_frame(segment.start);

	step(modest);
	settle();
	EXPECT_EQ(LENGTH, huge_bytes_of(modest, segment.start, LENGTH));
	EXPECT_EQ(frame, page_frame(segment.start));
	EXPECT_TRUE(holds(segment.start, LENGTH, OTHER_TAG));
}

TEST_F(safe, a_process_without_a_profile_gets_and_pays_nothing)
{
	struct segment segment;
	pid_t governed;

	allow_shared_huge_pages();
	governed = fork_until_held();
	if (!governed) {
		join_cgroup("tenant");
		swollen(MEMFD, BLOCKS);
		hold();
	}
	segment = make_segment(MEMFD, LENGTH);
	touch(segment.start, LENGTH - BLOCK + PAGE, PAGE);
	settle();
	EXPECT_EQ(0, huge_bytes(segment.start, LENGTH));
	EXPECT_EQ(LENGTH - BLOCK + PAGE, allocated_bytes(segment.handle));
	EXPECT_EQ(0, read_key(cgroup_path("main", "memory.stat"), "cbmm_background_us"));
}

static int watch_holes(char *start, size_t length)
{
	struct uffdio_register watch = {
		.range = { (uintptr_t)start, length },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};
	struct uffdio_api api = { .api = UFFD_API };
	int uffd = syscall(SYS_userfaultfd, 0);

	if (ioctl(uffd, UFFDIO_API, &api) || ioctl(uffd, UFFDIO_REGISTER, &watch))
		die("userfaultfd: %m");
	return uffd;
}

TEST_F(safe, no_hole_is_filled_behind_the_back_of_a_userfaultfd)
{
	struct segment segment;

	allow_shared_huge_pages();
	segment = make_segment(MEMFD, 2 * BLOCK);
	touch(segment.start, 2 * BLOCK - PAGE, PAGE);
	watch_holes(attach(&segment), segment.length);
	load(SHARED_BY_COPY);
	EXPECT_TRUE(becomes(&segment, "H."));
	EXPECT_EQ(2 * BLOCK - PAGE, allocated_bytes(segment.handle));
}

TEST_F(safe, nor_by_a_fault_through_another_mapping)
{
	struct segment segment;

	allow_shared_huge_pages();
	segment = make_segment(MEMFD, 2 * BLOCK);
	load(SHARED_AT_FAULT);
	EXPECT_STREQ("H", touch_blocks(segment.start, 1));
	watch_holes(attach(&segment), segment.length);
	EXPECT_STREQ(".", touch_blocks(segment.start + BLOCK, 1));
	EXPECT_EQ(BLOCK + PAGE, allocated_bytes(segment.handle));
}

TEST_F(safe, a_userfaultfd_finds_the_room_that_base_pages_would_leave)
{
	struct uffdio_zeropage fill = {};
	struct segment watched;

	mount_tmpfs(text("huge=advise,size=%zu", LENGTH + BLOCK / 2));
	swollen(TMPFS_FILE, BLOCKS - 1);
	watched = make_segment(TMPFS_FILE, LENGTH);
	fill.range = (struct uffdio_range) { (uintptr_t)watched.start, LENGTH };
	EXPECT_EQ(0, ioctl(watch_holes(watched.start, LENGTH), UFFDIO_ZEROPAGE, &fill));
	EXPECT_EQ(LENGTH, allocated_bytes(watched.handle));
}

TEST_F(safe, promotion_fills_no_hole_for_one_who_may_only_read)
{
	struct segment segment;

	allow_shared_huge_pages();
	segment = make_segment(MEMFD, 2 * BLOCK);
	touch(segment.start, 2 * BLOCK - PAGE, PAGE);
	ASSERT_EQ(0, mprotect(segment.start, segment.length, PROT_READ));
	load(SHARED_BY_COPY);
	EXPECT_TRUE(becomes(&segment, "H."));
	EXPECT_EQ(2 * BLOCK - PAGE, allocated_bytes(segment.handle));
}

TEST_F(safe, pages_that_another_mapping_has_locked_are_not_moved)
{
	struct segment segment = filled(MEMFD);
	char *locked = attach(&segment);
	unsigned long frame = page_frame(segment.start);

	ASSERT_EQ(0, mlock(locked, PAGE));
	load(SHARED_BY_COPY);
	EXPECT_TRUE(becomes(&segment, ".HHH"));
	EXPECT_EQ(frame, page_frame(locked));
}

TEST_HARNESS_MAIN
