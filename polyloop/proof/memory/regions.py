"""Memory as regions that share no cell, and what each load of them sees.

Where each access to a region is known to hit one cell or another, its cells are followed one by
one. Otherwise the region is a single value, which each store turns into a new one. That keeps the
order of its stores, and needs to know nothing about overlap.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial, reduce
from itertools import combinations

import islpy as isl
import networkx as nx

from polyloop.proof.memory.apart import Apartness
from polyloop.proof.memory.dataflow import Stores
from polyloop.proof.memory.shapes import Shape
from polyloop.proof.model.choices import choose
from polyloop.proof.model.records import Access, Again
from polyloop.proof.model.run import Run
from polyloop.proof.model.space import SET
from polyloop.proof.model.terms import (
    UNDEFINED,
    Choice,
    Flow,
    Object,
    Op,
    Pointer,
    Site,
    Source,
    Term,
)
from polyloop.proof.model.world import MEMORY, World


@dataclass(frozen=True)
class Final:
    """What each version leaves in the cells of `where`."""

    name: str
    terms: tuple[Term, Term]
    where: isl.Set


class Region:
    """It has a `shape` if its cells are followed, and then they all have one `size`.

    It is `fresh` if it holds nothing at the start.
    """

    def __init__(
        self,
        world: World,
        bases: Sequence[Object],
        accesses: Sequence[Sequence[Access]],
        shape: Shape | None,
        fresh: bool,
    ) -> None:
        self.world, self.bases, self.accesses, self.shape, self._fresh = (
            world,
            bases,
            accesses,
            shape,
            fresh,
        )
        self.size = max(access.size for own in accesses for access in own)
        self.cells = cache(self._cells)
        self._stores = [Stores(world, {a: self.cells(a) for a in own}) for own in accesses]
        self._written = cache(self._written_by)

    def _cells(self, access: Access) -> isl.Map:
        if self.shape and access.size:
            return self.shape.cells(access)
        count = self.shape.rank if self.shape else 0
        return isl.Map.from_domain(access.site.domain).add_dims(isl.dim_type.out, count)

    def _sources(
        self, side: int, reader: Access | None, cells: isl.Map, pointer: Term, site: Site
    ) -> list[Source]:
        """Of a cell, or of the whole region."""
        seen, unwritten = self._stores[side].seen_by(reader, cells)
        space, sources = self.world.space, []
        for store, move in seen:
            term = self._written(side, store)
            is_here = reader and (store.site.loops, store.site.lanes) == (site.loops, site.lanes)
            own = space.alike((*range(len(site.loops)), *([space.lane] if site.lanes else [])))
            is_here = is_here and move.is_subset(space.alike(self._stores[side].counters(store)))
            is_here = is_here and move.intersect_domain(site.domain).intersect_range(
                store.site.domain
            ).is_subset(own)
            whole = (
                move
                if isinstance(term, Op | Choice)
                and term.site
                and term.site.loops == store.site.loops
                and term.site.domain.plain_is_equal(store.site.domain)
                else move.intersect_range(store.site.domain)
            )
            sources.append(Source(term, move.domain(), None if is_here else whole))
        initial: Term = MEMORY
        if self.shape:
            initial = (
                UNDEFINED if self._fresh else Op(f"load {self.size}", (MEMORY, pointer), site=site)
            )
        return [*sources, Source(initial, unwritten)] if not unwritten.is_empty() else sources

    def _before(self, side: int, access: Access) -> list[Source]:
        pointer = access.pointer
        return self._sources(side, access, self.cells(access), pointer, access.site)

    def _written_by(self, side: int, store: Access) -> Term:
        site, new = store.site, store.stored
        assert new is not None
        if self.shape and not store.size:
            return new
        old = Flow(lambda: self._before(side, store), site=site)
        if not self.shape:
            new = Op(f"store {store.size}", (old, store.pointer, new), site=site)
        new = choose(self.world, store.condition, new, old, site)
        return replace(new, site=site) if isinstance(new, Choice) and not new.site else new

    def read(self, side: int, load: Access) -> list[Source]:
        if self.shape:
            return self._before(side, load)
        state = Flow(lambda: self._before(side, load), site=load.site)
        return [
            Source(
                Op(f"load {load.size}", (state, load.pointer), site=load.site),
                self.world.space.everywhere,
            )
        ]

    def is_written_before(self, side: int, load: Access) -> bool:
        """For any input at all: which inputs are undefined was found with this load's help."""
        space = self.world.space
        undefined, space.undefined = space.undefined, space.nowhere
        seen, _ = self._stores[side].seen_by(load, self.cells(load))
        space.undefined = undefined
        return bool(seen)

    def final(self) -> Final:
        space, shape = self.world.space, self.shape
        # That the second version writes no other cell is checked with its safety.
        sides = (
            self.accesses[:1]
            if shape and self.bases[0].kind != "local" and any(a.stored for a in self.accesses[0])
            else self.accesses
        )
        stores = (self.cells(a).range() for own in sides for a in own if a.stored is not None)
        written = reduce(isl.Set.union, stores).coalesce()
        count = written.dim(SET)
        where = written.add_dims(SET, space.size - count) & space.narrowing(count, False).range()
        cells = self.world.algebra.coordinates(map(space.counter, range(count)), where)
        site = Site(where, ("cell",) * count)
        pointer = Pointer(self.bases[0], shape.offset()) if shape else UNDEFINED
        first, second = (
            Flow(partial(self._sources, s, None, cells, pointer, site), site=site) for s in (0, 1)
        )
        return Final(" or ".join(base.name for base in self.bases), (first, second), where)


