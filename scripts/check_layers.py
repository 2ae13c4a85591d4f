#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Fail if, by the objects' symbols, a reference goes up a layer or closes a cycle.

Run it in Kbuild's output directory, with the objects that the series adds.
"""

import subprocess
import sys
from graphlib import CycleError, TopologicalSorter

# From the top down. In one layer, a folder may refer to those that follow it.
LAYERS = (
    ("entry", ("mm/estimator_abi/", "mm/estimator_hooks/")),
    ("actions", ("mm/estimator_actions/",)),
    ("decision", ("mm/estimator.o",)),
    ("state", ("mm/estimator_benefits/", "mm/estimator_state/")),
    ("leaves", ("mm/estimator_profile/", "mm/estimator_models/")),
    ("stand-alone", ("mm/fault_trace.o", "mm/mixed_pageblocks")),
)
# Here not even that
APART = ("leaves", "stand-alone")

# For each object, the objects that it refers to, each with one symbol to show for it
Graph = dict[str, dict[str, str]]


def read_graph(objects: list[str]) -> Graph:
    listing = subprocess.check_output(["nm", "-APg", *objects], text=True)
    symbols = [line.replace(":", "", 1).split()[:3] for line in listing.splitlines()]
    homes = {name: path for path, name, kind in symbols if kind != "U"}
    graph: Graph = {path: {} for path in objects}
    for path, name, kind in symbols:
        if kind == "U" and name in homes:
            graph[path][homes[name]] = name
    return graph


def place_of(path: str) -> tuple[int, int]:
    for depth, (_, prefixes) in enumerate(LAYERS):
        for position, prefix in enumerate(prefixes):
            if path.startswith(prefix):
                return depth, position
    sys.exit(f"{path} is in no layer")


def faults(graph: Graph) -> list[str]:
    found = []
    for path, uses in graph.items():
        here = place_of(path)
        for other, symbol in uses.items():
            there = place_of(other)
            layer = LAYERS[there[0]][0]
            if there < here:
                found.append(f"{path} goes up to {other} ({layer}) for {symbol}")
            elif there[0] == here[0] and there != here and layer in APART:
                found.append(f"{path} must not know {other} ({layer}), but uses {symbol}")
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        found.append("a cycle: " + " -> ".join(reversed(error.args[1])))
    return found


if __name__ == "__main__":
    sys.exit("\n".join(faults(read_graph(sys.argv[1:]))) or 0)
