/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CBMM_PROMETHEUS_H
#define CBMM_PROMETHEUS_H

/* @name is without its cbmm_. */
void describe_metric(const char *name, const char *type, const char *help);
char *metric_label(const char *raw);

#endif
