/* SPDX-License-Identifier: GPL-2.0 */
/* A tally of timed writes. */
#ifndef BENCH_WRITES_H
#define BENCH_WRITES_H

#include "common.h"

struct latencies {
	uint64_t writes, over_50us, over_1ms, worst_ns, total_ns;
};

static inline void count_write(struct latencies *seen, uint64_t took)
{
	seen->writes++;
	seen->over_50us += took >= 50 * NSEC_PER_USEC;
	seen->over_1ms += took >= NSEC_PER_MSEC;
	seen->total_ns += took;
	if (took > seen->worst_ns)
		seen->worst_ns = took;
}

static inline void add_latencies(struct latencies *sum, const struct latencies *part)
{
	sum->writes += part->writes;
	sum->over_50us += part->over_50us;
	sum->over_1ms += part->over_1ms;
	sum->total_ns += part->total_ns;
	if (part->worst_ns > sum->worst_ns)
		sum->worst_ns = part->worst_ns;
}

static inline void print_latencies(const struct latencies *seen)
{
	printf("writes=%" PRIu64 " over_50us=%" PRIu64 " over_1ms=%" PRIu64
	       " worst_ns=%" PRIu64 " total_ns=%" PRIu64 "\n",
	       seen->writes, seen->over_50us, seen->over_1ms, seen->worst_ns, seen->total_ns);
}

#endif
