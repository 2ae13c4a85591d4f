// SPDX-License-Identifier: GPL-2.0
/* When the compactor is not to be asked: on a node, or by one user there. */
#include <linux/hash.h>
#include <linux/jiffies.h>

#include "compactor.h"
#include "owner.h"
#include "settings.h"

#define EFFORT_BITS	8

static unsigned long resting_until[MAX_NUMNODES];
static struct cbmm_effort efforts[1 << EFFORT_BITS];

struct cbmm_effort *cbmm_effort_of(struct mm_struct *mm, int node)
{
	return &efforts[(hash_32(__kuid_val(cbmm_user_of(mm)), EFFORT_BITS) + node) %
			ARRAY_SIZE(efforts)];
}

void cbmm_compactor_rest(int node, unsigned long until)
{
	WRITE_ONCE(resting_until[node], until);
}

bool cbmm_can_compact(struct mm_struct *mm, int node)
{
	return cbmm_setting(compact) &&
	       time_after_eq(jiffies, READ_ONCE(resting_until[node])) &&
	       time_after_eq(jiffies, READ_ONCE(cbmm_effort_of(mm, node)->resting_until));
}
