# SPDX-License-Identifier: GPL-2.0
"""The check of the layers, on real objects."""

from checkout import CheckoutTest


class LayersTest(CheckoutTest):
    def check(self, *modules):
        """Each module is a path, and the number of the module that it calls, or None."""
        for number, (path, callee) in enumerate(modules):
            call = "" if callee is None else f"void f{callee}(void); f{callee}();"
            self.write(f"mm/{path}.c", f"void f{number}(void) {{ {call} }}\n")
            self.succeed("gcc", "-c", f"mm/{path}.c", "-o", f"mm/{path}.o")
        objects = (f"mm/{path}.o" for path, _ in modules)
        process = self.execute("scripts/check_layers.py", *objects)
        self.assertEqual(bool(process.returncode), bool(process.stderr))
        return process.stderr

    def test_calls_may_go_down_and_across(self):
        modules = ("estimator_hooks/a", 1), ("estimator_state/b", 2), ("estimator_state/c", None)
        self.assertEqual(self.check(*modules), "")

    def test_call_that_goes_up(self):
        self.assertEqual(
            self.check(("estimator", 1), ("estimator_actions/pool", None)),
            "mm/estimator.o goes up to mm/estimator_actions/pool.o (actions) for f1\n",
        )

    def test_cycle_within_a_layer(self):
        modules = [(f"estimator_actions/{number}", (number + 1) % 3) for number in range(3)]
        self.assertRegex(self.check(*modules), r"^a cycle: (\S+ -> ){3}\S+$")

    def test_leaves_do_not_know_each_other(self):
        profile, models = "estimator_profile/a", "estimator_models/b"
        self.assertIn("must not know", self.check((profile, 1), (models, None)))
        self.assertIn("goes up", self.check((profile, None), (models, 0)))

    def test_file_in_no_layer(self):
        self.assertIn("is in no layer", self.check(("estimator_misc", None)))
