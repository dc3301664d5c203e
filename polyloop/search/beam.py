"""The strategy `beam`."""

from __future__ import annotations

from itertools import islice
from random import Random

from polyloop.nest.model import Nest
from polyloop.search.scorer import Scorer
from polyloop.search.space import candidates, stages, tried


def beam(nest: Nest, score: Scorer, budget: int) -> Nest:
    """Stage by stage, extend the few best schedules by one move, while that gives a new best."""
    limits, face = score.guide.limits, score.guide.face
    random, every = Random(limits.seed), stages()
    score(nest)
    for at, stage in enumerate(every):
        extended: set[Nest] = set()
        # Early stages have few moves, so each may spend more than an equal share.
        floor = score.left - min(score.left, max(1, 2 * score.left // (len(every) - at + 1)))
        while (leader := score.best()[0]) not in extended and score.left > floor:
            parents = [p for p in score.best(limits.beam_width) if p not in extended]
            extended.update(parents)
            pairs = [
                (parent, step)
                for parent in parents
                if len(parent.recipe) - len(nest.recipe) < limits.depth
                for step in candidates(parent, stage, face)
            ]
            random.shuffle(pairs)
            pairs.sort(key=lambda pair: pair[0] is not leader)
            children = filter(None, (tried(parent, step, face) for parent, step in pairs))
            for child in islice(filter(score.is_new, children), score.left - floor):
                score(child)
    return score.best()[0]
