# SPDX-License-Identifier: GPL-2.0
"""Preparing, configuring, refreshing and exporting, on a toy kernel."""

import os
import shutil

from checkout import CheckoutTest

# Its Kconfig knows every option but CONFIG_UNKNOWN, and it logs the objects asked for.
TOY_KERNEL = {
    "Makefile": """\
VERSION = 6
PATCHLEVEL = 12
SUBLEVEL = 1
tinyconfig: ; : >$(O)/.config
olddefconfig: ; sed -i /UNKNOWN/d $(O)/.config
bzImage: ; mkdir -p $(O)/arch/x86/boot && cat mm/memory.c >$(O)/arch/x86/boot/$@
%.o: ; echo $@ >>$(O)/objects
""",
    "Kbuild": "obj-y += mm/\n",
    ".gitignore": "/*\n",
    "README": "Linux\n",
    "mm/Makefile": "obj-y += memory.o slab.o\nobj-$(CONFIG_CBMM) += estimator.o\n",
    "mm/memory.c": "memory\n",
    "mm/slab.c": "slab\n",
    "scripts/kconfig/merge_config.sh": '#!/bin/sh\nshift 2\ncat "$@" >>.config\n',
}
HOOK = "mm-add-a-hook.patch"
LONG_SUBJECT = "mm: add the estimator, with a subject so long that a mail header must fold it"


class ToyKernelTest(CheckoutTest):
    def setUp(self):
        super().setUp()
        for path, text in TOY_KERNEL.items():
            self.write(f"../linux/{path}", text)
        self.write("configs/common.config", "CONFIG_SMP=y\n")
        self.write("configs/linux-6.12.config", "")
        self.write("configs/x86_64.config", "# CONFIG_VT is not set\n")
        self.write("configs/cbmm.config", "CONFIG_CBMM=y\n")
        self.write("README.md", "CBMM\n")
        self.make("tree", "LINUX_SRC=../linux")

    def git(self, *arguments, cwd="build/linux"):
        identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.org"]
        return self.succeed("git", *identity, *arguments, cwd=cwd)

    def commit(self, subject, path=None, text=None):
        if path:
            self.write(f"build/linux/{path}", text)
        self.git("commit", "--allow-empty", "-am", f"{subject}\n\nWhy.")

    def add_hook(self):
        self.commit("mm: add a hook", "mm/memory.c", "memory\nhook\n")
        self.make("refresh")

    def own(self, *paths):
        self.write("patches/series", self.read("patches/series") + "\t" + "\n\t".join(paths))

    def change_patch(self):
        path = f"patches/6.12/{HOOK}"
        self.write(path, self.read(path).replace("+hook", "+pulled"))

    def mtime(self, path):
        return (self.root / path).stat().st_mtime_ns

    def age(self, *paths):
        for path in paths:
            os.utime(self.root / path, ns=(0, 0))


class Sources(ToyKernelTest):
    def test_tarball(self):
        self.succeed("tar", "-czf", "linux.tar.gz", "linux", cwd="..")
        self.make("tree", "BUILD=other", "LINUX_SRC=../linux.tar.gz")
        self.assertEqual(self.git("log", "--format=%s", cwd="other/linux"), "Linux 6.12.1\n")

    def test_wrong_source_is_refused(self):
        self.make_fails("another source", "tree", "LINUX_SRC=../elsewhere")
        self.make_fails("does not exist", "tree", "BUILD=other", "LINUX_SRC=../elsewhere")
        self.write("../linux/Makefile", "VERSION = 6\nPATCHLEVEL = 1\nSUBLEVEL = 2\n")
        self.make_fails("not Linux 6.12", "tree", "BUILD=other", "LINUX_SRC=../linux")
        self.assertFalse((self.root / "other/linux-stock").exists())


class NewFiles(ToyKernelTest):
    def test_copies_follow_the_repository(self):
        for name in ("same", "changed", "removed"):
            self.write(f"mm/{name}.c", "old\n")
        self.make("tree")
        self.age("build/linux/mm/same.c")
        self.write("mm/same.c", "old\n")
        self.write("mm/changed.c", "new\n")
        (self.root / "mm/removed.c").unlink()
        self.make("tree")
        self.assertEqual(self.mtime("build/linux/mm/same.c"), 0)
        self.assertEqual(self.read("build/linux/mm/changed.c"), "new\n")
        self.assertFalse((self.root / "build/linux/mm/removed.c").exists())
        self.assertEqual(self.read("build/linux/Makefile"), TOY_KERNEL["Makefile"])

    def test_edited_copy_is_kept(self):
        self.write("mm/estimator.c", "old\n")
        self.make("tree")
        self.write("build/linux/mm/estimator.c", "edited\n")
        self.make_fails("is a copy", "tree")
        self.assertEqual(self.read("build/linux/mm/estimator.c"), "edited\n")

    def test_kernel_file_cannot_be_overlaid(self):
        self.write("mm/slab.c", "ours\n")
        self.make_fails("exists in Linux", "tree")


