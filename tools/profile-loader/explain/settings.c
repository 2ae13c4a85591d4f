// SPDX-License-Identifier: GPL-2.0
#include "lib/machine.h"
#include "lib/text.h"
#include "settings.h"

static void check_mode(struct findings *findings, const struct profile *profile)
{
	static const char fix[] = "As root: `echo on > " CBMM_SYSFS "/mode`";
	bool has_density = profile && profile_has(profile, PROFILE_DENSITY);
	const char *mode = cbmm_mode() ?: "";

	if (same(mode, "off"))
		add_finding(findings, "mode-off",
			    "CBMM's mode is off, so profiles have no effect. Mappings made meanwhile get no name, and no mmap row will ever match them.",
			    fix);
	if (same(mode, "shadow"))
		add_finding(findings, "mode-shadow",
			    format("CBMM is in shadow mode: it records what it would do, but does none of it.%s",
				   has_density ? " It decides no steps for density rows." : ""),
			    fix);
}

static void check_models(struct findings *findings, const struct profile *profile)
{
	static const struct {
		const char *name;
		enum profile_action serves;
		const char *effect;
	} models[] = {
		{ "huge", PROFILE_HUGE, "huge rows have no effect" },
		{ "prezero", PROFILE_HUGE, "a fault must zero its own huge page" },
		{ "promote", PROFILE_HUGE, "no block is promoted in the background" },
		{ "compact", PROFILE_HUGE, "no huge page is freed by compaction" },
		{ "eager", PROFILE_EAGER, "eager rows have no effect" },
		{ "node", PROFILE_NODE, "node rows have no effect" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		const char *file = format("models/%s", models[i].name);

		if (setting_is_zero(file) && (!profile || profile_has(profile, models[i].serves)))
			add_finding(findings, "model-off",
				    format("The %s model is switched off, so %s.", models[i].name,
					   models[i].effect),
				    format("As root: `echo 1 > " CBMM_SYSFS "/%s`", file));
	}
}

static void check_page_size(struct findings *findings, unsigned int order)
{
	struct thp_setting setting = thp_setting(order);
	const char *size = size_text(order_size(order));

	if (!setting.value)
		add_finding(findings, "sysfs",
			    format("This kernel has no transparent huge pages of %s.", size),
			    "Boot a kernel with CONFIG_TRANSPARENT_HUGEPAGE, with sysfs mounted.");
	else if (same(setting.value, "never"))
		add_finding(findings, "sysfs",
			    format("Pages of %s are set to never in sysfs, which overrules any profile.",
				   size),
			    format("As root: `echo madvise > %s`", setting.file));
}

static bool uses_order(const struct profile *profile, unsigned int order)
{
	if (!profile)
		return order == pmd_order();
	for_each(row, &profile->rows)
		if (row->is.action == PROFILE_HUGE && row->is.order == order && row->is.ns)
			return true;
	return false;
}

void find_setting_vetoes(struct findings *findings, const struct profile *profile)
{
	if (!kernel_has_cbmm())
		add_finding(findings, "no-cbmm", "This kernel has no CBMM, so it takes no profiles.",
			    "Boot a kernel with the CBMM patches and CONFIG_CBMM=y.");
	check_mode(findings, profile);
	check_models(findings, profile);
	for (unsigned int order = 0; order <= pmd_order(); order++)
		if (uses_order(profile, order))
			check_page_size(findings, order);
}

void warn_of_settings(const struct profile *profile)
{
	struct findings findings = {};

	if (profile->rows.count)
		find_setting_vetoes(&findings, profile);
	for_each(finding, &findings)
		warn("%s %s", finding->what, finding->fix);
}
