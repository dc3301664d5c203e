"""Strategies by name, and running one."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol

from polyloop.cost.chain import name_of
from polyloop.cost.setting import Setting
from polyloop.errors import InputError
from polyloop.nest.budget import apart, budget
from polyloop.nest.model import Nest
from polyloop.passes import outside
from polyloop.plugins import Door, is_built_in
from polyloop.search.scorer import Scorer, Spent
from polyloop.transform.checked import remarked

STRATEGIES = Door("strategy", "strategies")
DEFAULT = "default"
EVALUATIONS = 100


class Strategy(Protocol):
    """Gives the best form of the nest that it finds with `budget` calls of `score`.

    One call too many ends it, with the best that it has scored. It may have an attribute
    `evaluations`, the budget that it gets if the user gives none.
    """

    def __call__(self, nest: Nest, score: Scorer, budget: int, /) -> Nest: ...


def load_strategy(spec: object) -> tuple[str, Callable[..., Any]]:
    """For a name, `file.py:NAME`, a function, or None."""
    spec = DEFAULT if spec is None else spec
    found = STRATEGIES.load(spec) if isinstance(spec, str) else spec
    if not callable(found):
        wanted = "a function of a nest, a function that scores one, and a budget"
        raise InputError(f"a strategy is {wanted}, not {found!r:.80}")
    return spec if isinstance(spec, str) else name_of(found), found


def evaluations(setting: Setting) -> int:
    usual = getattr(load_strategy(setting.strategy)[1], "evaluations", EVALUATIONS)
    return int(usual) if setting.limits.evaluations is None else setting.limits.evaluations


def is_plain(setting: Setting) -> bool:
    """Whether `optimize` is the default search by the setting's own model, and nothing more."""
    return (
        setting.model.is_cost and setting.strategy in (None, DEFAULT) and not evaluations(setting)
    )


def search(nest: Nest, score: Scorer) -> Nest:
    """Run the strategy of the scorer's guide."""
    name, strategy = load_strategy(score.guide.strategy)
    face, culprit = score.guide.face, f"strategy {name}"

    def outer_score(value: object) -> float:
        assert face
        return score(outside.received(culprit, value, nest, face))

    with apart():
        if score.left:
            score(nest)
        with suppress(Spent):
            if is_built_in(strategy):
                result: Nest = strategy(nest, score, score.left)
                return result
            return outside.call(culprit, lambda n: strategy(n, outer_score, score.left), nest, face)
    return score.best()[0]


def run_strategy(nest: Nest, setting: Setting) -> Nest:
    """By the model's cost."""
    score = Scorer(setting, evaluations(setting))
    result, (name, _) = search(nest, score), load_strategy(setting.strategy)
    if name == DEFAULT and not score.history:
        return result
    with budget():
        before, after = setting.cost(nest), setting.cost(result)
    effort = f"[{setting.model.name}] in {max(0, len(score.history) - 1)} evaluations, {name} finds"
    if result.recipe == nest.recipe:
        return remarked(result, "optimize", "NotProfitable", f"{effort} no gain", applied=False)
    message = f"{effort} a cost of {after:.4g}, against {before:.4g}"
    return remarked(result, "optimize", "Optimized", message)