class Patches(ToyKernelTest):
    def test_changed_patch_touches_only_its_files(self):
        self.commit("mm: edit slab", "mm/slab.c", "edited\n")
        self.add_hook()
        self.write("build/linux/README", "uncommitted\n")
        self.age("build/linux/mm/slab.c")
        self.change_patch()
        self.make("tree")
        self.assertEqual(self.read("build/linux/mm/memory.c"), "memory\npulled\n")
        self.assertEqual(self.read("build/linux/README"), "uncommitted\n")
        self.assertEqual(self.mtime("build/linux/mm/slab.c"), 0)

    def test_changed_patch_spares_uncommitted_edits(self):
        self.add_hook()
        self.write("build/linux/mm/memory.c", "mine\n")
        self.change_patch()
        self.make_fails("git stash", "tree")
        self.assertEqual(self.read("build/linux/mm/memory.c"), "mine\n")

    def test_changes_on_both_sides_are_kept(self):
        self.add_hook()
        self.commit("mm: mine", "mm/slab.c", "mine\n")
        self.change_patch()
        self.make_fails("both patches/ and the commits", "tree")
        self.make_fails("FORCE=1", "refresh")
        self.assertEqual(self.read("build/linux/mm/slab.c"), "mine\n")
        self.assertIn("+pulled", self.read(f"patches/6.12/{HOOK}"))
        self.make("refresh", "FORCE=1")
        self.assertIn("+mine", self.read("patches/6.12/mm-mine.patch"))

    def test_patch_that_does_not_apply(self):
        self.add_hook()
        self.write("../linux/mm/memory.c", "rewritten\n")
        self.make_fails(f"{HOOK} does not apply", "tree", "BUILD=other", "LINUX_SRC=../linux")

    def test_reworded_commit_keeps_its_files(self):
        self.add_hook()
        self.write("mm/estimator.c", "new\n")
        self.make_fails("\tmm/estimator.c", "refresh")
        self.own("mm/estimator.c")
        self.git("commit", "--amend", "-m", "mm: reworded")
        self.make("refresh")
        self.assertIn("mm-reworded.patch\n\tmm/estimator.c\n", self.read("patches/series"))
        self.assertFalse((self.root / "patches" / HOOK).exists())

    def test_commit_that_adds_a_file_is_refused(self):
        self.write("build/linux/mm/stray.c", "stray\n")
        self.git("add", "-f", "mm/stray.c")
        self.commit("mm: stray")
        self.make_fails("mm/stray.c", "refresh")

    def test_round_trip(self):
        self.add_hook()
        self.commit(LONG_SUBJECT)
        self.make("refresh")
        self.write("mm/models/huge.c", "model\n")
        self.write("tests/kselftest/run.sh", "#!/bin/sh\n")
        self.own("mm/models/", "tests/kselftest")
        self.write("patches/cover-letter", "mm: the series\n\nWhat it is for.\n")
        patches = {path: path.read_text() for path in self.root.glob("patches/*/*.patch")}

        shutil.rmtree(self.root / "build")
        self.make("series", "refresh", "LINUX_SRC=../linux")
        self.assertEqual({path: path.read_text() for path in patches}, patches)
        letter = self.read("build/series/0000-cover-letter.eml")
        self.assertIn("Subject: [PATCH 0/2] mm: the series\n", letter)
        self.assertIn("From: Dev <dev@example.org>\n", letter)
        self.assertIn("\nWhat it is for.\n", letter)

        for command in (["init"], ["add", "-f", "."], ["commit", "-m", "Linux"]):
            self.git(*command, cwd="../linux")
        self.git("am", *sorted(self.root.glob("build/series/*.patch")), cwd="../linux")
        self.assertEqual(
            self.git("show", "--format=%an: %B", "--name-only", cwd="../linux").split("\n"),
            [f"Dev: {LONG_SUBJECT}", "", "Why.", "", ""]
            + ["mm/models/huge.c", "tools/testing/selftests/cbmm/run.sh", ""],
        )
        self.succeed("diff", "-r", "-x", ".git", "../linux", "build/linux")
        self.succeed("../linux/tools/testing/selftests/cbmm/run.sh")


