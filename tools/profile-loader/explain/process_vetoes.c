// SPDX-License-Identifier: GPL-2.0
#include "lib/machine.h"
#include "lib/text.h"
#include "settings.h"
#include "vetoes.h"

const char *prctl_fix(const char *program)
{
	/* Debian's redis-server is a symlink to redis-check-rdb, and forks keep the option. */
	if (after(program, "redis-") || after(program, "valkey-"))
		return "Redis does this to itself where THP is set to always. Restart it with `--disable-thp no`, or with `disable-thp no` in its configuration file.";
	return "Find the option that turns transparent huge pages off, in the program or in what starts it (the flag is inherited), and restart it without.";
}

static void check_prctl(struct findings *findings, const struct subject *subject)
{
	const struct profile *profile = &subject->profile;

	if (subject->thp_disabled && (!profile->rows.count || profile_has(profile, PROFILE_HUGE)))
		add_finding(findings, "prctl",
			    "The process has turned huge pages off with prctl(PR_SET_THP_DISABLE), which overrules any profile.",
			    prctl_fix(subject->exe ? basename(subject->exe) : subject->name));
}

static void report_no_profile(struct findings *findings, const struct subject *subject)
{
	const char *model = bpf_model();

	add_finding(findings, "no-profile",
		    format("The process has no profile, so the usual THP settings decide%s.",
			   model ? format(", unless the BPF model \"%s\" governs it", model) : ""),
		    format("Start it with `cbmm run PROFILE -- COMMAND`, or use `cbmm load PROFILE %d`.",
			   subject->pid));
}

static void report_other_executable(struct findings *findings, const struct subject *subject)
{
	char *named = NULL;
	size_t count = 0;

	for_each(row, &subject->profile.rows)
		if (row->is.action == PROFILE_EXE && ++count <= 3)
			list_add(&named, "\"%s\"", row->is.path);

	add_finding(findings, "exe",
		    format("No row applies: the process runs \"%s\", but the exe rows name %s%s.",
			   subject->exe ?: subject->name, named ?: "another program",
			   count > 3 ? format(" and %zu more", count - 3) : ""),
		    "Add an exe row for this program, or remove the exe rows. For a script, name its interpreter.");
}

static void report_dropped(struct findings *findings)
{
	add_finding(findings, miss_codes[MISS_DROPPED],
		    "The profile was dropped when this process, or one that started it, ran a program that is setuid, has capabilities or enters another security domain.",
		    "As root, put the profile on its cgroup: `cbmm load PROFILE --unit NAME`, or `--cgroup PATH`.");
}

static void report_withheld(struct findings *findings, const struct subject *subject)
{
	const char *cgroup = cgroup_with_profile(subject->standing.cgroup, 0) ?: "/";

	add_finding(findings, miss_codes[MISS_WITHHELD],
		    format("The profile of cgroup %s does not govern the process: whoever loaded it lacks the process's ids or privileges.",
			   cgroup),
		    "Load that profile again as root.");
}

static void report_little_match(struct findings *findings, const struct gain *gain)
{
	add_finding(findings, miss_codes[MISS_LITTLE],
		    format("The huge rows name only %s of the %s that the process has. The rest gets no huge pages, or only what a last row for any memory gives.",
			   size_text(all_matched(gain)), size_text(all_resident(gain))),
		    "Use the preset auto, or record the profile again with this program and its present input.");
}

void find_process_vetoes(struct findings *findings, const struct subject *subject)
{
	bool has_profile = subject->profile.rows.count;

	find_setting_vetoes(findings, has_profile ? &subject->profile : NULL);
	check_prctl(findings, subject);

	if (subject->refusal)
		add_finding(findings, "load-refused",
			    format("The latest load was refused and changed nothing: %s.",
				   subject->refusal),
			    "Correct that line, and load the profile again.");
	if (subject->standing.miss == MISS_DROPPED)
		report_dropped(findings);
	if (subject->standing.miss == MISS_WITHHELD)
		report_withheld(findings, subject);
	if (subject->standing.miss == MISS_LITTLE)
		report_little_match(findings, &subject->standing.gain);
	if (!has_profile && !subject->governed && kernel_has_cbmm())
		report_no_profile(findings, subject);
	if (has_profile && !subject->applies)
		report_other_executable(findings, subject);
}
