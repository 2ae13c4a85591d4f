// SPDX-License-Identifier: GPL-2.0
/* Contents in which every word is known, and tells where it belongs. */
#include "library.h"

void fill_words(char *start, size_t length, size_t tag)
{
	for (size_t offset = 0; offset < length; offset += sizeof(size_t))
		*(volatile size_t *)(start + offset) = tag + offset;
}

bool holds(const char *start, size_t length, size_t tag)
{
	for (size_t offset = 0; offset < length; offset += sizeof(size_t)) {
		size_t found = *(const volatile size_t *)(start + offset);

		if (found != tag + offset) {
			dprintf(STDERR_FILENO, "# %p holds %#zx, not %#zx\n", start + offset, found,
				tag + offset);
			return false;
		}
	}
	return true;
}
