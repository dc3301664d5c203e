"""The strategy `default`: the model's plan, and with a budget, schedules near the best ones."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from random import Random

from polyloop.errors import InputError
from polyloop.nest.model import Nest
from polyloop.search.default.plan import plans
from polyloop.search.scorer import Rounded, Scorer
from polyloop.search.space import candidates, draws, stages, tried
from polyloop.tree.remark import Step

# Each schedule that is scored is the model's favourite of this many.
_SHORTLIST = 4
_PARENTS = 3


def default(nest: Nest, score: Scorer, budget: int) -> Nest:
    """Two in three evaluations go to variations of the best so far, and one to a fresh draw."""
    planned = next(plans(nest, score.guide))
    if not budget:
        return planned
    score(nest)
    score(planned)
    fresh, near = draws(nest, score.guide.limits.seed, score.guide.face), _variations(nest, score)
    for turn in count():
        sources = (fresh, near) if turn % 3 == 2 else (near, fresh)
        lists = (list(islice(filter(score.is_new, source), _SHORTLIST)) for source in sources)
        if not score.left or not (shortlist := next(filter(None, lists), None)):
            break
        score(min(shortlist, key=lambda found: Rounded(score.estimate(found))))
    return score.best()[0]


vars(default)["evaluations"] = 0


def _variations(source: Nest, score: Scorer) -> Iterator[Nest]:
    """It ends once many tries in a row have given nothing new."""
    random, face = Random(score.guide.limits.seed), score.guide.face
    passes = [found for stage in stages() for found in stage]
    built: dict[tuple[Step, ...], Nest | None] = {(): source}

    def build(steps: tuple[Step, ...]) -> Nest | None:
        """A step that no longer applies is left out."""
        if steps not in built:
            start = build(steps[:-1])
            try:
                built[steps] = start and (tried(start, steps[-1], face) or start)
            except InputError:
                built[steps] = None
        return built[steps]

    stale = 0
    while (stale := stale + 1) < 50:
        best = score.best(_PARENTS)
        steps = best[min(random.randrange(len(best)) for _ in "12")].recipe[len(source.recipe) :]
        at = random.randint(0, len(steps))
        before, after = steps[:at], steps[at:]
        if after and random.random() < 0.7:
            steps = (*before, *_altered(after[0], random), *after[1:])
        elif (start := build(before)) and (more := candidates(start, passes, face)):
            steps = (*before, random.choice(more), *after)
        if (result := build(steps)) and score.is_new(result):
            stale = 0
            yield result


def _altered(step: Step, random: Random) -> list[Step]:
    """With one size halved or doubled, or else gone."""
    words = list(step.arguments)
    sizes = [at for at, word in enumerate(words) if word.isdecimal() and int(word) > 1]
    if not sizes or random.random() < 0.2:
        return []
    at = random.choice(sizes)
    words[at] = str(random.choice([int(words[at]) // 2, int(words[at]) * 2]))
    return [replace(step, arguments=tuple(words))]
