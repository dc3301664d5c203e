"""A kernel's sampled schedules: their code, their features, and what models make of them."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import isclose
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


@dataclass
class Judged:
    """At one size. `numbers` has each recipe's features, costs and terms, under their columns."""

    numbers: dict[str, Numbers] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    def prediction(self, model: str, timed: Iterable[str]) -> Prediction:
        """Among the recipes that were timed."""
        column = f"cost.{model}"
        costs = {r: self.numbers[r][column] for r in timed if column in self.numbers.get(r, ())}
        if model in self.problems or not costs:
            return Prediction(None, self.problems.get(model, "there is no schedule to rank"))
        best = min(costs, key=costs.__getitem__)
        tied = sum(isclose(cost, costs[best]) for cost in costs.values()) > 1
        return Prediction(best, "", costs, tied, None, self.seconds[model])


def judged(
    subject: Subject, recipes: Sequence[str], models: Sequence[Contender], described: Machine | None
) -> Mapping[str, Judged]:
    """For each size. With a machine `described`, the features on it are included."""
    found = {size: Judged() for size in subject.kernel.sizes}
    for recipe, nest in replayed(subject.nest, recipes) if recipes else ():
        for size, sizes in subject.kernel.sizes.items():
            own, numbers = found[size], Numbers()
            for contender in (c for c in models if c.name not in own.problems):
                start, name = time.process_time(), contender.name
                try:
                    with budget():
                        score = contender.model.cost(orders(nest._model, contender.machine, sizes))
                except PolyloopError as error:
                    own.problems[name] = str(error)
                    continue
                own.seconds[name] = own.seconds.get(name, 0) + time.process_time() - start
                numbers[f"cost.{name}"] = score.total
                numbers |= {f"cost.{name}.{term}": value for term, value in score.terms.items()}
            if described:
                with budget():
                    shape = features(orders(nest._model, described, sizes))
                numbers |= {f"feature.{key}": value for key, value in shape.items()}
            own.numbers[recipe] = numbers
    return found
