"""Skewing."""

from __future__ import annotations

from dataclasses import replace

from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Nest
from polyloop.transform import names
from polyloop.transform.checked import remarked, rescheduled


def skew(nest: Nest, loop: str, by: str, factor: int = 1) -> Nest:
    """Add a multiple of one loop's index to another's.

        for i: for j: S(i, j)   ->   for i: for j: S(i, j - i)

    Skewing by an outer loop keeps the order. Skewing by an inner one makes a wavefront.
    """
    names.nested(nest, [loop, by])

    def one(nest: Nest, band: Band) -> Nest:
        others = {}
        for placement in schedule.inside(nest, band):
            if (depth := names.depth_of(placement, by)) is not None:
                others[placement.statement.name] = placement.bands[depth]
        return skew_band(nest, band, others, factor) if others else nest

    message = f"added {factor} times {by} to {loop}"
    return remarked(names.each_named(nest, loop, one), "skew", "Skewed", message)


def skew_band(nest: Nest, band: Band, others: dict[str, Band], factor: int) -> Nest:
    """`others` holds, for each statement that moves, the loop whose index is added."""
    moved = {
        s: band.index[s].add(by.index[s].scale_val(sets.val(factor))) for s, by in others.items()
    }
    tree = schedule.replaced(nest.schedule, band, (replace(band, index={**band.index, **moved}),))
    return rescheduled(nest, tree, f"skew {band.counter.name}")
