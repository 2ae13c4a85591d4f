/* SPDX-License-Identifier: GPL-2.0 */
/* The files that come with the command, installed or in the checkout that built it. */
#ifndef CBMM_BUNDLE_H
#define CBMM_BUNDLE_H

/* Each returns an absolute path, or NULL if there is no such file. */
char *own_path(void);
char *presets_directory(void);
char *profiler_script(void);

#endif
