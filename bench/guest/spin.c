// SPDX-License-Identifier: GPL-2.0
/* Keep a CPU busy until killed. */
#include "common.h"

int main(void)
{
	announce_ready();
	spin_until(UINT64_MAX);
	return 0;
}