class SecondBase(ToyKernelTest):
    NEW = "BASE=7.3"
    NEW_TREE = "build/7.3/linux"

    def setUp(self):
        super().setUp()
        self.write("mm/old.c", "old\n")
        self.write("mm/estimator.c", "old_only();\nold_name(old_names);\n")
        self.write("patches/cover-letter", "Subject\n\nText\n")
        self.write("patches/6.12/mm/core.h", "six\n")
        self.write("patches/7.3/mm/core.h", "seven\n")
        self.commit("mm: add a hook", "mm/memory.c", "memory\nhook\n")
        self.execute("make", "refresh")
        self.own("mm/estimator.c", "patches/6.12/mm", "patches/7.3/mm")
        self.commit("mm: mend what only the old one lacks")
        self.execute("make", "refresh")
        self.own("mm/old.c", "mm/estimator.c old_only")
        self.write("patches/7.3/renames", "# A comment\nold_name\t\tnew_name\n")

        shutil.copytree(self.root / "../linux", self.root / "../newer")
        self.write("../newer/Makefile", "VERSION = 7\nPATCHLEVEL = 3\nSUBLEVEL = 2\n")
        self.write("../newer/mm/memory.c", "moved\n")
        self.write("patches/7.3/without", "mm-mend-what-only-the-old-one-lacks.patch\n")
        self.make_fails(f"{HOOK}, which does not exist", "tree", self.NEW, "LINUX_SRC=../newer")
        self.write(f"{self.NEW_TREE}/mm/memory.c", "moved\nhook\n")
        self.git("commit", "-am", "mm: add a hook", cwd=self.NEW_TREE)
        self.make("refresh", self.NEW, "FORCE=1")

    def exported(self, base, build):
        self.make("series", f"BASE={base}")
        return "".join(path.read_text() for path in (self.root / build).glob("series/*.patch"))

    def test_neither_series_holds_a_trace_of_the_other(self):
        old, new = self.exported("6.12", "build"), self.exported("7.3", "build/7.3")
        for text in "+six", "+old_only();", "+old_name(old_names);", "mm/old.c":
            self.assertIn(text, old)
            self.assertNotIn(text, new)
        for text in "+seven", "+new_name(old_names);", " moved":
            self.assertIn(text, new)
            self.assertNotIn(text, old)

    def test_the_tree_has_what_the_series_has(self):
        self.make("tree", self.NEW)
        self.assertEqual(self.read(f"{self.NEW_TREE}/mm/estimator.c"), "new_name(old_names);\n")
        self.assertEqual(self.read(f"{self.NEW_TREE}/mm/core.h"), "seven\n")
        self.assertFalse((self.root / self.NEW_TREE / "mm/old.c").exists())

    def test_a_refresh_keeps_what_the_other_base_needs(self):
        self.git("commit", "--allow-empty", "-m", "mm: only the new one", cwd=self.NEW_TREE)
        self.make("refresh", self.NEW)
        series = self.read("patches/series")
        self.assertIn("lacks.patch\n\tmm/old.c\n", series)
        self.write("patches/6.12/without", "mm-only-the-new-one.patch\n")
        self.make("refresh")
        self.assertEqual(self.read("patches/series"), series)

    def test_a_subject_that_one_base_rewords_keeps_its_files_in_both(self):
        self.git("commit", "--amend", "-m", "mm: reworded", cwd=self.NEW_TREE)
        self.make("refresh", self.NEW)
        self.make_fails("list it in patches/6.12/without", "tree")
        self.write("patches/6.12/without", "mm-reworded.patch\n")
        self.write("patches/7.3/without", self.read("patches/7.3/without") + HOOK)
        for base, build in ("6.12", "build"), ("7.3", "build/7.3"):
            self.assertIn("b/mm/estimator.c", self.exported(base, build))

    def test_mistakes_are_named(self):
        self.make_fails("unknown base '7.4': use one of 6.12 7.3", "tree", "BASE=7.4")
        self.make_fails("holds Linux 6.12.1, but BASE is 7.3", "tree", self.NEW, "BUILD=build")
        self.write("patches/7.3/renames", "old_name new_name\n")
        self.make_fails("expected a name, tabs and another name", "tree", self.NEW)


