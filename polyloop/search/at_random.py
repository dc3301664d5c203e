"""The strategy `random`."""

from __future__ import annotations

from itertools import islice

from polyloop.nest.model import Nest
from polyloop.search.scorer import Scorer
from polyloop.search.space import draws


def at_random(nest: Nest, score: Scorer, budget: int) -> Nest:
    """The best of the schedules that `sample` draws."""
    score(nest)
    for drawn in islice(draws(nest, score.guide.limits.seed, score.guide.face), budget):
        score(drawn)
    return score.best()[0]
