"""Applying a model to a nest: choosing the loop orders, and ranking them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from polyloop import limits
from polyloop.cost.models import Model, Score
from polyloop.cost.pair import Pair, PassRun
from polyloop.cost.permutations import Permutation, Permutations, layout
from polyloop.cost.setting import Setting
from polyloop.errors import InputError, Refused, Unknown
from polyloop.nest import schedule
from polyloop.nest.model import Nest
from polyloop.search.orders.bubble import bubble, outcome
from polyloop.search.orders.cheapest import Costs, cheapest
from polyloop.search.orders.decision import Decision
from polyloop.tree.remark import Remark


@dataclass(frozen=True)
class Ranked:
    """One loop order. Legal orders that tie share a `rank`, from 1; an illegal one has none.

    In an imperfect nest, `cost` covers all the statements in the outermost loop.
    """

    order: tuple[str, ...]
    legal: bool
    cost: float | None
    terms: Mapping[str, float]
    rank: int | None
    refusal: Refused | None


def choose_order(nest: Nest, setting: Setting) -> Nest:
    """Put the loops in the legal orders that the model chooses, with a remark on each decision."""
    result, decisions = driver(setting, emitting=True)(nest)
    flat = "no loop with work in it is inside another"
    remarks = [decision.remark() for decision in decisions]
    remarks = remarks or [Remark("interchange", "UnsupportedLoopNestDepth", flat)]
    if layout(result) == layout(nest):
        result = nest
    return replace(result, remarks=(*nest.remarks, *remarks, *result.remarks[len(nest.remarks) :]))


def driver(
    setting: Setting, emitting: bool, costs: Costs | None = None
) -> Callable[[Nest], tuple[Nest, list[Decision]]]:
    """One run of the pass, for any version of one nest.

    Unless `emitting`, its result is illegal where the model's own legality rule is unsound.
    """
    _require_orders(setting.model)
    if setting.model.is_cost and setting.model.options["driver"] == "best":
        return partial(cheapest, costs=costs or Costs(setting))
    return partial(bubble, setting=setting, emitting=emitting)


def rank(nest: Nest, setting: Setting) -> list[Ranked]:
    """Every order of the deepest statement's loops, best legal order first.

    Rules give no order of merit, so the order that they choose comes first, and the others follow
    by the chain's cost, if it has one.
    """
    _require_orders(setting.model)
    placement = schedule.deepest(nest)
    if placement is None or not placement.order:
        return []
    if (depth := len(placement.order)) > limits.RANKED_DEPTH:
        limit = f"the limit is {limits.RANKED_DEPTH} loops"
        raise Unknown(f"{depth} loops have too many orders to rank; {limit}")
    choices, model = Permutations(nest, placement, setting.view), setting.model
    scores: dict[Permutation, Score | None]
    if model.is_cost:
        costs = Costs(setting)
        scores = {order: costs.of(choices, order) for order in choices.every(depth)}
        groups = _ties(scores)
    else:
        run, (chosen, _) = PassRun(choices), outcome(choices, model, emitting=True)
        scores = {o: model.estimate(Pair(run, o, depth - 2)) for o in choices.every(depth)}
        groups = [[chosen], *_ties({o: score for o, score in scores.items() if o != chosen})]

    ranked, legal = [], 0
    for tied in groups:
        place = legal + 1
        for order in tied:
            score, refusal = scores[order], choices.refusal(order)
            cost, terms = (score.total, score.terms) if score else (None, {})
            names, shown = choices.names(order), None if refusal else place
            ranked.append(Ranked(names, not refusal, cost, terms, shown, refusal))
            legal += not refusal
    return sorted(ranked, key=lambda entry: not entry.legal)


def _ties(scores: Mapping[Permutation, Score | None]) -> list[list[Permutation]]:
    """Groups of equal cost, cheapest first, each in the order of `scores`."""
    groups: list[tuple[Score, list[Permutation]]] = []
    known = ((score or Score(0, {}), order) for order, score in scores.items())
    for score, order in sorted(known, key=lambda entry: entry[0].total):
        if not groups or not score.ties(groups[-1][0]):
            groups.append((score, []))
        groups[-1][1].append(order)
    position = {order: at for at, order in enumerate(scores)}
    return [sorted(group, key=position.__getitem__) for _, group in groups]


def _require_orders(model: Model) -> None:
    if model.kind == "unroll":
        raise InputError(f"model {model.name} chooses unroll factors, not loop orders")
