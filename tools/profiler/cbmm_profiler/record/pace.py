# SPDX-License-Identifier: GPL-2.0
"""When to sample: often enough to see what the memory does, seldom enough to cost little."""

from typing import NamedTuple

from ..units import BLOCK

# The share of the time that sampling may take, while memory is steady and while it changes.
STEADY_DUTY, CHANGING_DUTY = 0.005, 0.02
CHANGE = 0.05
# Memory that has just stopped growing is the most worth seeing, and the run may soon end.
SAMPLES_OUT_OF_TURN = 3


class Size(NamedTuple):
    """In bytes. Sparse memory shows in what is mapped, and hardly in what is resident."""

    mapped: int = 0
    resident: int = 0

    def exceeds(self, other: "Size") -> bool:
        slack = max(BLOCK, CHANGE * other.resident)
        return self.mapped > other.mapped + slack or self.resident > other.resident + slack


class Pace:
    def __init__(self, interval_s: float | None) -> None:
        self._interval_s = interval_s
        self._spare_samples = SAMPLES_OUT_OF_TURN
        self._polled = self._sampled = Size()
        self._cost_s = 0.0
        self._steady = self._saw_steady = False
        # Whether the memory has grown since it was last seen.
        self.behind = False

    def due(self, size: Size, waited_s: float) -> bool:
        self._steady, self._polled = size == self._polled, size
        grown = size.exceeds(self._sampled)
        self.behind |= grown
        duty = CHANGING_DUTY if grown or self._sampled.exceeds(size) else STEADY_DUTY
        if waited_s >= (self._interval_s or self._cost_s / duty):
            return True
        if self._steady and self._spare_samples and (grown or not self._saw_steady):
            self._spare_samples -= 1
            return True
        return False

    def sampled(self, cost_s: float) -> None:
        self._sampled, self._cost_s, self.behind = self._polled, cost_s, False
        self._saw_steady = self._steady
