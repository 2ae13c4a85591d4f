/* SPDX-License-Identifier: GPL-2.0 */
/* What we use of version 4 of QEMU's interface for plugins, whose header Debian does not ship. */
#ifndef TLB_QEMU_H
#define TLB_QEMU_H

#include <glib.h>
#include <stdint.h>

#define QEMU_PLUGIN_VERSION	4
#define EXPORTED		__attribute__((visibility("default")))

struct qemu_plugin_tb;
struct qemu_plugin_insn;
struct qemu_plugin_register;

struct qemu_register {
	struct qemu_plugin_register *handle;
	const char *name, *feature;
};

enum qemu_register_use { QEMU_READS_NO_REGISTERS, QEMU_READS_REGISTERS };
enum qemu_accesses { QEMU_LOADS = 1, QEMU_STORES, QEMU_LOADS_AND_STORES };

typedef void qemu_on_cpu(uint64_t id, unsigned int cpu);
typedef void qemu_on_block(uint64_t id, struct qemu_plugin_tb *block);
typedef void qemu_on_run(unsigned int cpu, void *data);
typedef void qemu_on_access(unsigned int cpu, uint32_t kind, uint64_t address, void *data);

EXPORTED int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

void qemu_plugin_reset(uint64_t id, void (*done)(uint64_t id));
void qemu_plugin_register_vcpu_init_cb(uint64_t id, qemu_on_cpu *call);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, qemu_on_block *call);
void qemu_plugin_register_vcpu_insn_exec_cb(struct qemu_plugin_insn *insn, qemu_on_run *call,
					    enum qemu_register_use use, void *data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn *insn, qemu_on_access *call,
				      enum qemu_register_use use, enum qemu_accesses accesses,
				      void *data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t index);
size_t qemu_plugin_insn_data(const struct qemu_plugin_insn *insn, void *bytes, size_t size);
GArray *qemu_plugin_get_registers(void);
int qemu_plugin_read_register(struct qemu_plugin_register *handle, GByteArray *bytes);

#endif
