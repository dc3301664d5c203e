"""The instances of a statement in a relaxed loop over tiles, without the tile.

Let the loop's counter be the offset `o`, and its size `t`. A statement *has a position* `p`, which
is affine in its other counters, if it runs just where `o <= p < o + t` and a condition without `o`
holds. Exactly one multiple of `t` lies in that range, so the source runs each instance of that
condition once. Any other statement must be the same in each tile, which *repeats* it.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import islpy as isl

from polyloop.nest import sets


@dataclass(frozen=True)
class Grid:
    """The loop `runs` at these offsets and values of the outer counters.

    The `facts` hold at every multiple of the `size`.
    """

    key: str
    size: isl.PwAff
    runs: isl.Set
    facts: isl.Set

    @property
    def offset(self) -> isl.PwAff:
        return sets.variable(self.key)

    @property
    def number(self) -> int | None:
        return sets.as_constant(self.size)

    def with_multiple(self, multiple: isl.PwAff) -> Grid:
        return replace(self, facts=self.facts & self.beside(multiple))

    def beside(self, multiple: isl.PwAff) -> isl.Set:
        """No tile has another multiple of the size inside it."""
        return self.offset.add(self.size).le_set(multiple) | self.offset.ge_set(multiple)

    def ends(self) -> Iterator[isl.PwAff]:
        """What the author would take for the loop's lengths, which its size may well divide."""
        for bound in _bounds(self.runs, self.key):
            end = sets.shifted(bound, 1)
            if not any(map(sets.is_counter, sets.names(end))):
                # A loop that stops before a tile which would not be full is followed by the rest.
                other = bound.add(self.size)
                if _weight(end) <= _weight(other):
                    yield end
                elif self.number is None:
                    yield other


def without(where: isl.Set, key: str) -> isl.Set:
    at = where.find_dim_by_name(sets.PARAM, key)
    return sets.coalesced(where.project_out(sets.PARAM, at, 1)) if at >= 0 else where


def positioned(
    where: isl.Set, grid: Grid, inner: set[str], exact: bool
) -> tuple[isl.Set, isl.PwAff] | None:
    """The instances and their position, which involves one of the `inner` counters.

    Only if `exact` may the instances be bounded by a multiple of a constant size.
    """
    offset, real = grid.offset, where & grid.facts
    for position in _bounds(where, grid.key):
        if inner.isdisjoint(sets.names(position)):
            continue
        tile = offset.le_set(position) & position.lt_set(offset.add(grid.size)) & grid.facts
        starts = [position]
        if exact and grid.number:
            starts = [sets.rounded_down(position, grid.number)]
        tried = (sets.coalesced(sets.set_at(where, grid.key, start)) for start in starts)
        for points in (without(where, grid.key), *tried):
            if points.is_subset(position.nonneg_set()) and real.is_equal(points & tile):
                return points, position
    return None


def repeated(where: isl.Set, grid: Grid) -> isl.Set | None:
    """The instances that each tile runs, if they are the same."""
    points = sets.coalesced(sets.set_at(where, grid.key, sets.constant(0)))
    return points if (where & grid.facts).is_equal(points & grid.runs & grid.facts) else None


def slope(value: isl.PwAff, key: str) -> int:
    """Of a function with one piece."""
    [(_, aff)] = value.get_pieces()
    at = value.get_space().find_dim_by_name(sets.PARAM, key)
    return 0 if at < 0 else int(aff.get_coefficient_val(sets.PARAM, at).to_python())


def _bounds(where: isl.Set, key: str) -> list[isl.PwAff]:
    """The functions that bound the counter from above in some piece of the set."""
    found: list[isl.PwAff] = []
    for piece in where.remove_divs().get_basic_sets():
        for constraint in piece.get_constraints():
            value = isl.PwAff.from_aff(constraint.get_aff())
            bound = value.add(sets.variable(key))
            if slope(value, key) == -1 and not any(bound.is_equal(other) for other in found):
                found.append(bound)
    return found


def _weight(value: isl.PwAff) -> tuple[int, int]:
    [(_, aff)] = value.get_pieces()
    return len(sets.names(value)), abs(int(aff.get_constant_val().to_python()))
