# SPDX-License-Identifier: GPL-2.0
"""clear_refs and smaps: needs no privilege, but gives one figure for each VMA."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..memory import Snapshot
from ..processes import OUT_OF_REACH
from ..smaps import parse_vmas, read_smaps
from .base import WINDOW_S, Reading

# To clear_refs, shared memory is a file.
CLEAR_ALL, CLEAR_ANONYMOUS = "1", "2"


class ReferencedTracker:
    description = "the referenced counts of whole VMAs"

    def close(self) -> None:
        """Accessed bits come back by themselves."""

    def watch(self, snapshots: list[Snapshot]) -> Iterator[Reading]:
        cleared = []
        for snapshot in snapshots:
            which = CLEAR_ALL if any(vma.device for vma in snapshot.vmas) else CLEAR_ANONYMOUS
            with suppress(*OUT_OF_REACH):
                Path(f"/proc/{snapshot.pid}/clear_refs").write_text(which)
                cleared.append(snapshot)
        time.sleep(WINDOW_S)
        for snapshot in cleared:
            before = {vma.start: vma.resident for vma in snapshot.vmas}
            devices = {vma.device for vma in snapshot.vmas}
            with suppress(*OUT_OF_REACH):
                for vma in parse_vmas(read_smaps(snapshot.pid), devices):
                    # A first touch is a fault, and says nothing about use.
                    new = max(0, vma.resident - before.get(vma.start, vma.resident))
                    if vma.resident > new:
                        accessed = max(0, vma.referenced - new) / (vma.resident - new)
                        yield Reading(snapshot, vma.start, vma.end, accessed)
