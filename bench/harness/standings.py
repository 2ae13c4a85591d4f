# SPDX-License-Identifier: GPL-2.0
"""Ranks the preset against its rivals over the services, by the medians of their boots."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median

from . import services
from .cases import AUTO, CLEAN, NEVER, Memory, Policy, Workload
from .report import markdown
from .runs import Results

OURS = AUTO.name
BEST_MIX = "best mix"
# In percent: over `never`
TAIL_LIMIT = 10
MEMORY_LIMIT = 5
# Behind the best rival that keeps those limits, and behind any
BEHIND_LIMIT = 3
BEHIND_ANY_LIMIT = 10
# Over each rival, where memory is not clean
LEAD = 5


@dataclass(frozen=True)
class Score:
    """Each is a multiple of `never`'s."""

    time: float
    tail: float
    memory: float
    peak: float

    @property
    def keeps_limits(self) -> bool:
        size = max(self.memory, self.peak)
        return percent(self.tail) <= TAIL_LIMIT and percent(size) <= MEMORY_LIMIT


Place = tuple[Workload, Memory]
# By the policy's name
Standings = dict[Place, dict[str, Score]]


def percent(ratio: float) -> float:
    return round(100 * (ratio - 1), 6)


def _scores(results: Results) -> Standings:
    """Of the places where most policies were measured: `never`, ours and some other"""
    columns = services.TIME, services.TAIL, services.MEMORY, services.PEAK
    medians: dict[Place, dict[Policy, list[float]]] = {}
    for case, boots in results.items():
        if case.workload in services.WORKLOADS and case.policy in services.POLICIES:
            figures = [median(map(column.measure, boots)) for column in columns]
            medians.setdefault((case.workload, case.memory), {})[case.policy] = figures
    judged = [set(each) for each in medians.values() if each.keys() > {NEVER, AUTO}]
    measured = max(judged, key=len, default=set(services.POLICIES))
    return {
        place: {
            policy.name: Score(*(a / b for a, b in zip(each[policy], each[NEVER], strict=True)))
            for policy in services.POLICIES
            if policy in measured
        }
        for place, each in medians.items()
        if each.keys() >= measured
    }


def best_mixes(scores: Standings) -> dict[Workload, str]:
    names = [mix.name for mix in services.MIXES if all(mix.name in s for s in scores.values())]

    def best(workload: Workload) -> str:
        places = [each for (owner, _), each in scores.items() if owner == workload]
        return min(names, key=lambda name: geometric_mean(each[name].time for each in places))

    return {workload: best(workload) for workload, _ in scores if names}


def standings(results: Results) -> Standings:
    scores = _scores(results)
    mixes = best_mixes(scores)
    return {
        (workload, memory): {
            **{rival.name: each[rival.name] for rival in services.RIVALS if rival.name in each},
            **({BEST_MIX: each[mixes[workload]]} if mixes else {}),
            OURS: each[OURS],
        }
        for (workload, memory), each in scores.items()
    }


def _at_most(ratio: float, limit: float) -> str:
    return f"{percent(ratio):+.1f}{' MISSED' if percent(ratio) > limit else ''}"


def _place_row(place: Place, scores: dict[str, Score]) -> list[str]:
    ours = scores[OURS]
    rivals = {name: score for name, score in scores.items() if name != OURS}

    def behind(names: Sequence[str], limit: float) -> str:
        best = min(names, key=lambda name: rivals[name].time)
        return f"{_at_most(ours.time / rivals[best].time, limit)} ({best})"

    return [
        "/".join(each.name for each in place),
        _at_most(ours.tail, TAIL_LIMIT),
        _at_most(ours.memory, MEMORY_LIMIT),
        _at_most(ours.peak, MEMORY_LIMIT),
        behind([name for name, score in rivals.items() if score.keeps_limits], BEHIND_LIMIT),
        behind(list(rivals), BEHIND_ANY_LIMIT),
    ]


def _policy_row(name: str, table: Standings) -> list[str]:
    everywhere = [each[name] for each in table.values()]
    aged = [each for (_, memory), each in table.items() if memory != CLEAN]
    lead = ""
    if aged and name != OURS:
        lead = _at_most(geometric_mean(each[OURS].time / each[name].time for each in aged), -LEAD)
    return [
        name,
        f"{geometric_mean(each.time for each in everywhere):.2f}",
        *(
            f"{geometric_mean(values):.2f} ({max(values):.2f})"
            for values in (
                [each.tail for each in everywhere],
                [each.memory for each in everywhere],
                [each.peak for each in everywhere],
            )
        ),
        f"{sum(each.keeps_limits for each in everywhere)} of {len(everywhere)}",
        lead,
    ]


def sections(results: Results) -> list[str]:
    if not (table := standings(results)):
        return []
    scores = _scores(results)
    mixes = ", ".join(f"{each.name}: {mix}" for each, mix in best_mixes(scores).items())
    by_policy = (
        "Policy",
        "Time",
        "99.9%",
        "Mean memory",
        "Peak memory",
        "Keeps the limits in",
        f"`{OURS}`'s time where memory is not clean, % over (≤ -{LEAD})",
    )
    by_place = (
        f"`{OURS}`, % over",
        f"`never`'s 99.9% (≤ {TAIL_LIMIT})",
        f"Its mean memory (≤ {MEMORY_LIMIT})",
        f"Its peak (≤ {MEMORY_LIMIT})",
        f"The time of the best rival within those (≤ {BEHIND_LIMIT})",
        f"Of any rival (≤ {BEHIND_ANY_LIMIT})",
    )
    return [
        "## Standings",
        "Time is modelled, unless it is from hardware. Cells give the geometric mean, and (the"
        f" worst), as multiples of `never`'s. The best mixes are {mixes or 'not measured'}.",
        markdown(by_policy, [_policy_row(name, table) for name in next(iter(table.values()))]),
        markdown(by_place, [_place_row(*each) for each in scores.items()]),
    ]
