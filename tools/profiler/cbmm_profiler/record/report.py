# SPDX-License-Identifier: GPL-2.0
"""Writes a recording up as a profile, with comments on its making and on what to expect."""

import os
import time
from typing import NamedTuple

from ..costs import Costs
from ..profile import ANYWHERE, Profile
from ..units import BLOCK_PAGES, NS_PER_S, PAGE, rough_size, rough_time
from .memory import Block, Mapping, Program, shared_mappings
from .rows import RowWriter
from .sampler import Recording
from .usage import Fill, Usage
from .zones import find_zones

# An executable with less than this share of the largest one's memory is taken for a helper.
MAIN_PROGRAM_SHARE = 0.1
WORTHWHILE_GAIN = 0.01
LONGEST_DESCRIPTION = 400


class Method(NamedTuple):
    subject: str
    tracker: str
    costs: Costs
    # The PMU events that were sampled, if any.
    miss_events: str | None


def main_programs(recording: Recording) -> list[Program]:
    largest = max(program.peak_resident for program in recording.programs)
    executables = {
        program.executable
        for program in recording.programs
        if program.peak_resident >= MAIN_PROGRAM_SHARE * largest
    }
    return [program for program in recording.programs if program.executable in executables]


def private_mappings(programs: list[Program]) -> list[Mapping]:
    return [mapping for program in programs for mapping in program.private_mappings()]


def blocks_of(mappings: list[Mapping]) -> list[Block]:
    return [block for mapping in mappings for block in mapping.blocks.values()]


def expectation(programs: list[Program], method: Method) -> str:
    zones = [zone for mapping in private_mappings(programs) for zone in find_zones([mapping])]
    clustered = [zone for zone in zones if Usage.of(zone.blocks).fill is Fill.CLUSTERED]
    private = blocks_of(private_mappings([program for program in programs if program.dense_blocks]))
    shared = [block for block in blocks_of(shared_mappings(programs)) if block.pages == BLOCK_PAGES]
    large = [block for block in private + shared if block.dense]
    usage = Usage.of(large + [b for zone in clustered for b in zone.blocks if not b.dense])
    if not usage.touched:
        return "Huge pages will not help: no block of memory was 90% touched."
    fault_ns = usage.touched * method.costs.fault_ns
    cpu_ns = sum(program.user_ns + program.system_ns for program in programs)
    gain = (
        f"{'about' if method.miss_events else 'at most'} {usage.tlb_ns / NS_PER_S:.3f} s of TLB"
        f" misses and {fault_ns / NS_PER_S:.3f} s of page faults, in {cpu_ns / NS_PER_S:.2f} s of"
        f" CPU time, from large pages on {rough_size(usage.touched * PAGE)}."
    )
    if usage.tlb_ns + fault_ns < WORTHWHILE_GAIN * cpu_ns:
        return f"Huge pages will not help noticeably: they would save {gain}"
    if method.miss_events:
        return f"Expected gain: {gain}"
    return (
        f"Expected gain: {gain} This is an upper bound: without a PMU, sequential access, which"
        " gains little, looks the same as random access."
    )


def provenance(recording: Recording, programs: list[Program], method: Method) -> list[str]:
    system, costs, subject = os.uname(), method.costs, method.subject
    if len(subject) > LONGEST_DESCRIPTION:
        subject = subject[:LONGEST_DESCRIPTION] + "..."
    mappings = private_mappings(programs)
    guessed = Usage.of(blocks_of([mapping for mapping in mappings if mapping.guessed]))
    everything = Usage.of(blocks_of(mappings))
    lines = [
        f"Recorded from: {subject}",
        f"{time.strftime('%Y-%m-%d')}, Linux {system.release} {system.machine}."
        f" {recording.samples} samples in {recording.elapsed_s:.1f} s;"
        f" {rough_size(recording.peak_resident)} of anonymous memory at the peak.",
        f"Method: pagemap, {method.tracker}"
        + (f", and TLB misses from {method.miss_events}." if method.miss_events else "."),
        (f"Costs measured over {rough_size(costs.tested)}:" if costs.tested else "Costs assumed:")
        + f" {rough_time(costs.fault_ns)} a fault, {rough_time(costs.miss_ns)} a TLB miss,"
        f" at most {costs.tlb_share:.0%} of user time in misses.",
    ]
    if 2 * guessed.touched > everything.touched:
        lines.append(
            "The kernel did not name the mappings, so their lengths are guessed from VMAs, and"
            " they all grow by steps. Recording a command on a CBMM kernel is exact."
        )
    if recording.attached:
        lines.append(
            "The process ran already, so a resident page may never have been touched. All of its"
            " memory grows by steps."
        )
    if recording.incomplete:
        lines.append("The memory grew after the last sample. A shorter --interval would see more.")
    if everything.maybe_huge:
        lines.append("Some memory was huge already, which hides how much of it is used.")
    return lines


def make_profile(
    recording: Recording, method: Method, stall_ns: float | None
) -> tuple[Profile, str]:
    """The profile, and the sentence in it on what to expect."""
    programs, profile = main_programs(recording), Profile()
    verdict = expectation(programs, method)
    for line in (*provenance(recording, programs, method), verdict):
        profile.comment(line)

    profile.executables(sorted({program.executable for program in programs}))

    def write_rows(mappings: list[Mapping]) -> None:
        writer = RowWriter(profile, mappings, method.costs, stall_ns)
        writer.write(seen_everything=not recording.incomplete, on_base_pages=not recording.attached)

    if blocks_of(private := private_mappings(programs)):
        write_rows(private)
    else:
        profile.row("huge", ANYWHERE, "0")
    if shared := shared_mappings(programs):
        profile.comment(
            'Shared memory needs "advise" in shmem_enabled, or huge=advise on its tmpfs mount.'
        )
        write_rows(shared)
    return profile, verdict
