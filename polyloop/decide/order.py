"""What a cost function sees: one innermost loop with the loops around it, in their order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod

from polyloop.analysis.directions import differences, restricted, vectors
from polyloop.analysis.legality import links
from polyloop.analysis.loops import is_innermost, loop_facts
from polyloop.locality import work
from polyloop.locality.conflicts import Geometry
from polyloop.locality.machine import Machine
from polyloop.locality.misses import Misses, Traffic, caches, tlb, traffic
from polyloop.locality.shape import Address, Shape
from polyloop.locality.sizes import Size, resolve
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Nest
from polyloop.nest.schedule import Placement


@dataclass(frozen=True)
class Loop:
    """`trips` is the mean number of iterations in one run, at the typical sizes.

    It is `constant` if neither an outer loop nor a run-time value changes it. A loop over tiles
    has the `tile` size, and is `part_of` the loop that it cuts. An `unrolled` one is emitted as
    copies of its body.
    """

    name: str
    trips: float
    constant: bool
    tile: int | None = None
    part_of: str | None = None
    unrolled: bool = False


@dataclass(frozen=True)
class Reference:
    """One read or write of an array, such as `A[i + 1][2 * j]`.

    `coefficients` holds, for each subscript, its change in one iteration of each loop, or None if
    it is not affine. `offsets` holds the subscripts' constant terms. `strides` holds the change
    of the address in bytes, for each loop.
    """

    array: str
    element_bytes: int
    write: bool
    coefficients: tuple[Mapping[str, float] | None, ...]
    offsets: tuple[float, ...]
    strides: Mapping[str, float]


class Order:
    """The statements directly inside one loop, and the loops around them. It is read-only.

    A cost function gives the cost of these statements. That of a nest is the sum over `orders`.
    Everything is computed on first use, and shared among schedules where it cannot differ.
    """

    def __init__(
        self, nest: Nest, placement: Placement, machine: Machine, sizes: Mapping[str, int]
    ) -> None:
        self._nest, self._placement, self._machine, self._given = nest, placement, machine, sizes
        self._depth = _rolled_depth(placement)

    def __repr__(self) -> str:
        return f"Order({', '.join(self.names)})"

    @property
    def machine(self) -> Machine:
        """The computer to predict for."""
        return self._machine

    @cached_property
    def sizes(self) -> Mapping[str, Size]:
        """Each parameter's typical value, and where that came from."""
        return resolve(self._nest, self._given)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the loops, outermost first."""
        return tuple(band.counter.name for band in self._placement.bands)

    @cached_property
    def loops(self) -> tuple[Loop, ...]:
        """Outermost first."""
        bands, shape = self._placement.bands, self._shape(self._placement)
        runs = [_runs(shape, bands[:depth]) for depth in range(len(bands) + 1)]
        found = []
        for depth, band in enumerate(bands):
            trips = max(1.0, runs[depth + 1] / runs[depth]) if shape.share else 0.0
            axis = shape.axis(band)
            cut = shape.counters[axis].name if band.tile and axis is not None else None
            constant = band.unrolled or self._is_constant(band)
            found.append(Loop(band.counter.name, trips, constant, band.tile, cut, band.unrolled))
        return tuple(found)

    @property
    def inner(self) -> Loop:
        """The innermost loop that is not unrolled."""
        return self.loops[self._depth - 1] if self._depth else Loop("", 1.0, True)

    @cached_property
    def iterations(self) -> float:
        """How often the body of `inner` runs in all."""
        copies = prod(loop.trips for loop in self.loops[self._depth :])
        return max(self._shape(leaf).instances for leaf in self._leaves) / (copies or 1)

    @cached_property
    def references(self) -> tuple[Reference, ...]:
        """The array accesses, statement by statement. Unrolled copies are listed once."""
        found = []
        for leaf in self._leaves:
            by_access = {
                a: address for address in self._shape(leaf).in_memory for a in address.accesses
            }
            for access in (a for a in leaf.statement.accesses if a in by_access):
                found.append(self._reference(leaf, by_access[access], access.write))
        return tuple(found)

    def footprint(self, loop: str) -> float:
        """The bytes of the cache lines that one run of a loop touches, on average."""
        if loop not in self.names:
            raise KeyError(f"there is no loop {loop} among {', '.join(self.names)}")
        scope = self._traffic.loop(self._placement, self.names.index(loop))
        return scope.mean_bytes(self._machine.line_bytes)

    @cached_property
    def directions(self) -> frozenset[tuple[str, ...]]:
        """The exact direction vectors, over `loops`, of the dependences among these statements."""
        bands, valid = self._placement.bands, sets.in_this_build(self._nest)
        by_name = sorted(bands, key=lambda band: band.counter.name)
        found = set()
        for link in links([leaf for leaf in self._leaves if leaf.bands == bands]):
            names = link.source.statement.name, link.sink.statement.name
            indices = (str(band.index[name]) for band in by_name for name in names)
            key = "directions", str(link.source.leaf.part), str(link.sink.leaf.part), *indices
            if key not in (memo := link.dependence.memo):
                pairs = restricted(link.dependence, link.source, link.sink).intersect_params(valid)
                memo[key] = list(vectors(differences(pairs, *names, by_name)))
            found |= {tuple(vector[by_name.index(b)] for b in bands) for vector in memo[key]}
        return frozenset(found)

    @cached_property
    def vector_width(self) -> int | None:
        """How many iterations of `inner` the dependences allow at once; None is any number."""
        bands, depth = self._placement.bands, self._depth
        if not depth or not is_innermost(bands[depth - 1]):
            return 1
        shape = self._shape(self._placement)
        fixed = frozenset(axis for axis, w in shape.widths(bands[: depth - 1]).items() if w == 1)
        inner = tuple(shape.axis(band) for band in bands[depth - 1 :])
        key = "width", fixed, inner, *map(self._shape, self._leaves)
        if key not in shape.memo:
            facts = loop_facts(self._nest, bands[depth - 1])
            shape.memo[key] = facts.width if facts.vectorizable or self._nest.reassociate else 1
        width: int | None = shape.memo[key]
        return width

    @cached_property
    def operations(self) -> Mapping[str, int]:
        """How many `integer`, `float`, `divide` and `call` operations one copy of the body has.

        Subscripts are left out, and a multiply-add counts once.
        """
        bodies = (work.body_of(leaf.statement).operations for leaf in self._leaves)
        return sum(bodies, Counter[str]())

    @cached_property
    def recurrence(self) -> float:
        """The cycles by which each iteration of `inner` must follow the one before."""
        if not self._depth:
            return 0.0
        band, leaves = self._placement.bands[self._depth - 1], []
        for leaf in self._leaves:
            shape = self._shape(leaf)
            if (axis := shape.axis(band)) is not None:
                leaves.append((leaf.statement, shape, self._unrolled(leaf), axis))
        if not leaves:
            return 0.0
        _, shape, unrolled, axis = leaves[0]
        key = "recurrence", axis, *unrolled.items(), *(leaf[1] for leaf in leaves)
        if key not in shape.memo:
            shape.memo[key] = work.recurrence(leaves, unrolled.get(axis, 1))
        cycles: float = shape.memo[key]
        return cycles

    @cached_property
    def misses(self) -> Mapping[str, Misses]:
        """For each cache level, when the nest runs again with what it left in the caches."""
        return {name: self._misses(cache) for name, cache in caches(self._machine).items()}

    @cached_property
    def tlb_misses(self) -> float:
        """The same for pages."""
        return self._misses(tlb(self._machine)).total

    def _misses(self, cache: Geometry) -> Misses:
        found = Misses()
        for leaf in self._leaves:
            for address in self._shape(leaf).in_memory:
                found += self._traffic.misses(leaf, address, cache, warm=True)
        return found

    @cached_property
    def _traffic(self) -> Traffic:
        return traffic(self._nest, {name: size.value for name, size in self.sizes.items()})

    @cached_property
    def _leaves(self) -> list[Placement]:
        body = _body(self._placement)
        return [leaf for leaf in self._traffic.placements if _body(leaf) == body]

    def _shape(self, leaf: Placement) -> Shape:
        return self._traffic.shapes[leaf.path]

    def _unrolled(self, leaf: Placement) -> dict[int, int]:
        """The number of copies along each unrolled axis."""
        shape = self._shape(leaf)
        widths = shape.widths(leaf.bands[: self._depth])
        axes = (
            axis for band in leaf.bands[self._depth :] if (axis := shape.axis(band)) is not None
        )
        return {axis: min(shape.space.length(axis), widths.get(axis, 1 << 10)) for axis in axes}

    def _is_constant(self, band: Band) -> bool:
        statement = self._placement.statement
        index = band.index[statement.name]
        key = "constant trips", band.counter
        if key not in statement.memo:
            domain = sets.specialised(statement.domain, sets.known_values(self._nest))
            values = domain.apply(index.as_map())
            values = values.gist_params(values.params())
            shape = self._shape(self._placement)
            tied = shape.axis(band) in shape.space.tied()
            statement.memo[key] = not (tied or sets.names(values)) and values.is_bounded()
        return bool(statement.memo[key])

    def _reference(self, leaf: Placement, address: Address, write: bool) -> Reference:
        shape, moves = self._shape(leaf), {}
        for band in leaf.bands:
            if (axis := shape.axis(band)) is not None:
                moves[band.counter.name] = axis, shape.widths([band])[axis]

        def per_loop(slopes: tuple[float, ...]) -> dict[str, float]:
            return dict.fromkeys(self.names, 0) | {n: slopes[a] * w for n, (a, w) in moves.items()}

        coefficients = tuple(per_loop(s.slopes) if s.affine else None for s in address.subscripts)
        offsets = tuple(s.constant for s in address.subscripts)
        strides = per_loop(address.strides)
        return Reference(
            address.array.name, address.element_bytes, write, coefficients, offsets, strides
        )


def orders(nest: Nest, machine: Machine, sizes: Mapping[str, int]) -> list[Order]:
    """One for each loop that has statements directly inside it."""
    bodies: dict[tuple[int, ...], Placement] = {}
    for placement in schedule.placements(nest):
        known = bodies.setdefault(_body(placement), placement)
        if len(placement.bands) > len(known.bands):
            bodies[_body(placement)] = placement
    return [Order(nest, placement, machine, sizes) for body, placement in bodies.items() if body]


def _rolled_depth(placement: Placement) -> int:
    return max((at + 1 for at, band in enumerate(placement.bands) if not band.unrolled), default=0)


def _body(placement: Placement) -> tuple[int, ...]:
    return placement.path[: _rolled_depth(placement)]


def _runs(shape: Shape, outer: tuple[Band, ...]) -> float:
    """The number of iterations of these loops together."""
    widths = shape.widths(outer)
    key = "runs", frozenset(widths.items())
    if key not in shape.memo:
        if all(width == 1 for width in widths.values()):
            shape.memo[key] = shape.space.volume(list(widths))
        else:
            shape.memo[key] = sum(weight for weight, _ in shape.space.windows(widths)) or 1.0
    found: float = shape.memo[key]
    return found
