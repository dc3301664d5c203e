"""Skewing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from polyloop.analysis.legality import carried
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Nest
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.moves import Arguments, searched


def _candidates(nest: Nest) -> Iterator[Arguments]:
    """A loop that is not yet skewed, by a loop around it that carries a dependence."""
    for chain in moves.plain_chains(nest):
        source = {id(index) for statement in nest.statements for _, index in statement.source}
        for outer, inner in combinations(chain, 2):
            is_plain = all(id(index) in source for index in inner.index.values())
            if is_plain and next(carried(nest, outer), None):
                yield from ((inner, outer, factor) for factor in (1, 2))


@searched(_candidates, moves.SHAPING, 0.12)
def skew(nest: Nest, loop: str, by: str, factor: int = 1) -> Nest:
    """Add a multiple of one loop's index to another's.

        for i: for j: S(i, j)   ->   for i: for j: S(i, j - i)

    Skewing by an outer loop keeps the order. Skewing by an inner one makes a wavefront.
    """
    names.nested(nest, [loop, by])
    moved, added = (names.named(nest, name)[0].counter.name for name in (loop, by))

    def one(nest: Nest, band: Band) -> Nest:
        others = {}
        for placement in schedule.inside(nest, band):
            if (depth := names.depth_of(placement, by)) is not None:
                others[placement.statement.name] = placement.bands[depth]
        index = {
            s: band.index[s].add(other.index[s].scale_val(sets.val(factor)))
            for s, other in others.items()
        }
        tree = schedule.replaced(
            nest.schedule, band, (replace(band, index={**band.index, **index}),)
        )
        return rescheduled(nest, tree, f"skew {moved}") if others else nest

    message = f"added {factor} times {added} to {moved}"
    return remarked(names.each_named(nest, loop, one), "skew", "Skewed", message)
