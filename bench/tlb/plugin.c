// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that runs an x86-64 guest's loads and stores through mmu.c.
 * Its one argument, ram=FILE, is the shared file that holds the guest's memory.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/mman.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "processes.h"
#include "qemu.h"

#define LONGEST_INSTRUCTION	15
#define BLOCK_BYTES		(PAGE_BYTES << LEVEL_BITS)
#define RAM_ARGUMENT		"ram="

EXPORTED int qemu_plugin_version = QEMU_PLUGIN_VERSION;

/* In the order in which instructions number them */
static const char * const register_names[] = {
	"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
	"r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "cr3",
};

#define CR3	(COUNT(register_names) - 1)

static struct qemu_plugin_register *registers[COUNT(register_names)];
static uint64_t plugin_id;
static bool started;
static struct mmu mmu;

static uint64_t read_register(size_t number)
{
	g_autoptr(GByteArray) bytes = g_byte_array_new();
	uint64_t value = 0;

	qemu_plugin_read_register(registers[number], bytes);
	memcpy(&value, bytes->data, MIN(bytes->len, sizeof(value)));
	return value;
}

static void on_cpu(uint64_t id, unsigned int cpu)
{
	g_autoptr(GArray) all = qemu_plugin_get_registers();

	if (cpu)
		errx(1, "the TLB plugin models one CPU");
	for (size_t i = 0; i < all->len; i++) {
		struct qemu_register *each = &g_array_index(all, struct qemu_register, i);

		for (size_t number = 0; number < COUNT(registers); number++)
			if (!strcmp(each->name, register_names[number]))
				registers[number] = each->handle;
	}
}

static void on_access(unsigned int cpu, uint32_t kind, uint64_t address, void *data)
{
	mmu_access(&mmu, address);
}

static void on_invlpg(unsigned int cpu, void *data)
{
	mmu_invalidate_page(&mmu);
}

static void load_root_from(size_t number)
{
	mmu_load_root(&mmu, space_of_root(&mmu.ram, read_register(number) & ENTRY_FRAME));
}

static void on_cr3_write(unsigned int cpu, void *source)
{
	load_root_from((size_t)source);
}

static void watch_blocks(uint64_t id);

/* The store has been made, so its page is there to be written. */
static void on_query(unsigned int cpu, uint32_t kind, uint64_t address, void *data)
{
	struct translation found;
	struct tlb_query *query;
	struct space *space;

	if (address % sizeof(*query) || !translate(&mmu.ram, read_register(CR3), address, &found) ||
	    found.physical >= mmu.ram.size)
		return;
	query = (struct tlb_query *)(mmu.ram.bytes + found.physical);
	space = space_by_index(query->index);
	query->state = space ? TLB_ANSWERED : TLB_NO_SUCH_ROW;
	if (space)
		query->row = space->row;
	/* Until now the guest ran at full speed. This has its code translated again. */
	if (!started) {
		started = true;
		load_root_from(CR3);
		qemu_plugin_reset(plugin_id, watch_blocks);
	}
}

static void watch_flushes(struct qemu_plugin_insn *insn, const uint8_t *bytes)
{
	uint8_t rex = (*bytes & 0xf0) == 0x40 ? *bytes++ : 0;
	uint8_t mod = bytes[2] >> 6, reg = bytes[2] >> 3 & 7;
	size_t rm = (bytes[2] & 7) | (rex & 1) << 3;

	if (bytes[0] != 0x0f)
		return;
	if (bytes[1] == 0x22 && reg == 3)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_cr3_write, QEMU_READS_REGISTERS,
						       (void *)rm);
	if (bytes[1] == 0x01 && reg == 7 && mod != 3)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_invlpg, QEMU_READS_NO_REGISTERS,
						       NULL);
}

static void on_block(uint64_t id, struct qemu_plugin_tb *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		struct qemu_plugin_insn *insn = qemu_plugin_tb_get_insn(block, i);
		uint8_t bytes[LONGEST_INSTRUCTION] = {};

		qemu_plugin_insn_data(insn, bytes, sizeof(bytes));
		if (!memcmp(bytes, TLB_ASK_BYTES, strlen(TLB_ASK_BYTES))) {
			qemu_plugin_register_vcpu_mem_cb(insn, on_query, QEMU_READS_REGISTERS,
							 QEMU_STORES, NULL);
		} else if (started) {
			qemu_plugin_register_vcpu_mem_cb(insn, on_access, QEMU_READS_NO_REGISTERS,
							 QEMU_LOADS_AND_STORES, NULL);
			watch_flushes(insn, bytes);
		}
	}
}

static void watch_blocks(uint64_t id)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_block);
}

/* Only for speed: the emulator misses the host's TLB wherever the guest misses its own. */
static void try_huge_pages(const struct ram *ram)
{
	for (size_t offset = 0; offset < ram->size; offset += BLOCK_BYTES)
		madvise(ram->bytes + offset, PAGE_BYTES, MADV_POPULATE_WRITE);
	madvise(ram->bytes, ram->size, MADV_COLLAPSE);
}

static struct ram map_ram(const char *path)
{
	int fd = open(path, O_RDWR);
	struct ram ram;

	if (fd < 0)
		err(1, "%s", path);
	ram.size = lseek(fd, 0, SEEK_END);
	ram.bytes = mmap(aligned_alloc(BLOCK_BYTES, ram.size), ram.size, PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_FIXED, fd, 0);
	if (ram.bytes == MAP_FAILED)
		err(1, "%s", path);
	close(fd);
	try_huge_pages(&ram);
	return ram;
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	if (argc != 1 || !g_str_has_prefix(argv[0], RAM_ARGUMENT))
		errx(2, "the TLB plugin takes " RAM_ARGUMENT "FILE");
	mmu.ram = map_ram(argv[0] + strlen(RAM_ARGUMENT));
	mmu.kernel = space_by_index(0);
	plugin_id = id;
	qemu_plugin_register_vcpu_init_cb(id, on_cpu);
	watch_blocks(id);
	return 0;
}
