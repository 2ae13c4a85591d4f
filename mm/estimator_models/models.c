// SPDX-License-Identifier: GPL-2.0
/* Which model answers each decision point, and the names that records use. */
#include "collapse.h"
#include "compaction.h"
#include "eager.h"
#include "huge.h"
#include "models.h"
#include "prezero.h"
#include "step.h"
#include "usage.h"

const struct cbmm_model * const cbmm_models[NR_CBMM_POINTS] = {
	[CBMM_POINT_FAULT]		= &cbmm_fault_model,
	[CBMM_POINT_KHUGEPAGED]		= &cbmm_collapse_model,
	[CBMM_POINT_PROMOTE]		= &cbmm_collapse_model,
	[CBMM_POINT_COMPACT]		= &cbmm_collapse_model,
	[CBMM_POINT_EAGER]		= &cbmm_eager_model,
	[CBMM_POINT_PREZERO]		= &cbmm_prezero_model,
	[CBMM_POINT_PIN]		= &cbmm_collapse_model,
	[CBMM_POINT_STEP]		= &cbmm_step_model,
	[CBMM_POINT_RESERVE]		= &cbmm_step_model,
	[CBMM_POINT_SUPPLY]		= &cbmm_supply_model,
	[CBMM_POINT_DEMOTE]		= &cbmm_demote_model,
};

const char * const cbmm_point_names[NR_CBMM_POINTS] = {
	[CBMM_POINT_FAULT]		= "fault",
	[CBMM_POINT_KHUGEPAGED]		= "khugepaged",
	[CBMM_POINT_PROMOTE]		= "promote",
	[CBMM_POINT_COMPACT]		= "compact",
	[CBMM_POINT_EAGER]		= "eager",
	[CBMM_POINT_PREZERO]		= "prezero",
	[CBMM_POINT_PLACE]		= "place",
	[CBMM_POINT_PIN]		= "pin",
	[CBMM_POINT_STEP]		= "step",
	[CBMM_POINT_RESERVE]		= "reserve",
	[CBMM_POINT_TAKE_BACK]		= "take-back",
	[CBMM_POINT_SUPPLY]		= "supply",
	[CBMM_POINT_DEMOTE]		= "demote",
};

const char * const cbmm_reason_names[NR_CBMM_REASONS] = {
	[CBMM_REASON_PAYS]		= "pays",
	[CBMM_REASON_ASKED]		= "asked",
	[CBMM_REASON_NO_ROW]		= "no-row",
	[CBMM_REASON_COST]		= "cost",
	[CBMM_REASON_STALL]		= "stall",
	[CBMM_REASON_NO_FREE_PAGE]	= "no-free-page",
	[CBMM_REASON_MEMORY]		= "memory",
	[CBMM_REASON_BLOAT]		= "bloat",
	[CBMM_REASON_SHARED]		= "shared",
	[CBMM_REASON_OTHER_SIZE]	= "other-size",
	[CBMM_REASON_MAPPING]		= "mapping",
	[CBMM_REASON_BUDGET]		= "budget",
	[CBMM_REASON_POLICY]		= "policy",
	[CBMM_REASON_FREED]		= "freed",
	[CBMM_REASON_SWAPPED]		= "swapped",
	[CBMM_REASON_UNDONE]		= "undone",
	[CBMM_REASON_SPARSE]		= "sparse",
	[CBMM_REASON_USED]		= "used",
	[CBMM_REASON_UNSAMPLED]		= "unsampled",
	[CBMM_REASON_COLD]		= "cold",
};

const char * const cbmm_supply_names[] = {
	[CBMM_SUPPLY_NONE]		= "none",
	[CBMM_SUPPLY_COMPACT]		= "compact",
	[CBMM_SUPPLY_FREE]		= "free",
	[CBMM_SUPPLY_POOL]		= "pool",
	[CBMM_SUPPLY_IN_PLACE]		= "in-place",
	[CBMM_SUPPLY_STOCK]		= "stock",
};
