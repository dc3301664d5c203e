"""The stages that plan for one statement, run for each that matters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from math import inf

from polyloop.errors import Refused
from polyloop.locality.layout import stored_counters
from polyloop.lower.storage import allocate
from polyloop.nest import schedule
from polyloop.nest.model import Nest
from polyloop.passes.draft import Draft
from polyloop.search.default.judge import Judge
from polyloop.search.scorer import Rounded
from polyloop.transform.moves import JAMMING, ORDERING, PACKING, TILING
from polyloop.transform.vectorize import may_be_cut_short

# A statement is planned for if it takes this part of the share that a plan must gain.
HOT = 1 / 3


def is_reworked(before: Nest, after: Nest) -> bool:
    """Whether it has more code: tiles, copies of a body, vectors, or new statements."""
    old, new = (
        sum(bool(band.tile or band.vectors) for band in schedule.bands(nest.schedule))
        for nest in (before, after)
    )
    return new > old or len(after.statements) > len(before.statements)


def planned(root: Draft, judge: Judge, elsewhere: float) -> Nest:
    """With a plan for each costly statement in turn. `elsewhere` is the cost of the other parts."""
    part, setting, done = root.start, judge.setting, set[str]()
    for _ in range(setting.limits.hot_statements):
        total = elsewhere + abs(judge.cost(part))
        costs, copies = {}, {buffer.symbol.name for buffer in part.buffers}
        for order in setting.orders(part):
            placement, statement = order._placement, order._placement.statement
            is_done = statement.name in done or any(b.tile or b.vectors for b in placement.bands)
            is_copy = any(a.write and a.array.name in copies for a in statement.accesses)
            if not (is_done or is_copy or may_be_cut_short(statement)):
                costs[placement] = abs(setting.model.score(order).total)
        hottest = min(costs, key=lambda found: Rounded(-costs[found]), default=None)
        least = max(judge.least_saving, total * setting.limits.min_gain * HOT)
        if hottest is None or costs[hottest] < least:
            break
        done |= {leaf.statement for leaf in schedule.leaves(hottest.bands[-1:])}
        start = root if part is root.start else replace(root, start=part)
        if hottest.statement.guards:
            # Jams and tiles would make the test again for each iteration of the loops under it.
            start = replace(start, allowed=["vectorize"] if start.allows("vectorize") else [])
        part = _best(start.about(hottest.statement.name), judge)
    return part


def may_gain_by_order(root: Draft, judge: Judge, cost: float) -> bool:
    """Whether some order of the loops could cost less. With one hot statement, that is known."""
    orders, model = judge.setting.orders(root.start), judge.setting.model
    costs = {order: abs(model.score(order).total) for order in orders}
    least = sum(costs.values()) * judge.setting.limits.min_gain * HOT
    hot = [order for order in orders if costs[order] >= least]
    if len(hot) != 1:
        return True
    own = root.about(hot[0]._placement.statement.name)
    return any(judge.floor(d.start) < cost for d in [own, *judge.offers(ORDERING, [own])])


def _best(root: Draft, judge: Judge) -> Nest:
    """Early moves often pay only through later ones, so none is dropped before the jams."""
    limits, drafts = judge.setting.limits, [root]
    for stage in (ORDERING, PACKING, JAMMING):
        drafts += judge.offers(stage, drafts)
    finalists = dict(_cheapest(drafts, judge, limits.tiled_plans))
    tiled = judge.offers(TILING, finalists)
    finalists |= _cheapest(tiled, judge, 1, below=min(finalists.values()))
    best = min(finalists, key=lambda draft: Rounded(finalists[draft]))
    # More code is judged against the best order alone, by the cost of the statement's own loop.
    orders = [d for d in drafts if not d.deferred and not is_reworked(root.start, d.start)]
    plain, cost = next(_cheapest(orders, judge, 1), (root, inf))
    gain = abs(judge.setting.model.score(plain.order).total) * limits.min_gain
    if best.built and finalists[best] < cost - max(judge.least_saving, gain):
        return best.built
    return plain.start if cost < judge.cost(root.start) - gain else root.start


def _cheapest(
    drafts: list[Draft], judge: Judge, count: int, below: float = inf
) -> Iterator[tuple[Draft, float]]:
    """Up to `count` legal ones with their costs, no two of which differ only in deferred moves.

    Each is looked at more closely only while it leads: in the cache, then with its misses,
    and then built.
    """
    limits, starts, least = judge.setting.limits, list[Nest](), below

    def handicapped(draft: Draft, cost: float) -> Rounded:
        share = limits.jam_penalty * draft.moves.count("jam")
        share += limits.tile_penalty * ("block" in draft.moves)
        return Rounded(cost + abs(cost) * share if share else cost)

    floors = {d: judge.floor(d.sketch) for d in drafts if d.sketch}
    waiting = {d: Rounded(cost) for d, cost in floors.items()}
    looks = {d: [judge.closer_floor, judge.cost] for d in floors}
    while waiting and len(starts) < count:
        draft = min((d for d in floors if d in waiting), key=waiting.__getitem__)
        if waiting.pop(draft) > min(below, least + abs(least) * (limits.tiling_reach - 1)):
            return
        if not draft.sketch or draft.start in starts or floors[draft] > least:
            continue
        if looks[draft]:
            waiting[draft] = handicapped(draft, looks[draft].pop(0)(draft.sketch))
        elif draft.built and _has_storage(draft.built):
            cost = handicapped(draft, judge.cost(draft.built))
            starts.append(draft.start)
            least = min(least, cost)
            yield draft, cost


def _has_storage(nest: Nest) -> bool:
    """Whether the scalars that became arrays fit into memory. Those of two dimensions do."""
    try:
        if any(counters[2:] for counters in stored_counters(nest).values()):
            allocate(nest)
    except Refused:
        return False
    return True