class Memory:
    """The locals that are `kept` hold the same in both versions at the start."""

    def __init__(self, runs: Sequence[Run], kept: Collection[Object], no_alias: bool) -> None:
        self._runs, self._world, self._kept = runs, runs[0].world, kept
        self._by_base: dict[Object, list[Access]] = {}
        for access in (access for run in runs for access in run.accesses):
            self._by_base.setdefault(access.base, []).append(access)
        self.shapes = {base: Shape(self._world, own) for base, own in self._by_base.items()}
        for base, shape in self.shapes.items():
            for access, offset in shape.offsets.items():
                access.offset, access.pointer = offset, Pointer(base, offset)
        self.apart = Apartness(runs, self.shapes, no_alias)
        graph: nx.Graph[Object] = nx.Graph()
        graph.add_nodes_from(self._by_base)
        written = {a.base for run in runs for a in run.accesses if a.stored is not None}
        late = [base for base in self._by_base if any(_follows_a_store(run, base) for run in runs)]
        pairs = (pair for pair in combinations(late, 2) if not written.isdisjoint(pair))
        graph.add_edges_from(pair for pair in pairs if not self.apart.holds(*pair))
        groups = (
            [b for b in self._by_base if b in part] for part in nx.connected_components(graph)
        )
        self.regions = [
            region for group in groups if written & {*group} for region in self._regions(group)
        ]
        self._region_of = {
            access: region for region in self.regions for own in region.accesses for access in own
        }
        for run in runs:
            run.reads = partial(self._read, run.side)
        self._check_steady()

    def _regions(self, bases: list[Object]) -> Iterator[Region]:
        world, shape = self._world, self.shapes[bases[0]]
        accesses = [[a for a in run.accesses if a.base in bases] for run in self._runs]
        sizes = {access.size for own in accesses for access in own} - {0}
        if not (
            len(bases) == 1
            and sizes
            and has_cells(world, shape, self._by_base[bases[0]])
            and shape.invalid.is_empty()
        ):
            yield Region(world, bases, accesses, None, False)
            return
        for size in sorted(sizes):
            own = [[access for access in side if access.size in (0, size)] for side in accesses]
            if any(access.stored is not None for side in own for access in side):
                yield Region(
                    world,
                    bases,
                    own,
                    shape,
                    bases[0].kind == "local" and bases[0] not in self._kept,
                )

    def _read(self, side: int, load: Access) -> list[Source]:
        if region := self._region_of.get(load):
            return region.read(side, load)
        is_fresh = load.base.kind == "local" and load.base not in self._kept
        term = (
            UNDEFINED
            if is_fresh
            else Op(f"load {load.size}", (MEMORY, load.pointer), site=load.site)
        )
        return [Source(term, self._world.space.everywhere)]

    def _check_steady(self) -> None:
        changing = {
            load.steady
            for run in self._runs
            for load in run.accesses
            if load.steady
            and (region := self._region_of.get(load))
            and region.is_written_before(run.side, load)
        }
        if changing:
            self._world.lessons.changing |= changing
            raise Again

    def region(self, access: Access) -> Region | None:
        """None for memory that nothing writes."""
        return self._region_of.get(access)


def _follows_a_store(run: Run, base: Object) -> bool:
    """What is only read before anything is written may overlap with anything."""
    first = min(
        (access.order[0] for access in run.accesses if access.stored is not None), default=None
    )
    return first is not None and any(a.base is base and a.order[0] >= first for a in run.accesses)


def has_cells(world: World, shape: Shape, accesses: Sequence[Access]) -> bool:
    is_known = all(access.offset is not None or not access.size for access in accesses)
    return (
        is_known and shape.is_regular and len(shape.strides) < world.space.size and shape.is_whole()
    )
