"""The default pipeline's search: the cheapest plan for each statement that matters."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from polyloop import limits
from polyloop.analysis.loops import is_innermost
from polyloop.cost.order import orders
from polyloop.cost.setting import Setting
from polyloop.errors import Refused
from polyloop.nest import schedule
from polyloop.nest.budget import OverBudget, budget, tick
from polyloop.nest.model import Band, Nest
from polyloop.search.default import plans
from polyloop.search.default.plans import Plan
from polyloop.search.orders.drivers import choose_order
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.jam import with_fringes
from polyloop.transform.reschedule import reschedule
from polyloop.transform.scalarize import scalarized
from polyloop.transform.widen import widened

EVERYTHING = ("interchange", "pack", "skew", "unroll-and-jam", "tile")
# More code must save this share of the predicted time, and this many cycles.
MIN_GAIN = 0.15
MIN_CYCLES = 20_000
# How many statements are planned for, and for how many of the best jams tiles are tried.
HOT_STATEMENTS = 6
TILED_PLANS = 2
# Skewed and fused loops compile less predictably, so they must promise more.
RESCHEDULED_GAIN = 0.5
RESCHEDULED_STATEMENTS = 4
# Tiles rarely make up for more than this factor between two plans.
TILING_REACH = 2.5


def cost(nest: Nest, setting: Setting) -> float:
    tick()
    return sum(setting.model.score(o).total for o in orders(nest, setting.machine, setting.sizes))


def each_part(nest: Nest, improve: Callable[[Nest], Nest]) -> Nest:
    """Improve each outermost loop as a nest of its own, which keeps checks and scores small."""
    result = nest
    for band in (node for node in nest.schedule if isinstance(node, Band)):
        part = replace(result, schedule=(band,))
        if (better := improve(part)) is not part:
            result = replace(
                better, schedule=schedule.replaced(result.schedule, band, better.schedule)
            )
    if result.schedule == nest.schedule:
        return nest if result.remarks == nest.remarks else result
    return rescheduled(result, result.schedule, "combine the parts")


def optimize(nest: Nest, setting: Setting) -> Nest:
    """The default: a plan for each outermost loop where one pays, and else its best order."""
    if any(len(placement.bands) > limits.RANKED_DEPTH for placement in schedule.placements(nest)):
        return _only_ordered(nest, setting, f"the nest is over {limits.RANKED_DEPTH} loops deep")
    total = cost(nest, setting)

    def one(part: Nest) -> Nest:
        planned = _improve_part(part, setting, EVERYTHING, total)
        if _is_reworked(part, planned):
            return planned
        ordered = choose_order(part, setting)
        try:
            return _rescheduled(part, setting, total, cost(ordered, setting)) or ordered
        except OverBudget:
            return fell_back(ordered, "the search for a whole new schedule went over its budget")

    try:
        with budget(share=0.7):
            return _finished(nest, each_part(nest, one), setting)
    except OverBudget:
        return _only_ordered(nest, setting, "the search for tiles and jams went over its budget")


def _only_ordered(nest: Nest, setting: Setting, reason: str) -> Nest:
    """What `optimize` falls back to, with a remark that says why."""
    return choose_order(fell_back(nest, reason), setting)


def fell_back(nest: Nest, reason: str) -> Nest:
    message = f"only the order of the loops is chosen, because {reason}"
    return remarked(nest, "optimize", "FellBack", message, applied=False)


def _rescheduled(part: Nest, setting: Setting, total: float, to_beat: float) -> Nest | None:
    """The plan for isl's schedule, for a costly part whose own loops allow none."""
    placements = schedule.placements(part)
    if len(placements) > RESCHEDULED_STATEMENTS or to_beat < max(
        100 * MIN_CYCLES, total * MIN_GAIN
    ):
        return None
    if max(len(placement.bands) for placement in placements) < 2:
        return None
    try:
        with budget(share=0.4):
            planned = _improve_part(reschedule(part), setting, EVERYTHING, total)
            gains = cost(planned, setting) < to_beat * (1 - RESCHEDULED_GAIN)
    except OverBudget:
        raise
    except Refused:
        return None
    return planned if gains else None


def improve(nest: Nest, setting: Setting, name: str, allowed: Collection[str]) -> Nest:
    """The search with only some transformations, for the pass of that name."""
    total = cost(nest, setting)
    result = each_part(nest, lambda part: _improve_part(part, setting, allowed, total))
    return unprofitable(nest, name) if result is nest else _finished(nest, result, setting)


def unprofitable(nest: Nest, name: str) -> Nest:
    message = f"the model predicts no gain from {name}"
    return remarked(nest, name, "NotProfitable", message, applied=False)


