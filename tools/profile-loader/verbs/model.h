/* SPDX-License-Identifier: GPL-2.0 */
/* The verb's description, for cbmm and for cbmm-model, which carries it out. */
#ifndef CBMM_MODEL_VERB_H
#define CBMM_MODEL_VERB_H

#include "verb.h"

#define MODEL_VERB									\
	.name = "model",								\
	.arguments = "load MODEL | list | unload | add TARGET VALUE | remove TARGET",	\
	.summary = "Replace the built-in models with a BPF program",			\
	.help = "Load, examine and unload a BPF model. This needs root.\n\n"		\
		"  load MODEL       a file NAME.bpf.o, or an example: headroom, ranges\n" \
		"  list             the loaded model, its callbacks, and what was added\n" \
		"  unload           go back to the built-in models\n"			\
		"  add CGROUP SIZE  choose a cgroup's directory; headroom keeps SIZE free\n" \
		"  add PID PROFILE  choose a process; ranges reads the profile's addr rows\n" \
		"  remove TARGET    take a CGROUP or a PID out again\n"

#endif
