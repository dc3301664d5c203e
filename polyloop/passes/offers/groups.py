"""Offers of `split`, `unjam`, and `fuse-tiles` with `shrink`, which act on several statements."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from math import prod

from polyloop.cost.order import Order
from polyloop.errors import Refused
from polyloop.locality.machine import Machine
from polyloop.lower.storage import keeps_rings_small
from polyloop.nest import schedule, sets
from polyloop.nest.model import Array, Band, Nest, Tree
from polyloop.passes.draft import Draft
from polyloop.transform.neighbours import has_neighbours
from polyloop.transform.shrink import temporaries
from polyloop.transform.split import lasting
from polyloop.transform.stagger import rank
from polyloop.transform.unjam import looks_jammed
from polyloop.tree.types import scalar_bytes

# Threads share each fused loop's rows within a tile. A ring of 128 rows also holds the delays.
_SHARED_ROWS = 120
# A shorter piece of a row does not repay its loop head, and a longer one only takes more cache.
_SHORTEST_ROW, _AMPLE_ROW = 64, 256
# A table that is scanned on the chance that it holds neighbours must be read so many times.
_LEAST_REUSE = 8


def row_cells(nest: Nest, machine: Machine) -> int:
    """The power of two such that so many cells of each array fill up to half of the first level."""
    cell = sum(scalar_bytes(array.element) for array in nest.arrays if array.strides)
    cells = machine.cache[0].bytes // 2 // max(cell, 1)
    return 1 << max(_SHORTEST_ROW, cells).bit_length() - 1


def split_up(draft: Draft) -> Iterator[Draft]:
    """Each innermost loop, but for short ones inside it that compilers unroll."""
    result, orders = draft, draft.setting.orders(draft.start)
    paths = {order._placement.path[: order.long_depth] for order in orders}
    for path in sorted(paths, reverse=True):
        if not any(other[: len(path)] == path for other in paths - {path}):
            band = schedule.band_at(result.start, path)
            around = next(order for order in orders if order._placement.path[: len(path)] == path)
            result = _followed(result, band, around) or result.then("split", band) or result
    if result is not draft:
        yield result


def _followed(draft: Draft, band: Band, order: Order) -> Draft | None:
    """The tables may turn out to hold no neighbours, so their scan must be a small share of all."""
    if not (has_neighbours(draft.start, band) and (found := draft.then("neighbours", band))):
        return None
    if not found.start.assumptions.scanned:
        return found
    outer = [b.counter for b in order._placement.bands[: order.long_depth - 1]]
    if prod(loop.trips for loop in order.loops[: len(outer)]) < _LEAST_REUSE:
        return None
    names = (f"{counter.name}@{counter.origin.line}" for counter in outer)
    return found.then("if-long", *names, _LEAST_REUSE) or found


def unjammed(draft: Draft) -> Iterator[Draft]:
    """The plain nest, if its author has unrolled loops and jammed their copies."""
    result = draft
    for origin in [band.counter.origin for band in schedule.bands(draft.start.schedule)]:
        own = (b for b in schedule.bands(result.start.schedule) if b.counter.origin == origin)
        if (band := next(own, None)) and looks_jammed(result.start, band):
            result = result.then("unjam", band) or result
    if result is not draft:
        yield result


def last_apart(draft: Draft) -> Iterator[Draft]:
    """With the iteration split off that leaves its values in a scratch array.

    The others can then have copies of the array that nothing needs to write back.
    """
    last = {web.counters[-1] for web in lasting(draft.start)}
    band = next((b for b in schedule.bands(draft.start.schedule) if b.counter in last), None)
    if band and (found := draft.then("split", band)):
        yield found


def fused(draft: Draft) -> Iterator[Draft]:
    """With the longest run of outermost loops fused that can be, and its temporaries shrunk."""
    nest, setting = draft.start, draft.setting
    loops = [node for node in nest.schedule if isinstance(node, Band)]
    for length in range(len(loops), 1, -1):
        for first in range(len(loops) - length + 1):
            run = tuple(loops[first : first + length])
            ranks = {rank(nest, (band,)) or rank(nest, run) for band in run}
            if len(ranks) == 1 and _share_arrays(nest, run):
                rows = _SHARED_ROWS if setting.parallel else 1
                size = rows if max(ranks) > 1 else min(_AMPLE_ROW, row_cells(nest, setting.machine))
                places = [nest.schedule.index(band) for band in run]
                start = draft if max(ranks) > 1 else reduce(_aligned, places, draft)
                ends = (start.start.schedule[at] for at in (places[0], places[-1]))
                if found := start.then(
                    "fuse-tiles", *(e for e in ends if isinstance(e, Band)), size
                ):
                    yield _shrunk(found)
                    return


def _aligned(draft: Draft, at: int) -> Draft:
    """With a loop's index as the subscript of its temporaries. In Fortran they differ by one."""
    nest, own = draft.start, temporaries(draft.start)
    offsets = {
        None if index is None else sets.as_constant(index.sub(placement.indices[0]))
        for placement in schedule.placements(nest, nest.schedule[at : at + 1])
        for access in placement.statement.accesses
        if access.array in own
        for index in access.subscripts
    }
    band, offset = nest.schedule[at], offsets.pop() if len(offsets) == 1 else None
    return (isinstance(band, Band) and offset and draft.then("shift", band, offset)) or draft


def _share_arrays(nest: Nest, run: Tree) -> bool:
    """Whether the first and the last of the loops each have an array in common with another."""

    def arrays(node: Tree) -> set[Array]:
        accesses = (a for p in schedule.placements(nest, node) for a in p.statement.accesses)
        return {access.array for access in accesses if access.array.strides}

    return bool(arrays(run[:1]) & arrays(run[1:]) and arrays(run[-1:]) & arrays(run[:-1]))


def _shrunk(draft: Draft) -> Draft:
    """With all its temporaries in rings if those stay small, or else with each that does."""

    def shrunk(draft: Draft, arrays: list[Array]) -> Draft | None:
        ring = reduce(lambda d, array: d.then("shrink", array.name) or d, arrays, draft)
        with suppress(Refused):
            return ring if keeps_rings_small(ring.start) else None
        return None

    own = [a for a in temporaries(draft.start) if a.strides[1:] or _is_in_step(draft.start, a)]
    return shrunk(draft, own) or reduce(lambda d, array: shrunk(d, [array]) or d, own, draft)


def _is_in_step(nest: Nest, array: Array) -> bool:
    """Whether its one subscript is always the loop's index, so that no tile passes a ring's end."""
    return all(
        index
        and placement.bands[1:]
        and index.ne_set(placement.indices[-1]).is_disjoint(placement.domain)
        for placement in schedule.placements(nest)
        for access in placement.statement.accesses
        if access.array is array
        for index in access.subscripts
    )
