# SPDX-License-Identifier: GPL-2.0
"""Modelled time: instructions, plus the TLB plugin's page walks at a price."""

from dataclasses import dataclass

from .runs import Figures


@dataclass(frozen=True)
class Prices:
    walk_ns: float
    # More, for each step of a walk that misses the core's own caches
    far_step_ns: float

    def of_walks(self, figures: Figures) -> float:
        return self.walk_ns * figures["walks"] + self.far_step_ns * figures["far_steps"]


# From bench/check-model; docs/modelled-time.md names the machine.
PRICES = Prices(walk_ns=15, far_step_ns=77)


def time_ns(figures: Figures) -> float:
    """On a real machine, whose clock has seen the walks, this is just the time."""
    return figures["run_ns"] + (PRICES.of_walks(figures) if "walks" in figures else 0)
