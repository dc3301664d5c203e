"""The strategy `exhaustive`."""

from __future__ import annotations

from polyloop.nest.model import Nest
from polyloop.search.scorer import Rounded, Scorer
from polyloop.search.space import moves


def exhaustive(nest: Nest, score: Scorer, budget: int) -> Nest:
    """Every schedule one move away, then two, and so on to the limit `depth`."""
    score(nest)
    level = [nest]
    for _ in range(score.guide.limits.depth):
        parents, level = sorted(level, key=lambda parent: Rounded(score(parent))), []
        for parent in parents:
            for _, child in moves(parent, score.guide.face):
                if score.is_new(child):
                    score(child)
                    level.append(child)
    return score.best()[0]
