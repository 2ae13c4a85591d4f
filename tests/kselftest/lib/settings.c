// SPDX-License-Identifier: GPL-2.0
/* Settings that are put back after each test, however it ends. */
#include <sys/mman.h>

#include "library.h"

struct saved_setting {
	char path[128];
	char value[32];
};

/* Shared, because the process that restores is not the one that sets. */
static struct {
	int count;
	struct saved_setting settings[64];
} *journal;

static void __attribute__((constructor(101))) create_journal(void)
{
	journal = mmap(NULL, sizeof(*journal), PROT_READ | PROT_WRITE,
		       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (journal == MAP_FAILED)
		die("mmap: %m");
}

static void save(const char *path)
{
	struct saved_setting *saved;
	const char *value, *choice;

	for (int i = 0; i < journal->count; i++) {
		if (!strcmp(journal->settings[i].path, path))
			return;
	}
	if (journal->count == ARRAY_SIZE(journal->settings))
		die("too many settings");

	value = read_text(path);
	choice = strchr(value, '[');
	if (choice)
		value = choice + 1;
	saved = &journal->settings[journal->count];
	snprintf(saved->path, sizeof(saved->path), "%s", path);
	snprintf(saved->value, sizeof(saved->value), "%.*s", (int)strcspn(value, "]"), value);
	journal->count++;
}

void set(const char *path, const char *value)
{
	save(path);
	write_text(path, value);
}

void set_number(const char *path, long value)
{
	set(path, text("%ld", value));
}

void set_size_enabled(size_t size, const char *value)
{
	set(text(THP "hugepages-%zukB/enabled", size / KB), value);
}

void restore_settings(void)
{
	while (journal->count) {
		const struct saved_setting *saved = &journal->settings[--journal->count];

		write_text(saved->path, saved->value);
	}
}
