// SPDX-License-Identifier: GPL-2.0
/* Loading, listing and unloading, and what is refused. */
#include "model.h"

MODEL_FIXTURE(loader)

TEST_F(loader, model_outlives_the_command_until_it_is_unloaded)
{
	load(WORTHLESS);
	EXPECT_STREQ("No BPF model is loaded. exit=0", cbmm("model list"));
	EXPECT_FALSE(gets_huge_page());

	EXPECT_STREQ("exit=0", cbmm("model load /usr/local/share/cbmm/models/absurd.bpf.o"));
	settle();
	EXPECT_STREQ("absurd: fault, collapse exit=0", cbmm("model list"));
	EXPECT_TRUE(gets_huge_page());

	EXPECT_STREQ("exit=0", cbmm("model unload"));
	EXPECT_FALSE(gets_huge_page());
	EXPECT_STREQ("cbmm: no BPF model is loaded exit=1", cbmm("model unload"));
}

TEST_F(loader, second_model_is_refused)
{
	model("load absurd");
	EXPECT_SAYS(cbmm("model load trivial"), "the model \"absurd\" is already loaded");
	load(WORTHLESS);
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(loader, writing_anything_but_the_price_is_refused)
{
	static const char * const names[] = { "input", "share", "process", "cast" };

	load(WORTHLESS);
	for (int i = 0; i < ARRAY_SIZE(names); i++) {
		const char *output = cbmm(text("model load writes_%s", names[i]));

		/* Newer kernels refuse the cast themselves. */
		if (!strstr(output, "untrusted_ptr") || !strstr(output, "only read is supported"))
			EXPECT_SAYS(output, "a CBMM model may write only the cost and the benefit");
		EXPECT_SAYS(output, "verifier refused it, for the reason above; nothing was changed exit=1");
		EXPECT_STREQ("", read_text(CBMM "bpf_model"));
		EXPECT_FALSE(gets_huge_page());
	}
}

TEST_F(loader, what_is_not_a_model_is_refused)
{
	load(WORTHLESS);
	write_profile(CARELESS);
	EXPECT_SAYS(cbmm("model load misnamed"), "and not \"builtin\"; nothing was changed exit=1");
	EXPECT_SAYS(cbmm("model load " PROFILE), "not a compiled BPF model");
	EXPECT_SAYS(cbmm("model load absent"), "absent: no such file or model");
	EXPECT_SAYS(cbmm("model load ./absent"), "./absent: No such file or directory exit=1");
	EXPECT_SAYS(cbmm("model load"), "load takes 1 argument");
	EXPECT_SAYS(cbmm("model lode x"), "unknown action \"lode\"");
	EXPECT_FALSE(gets_huge_page());
}

TEST_F(loader, only_root_loads)
{
	load(WORTHLESS);
	drop_root();
	EXPECT_SAYS(cbmm("model load absurd"), "needs root exit=1");
	EXPECT_FALSE(gets_huge_page());
}

TEST_F(loader, only_root_unloads)
{
	load(WORTHLESS);
	model("load absurd");
	drop_root();
	EXPECT_SAYS(cbmm("model unload"), "only root can examine or change it exit=1");
	EXPECT_TRUE(gets_huge_page());
}

TEST_F(loader, decisions_name_the_model_that_priced_them)
{
	model("load trivial");
	load(CARELESS "eager,mmap:%zu,,,100%%", 3 * PAGE);
	map(3 * PAGE);
	EXPECT_TRUE(gets_huge_page());
	EXPECT_GT(own_decisions("point=fault verdict=grant benefit=10000000 model=trivial", NULL), 0);
	/* It has no callback for these. */
	EXPECT_GT(own_decisions("point=eager verdict=grant model=builtin", NULL), 0);
	EXPECT_SAYS(why(), "by the BPF model \"trivial\"");
}

TEST_F(loader, why_explains_a_process_without_a_profile)
{
	const char *output;

	model("load headroom");
	model("add " CGROUPS "main 0");
	EXPECT_TRUE(gets_huge_page());
	output = why();
	EXPECT_SAYS(output, "The BPF model \"headroom\" governs the process");
	EXPECT_SAYS(output, "by the BPF model \"headroom\"");
	EXPECT_OMITS(output, "usual THP settings");
}

TEST_HARNESS_MAIN
