// SPDX-License-Identifier: GPL-2.0
#include "finding.h"
#include "lib/json.h"
#include "lib/text.h"

void print_findings(int indent, const struct findings *findings)
{
	for_each(finding, findings) {
		print_paragraph(indent, "", format("[%s] %s", finding->code, finding->what));
		if (finding->fix)
			print_paragraph(indent + 2, "Fix: ", finding->fix);
	}
}

void json_findings(const char *key, const struct findings *findings)
{
	json_open(key, '[');
	for_each(finding, findings) {
		json_open(NULL, '{');
		json_string("code", finding->code);
		json_string("what", finding->what);
		json_string("fix", finding->fix);
		json_close('}');
	}
	json_close(']');
}
