"""The search over a whole nest: orders, plans for statements, and moves on several at once."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from math import inf

from polyloop import limits
from polyloop.analysis.loops import is_innermost
from polyloop.cost.setting import Setting
from polyloop.locality.sizes import out_of_cache
from polyloop.nest import schedule
from polyloop.nest.budget import OverBudget, budget
from polyloop.nest.model import Band, Nest
from polyloop.search.default import candidates as plans
from polyloop.search.default import groupings
from polyloop.search.default.sizing import guarded
from polyloop.search.default.statements import (
    EVERYTHING,
    Scale,
    improve_part,
    is_reworked,
    scale_of,
)
from polyloop.search.greedy import unprofitable
from polyloop.search.orders.drivers import choose_order
from polyloop.search.scorer import Rounded
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.fringes import fringes
from polyloop.transform.scalarize import scalarized
from polyloop.transform.widen import widened

# A smaller saving is not worth a change of the source.
_LEAST_CYCLES = 200
_ROUND = 1024
# Tiles across time are tried where misses make a loop this many times as slow.
_WAITING = 1.3


def _each_part(nest: Nest, improve: Callable[[Nest], Nest]) -> Nest:
    # Splitting a statement renews the other parts too, so each is found by how many follow it.
    result, left = nest, len(nest.schedule)
    while left:
        band, left = result.schedule[-left], left - 1
        if isinstance(band, Band):
            part = schedule.part(result, band)
            if (better := improve(part)) is not part:
                result, left = schedule.rejoined(better), len(better.around[1])
    if result.schedule == nest.schedule:
        return nest if result.remarks == nest.remarks else result
    return rescheduled(result, result.schedule, "combine the parts")


def plan(nest: Nest, setting: Setting) -> Nest:
    """The cheapest of the forms that the moves lead to, for each outermost loop or several fused.

    When the budget runs out, that is the cheapest so far.
    """
    if any(len(placement.bands) > limits.RANKED_DEPTH for placement in schedule.placements(nest)):
        return _only_ordered(nest, setting, f"the nest is over {limits.RANKED_DEPTH} loops deep")
    setting = at_large_sizes(nest, setting)
    scale = scale_of(nest, setting)

    def apart(start: Nest) -> Nest:
        return _each_part(
            start, lambda part: _cheapest(part, _forms(part, setting, scale), setting)
        )

    result = apart(nest)
    with suppress(OverBudget), budget(share=0.7):
        is_refused = any(step.name == "fuse-tiles" for step in setting.failed)
        if not is_refused and (together := fusion(nest, setting)):
            together = apart(together)
            result = min(together, result, key=lambda found: Rounded(setting.cost(found)))
    if not result.changed or result.recipe == nest.recipe:
        return result
    saving = setting.cost(nest) - setting.cost(result)
    if saving < _LEAST_CYCLES * scale.cycle:
        return unprofitable(nest, "optimize")
    if saving > setting.limits.min_cycles * scale.cycle:
        with suppress(OverBudget), budget(share=0.5):
            result = groupings.in_vectors(result, setting)
    return guarded(nest, _finished(nest, result, setting), setting)


def at_large_sizes(nest: Nest, setting: Setting) -> Setting:
    """Sizes that nothing tells are also taken to be a power of two, where rows compete for sets."""
    large = replace(setting, sizes=out_of_cache(nest, setting.sizes))
    guessed = large.sizes.keys() - setting.sizes.keys()
    powers = {name: max(_ROUND, 1 << large.sizes[name].bit_length()) for name in sorted(guessed)}
    rival = replace(setting, sizes={**setting.sizes, **powers})
    if not guessed or not (cost := rival.cost(nest)):
        return large
    return replace(large, rival_sizes=rival.sizes, rival_weight=abs(large.cost(nest) / cost))


def fusion(nest: Nest, setting: Setting) -> Nest | None:
    """The nest with outermost loops fused, if that pays."""
    result = groupings.fused(nest, nest.schedule, setting) if nest.schedule[1:] else None
    result = result and groupings.in_vectors(result, setting)
    least = setting.cost(nest) * (1 - setting.limits.min_gain) if result else 0
    return result if result and setting.cost(result) < least else None


def _cheapest(part: Nest, forms: Iterator[tuple[Nest, float]], setting: Setting) -> Nest:
    """Each form comes with the share that it must save over those before it."""
    best, least = part, inf
    try:
        with budget(share=0.7):
            for form, margin in forms:
                own = set(form.recipe) - set(part.recipe)
                if own and own <= set(setting.failed):
                    continue
                if (cost := Rounded(setting.cost(form))) <= least - abs(cost) * margin:
                    best, least = form, cost
    except OverBudget:
        message = "the search went over its budget, and this is the best that it had found"
        return remarked(best, "optimize", "FellBack", message, applied=False)
    return best


def _forms(part: Nest, setting: Setting, scale: Scale) -> Iterator[tuple[Nest, float]]:
    """The plain ones first."""
    if any(band.tile for band in schedule.bands(part.schedule)):
        return
    depth = max(len(placement.bands) for placement in schedule.placements(part))
    own = setting.limits
    ordered = _ordered(part, setting) if depth <= own.reach else None
    yield ordered or part, 0
    is_costly = abs(setting.cost(part)) > max(
        own.min_cycles * scale.cycle, scale.total * own.min_gain / 3
    )
    planned = improve_part(part, setting, EVERYTHING, scale)
    if is_reworked(part, planned) or not ordered:
        yield planned, 0
    # Scoring every order of a still deeper nest takes most of the budget, so it is a last resort.
    is_settled = depth > own.reach + 1 and planned.recipe != part.recipe
    if not (ordered or is_settled or is_reworked(part, planned)):
        yield _ordered(part, setting), own.step_gain
    if not is_costly:
        return
    if ordered and ordered.recipe != part.recipe and setting.cost(ordered) < setting.cost(planned):
        # Statements that share loops gain from an order that none of them would choose alone.
        total = scale.total - abs(setting.cost(part)) + abs(setting.cost(ordered))
        planned = improve_part(ordered, setting, EVERYTHING, replace(scale, total=total))
        yield from [(planned, 0)] if is_reworked(part, planned) else []
    if (peeled := groupings.last_apart(part)) is not part:
        yield improve_part(peeled, setting, EVERYTHING, scale), own.min_gain
    if (split := groupings.split_up(part, setting)) is not part:
        # It moves no data, so it is judged as if all were in the cache.
        form = groupings.in_vectors(split, setting)
        pays = setting.cycles_in_cache(form) < setting.cycles_in_cache(part) * (1 - own.min_gain)
        yield form, 0 if pays else own.min_gain
    if sum(map(setting.cycles, setting.orders(part))) > setting.cycles_in_cache(part) * _WAITING:
        for form in groupings.across_time(split, setting):
            yield groupings.in_vectors(form, setting), own.tile_penalty


def _ordered(part: Nest, setting: Setting) -> Nest:
    ordered = choose_order(part, setting)
    if ordered.recipe == part.recipe:
        return ordered
    before, names = setting.cost(part), {leaf.statement for leaf in schedule.leaves(part.schedule)}
    gains = setting.cost(ordered) < before - abs(before) * setting.limits.step_gain
    if gains and not any(plans.is_risky(part, ordered, name, setting) for name in names):
        return ordered
    return unprofitable(part, "interchange")


def _only_ordered(nest: Nest, setting: Setting, reason: str) -> Nest:
    """What `optimize` falls back to, with a remark that says why."""
    return choose_order(fell_back(nest, reason), setting)


def fell_back(nest: Nest, reason: str) -> Nest:
    message = f"only the order of the loops is chosen, because {reason}"
    return remarked(nest, "optimize", "FellBack", message, applied=False)


def improve(nest: Nest, setting: Setting, name: str, allowed: Collection[str]) -> Nest:
    """The search with only some transformations, for the pass of that name."""
    scale = scale_of(nest, setting)
    result = _each_part(nest, lambda part: improve_part(part, setting, allowed, scale))
    return unprofitable(nest, name) if result is nest else _finished(nest, result, setting)


def _finished(nest: Nest, result: Nest, setting: Setting) -> Nest:
    """Put the reworked innermost loops in the form that compilers vectorize."""
    if not is_reworked(nest, result):
        return result
    chosen = [
        band
        for placement in schedule.placements(result)
        if len(result.statements) > len(nest.statements)
        or any(band.tile or band.vectors for band in placement.bands)
        for band in placement.bands
        if is_innermost(band)
    ]
    costs = f"from {setting.cost(nest):.4g} to {setting.cost(result):.4g}"
    result = widened(fringes(scalarized(result, chosen)))
    return remarked(
        result, "optimize", "Optimized", f"[{setting.model.name}] the cost falls {costs}"
    )