class GrowingFiles(ToyKernelTest):
    EARLY = """\
/* The core */
#include "core.h"

static int counts[] = {
\tCOUNT(a, 1),
\tCOUNT(b, 2),
};

void run(void)
{
\tfirst();
\tlast();
}
"""
    WHOLE = """\
/* The core */
#include "core.h"
#include "pool.h"

static int counts[] = {
\tCOUNT(a, 1),
\tCOUNT(pool,
\t      3),
\tCOUNT(b, 2),
};

/* Why it is filled */
static void fill_pool(int one,
\t\t      int two)
{
\tif (one)
\t\tgoto out;

out:
\ttwo();
}

void run(void)
{
\tfirst();
\t/* Why here */
\tif (wanted() &&
\t    allowed())
\t\tfill_pool(1, 2);
\tif (pool_is_full()) {
\t\tone();
\t\ttwo();
\t}
\tlast();
}
"""

    def setUp(self):
        super().setUp()
        self.write("patches/cover-letter", "Subject\n\nText\n")
        self.write("mm/cbmm/Makefile", "obj-y += core.o\nobj-y += pool.o\n")
        self.write("mm/cbmm/core.c", self.WHOLE)
        for name in "core.h", "pool.c", "pool.h":
            self.write(f"mm/cbmm/{name}", "/* New */\n")
        self.commit("mm: add the core")
        self.commit("mm: add a pool", "mm/memory.c", "memory\npool\n")
        self.claim("pool[_,(]")

    def claim(self, pattern):
        pool = ["mm/cbmm/pool.c", "mm/cbmm/pool.h", f"mm/cbmm/core.c {pattern}"]
        series = ["mm-add-the-core.patch", "\tmm/cbmm", "mm-add-a-pool.patch"]
        self.write("patches/series", "\n".join(series + [f"\t{line}" for line in pool]) + "\n")
        self.make("refresh", "FORCE=1")

    def test_file_grows_with_the_patch_that_claims_its_lines(self):
        self.make("series")
        self.assertEqual(self.git("show", "cbmm-series^:mm/cbmm/core.c"), self.EARLY)
        self.assertEqual(self.git("show", "cbmm-series^:mm/cbmm/Makefile"), "obj-y += core.o\n")
        self.assertEqual(self.git("show", "cbmm-series:mm/cbmm/core.c"), self.WHOLE)

    def test_claim_that_matches_nothing(self):
        self.claim("no such line")
        self.make_fails("no 'no such line' in mm/cbmm/core.c", "series")

    def test_one_patch_alone(self):
        self.make("series", "ONLY=core")
        exported = [path.name for path in (self.root / "build/series").iterdir()]
        self.assertEqual(exported, ["0001-mm-add-the-core.patch"])
        self.assertEqual(self.git("show", "cbmm-series:mm/cbmm/core.c"), self.EARLY)
        self.make_fails("no patch in patches/series has 'typo'", "series", "ONLY=typo")


class Building(ToyKernelTest):
    CONFIG = "build/x86_64/kernel-test/.config"

    def test_uncommitted_edit_is_built_but_not_in_stock(self):
        self.write("build/linux/mm/memory.c", "edited\n")
        self.assertEqual(self.read(self.make("kernel", "image_name").strip()), "edited\n")
        stock = self.make("kernel", "image_name", "FLAVOR=stock").strip()
        self.assertEqual(self.read(stock), "memory\n")
        self.assertNotIn("CBMM", self.read("build/x86_64/kernel-stock/.config"))

    def test_config_is_written_only_when_it_changes(self):
        self.make("kernel")
        self.age(self.CONFIG)
        self.write("mm/Kconfig.cbmm", "reworded help\n")
        self.make("kernel")
        self.assertEqual(self.mtime(self.CONFIG), 0)
        self.write("configs/cbmm.config", "CONFIG_MORE=y\n")
        self.make("kernel")
        self.assertIn("CONFIG_MORE=y", self.read(self.CONFIG))

    def test_line_that_misses_the_config_fails_every_time(self):
        for line in ("CONFIG_UNKNOWN=y", "# CONFIG_SMP is not set"):
            self.write("configs/cbmm.config", f"{line}\n")
            self.make_fails(f"\t{line}", "kernel")
            self.make_fails(f"\t{line}", "kernel")

    def test_unknown_flavour(self):
        self.make_fails("unknown flavour", "image_name", "FLAVOR=fast")

    def test_variants_compile_what_is_ours_and_configured(self):
        self.write("mm/estimator.c", "new\n")
        self.write("build/linux/mm/memory.c", "edited\n")
        self.write("configs/variants/x86_64-on.config", "CONFIG_CBMM=y\n")
        self.write("configs/variants/x86_64-off.config", "CONFIG_CBMM=n\n")
        self.make("variants")
        objects = "build/x86_64/kernel-x86_64-{}/objects".format
        self.assertCountEqual(self.read(objects("on")).split(), ["mm/estimator.o", "mm/memory.o"])
        self.assertEqual(self.read(objects("off")), "mm/memory.o\n")
