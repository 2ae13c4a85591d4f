#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# The selftests' own scenarios, while a model finds an enormous benefit in everything.

set -e
cbmm model load enormous
trap 'cbmm model unload' EXIT
scenario_test -t small_container -t small_container_eager -t advised_stall
# The fragmented fill was refused its huge pages in spite of this model's price.
grep -q 'reason=no-free-page .*model=enormous' /sys/kernel/debug/cbmm/decisions
