// SPDX-License-Identifier: GPL-2.0
#include <unistd.h>

#include "files.h"
#include "machine.h"

unsigned int page_shift(void)
{
	return __builtin_ctz(getpagesize());
}

unsigned int pmd_order(void)
{
	/* A page table is one page of eight-byte entries, on x86-64 and arm64 alike. */
	return page_shift() - 3;
}

bool kernel_has_cbmm(void)
{
	/* A container may lack sysfs, and a /proc that does not show us cannot say. */
	return !access(access("/proc/self", F_OK) ? CBMM_SYSFS : "/proc/self/mm_profile", F_OK);
}

bool node_has_memory(unsigned int node)
{
	char *list = read_text("/sys/devices/system/node/has_memory");
	bool found = !list && !node;

	for (char *rest = list, *range; (range = strsep(&rest, ","));) {
		unsigned int first = strtoul(range, &range, 10);
		unsigned int last = *range == '-' ? strtoul(range + 1, NULL, 10) : first;

		found |= first <= node && node <= last;
	}
	free(list);
	return found;
}

char *read_choice(const char *path)
{
	char *text = read_text("%s", path);
	char *bracket = text ? strchr(text, '[') : NULL;
	char *choice = bracket ? format("%.*s", (int)strcspn(bracket + 1, "]"), bracket + 1) : NULL;

	free(text);
	return choice;
}

char *cbmm_mode(void)
{
	return read_choice(CBMM_SYSFS "/mode");
}

char *bpf_model(void)
{
	char *name = read_text(CBMM_SYSFS "/bpf_model");

	if (name && *name)
		return name;
	free(name);
	return NULL;
}

bool setting_is_zero(const char *name)
{
	return same(read_text(CBMM_SYSFS "/%s", name) ?: "", "0");
}

struct thp_setting thp_setting(unsigned int order)
{
	struct thp_setting setting;

	setting.file = format(THP_SYSFS "/hugepages-%llukB/enabled", order_size(order) / 1024);
	setting.value = read_choice(setting.file);

	/* Before Linux 6.8 there was one size, and one file. */
	if (setting.value ? same(setting.value, "inherit") : order == pmd_order()) {
		setting.file = THP_SYSFS "/enabled";
		setting.value = read_choice(setting.file);
	}
	return setting;
}
