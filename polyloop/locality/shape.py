"""A scheduled statement in plain numbers: a polytope of instances, and linear addresses.

The axes are the indices of its loops, tile loops aside, scaled to a step of one and sorted by
name. So all permutations and tilings of it have one shape, and share what is cached in it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import islpy as isl

from polyloop.locality.layout import byte_strides, number
from polyloop.locality.linear import axis_range, grid_of
from polyloop.locality.polytope import Polytope
from polyloop.locality.sizes import DEFAULT
from polyloop.nest import sets
from polyloop.nest.budget import tick
from polyloop.nest.memo import memo
from polyloop.nest.model import Access, Affine, Array, Band, Counter, Statement
from polyloop.nest.schedule import Placement
from polyloop.tree.expr import Expr, Index, symbols, walk
from polyloop.tree.types import scalar_bytes


@dataclass(frozen=True)
class LinearSubscript:
    """`constant` plus `slopes` times the axes, between `low` and `high`, in units of `stride`.

    One that is not `affine` has slopes that reach a new cache line on each step.
    """

    slopes: tuple[float, ...]
    constant: float
    low: int
    high: int
    stride: int
    affine: bool = True


@dataclass(frozen=True, eq=False)
class Address:
    """The accesses of a statement to one cell. A scalar in a register has no subscripts.

    A private scalar has a value of its own for each point on the axes in `owners`.
    """

    array: Array
    subscripts: tuple[LinearSubscript, ...]
    accesses: tuple[Access, ...]
    strides: tuple[float, ...]
    owners: tuple[int, ...]
    counters: tuple[Counter, ...]

    def follows(self, other: Address) -> bool:
        """Whether the two move alike along all loops that they have in common."""
        theirs = dict(zip(other.counters, other.strides, strict=True))
        return all(theirs.get(c, s) == s for c, s in zip(self.counters, self.strides, strict=True))

    @cached_property
    def element_bytes(self) -> int:
        return scalar_bytes(self.array.element)

    @cached_property
    def is_written(self) -> bool:
        return any(access.write for access in self.accesses)

    @cached_property
    def start(self) -> float:
        """The byte offset from the root where all axes are zero."""
        return self.array.offset + sum(s.constant * s.stride for s in self.subscripts)

    @cached_property
    def memory(self) -> object:
        return self.array.memory

    @cached_property
    def axes(self) -> tuple[int, ...]:
        """Those that it moves along, by falling stride."""
        moving = {axis for s in self.subscripts for axis, slope in enumerate(s.slopes) if slope}
        return tuple(sorted(moving, key=lambda axis: (-abs(self.strides[axis]), axis)))


@dataclass(frozen=True, eq=False)
class Shape:
    """`space` is the hull of the instances, which fill a `share` of it.

    Shapes with the same `indices`, which differ only in their sizes, have one `sizeless` memo.
    """

    counters: tuple[Counter, ...]
    steps: tuple[int, ...]
    space: Polytope
    share: float
    addresses: tuple[Address, ...]
    memo: dict[Any, Any] = field(default_factory=dict, repr=False)
    indices: tuple[str, ...] = ()
    sizeless: dict[Any, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def instances(self) -> float:
        return self.share * self.space.volume(tuple(range(len(self.counters))))

    @cached_property
    def in_memory(self) -> list[Address]:
        return [address for address in self.addresses if address.subscripts]

    def axis(self, band: Band) -> int | None:
        """The axis that a loop runs along, or that a tile loop cuts."""
        counter = band.counter if band.counter in self.counters else band.counter.root
        return self.counters.index(counter) if counter in self.counters else None

    def widths(self, outer: Sequence[Band]) -> dict[int, int]:
        """How many values each axis can take within one iteration of these loops."""
        found: dict[int, int] = {}
        for band in outer:
            if (axis := self.axis(band)) is not None:
                is_point = band.counter is self.counters[axis]
                width = 1 if is_point else max(1, (band.tile or 1) // self.steps[axis])
                found[axis] = min(width, found.get(axis, width))
        return found


def shape_of(
    placement: Placement, values: Mapping[str, int], stored: Mapping[Array, tuple[Counter, ...]]
) -> Shape:
    """`stored` gives the counters that each private scalar needs cells for."""
    statement = placement.statement
    points = (b for b in placement.bands if not (b.tile and b.counter.part_of))
    bands = sorted(points, key=lambda band: (band.counter.name, band.counter.key))
    indices = [band.index[statement.name] for band in bands]
    counters = tuple(band.counter for band in bands)
    private = tuple(stored.get(access.array) for access in statement.accesses)
    texts = tuple(map(str, indices))
    common = "shape", counters, private, texts
    if (key := (common, *values.items())) not in memo(statement):
        tick()
        shape = _Builder(statement, indices, values).shape(counters, stored)
        sizeless = memo(statement).setdefault(common, {})
        memo(statement)[key] = replace(shape, indices=texts, sizeless=sizeless)
    found: Shape = memo(statement)[key]
    return found


class _Builder:
    def __init__(
        self, statement: Statement, indices: Sequence[isl.PwAff], values: Mapping[str, int]
    ) -> None:
        self._statement, self._values, self._rank = statement, values, len(indices)
        self._domain = sets.specialised(statement.domain, values)
        forward = sets.relation(isl.Set.universe(statement.domain.get_space()), indices)
        forward = sets.specialised(forward, values)
        self._image = sets.coalesced(self._domain.apply(forward))
        # Inverting on the universe keeps the slopes along a loop that has a single iteration.
        if not forward.is_injective():
            forward = forward.intersect_domain(self._domain)
        self._back = forward.reverse().lexmin_pw_multi_aff()
        self._grid = grid_of(self._image)
        self._known: dict[str, LinearSubscript] = {}

    def shape(
        self, counters: tuple[Counter, ...], stored: Mapping[Array, tuple[Counter, ...]]
    ) -> Shape:
        steps, every = self._grid.steps, tuple(range(self._rank))
        if self._image.is_empty():
            return Shape(counters, steps, Polytope(((0, 0),) * self._rank), 0.0, ())
        space, share = self._grid.hull(self._image), 1.0
        if self._image.n_basic_set() > 1:
            share = min(
                1.0, self._grid.sum_of_pieces(self._image.make_disjoint()) / space.volume(every)
            )
        cells: dict[tuple[Array, tuple[LinearSubscript, ...]], list[Access]] = {}
        for access in self._statement.accesses:
            if access.place is not None:
                subscripts = self._subscripts(access, stored.get(access.array, ()))
                cells.setdefault((access.array, subscripts), []).append(access)
        addresses = []
        for (array, subscripts), accesses in cells.items():
            strides = tuple(sum(s.slopes[axis] * s.stride for s in subscripts) for axis in every)
            owners = tuple(at for at in every if counters[at] in (array.private or ()))
            addresses.append(Address(array, subscripts, tuple(accesses), strides, owners, counters))
        return Shape(counters, steps, space, share, tuple(addresses))

    def _subscripts(
        self, access: Access, stored: tuple[Counter, ...]
    ) -> tuple[LinearSubscript, ...]:
        array, found = access.array, list[LinearSubscript]()
        key = "strides", array, *self._values.items()
        if key not in memo(self._statement):
            memo(self._statement)[key] = byte_strides(array, self._values)
        for at, stride in enumerate(memo(self._statement)[key]):
            index = access.subscripts[at]
            found.append(self._affine(index, stride) if index else self._opaque(access, at, stride))
        if array.is_ring and found[1:]:
            found[0] = replace(found[0], slopes=(0.0,) * self._rank)
        stride = max([scalar_bytes(array.element), *(s.stride * (s.high + 1) for s in found)])
        for at in map(self._statement.counters.index, reversed(stored)):
            found.insert(
                0, last := self._affine(sets.dimension(self._statement.domain, at), stride)
            )
            stride *= last.high - last.low + 1
        return tuple(found)

    def _affine(self, index: isl.PwAff, stride: int) -> LinearSubscript:
        if (text := str(index)) not in self._known:
            self._known[text] = self._linear(sets.specialised(index, self._values))
        return replace(self._known[text], stride=stride)

    def _linear(self, index: isl.PwAff) -> LinearSubscript:
        low, high = axis_range(self._domain.apply(index.as_map()), 0)
        pieces = index.pullback_pw_multi_aff(self._back).get_pieces()
        # Of the pieces of a clamped or periodic subscript, the one that moves is the usual one.
        forms = [self._grid.form(aff) for _, aff in pieces] or [((0.0,) * self._rank, 0.0)]
        slopes, constant = max(forms, key=lambda form: (sum(map(bool, form[0])), -abs(form[1])))
        return LinearSubscript(slopes, constant, low, high, 1)

    def _opaque(self, access: Access, at: int, stride: int) -> LinearSubscript:
        """It is taken to jump whenever a counter changes that its data may depend on."""
        statement, slopes, jump = self._statement, [0.0] * self._rank, max(1, 64 // stride)
        positions = _depends_on(statement, access, at)
        if lookup := access.lookup:
            formula = lookup.formulas[at]
            entries = [entry for entry in lookup.entries if entry.key in sets.names(formula)]
            for entry in entries:
                formula = sets.value_at(formula, entry.key, sets.constant(0))
            rest = self._affine(sets.on_domain(formula, statement.name, statement.counters), stride)
            if not entries:
                return rest
            keys = {counter.key for entry in entries for counter in entry.counters}
            positions = [k for k, counter in enumerate(statement.counters) if counter.key in keys]
            slopes = list(rest.slopes)
        for position in reversed(positions):
            moving = self._affine(sets.dimension(self._statement.domain, position), stride)
            slopes = [
                old or jump * bool(new) for old, new in zip(slopes, moving.slopes, strict=True)
            ]
            jump *= moving.high - moving.low + 1
        extent = number(access.array.extents[at], self._values)
        return LinearSubscript(
            tuple(slopes), 0, 0, (extent or max(DEFAULT, jump)) - 1, stride, False
        )


def _depends_on(statement: Statement, access: Access, at: int) -> list[int]:
    """The positions of the counters in a subscript, or of all if it uses a scalar that changes."""
    place, indices = access.place, list[Expr]()
    for part in walk(place) if place else ():
        if isinstance(part, Index) and part is place:
            indices.insert(0, part.index)
            place = part.base
    if len(indices) == len(access.subscripts):
        indices = [indices[at]]
    used = {symbol for index in indices for symbol in symbols(index)}
    scalars = (a.place for a in statement.accesses if a.place and not a.array.strides)
    unsure = not used or any(used.intersection(symbols(scalar)) for scalar in scalars)
    forms = (
        part
        for symbol in used & statement.bindings.keys()
        for part in walk(statement.bindings[symbol])
    )
    keys = {name for part in forms if isinstance(part, Affine) for name in sets.names(part.value)}
    counters = enumerate(statement.counters)
    return [k for k, c in counters if unsure or c.symbol in used or c.key in keys]
