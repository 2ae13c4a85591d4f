# SPDX-License-Identifier: GPL-2.0
"""Turns priced blocks into the rows of a profile.

A fault cannot know whether the rest of its block will be used, so only memory that was seen to
be dense gets huge pages at its first touch. All else grows by steps, as under the preset latency.
A region that matches nothing in another run thus costs little time, and no memory.
One that matches other memory could, so a row forces or forbids huge pages only on firm evidence.
There are no eager rows: steps fill a new mapping sooner than populating it does.
"""

from ..costs import Costs
from ..profile import ANYWHERE, Profile, Span
from ..units import (
    BLOCK,
    BLOCK_PAGES,
    CLUSTER,
    CLUSTER_PAGES,
    PAGE,
    exact_size,
    rough_size,
    rough_time,
)
from .density import dense_share, scattered_share
from .memory import Mapping
from .naming import Group, group_mappings, heats_alike
from .usage import Fill, Usage

# What huge pages at faults may add, as a share of the touched memory.
BLOAT_BUDGET = 0.02
# To earn a row, memory must have this share of the touched pages, or that of the TLB misses.
SIGNIFICANT_SIZE, SIGNIFICANT_HEAT = 0.02, 0.2
NO_STALL_LIMIT = "1s"
# As in the preset latency: room for a step, but not for zeroing a whole huge page.
STEP_STALL_NS = 50_000


def proven_fill(group: Group, seen_everything: bool, on_base_pages: bool) -> Fill:
    """The group's fill if a row may rest on it; otherwise PARTIAL, which leaves it to steps."""
    # A guessed length may be that of quite another mapping.
    if group.guessed or not on_base_pages:
        return Fill.PARTIAL
    # Memory that is still filling, or only reserved, must not lose its huge pages for good.
    if group.fill is not Fill.DENSE and not (seen_everything and group.mostly_seen):
        return Fill.PARTIAL
    return group.fill


class RowWriter:
    """For either private mappings or shared objects: no row covers both."""

    def __init__(
        self, profile: Profile, mappings: list[Mapping], costs: Costs, stall_ns: float | None
    ) -> None:
        self._profile, self._mappings, self._costs = profile, mappings, costs
        self._shared = any(mapping.name.kind == "shared" for mapping in mappings)
        self._all = Span("shared") if self._shared else ANYWHERE
        self._noun = "shared memory" if self._shared else "memory"
        self._stall_ns = stall_ns
        self._step_stall_ns = STEP_STALL_NS if stall_ns is None else min(stall_ns, STEP_STALL_NS)
        self._stall = NO_STALL_LIMIT if stall_ns is None else rough_time(stall_ns)
        self._overall = Usage.of(b for mapping in mappings for b in mapping.blocks.values())
        self._fewest_pages = max(BLOCK_PAGES, SIGNIFICANT_SIZE * self._overall.touched)
        groups = group_mappings(mappings, self._overall, "shared" if self._shared else "mmap")
        self._groups = [group for group in groups if self._matters(group.usage)]

    def write(self, seen_everything: bool, on_base_pages: bool) -> None:
        """Unless the program ran on base pages, a resident page may never have been touched."""
        fills = {
            group.span: proven_fill(group, seen_everything, on_base_pages) for group in self._groups
        }
        dense = [group for group in self._groups if fills[group.span] is Fill.DENSE]
        at_fault = self._within_bloat_budget(dense)
        if seen_everything and on_base_pages and self._uniform():
            self._profile.comment(f"All {self._noun} is used alike: {describe(self._overall)}.")
            self._profile.row("huge", self._all, self._benefit(self._overall, BLOCK_PAGES))
            if self._stall_ns is not None:
                self._profile.row("stall", self._all, self._stall)
            for group in self._groups:
                if group.span in at_fault:
                    self._write_density(group.span, dense_share(group))
        else:
            for group in self._groups:
                self._write_group(group, fills[group.span], group.span in at_fault)
            self._write_rest()
        self._write_density(self._all, "auto")

    def _matters(self, usage: Usage) -> bool:
        hot = usage.tlb_ns > SIGNIFICANT_HEAT * self._overall.tlb_ns
        return usage.pages >= (BLOCK_PAGES if hot else self._fewest_pages)

    def _uniform(self) -> bool:
        overall = self._overall
        return (
            overall.untouched <= BLOAT_BUDGET * overall.touched
            and not overall.maybe_huge
            and not any(m.name.length >= BLOCK and not m.blocks for m in self._mappings)
            and all(group.fill in (Fill.DENSE, Fill.PARTIAL) for group in self._groups)
            and heats_alike([group.usage for group in self._groups], overall)
        )

    def _within_bloat_budget(self, dense: list[Group]) -> set[Span]:
        budget, spans = BLOAT_BUDGET * self._overall.touched, set()
        for group in sorted(dense, key=lambda g: g.usage.untouched / g.usage.pages):
            if group.usage.untouched <= budget:
                budget -= group.usage.untouched
                spans.add(group.span)
        return spans

    def _benefit(self, usage: Usage, pages: int) -> str:
        return rough_time(pages * (self._costs.fault_ns + usage.tlb_ns_per_page))

    def _write_group(self, group: Group, fill: Fill, at_fault: bool) -> None:
        profile, span, usage = self._profile, group.span, group.usage
        if fill is Fill.SPARSE:
            waste = rough_size(usage.untouched * PAGE)
            profile.comment(f"Sparse: {describe(usage)}. Huge pages would waste {waste}.")
            profile.row("huge", span, "0")
            # A block that is shared with dense memory would be collapsed for that part's sake.
            profile.row("bloat", span, "0%")
        elif fill is Fill.CLUSTERED:
            profile.comment(f"Used in runs of {rough_size(CLUSTER)} or more: {describe(usage)}.")
            profile.row("huge", span, "0")
            profile.row(f"huge-{exact_size(CLUSTER)}", span, self._benefit(usage, CLUSTER_PAGES))
            profile.row("stall", span, self._stall)
        else:
            share = dense_share(group) if at_fault else scattered_share(group)
            gradual = "Huge as its blocks fill" if self._shared else "Grows by steps"
            kind = "Dense" if at_fault else "Scattered" if share else gradual
            profile.comment(f"{kind}: {describe(usage)}.")
            profile.row("huge", span, self._benefit(usage, BLOCK_PAGES))
            if at_fault:
                profile.row("stall", span, self._stall)
            if share:
                self._write_density(span, share)

    def _write_density(self, span: Span, value: str) -> None:
        # With no time for a step, the row could do nothing.
        if self._step_stall_ns:
            self._profile.row("density", span, value)

    def _write_rest(self) -> None:
        named = {id(block) for group in self._groups for block in group.blocks}
        dense = [b for mapping in self._mappings for b in mapping.blocks.values() if b.dense]
        rest = Usage.of(block for block in dense if id(block) not in named)
        usage = rest if rest.touched >= self._fewest_pages else Usage.of(dense)
        self._profile.comment(f"Any other {self._noun} becomes huge as its blocks fill.")
        self._profile.row("huge", self._all, self._benefit(usage, BLOCK_PAGES))
        self._profile.row("stall", self._all, rough_time(self._step_stall_ns))


def describe(usage: Usage) -> str:
    touched = rough_size(usage.touched * PAGE)
    return f"{touched} touched, {usage.touched / usage.pages:.0%} of its blocks"
