# SPDX-License-Identifier: GPL-2.0
"""Is the gain that a profile promises an upper bound, and a close one for random access?

Arguments: the sizes to try, in MiB.
"""

import re
import sys
from statistics import median

from .workload import run_workload

SIZES_MIB = (256, 1024)
# Enough loads for a run of a second or two.
LOADS = {"random": 6e6, "independent": 8e7, "strided": 1.2e8, "sequential": 4e8}
REPEATS = 5
CLOSE = 3


def promised_s(profile: str) -> tuple[float, float]:
    words = profile.replace("\n# ", " ")
    match = re.search(r"at most ([\d.]+) s of TLB misses and ([\d.]+) s of page faults", words)
    assert match, profile
    return float(match[1]), float(match[2])


def main() -> int:
    print("MiB pattern base_s tlb_gain_s tlb_bound_s ratio whole_gain_s whole_bound_s ratio")
    missed = False
    for size in map(int, sys.argv[1:] or SIZES_MIB):
        for pattern, loads in LOADS.items():
            arguments = ["-p", pattern, "-n", str(loads), f"hot:{size}"]
            tlb_bound, fault_bound = promised_s(run_workload(arguments, recorded=True).profile)
            pairs = [
                (run_workload(arguments), run_workload(["-H", *arguments])) for _ in range(REPEATS)
            ]
            tlb_gain = median(base.use_s - huge.use_s for base, huge in pairs)
            whole_gain = median(base.cpu_s - huge.cpu_s for base, huge in pairs)
            cells = [f"{size} {pattern} {median(base.cpu_s for base, _ in pairs):.2f}"]
            for gain, bound in ((tlb_gain, tlb_bound), (whole_gain, tlb_bound + fault_bound)):
                cells.append(
                    f"{gain:.2f} {bound:.2f} " + (f"{bound / gain:.1f}" if gain > 0 else "-")
                )
                loose = pattern in ("random", "independent") and bound > CLOSE * gain
                if gain > bound or loose:
                    missed = True
                    cells.append("MISSED")
            print(*cells, flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