def _is_reworked(before: Nest, after: Nest) -> bool:
    cut = [
        sum(bool(band.tile) for band in schedule.bands(nest.schedule)) for nest in (before, after)
    ]
    return cut[1] > cut[0] or len(after.buffers) > len(before.buffers)


def _finished(nest: Nest, result: Nest, setting: Setting) -> Nest:
    """Put the reworked innermost loops in the form that compilers vectorize."""
    if not _is_reworked(nest, result):
        return result
    chosen = [
        band
        for placement in schedule.placements(result)
        if result.buffers or any(band.tile for band in placement.bands)
        for band in placement.bands
        if is_innermost(band)
    ]
    costs = f"from {cost(nest, setting):.4g} to {cost(result, setting):.4g}"
    result = widened(with_fringes(scalarized(result, chosen)))
    return remarked(
        result, "optimize", "Optimized", f"[{setting.model.name}] the cost falls {costs}"
    )


def _improve_part(part: Nest, setting: Setting, allowed: Collection[str], total: float) -> Nest:
    done: set[str] = set()
    for _ in range(HOT_STATEMENTS):
        costs = {}
        for order in orders(part, setting.machine, setting.sizes):
            placement = order._placement
            plain = (
                not any(band.tile for band in placement.bands) and not placement.statement.guards
            )
            if plain and len(placement.bands) > 1 and placement.statement.name not in done:
                costs[placement] = setting.model.score(order).total
        hottest = max(costs, key=costs.__getitem__, default=None)
        if hottest is None or costs[hottest] < max(MIN_CYCLES, total * MIN_GAIN / 3):
            break
        done |= {leaf.statement for leaf in schedule.leaves(hottest.bands[-1:])}
        part = _best(part, hottest.statement.name, setting, allowed)
    return part


@dataclass(frozen=True)
class _Scored:
    plan: Plan
    nest: Nest
    cost: float


def _score(plan: Plan, build: Callable[[Plan], Nest], setting: Setting) -> _Scored | None:
    try:
        nest = build(plan)
    except OverBudget:
        raise
    except Refused:
        return None
    # Of two plans that are about as fast, the one with less code wins.
    return _Scored(
        plan, nest, cost(nest, setting) * (1 + 0.02 * len(plan.jams) + 0.03 * bool(plan.tiles))
    )


def _sketches(candidates: Iterable[Plan], setting: Setting) -> list[_Scored]:
    found = (_score(plan, Plan.sketch, setting) for plan in candidates)
    return sorted(filter(None, found), key=lambda entry: entry.cost)


def _legal(sketches: list[_Scored], count: int, setting: Setting) -> list[_Scored]:
    """The cheapest legal plans, at most one for each start, built and scored in full."""
    found: list[_Scored] = []
    for sketch in sketches:
        if len(found) == count or (found and sketch.cost > found[0].cost * TILING_REACH):
            break
        if all(sketch.plan.start is not other.plan.start for other in found):
            found += filter(None, [_score(sketch.plan, Plan.result, setting)])
    return found


def _waits_for_memory(entry: _Scored, statement: str, setting: Setting) -> bool:
    score = setting.model.score(plans.view(entry.nest, statement, setting))
    waiting = sum(term for name, term in score.terms.items() if "misses" in name)
    return not score.terms or waiting > MIN_GAIN * score.total


def _best(part: Nest, statement: str, setting: Setting, allowed: Collection[str]) -> Nest:
    candidates = []
    for start in plans.starts(part, statement, setting, allowed):
        candidates.append(Plan(start, statement))
        if "unroll-and-jam" in allowed:
            candidates += plans.jam_plans(start, statement, setting)
    sketches = _sketches(candidates, setting)
    finalists = _legal(sketches, TILED_PLANS, setting)
    if "tile" in allowed:
        waiting = [
            entry.plan for entry in finalists if _waits_for_memory(entry, statement, setting)
        ]
        tiled = _sketches((t for plan in waiting for t in plans.tile_plans(plan, setting)), setting)
        least = min(entry.cost for entry in finalists)
        finalists += _legal([entry for entry in tiled if entry.cost < least], 1, setting)
    best = min(finalists, key=lambda entry: entry.cost)
    plain = next(entry for entry in sketches if not _is_reworked(part, entry.nest))
    # More code is judged against the best order alone, by the time of the statement's own loop.
    own = setting.model.score(plans.view(plain.nest, statement, setting)).total
    if best.cost < plain.cost - max(MIN_CYCLES, own * MIN_GAIN):
        return best.nest
    return plain.nest if plain.cost < cost(part, setting) - own * MIN_GAIN else part
