"""A kernel's sampled schedules: their code, their features, and what models make of them."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

from polyloop.api.nest import Nest, face_of
from polyloop.cost.features import features
from polyloop.cost.order import orders
from polyloop.errors import PolyloopError, Refused, Unknown
from polyloop.locality.machine import Machine
from polyloop.nest.budget import budget
from polyloop.passes.text import parse
from polyloop.search.space import draws
from polyloop.study.contenders import Contender
from polyloop.study.spec import Sizes
from polyloop.study.store import Generated
from polyloop.study.subject import Prediction, Subject
from polyloop.tree.remark import Step

Numbers = dict[str, float]


def sampled(subject: Subject) -> Generated:
    """By recipe. A schedule that cannot be emitted has the reason, and another is drawn."""
    found: dict[str, bytes | str] = {}
    try:
        nest, wanted = subject.nest, subject.spec.schedules
    except Unknown as unknown:
        return {"": unknown.message}
    # With one seed, kernels of one shape would all get the same recipes.
    seed = crc32(subject.kernel.name.encode(errors="replace"), subject.spec.seed)
    for inner in draws(nest._model, seed, face_of(nest._placed)):
        drawn = Nest(replace(nest._placed, inner=inner))
        try:
            found[drawn.recipe] = drawn.code()
        except Refused as refusal:
            found[drawn.recipe] = refusal.message
        emitted = sum(isinstance(code, bytes) for code in found.values())
        if emitted == wanted or len(found) == 2 * wanted:
            break
    return found


def replayed(nest: Nest, recipes: Iterable[str]) -> Iterator[tuple[str, Nest]]:
    """Recipes share their first steps."""
    built: dict[tuple[Step, ...], Nest] = {(): nest}
    for recipe in recipes:
        steps = tuple(parse(recipe))
        for at in (at for at in range(len(steps)) if steps[: at + 1] not in built):
            built[steps[: at + 1]] = built[steps[:at]].apply(str(steps[at]))
        yield recipe, built[steps]


class Judged(NamedTuple):
    """At one size. `numbers` has each recipe's features, costs and terms, under their columns."""

    predictions: list[Prediction]
    numbers: dict[str, Numbers]


def judged(
    subject: Subject,
    recipes: Sequence[str] | None,
    models: Sequence[Contender],
    described: Machine | None = None,
) -> dict[str, Judged]:
    """For each size, of these schedules or else of the loop orders.

    With a machine `described`, the features on it are included.
    """
    sized = subject.kernel.sizes.items()
    if recipes is None:
        return {size: Judged([subject.predict(m, own) for m in models], {}) for size, own in sized}
    nests = dict(replayed(subject.nest, recipes)) if recipes else {}
    return {size: _of_sample(nests, own, models, described) for size, own in sized}


def _of_sample(
    nests: Mapping[str, Nest], sizes: Sizes, models: Sequence[Contender], described: Machine | None
) -> Judged:
    numbers: dict[str, Numbers] = {recipe: {} for recipe in nests}
    problems, seconds = dict[str, str](), defaultdict[str, float](float)
    for recipe, nest in nests.items():
        for contender in (c for c in models if c.name not in problems):
            start, name = time.process_time(), contender.name
            try:
                with budget():
                    score = contender.model.cost(orders(nest._model, contender.machine, sizes))
            except PolyloopError as error:
                problems[name] = str(error)
                continue
            seconds[name] += time.process_time() - start
            numbers[recipe][f"cost.{name}"] = score.total
            numbers[recipe] |= {f"cost.{name}.{term}": cost for term, cost in score.terms.items()}
        if described:
            with budget():
                shape = features(orders(nest._model, described, sizes))
            numbers[recipe] |= {f"feature.{key}": value for key, value in shape.items()}

    def prediction(name: str) -> Prediction:
        if name in problems:
            return Prediction(None, problems[name])
        costs = {recipe: own[f"cost.{name}"] for recipe, own in numbers.items()}
        return Prediction(None, "there is no schedule to rank", costs, seconds=seconds[name])

    return Judged([prediction(contender.name) for contender in models], numbers)
