"""A kernel's sampled schedules: their nests, their features, and what models make of them."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from polyloop.cost.features import features
from polyloop.cost.order import orders
from polyloop.errors import PolyloopError, Refused
from polyloop.locality.machine import Machine
from polyloop.nest.budget import budget
from polyloop.passes.text import parse
from polyloop.rewriting.placed import Placed
from polyloop.study.contenders import Contender
from polyloop.study.records import Numbers
from polyloop.study.spec import Sizes
from polyloop.study.subject import Prediction, Subject
from polyloop.tree.remark import Step


def replayed(subject: Subject, recipes: Sequence[str]) -> dict[str, Placed]:
    """Recipes share their first steps. Those of one kernel are all for its whole run, or none."""
    if not recipes:
        return {}
    is_joined = any(recipe.startswith("join@") for recipe in recipes)
    built = {tuple[Step, ...](): subject.whole if is_joined else subject.nest}
    found = {}
    for recipe in recipes:
        steps = tuple(parse(recipe) if recipe else ())
        for at in (at for at in range(len(steps)) if steps[: at + 1] not in built):
            built[steps[: at + 1]] = built[steps[:at]].apply(str(steps[at]))
        found[recipe] = built[steps]._placed
    return found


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
    nests = replayed(subject, recipes)
    return {size: judged_nests(nests, own, models, described) for size, own in sized}


def judged_nests(
    nests: Mapping[str, Placed],
    sizes: Sizes,
    models: Sequence[Contender],
    described: Machine | None,
) -> Judged:
    numbers: dict[str, Numbers] = {recipe: {} for recipe in nests}
    problems, seconds = dict[str, str](), defaultdict[str, float](float)
    for recipe, nest in nests.items():
        for contender in (c for c in models if c.name not in problems):
            start, name = time.process_time(), contender.name
            try:
                with budget():
                    score = contender.model.cost(orders(nest.model, contender.machine, sizes))
            except PolyloopError as error:
                problems[name] = str(error)
                continue
            seconds[name] += time.process_time() - start
            numbers[recipe][f"cost.{name}"] = score.total
            numbers[recipe] |= {f"cost.{name}.{term}": cost for term, cost in score.terms.items()}
        if described:
            with suppress(Refused), budget():
                shape = features(orders(nest.model, described, sizes))
                numbers[recipe] |= {f"feature.{key}": value for key, value in shape.items()}

    def prediction(name: str) -> Prediction:
        if name in problems:
            return Prediction(None, problems[name])
        return replace(stored_prediction(name, numbers), seconds=seconds[name])

    return Judged([prediction(contender.name) for contender in models], numbers)


def stored_prediction(name: str, numbers: Mapping[str, Numbers]) -> Prediction:
    costs = {r: own[f"cost.{name}"] for r, own in numbers.items() if f"cost.{name}" in own}
    return Prediction(None, "there is no schedule to rank", costs)
