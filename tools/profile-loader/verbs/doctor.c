// SPDX-License-Identifier: GPL-2.0
#include "explain/reasons.h"
#include "explain/report.h"
#include "explain/settings.h"
#include "explain/surroundings.h"
#include "lib/pids.h"
#include "lib/text.h"
#include "verb.h"

/* A few are the price of learning. */
#define FEWEST_WRONG_GUESSES	4

static void add_for_row(struct findings *findings, const struct row *row, const char *where,
			const struct finding *found)
{
	add_finding(findings, found->code,
		    format("Row %u (%s)%s: %s", row->number, row->text, where, found->what),
		    found->fix);
}

static void check_guesses(struct findings *notes, const struct row *row, const struct record *line)
{
	u64 wrong = field_number(line, "grant"), right = field_number(line, "decline");

	if (wrong <= right || wrong < FEWEST_WRONG_GUESSES)
		return;
	add_for_row(notes, row, "", &(struct finding) {
		"taken-back",
		format("%llu of the %llu guesses that were reviewed were taken back.", wrong,
		       wrong + right),
		"Give that memory a density row with the share of a block that is really touched; `cbmm record` measures it."
	});
}

/* A row that has had a grant works; of the others, say what holds them back. */
static void check_section(struct findings *problems, struct findings *notes,
			  const struct section *section)
{
	u64 grants = 0;

	for_each(line, &section->decisions) {
		if (is_review(line))
			check_guesses(notes, section->row, line);
		else
			grants += field_number(line, "grant");
	}

	for_each(veto, &section->vetoes)
		add_for_row(grants || !veto->fix ? notes : problems, section->row, "", veto);
	if (grants)
		return;

	for_each(line, &section->decisions) {
		struct findings reasons = explain_reasons(line);

		if (is_review(line))
			continue;
		for_each(reason, &reasons)
			add_for_row(notes, section->row,
				    format(", declined at %s", field_text(line, "point")), reason);
	}
}

static void check_process(struct findings *problems, struct findings *notes, pid_t pid)
{
	struct subject subject;
	struct report report;

	read_subject(pid, &subject);
	report_on_process(&report, &subject);
	printf("%s: %zu profile row%s\n", printable(subject_title(&subject)),
	       subject.profile.rows.count, plural(subject.profile.rows.count));

	*problems = report.vetoes;
	for_each(section, &report.sections)
		if (section->row)
			check_section(problems, notes, section);
}

static void check_proc(struct findings *problems, struct findings *notes)
{
	static const char fix[] = "Mount this PID namespace's own /proc, as `unshare --mount-proc` does, or enter the other's with `nsenter --pid`.";
	enum proc_view view = proc_view();

	if (view == PROC_FOREIGN)
		add_finding(problems, "foreign-proc",
			    FOREIGN_PROC ", so no process can be found or given a profile.", fix);
	if (view == PROC_OUTER)
		add_finding(notes, "outer-proc",
			    "/proc belongs to an outer PID namespace. cbmm takes this one's PIDs, as kill does, and not those that ps shows.",
			    NULL);
}

static int doctor(const struct verb *verb, int argc, char **argv)
{
	char **arguments = parse_arguments(verb, argc, argv, NULL, 0, 1);
	pid_t pid = arguments[0] ? parse_pid(verb, arguments[0]) : 0;
	struct findings problems = {}, notes = {};

	print_surroundings();
	if (pid)
		check_process(&problems, &notes, pid);
	else
		find_setting_vetoes(&problems, NULL);
	check_proc(&problems, &notes);
	find_surrounding_notes(&notes);

	puts(problems.count ? "\nProblems:" : "\nNo problems found.");
	print_findings(2, &problems);
	if (notes.count)
		puts("\nNotes:");
	print_findings(2, &notes);
	return problems.count ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct verb doctor_verb = {
	.name = "doctor",
	.arguments = "[PID]",
	.summary = "Check the kernel, its settings and a process",
	.help = "Check the kernel, its settings and, given a PID, that process, and say what to\n"
		"change. Exit with 1 if something keeps a profile from working. This works on\n"
		"any kernel, and changes nothing.\n",
	.main = doctor,
};
