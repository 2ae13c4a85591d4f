// SPDX-License-Identifier: GPL-2.0
#include "lib/machine.h"
#include "lib/text.h"
#include "settings.h"

static void check_mode(struct findings *findings, const struct profile *profile)
{
	static const char fix[] = "As root: `echo on > " CBMM_SYSFS "/mode`";
	bool has_density = profile && profile_has_for(profile, PROFILE_DENSITY, false);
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
		if (row->is.action == PROFILE_HUGE && row->is.order == order && row->is.ns &&
		    !is_shared(row))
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

void find_shmem_veto(struct findings *findings, const char *what, const struct shmem_mount *mount,
		     bool sysv)
{
	struct thp_setting setting = shmem_setting(mount, sysv);

	/* A kernel without the setting has no huge pages at all, which is reported elsewhere. */
	if (!setting.value || !forbids_huge_pages(setting))
		return;
	if (setting.file)
		add_finding(findings, "shmem-enabled",
			    format("%s gets no huge pages under any profile, since %s is %s.", what,
				   after(setting.file, THP_SYSFS "/"), setting.value),
			    format("As root: `echo advise > %s`", setting.file));
	else
		add_finding(findings, "tmpfs-mount",
			    format("%s gets no huge pages under any profile, since the tmpfs on %s has huge=never, the default.",
				   what, mount->path),
			    format("As root, where that is mounted: `mount -o remount,huge=advise %s`",
				   mount->path));
}

/* A row such as the preset auto's is for whatever there may be, and would warn on most machines. */
static bool counts_on_shared_memory(const struct profile *profile)
{
	for_each(row, &profile->rows)
		if (is_shared(row) && row->is.action == PROFILE_HUGE && row->is.ns &&
		    !(row->is.learned && names_all_shared(row)))
			return true;
	return false;
}

/* A row does not say which mount it is meant for, so any that allows huge pages will do. */
static bool some_mount_allows_huge_pages(void)
{
	struct shmem_mounts mounts = shmem_mounts();

	for_each(mount, &mounts)
		if (!forbids_huge_pages(shmem_setting(mount, false)) ||
		    !forbids_huge_pages(shmem_setting(mount, true)))
			return true;
	return false;
}

void warn_of_settings(const struct profile *profile)
{
	struct findings findings = {};

	if (profile->rows.count)
		find_setting_vetoes(&findings, profile);
	if (counts_on_shared_memory(profile) && !some_mount_allows_huge_pages())
		find_shmem_veto(&findings, "Shared memory", NULL, false);
	for_each(finding, &findings)
		warn("%s %s", finding->what, finding->fix);
}
