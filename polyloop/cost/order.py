"""What a cost function sees: one innermost loop with the loops around it, in their order."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import prod
from typing import TypeVar

from polyloop.analysis.directions import differences, restricted, vectors
from polyloop.analysis.legality import links
from polyloop.analysis.loops import is_innermost, loop_facts
from polyloop.cost.guard import Guard, guard_of
from polyloop.locality import work
from polyloop.locality.conflicts import Geometry
from polyloop.locality.machine import Machine
from polyloop.locality.misses import Misses, Traffic, caches, tlbs, traffic
from polyloop.locality.shape import Address, Shape
from polyloop.locality.sizes import Size, resolve
from polyloop.locality.trips import ScheduledLoop, loop_names, loops_around
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Counter, Nest, Statement
from polyloop.nest.schedule import Placement
from polyloop.transform.jam import sketched
from polyloop.transform.split import has_tests_on
from polyloop.transform.vectorize import lane_bytes, shared_arrays
from polyloop.tree.expr import Call
from polyloop.tree.lanes import MAGNITUDES, is_record, values_in
from polyloop.tree.stmt import all_expressions

T = TypeVar("T")

# Other cores leave a nest one part in this many of a third level: while it runs, and between runs.
_WHILE_RUNNING, _BETWEEN_RUNS = 2, 8
# Compilers unroll a loop of so few iterations, and several such loops into so many copies.
UNROLLED, _MOST_UNROLLED = 16, 64


@dataclass(frozen=True)
class Reference:
    """One read or write of an array, such as `A[i + 1][2 * j]`.

    `coefficients` holds, for each subscript, its change in one iteration of each loop, or None if
    it is not affine. `offsets` holds the subscripts' constant terms. `strides` holds the change
    of the address in bytes, for each loop. `transfers` is how many loads or stores it needs in
    one iteration of the innermost loop: one for each cell that its unrolled copies touch, except
    for cells that another reference brings into a register.
    """

    array: str
    element_bytes: int
    write: bool
    coefficients: tuple[Mapping[str, float] | None, ...]
    offsets: tuple[float, ...]
    strides: Mapping[str, float]
    transfers: int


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
        self._unrolled: dict[tuple[int, int | None], Order | None] = {}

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

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The loops' names, outermost first. If `j` is unrolled in part, its copies are `j'`."""
        return loop_names(self._placement)

    @cached_property
    def loops(self) -> tuple[ScheduledLoop, ...]:
        """Outermost first. The trips are those of the statement that runs most often."""
        shares, bands = self._traffic.shares, self._placement.bands
        alike = (leaf for leaf in self._leaves if leaf.bands == bands)
        leaf = max(alike, key=lambda leaf: shares[leaf.path] * self._shape(leaf).instances)
        return loops_around(self._nest, leaf, self._shape(leaf), shares[leaf.path])

    @property
    def inner(self) -> ScheduledLoop:
        """The innermost loop that is not unrolled."""
        return self.loops[self._depth - 1] if self._depth else ScheduledLoop("", 1.0, True)

    @cached_property
    def long_depth(self) -> int:
        """How many of `loops` are left once a compiler has unrolled the short innermost ones."""
        depth, copies = len(self.loops), 1.0
        for band, loop in reversed(list(zip(self._placement.bands, self.loops, strict=True))[1:]):
            copies *= 1 if loop.unrolled else loop.trips
            is_short = loop.constant and 1 <= loop.trips <= UNROLLED and copies <= _MOST_UNROLLED
            if not loop.unrolled and (band.vectors or loop.tile or not is_short):
                break
            depth -= 1
        return depth

    @cached_property
    def iterations(self) -> float:
        """How often the body of `inner` runs in all."""
        return max(
            self._traffic.shares[leaf.path] * shape.instances / prod(n for _, n in unrolled)
            for leaf, (_, shape, unrolled) in zip(self._leaves, self._body, strict=True)
        )

    @cached_property
    def references(self) -> tuple[Reference, ...]:
        """The array accesses, statement by statement. Unrolled copies are listed once."""
        transfers = self._once("transfers", lambda: work.transfers(self._body))
        found = []
        for leaf in self._leaves:
            cells = {
                a: address for address in self._shape(leaf).in_memory for a in address.accesses
            }
            for access in (a for a in leaf.statement.accesses if a in cells):
                found.append(self._reference(leaf, cells[access], access.write, transfers[access]))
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

        def width() -> int | None:
            if bands[depth - 1].vectors:
                return None
            facts = loop_facts(self._nest, bands[depth - 1])
            return facts.width if facts.vectorizable or self._nest.site.reassociate else 1

        inside = tuple(leaf.statement for leaf in schedule.inside(self._nest, bands[depth - 1]))
        question = "width", fixed, shape.axis(bands[depth - 1]), inside, self.vectors
        return self._once(question, width, at_any_size=True)

    @cached_property
    def vectors(self) -> tuple[str, int] | None:
        """The loop that is written in vector types, with the vectors in each turn."""
        pairs = zip(self.names, self._placement.bands, strict=True)
        return next(((name, band.vectors) for name, band in pairs if band.vectors), None)

    @cached_property
    def channels(self) -> str | None:
        """A second loop in vectors. The lanes run through it, and on into its next run."""
        pairs = zip(self.names, self._placement.bands, strict=True)
        return next(iter([name for name, band in pairs if band.vectors][1:]), None)

    @cached_property
    def value_bytes(self) -> int:
        """The bytes, 4 or 8, of the widest value in vectors, which decide how many lanes fit."""
        bands = self._placement.bands[: self._depth]
        band = next((band for band in bands if band.vectors), bands[-1] if bands else None)
        if band is None:
            return 4
        question = "value bytes", band.counter, bool(band.vectors)
        return self._once(question, lambda: lane_bytes(self._nest, band), at_any_size=True)

    @cached_property
    def updates_in_order(self) -> int:
        """How many statements of a loop in vectors run lane by lane, as a sum does.

        One that keeps a record does not count, since it is mostly skipped.
        """
        band = self._placement.bands[self._depth - 1] if self._depth else None
        if band is None or not band.vectors or band.threads:
            return 0

        def count() -> int:
            updates = set(shared_arrays(self._nest, band).values())
            return sum(not is_record(statement.body[0]) for statement in updates)

        return self._once(("updates", band.counter), count, at_any_size=True)

    @cached_property
    def latency(self) -> int:
        """The cycles from the loads of one iteration of `inner` to its last result."""
        return self._once("latency", lambda: work.latency(self._body), at_any_size=True)

    @cached_property
    def deters_compilers(self) -> bool:
        """Whether `inner` has calls, gathers, tests on its counter, or may store to a fixed cell.

        With those, compilers do not vectorize.
        """
        if not self._depth:
            return False
        band = self._placement.bands[self._depth - 1]
        question = "deters", band.counter, band.scalars
        return self._once(
            question, lambda: _deters(self._nest, band, self._leaves), at_any_size=True
        )

    @cached_property
    def operations(self) -> Mapping[str, int]:
        """How many `integer`, `float`, `divide` and `call` operations one iteration of `inner` has.

        Whatever the loop does not change is left out, and so are subscripts but for their divisions
        by a variable. A multiply-add counts once.
        """
        band = self._placement.bands[self._depth - 1] if self._depth else None
        axis = band and self._shape(self._placement).axis(band)
        return dict(self._once(("operations", axis), lambda: work.operations(self._body, band)))

    @cached_property
    def recurrence(self) -> float:
        """The cycles by which each iteration of `inner` must follow the one before."""
        if not self._depth:
            return 0.0
        band = self._placement.bands[self._depth - 1]
        axis = self._shape(self._placement).axis(band)
        chain = self._once(("recurrence", axis), lambda: work.recurrence(self._body, band))
        # Subscripts such as `t % 2` may look like one cell, where the dependences know better.
        written = (a for _, shape, _ in self._body for a in shape.addresses if a.is_written)
        is_free = chain and all(axis in a.axes or axis in a.owners for a in written)
        return 0.0 if is_free and self.vector_width is None else chain

    def unrolling(self, limit: int, longest: int | None = None) -> Order:
        """The same statements, with innermost loops of constant length unrolled as compilers do.

        That makes at most `limit` copies of the body, and leaves at least one loop, and those of
        over `longest` iterations.
        """
        if (key := (limit, longest)) not in self._unrolled:
            self._unrolled[key] = self._unrolling(limit, longest or limit)
        return self._unrolled[key] or self

    def _unrolling(self, limit: int, longest: int) -> Order | None:
        nest, placement, copies = self._nest, self._placement, 1.0
        for below in schedule.inside(nest, placement.bands[-1]) if placement.bands else ():
            if _rolled_depth(below) > len(placement.bands):
                inner = Order(nest, _at(nest, below), self._machine, self._given)
                nest = inner.unrolling(limit, longest)._nest
        if nest is not self._nest:
            placement = _at(nest, placement)
        for depth, loop in reversed(list(enumerate(self.loops))[1:]):
            band, copies = placement.bands[depth], copies * loop.trips
            if loop.unrolled:
                continue
            if (
                band.vectors
                or loop.tile
                or not loop.constant
                or not (1 <= copies <= limit and loop.trips <= longest)
                or not is_innermost(band)
            ):
                break
            tree = schedule.replaced(
                nest.schedule, band, (replace(band, unrolled=True, copies=round(loop.trips)),)
            )
            nest = replace(nest, schedule=tree)
            placement = _at(nest, placement)
        if nest is self._nest:
            return None
        order = Order(nest, placement, self._machine, self._given)
        paths = {leaf.path for leaf in self._leaves}
        order._leaves = [leaf for leaf in order._traffic.placements if leaf.path in paths]
        return order

    @cached_property
    def misses(self) -> Mapping[str, Misses]:
        """For each cache level, when the nest runs again with what it left there.

        Levels beyond the second are shared with other cores.
        """
        found = {}
        for at, (name, cache) in enumerate(caches(self._machine).items()):
            parts = (1, 1) if at < 2 else (_WHILE_RUNNING, _BETWEEN_RUNS)
            found[name] = self._misses(*(cache._replace(sets=-(-cache.sets // n)) for n in parts))
        return found

    @cached_property
    def tlb_misses(self) -> tuple[float, ...]:
        """For each level of the TLB, when the nest runs again."""
        return tuple(self._misses(level, level).total for level in tlbs(self._machine))

    @cached_property
    def new_pages(self) -> float:
        """The pages of packed copies that these statements are the first to touch."""
        fresh = {buffer.symbol.name for buffer in self._nest.buffers}
        own = (r.element_bytes for r in self.references if r.write and r.array in fresh)
        return sum(own) * self.iterations / self._machine.page_bytes

    @cached_property
    def copies_out(self) -> bool:
        """Whether each iteration must test if it leaves the last values of a scratch array."""
        accesses = (access for leaf in self._leaves for access in leaf.statement.accesses)
        return any(access.array.strides and access.array.last for access in accesses)

    @cached_property
    def expands_scalars(self) -> bool:
        """Whether a scalar of these statements has become an array."""
        arrays = (address.array for leaf in self._leaves for address in self._shape(leaf).in_memory)
        return any(array.private and not array.strides for array in arrays)

    @property
    def loses_exits(self) -> bool:
        """Whether a loop that data may end has been moved outwards, and so runs to its bound."""
        return self.expands_scalars and any(leaf.statement.guards for leaf in self._leaves)

    @cached_property
    def guard(self) -> Guard | None:
        """What code with a size test or a scan does first. Only a nest's first order has it."""
        if not (self._nest.worthwhile or (self._nest.changed and self._nest.assumptions.scanned)):
            return None
        first = next(leaf for leaf in self._traffic.placements if _body_path(leaf))
        is_first = _body_path(first) == _body_path(self._placement)
        return guard_of(self._nest, self._values) if is_first else None

    def in_cache(self) -> Order:
        """The same, as if no access missed. A cost that is lower for it waits for memory."""
        order = copy(self)
        order.misses = dict.fromkeys(caches(self._machine), Misses())
        order.tlb_misses = (0.0,) * len(self._machine.tlb_entries)
        return order

    def _misses(self, cache: Geometry, warm: Geometry) -> Misses:
        moved, leaves = self._in_memory_order
        found = (
            moved.misses(leaf, address, cache, warm)
            for leaf in leaves
            for address in moved.shapes[leaf.path].in_memory
        )
        return sum(found, Misses())

    @cached_property
    def _in_memory_order(self) -> tuple[Traffic, list[Placement]]:
        """Vectors along an outer loop touch memory as a jam of that loop would."""
        band = next((b for b in self._placement.bands[: self._depth - 1] if b.vectors), None)
        if band is None:
            return self._traffic, self._leaves
        width = band.vectors * max(1, self._machine.vector_bytes // self.value_bytes)
        nest = sketched(self._nest, band, width)
        moved, own = Traffic(nest, self._values), {leaf.leaf for leaf in self._leaves}
        return moved, [placement for placement in moved.placements if placement.leaf in own]

    @cached_property
    def _values(self) -> dict[str, int]:
        return {name: size.value for name, size in self.sizes.items()}

    @cached_property
    def _traffic(self) -> Traffic:
        return traffic(self._nest, self._values)

    @cached_property
    def _leaves(self) -> list[Placement]:
        body = _body_path(self._placement)
        found = [leaf for leaf in self._traffic.placements if _body_path(leaf) == body]
        # A statement that was sunk into the loop runs in just one iteration, and costs little.
        deepest = max(len(leaf.statement.source) for leaf in found)
        own = self._placement.statement
        return [f for f in found if len(f.statement.source) == deepest or f.statement is own]

    def _shape(self, leaf: Placement) -> Shape:
        return self._traffic.shapes[leaf.path]

    @cached_property
    def _body(self) -> tuple[work.Copied, ...]:
        found = []
        for leaf in self._leaves:
            shape = self._shape(leaf)
            axes = ((shape.axis(band), band.copies) for band in leaf.bands[self._depth :])
            copies = tuple((axis, count) for axis, count in axes if axis is not None)
            found.append(work.Copied(leaf.statement, shape, copies))
        return tuple(found)

    def _once(self, question: object, answer: Callable[[], T], at_any_size: bool = False) -> T:
        """Many schedules have the same innermost body, and ask the same about it."""
        shape = self._shape(self._placement)
        memo = shape.sizeless if at_any_size else shape.memo
        sizeless = ((c.statement, c.shape.indices, c.unrolled) for c in self._body)
        key = question, tuple(sizeless) if at_any_size else self._body
        if key not in memo:
            memo[key] = answer()
        found: T = memo[key]
        return found

    def _reference(
        self, leaf: Placement, address: Address, write: bool, transfers: int
    ) -> Reference:
        shape, moves = self._shape(leaf), {}
        for name, band in zip(self.names, leaf.bands, strict=False):
            if (axis := shape.axis(band)) is not None:
                moves[name] = axis, shape.widths([band])[axis]

        def per_loop(slopes: tuple[float, ...]) -> dict[str, float]:
            return dict.fromkeys(self.names, 0) | {n: slopes[a] * w for n, (a, w) in moves.items()}

        coefficients = tuple(per_loop(s.slopes) if s.affine else None for s in address.subscripts)
        offsets = tuple(s.constant for s in address.subscripts)
        strides = per_loop(address.strides)
        if panel := address.array.panel:
            down, along = (per_loop(s.slopes) for s in address.subscripts[-2:])
            steps = {name: down[name] * panel + along[name] for name in strides}
            strides |= {name: n * address.element_bytes for name, n in steps.items() if n}
        return Reference(
            address.array.shown,
            address.element_bytes,
            write,
            coefficients,
            offsets,
            strides,
            transfers,
        )


def orders(nest: Nest, machine: Machine, sizes: Mapping[str, int]) -> list[Order]:
    """One for each loop that has statements directly inside it."""
    return list(_orders(nest, machine, tuple(sizes.items())))


@lru_cache(maxsize=128)
def _orders(nest: Nest, machine: Machine, given: tuple[tuple[str, int], ...]) -> list[Order]:
    bodies: dict[tuple[int, ...], Placement] = {}
    sizes = dict(given)
    for placement in schedule.placements(nest):
        known = bodies.setdefault(_body_path(placement), placement)
        depths = [(len(p.statement.source), len(p.bands)) for p in (placement, known)]
        if depths[0] > depths[1]:
            bodies[_body_path(placement)] = placement
    return [Order(nest, placement, machine, sizes) for body, placement in bodies.items() if body]


def _deters(nest: Nest, band: Band, leaves: list[Placement]) -> bool:
    counter = band.counter.root
    for statement in (leaf.statement for leaf in leaves):
        parts = (part for expr in all_expressions(statement.body) for part in values_in(expr))
        if any(isinstance(part, Call) and part.name not in MAGNITUDES for part in parts):
            return True
        if has_tests_on(nest, statement, counter) or _may_update(statement, counter):
            return True
        entries = (e for a in statement.accesses if a.lookup for e in a.lookup.entries)
        if any(counter in entry.counters for entry in entries):
            return True
    own = (leaf.statement for leaf in leaves if leaf.statement.counters[-1:] == (counter,))
    domains = [statement.domain.reset_tuple_id() for statement in own]
    return not band.scalars and any(not domain.is_equal(domains[0]) for domain in domains[1:])


def _may_update(statement: Statement, counter: Counter) -> bool:
    """Whether data decides about a store to one cell throughout the loop."""
    if counter not in statement.counters:
        return False
    at = statement.counters.index(counter)
    return any(
        access.write
        and access.array.strides
        and not access.certain
        and not any(i is None or i.involves_dims(sets.IN, at, 1) for i in access.subscripts)
        for access in statement.accesses
    )


def _at(nest: Nest, placement: Placement) -> Placement:
    return next(found for found in schedule.placements(nest) if found.path == placement.path)


def _rolled_depth(placement: Placement) -> int:
    return max((at + 1 for at, band in enumerate(placement.bands) if not band.unrolled), default=0)


def _body_path(placement: Placement) -> tuple[int, ...]:
    return placement.path[: _rolled_depth(placement)]
