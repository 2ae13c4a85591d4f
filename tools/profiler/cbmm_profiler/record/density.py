# SPDX-License-Identifier: GPL-2.0
"""The share of a block that a group of mappings was seen to touch, where one share tells it."""

from math import ceil

from ..units import BLOCK_PAGES
from .naming import Group
from .usage import FEWEST_SPARSE_BLOCKS

# From 90%, a share would say the opposite.
FULLEST_SCATTERED = 89


def dense_share(group: Group) -> str:
    """Rounded down. At 90% or more, the kernel believes in huge pages from the first touch."""
    return f"{100 * group.usage.touched // group.usage.pages}%"


def scattered_share(group: Group) -> str | None:
    """For blocks that are touched all over and never fill, which the kernel would take for dense.

    It guesses only above the share, so this is the fullest block's and not the mean.
    """
    whole = [block for block in group.blocks if block.pages == BLOCK_PAGES]
    if (
        group.guessed
        or not group.mostly_seen
        or len(whole) < FEWEST_SPARSE_BLOCKS
        or any(block.dense for block in whole)
    ):
        return None
    return f"{min(FULLEST_SCATTERED, ceil(100 * max(b.touched for b in whole) / BLOCK_PAGES))}%"
