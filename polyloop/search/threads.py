"""Choosing the loops to run on threads."""

from __future__ import annotations

from contextlib import suppress
from itertools import takewhile
from math import prod

from polyloop.cost.order import Order
from polyloop.cost.setting import Setting
from polyloop.errors import Refused
from polyloop.lower.storage import keeps_rings_small
from polyloop.nest import schedule
from polyloop.nest.model import Band, Nest
from polyloop.passes.draft import Draft
from polyloop.transform.checked import remarked
from polyloop.transform.names import locate

# So many tiles of a wave share one start of the threads; with too few along a loop, threads idle.
_TILES_IN_A_WAVE, _LEAST_TILES = 10, 4
# A thread's turn is a call, and these cycles repay that. One in vectors needs so many iterations.
_LEAST_TURN, _LANES = 1000, 256


def choose_threads(nest: Nest, setting: Setting) -> Nest:
    """For each costly statement, its outermost parallel loop; or else a wavefront of tiles."""
    result, tried = nest, set[str]()
    while order := _costliest(result, setting, tried):
        tried.add(order._placement.statement.name)
        ways = (way(Draft(result, setting), order) for way in (_threaded, _over_tiles, _wavefront))
        result = next(filter(None, ways), result)
    if result is nest:
        message = "no loop is both parallel and long enough to repay threads"
        return remarked(nest, "parallel", "NotParallelized", message, applied=False)
    return result


def _costliest(nest: Nest, setting: Setting, tried: set[str]) -> Order | None:
    found = [
        order
        for order in setting.orders(nest)
        if order._placement.statement.name not in tried
        and not any(band.threads for band in order._placement.bands)
    ]
    return max(found, key=lambda order: setting.model.score(order).total, default=None)


def _bands(draft: Draft, order: Order) -> tuple[Band, ...]:
    return locate(draft.start, order._placement.leaf).bands


def _on_threads(draft: Draft, band: Band) -> Nest | None:
    if not any(inner.threads for inner in schedule.bands(band.body)):
        with suppress(Refused):
            found = draft.then("parallel", band)
            return found.start if found and keeps_rings_small(found.start) else None
    return None


def _in_waves(skewed: Draft | None, order: Order, depth: int) -> Nest | None:
    result = _on_threads(skewed, _bands(skewed, order)[depth + 1]) if skewed else None
    return result and remarked(result, "parallel", "Wavefront", "the tiles run in waves")


def _threaded(draft: Draft, order: Order) -> Nest | None:
    setting, loops = draft.setting, order.loops
    cycles = setting.cycles(order)
    depths = [
        depth
        for depth, loop in enumerate(loops)
        if not loop.unrolled
        and loop.trips >= 2
        and cycles / prod(max(1, outer.trips) for outer in loops[:depth]) >= _least_cycles(setting)
    ]
    depths.sort(key=lambda depth: loops[depth].trips < setting.limits.ample_trips)
    found = (_in_pieces(draft, order, depth) for depth in depths)
    return next(filter(None, found), None)


def _in_pieces(draft: Draft, order: Order, depth: int) -> Nest | None:
    """A thread takes short iterations many at a time, so that they can still run in vectors."""
    band, trips = order._placement.bands[depth], order.loops[depth].trips
    whole = _on_threads(draft, band)
    each = draft.setting.cycles(order) / prod(max(1, n.trips) for n in order.loops[: depth + 1])
    wanted = max(_LEAST_TURN / each, _LANES if band.vectors else 1)
    size = 1 << int(min(wanted, trips / _LEAST_TILES)).bit_length() >> 1
    if not whole or band.tile or size < 2:
        return whole
    cut = draft.then("block", band, size)
    return (cut and _on_threads(cut, _bands(cut, order)[depth])) or whole


def _over_tiles(draft: Draft, order: Order) -> Nest | None:
    """A wavefront over the innermost two of the loops over tiles that it has."""
    tiles = list(takewhile(lambda band: band.tile, order._placement.bands))
    each = draft.setting.cycles(order) / prod(max(1, n.trips) for n in order.loops[: len(tiles)])
    if len(tiles) < 2 or each * _TILES_IN_A_WAVE < _least_cycles(draft.setting):
        return None
    depth, (small, large) = len(tiles) - 2, sorted(tiles[-2:], key=lambda band: band.tile or 1)
    skewed = draft.then("skew", large, small, (large.tile or 1) // (small.tile or 1))
    if skewed and large is tiles[-1]:
        skewed = skewed.then("permute", *reversed(_bands(skewed, order)[depth : depth + 2]))
    return _in_waves(skewed, order, depth)


def _wavefront(draft: Draft, order: Order) -> Nest | None:
    """Tile two neighbouring loops. The tiles on one anti-diagonal are then independent."""
    setting, loops = draft.setting, order.loops
    rolled = [depth for depth, loop in enumerate(loops) if not loop.unrolled]
    for depth in reversed(rolled[:-1]):
        pair = order._placement.bands[depth : depth + 2]
        sizes = [max(1, setting.limits.wave_tile // (b.tile or abs(b.counter.step))) for b in pair]
        counts = [loop.trips / size for loop, size in zip(loops[depth:], sizes, strict=False)]
        waves = prod(max(1, loop.trips) for loop in loops[:depth]) * sum(counts)
        if min(counts) >= _LEAST_TILES and setting.cycles(order) / waves >= _least_cycles(setting):
            tiled = draft.then("block", *pair, *sizes)
            skewed = tiled and tiled.then("skew", *_bands(tiled, order)[depth : depth + 2], 1)
            if result := _in_waves(skewed, order, depth):
                return result
    return None


def _least_cycles(setting: Setting) -> float:
    return setting.machine.thread_start_cycles * setting.limits.thread_margin
