"""The verdict on the races of one nest."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from polyloop.analysis.races import Race, races
from polyloop.errors import Unknown
from polyloop.lift.assume import described
from polyloop.lift.threads import is_threaded, scopes
from polyloop.nest import sets
from polyloop.nest.budget import budget
from polyloop.nest.model import Counter
from polyloop.nest.team import Threads
from polyloop.rewriting.location import Location, counter_name


def _assumed(model: Threads) -> list[str]:
    types = model.nest.types
    for team in model.teams:
        types &= sets.variable(team.size).gt_set(sets.constant(0)).params()
    return described(replace(model.nest, types=types))


@lru_cache(maxsize=4)
def judged(site: Location) -> tuple[list[Race], list[str]]:
    """The races, and what the verdict assumes. All that is not modelled comes as a doubt."""
    origin, first = site.region.origin, site.loops()[0][0]
    loop, doubt = Counter(counter_name(first), origin=first.origin), ""
    if not is_threaded(site.around.function, origin):
        return [], []
    try:
        for scope in scopes(site.around, origin):
            try:
                with budget():
                    return races(scope.model, origin, loop), _assumed(scope.model(False))
            except Unknown as unknown:
                doubt = unknown.message
    except Unknown as unknown:
        doubt = unknown.message
    return [Race(loop.name, first.origin.line, "", None, doubt)], []
