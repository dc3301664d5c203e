"""Giving complete tiles and strips their own code, in which their loops need no tests."""

from __future__ import annotations

from collections.abc import Sequence

import islpy as isl

from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Nest, Tree
from polyloop.nest.schedule import Placement


def _complete(placement: Placement, depth: int, cuts: Sequence[tuple[int, int]]) -> isl.Set:
    """The iterations of the outer `depth` loops in which the statement reaches every corner.

    Each cut is the depth of a loop over tiles and that of the loop inside them.
    """
    every = schedule.points(placement, len(placement.bands)).range()
    rank, corners = every.dim(sets.SET), [every]
    for outer, inner in cuts:
        tile, point = placement.bands[outer], placement.bands[inner]
        assert tile.tile
        last = tile.tile - (
            tile.tile // point.copies if point.unrolled else point.tile or abs(point.counter.step)
        )
        offset = sets.dimension(every, inner).sub(sets.dimension(every, outer))
        ends = sets.between(offset, 0, tile.tile - last - 1), sets.between(offset, last, tile.tile)
        corners = [corner & end for corner in corners for end in ends]
    result = every.project_out(sets.SET, depth, rank - depth)
    for corner in corners:
        result &= corner.project_out(sets.SET, depth, rank - depth)
    return sets.coalesced(result)


def _cuts(placement: Placement, depth: int, unrolled: bool) -> list[tuple[int, int]]:
    """Each loop inside `depth` with the nearest loop around that cuts it into tiles or strips."""
    bands, cuts = placement.bands, []
    for inner in range(depth, len(bands)):
        same = [at for at in range(inner) if bands[at].counter.root is bands[inner].counter.root]
        if bands[inner].unrolled == unrolled and same and same[-1] < depth and bands[same[-1]].tile:
            cuts.append((same[-1], inner))
    return cuts


def incomplete(nest: Nest, band: Band, unrolled: bool) -> isl.Set | None:
    """The iterations, as indices of all loops down to the band, in which a tile is not full.

    With `unrolled`, the strips of unrolled loops are meant. None if there are no such iterations.
    """
    found = schedule.inside(nest, band)
    depth = found[0].bands.index(band) + 1
    parts = [
        schedule.points(p, depth).range() - _complete(p, depth, _cuts(p, depth, unrolled))
        for p in found
    ]
    fringe = sets.joined(parts)
    return None if fringe.intersect_params(sets.admitted(nest)).is_empty() else fringe


def within(nest: Nest, band: Band, iterations: isl.Set) -> Tree:
    """The band's body, for just these of its iterations."""
    depth = iterations.dim(sets.SET)
    reached = {p.leaf: schedule.points(p, depth) for p in schedule.inside(nest, band)}
    return schedule.narrowed(
        nest, band.body, lambda leaf: reached[leaf].intersect_range(iterations).domain()
    )
