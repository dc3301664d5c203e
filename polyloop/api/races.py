"""The verdict on the races of one nest."""

from __future__ import annotations

from functools import lru_cache

from polyloop.analysis.races import Race, races
from polyloop.api.site import Site, counter_name
from polyloop.errors import Unknown
from polyloop.lift.assume import described
from polyloop.lift.threads import is_threaded, scopes
from polyloop.nest.budget import budget
from polyloop.nest.model import Counter


@lru_cache(maxsize=4)
def judged(site: Site) -> tuple[list[Race], list[str]]:
    """The races, and what the verdict assumes. All that is not modelled comes as a doubt."""
    origin, first = site.region.origin, site.loops()[0][0]
    loop, doubt = Counter(counter_name(first), origin=first.origin), ""
    if not is_threaded(site.around.function, origin):
        return [], []
    try:
        for scope in scopes(site.around, origin):
            try:
                with budget():
                    return races(scope.model, origin, loop), described(scope.model(False).nest)
            except Unknown as unknown:
                doubt = unknown.message
    except Unknown as unknown:
        doubt = unknown.message
    return [Race(loop.name, first.origin.line, "", None, doubt)], []
