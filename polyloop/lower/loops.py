"""The loops that isl generates for a schedule, as loops of the tree."""

from __future__ import annotations

from collections import Counter as Tally
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product

import islpy as isl

from polyloop.analysis.in_place import moves_with, updated_in_place
from polyloop.errors import Unknown
from polyloop.lower.arithmetic import LinearSum, Scope
from polyloop.lower.audit import audit
from polyloop.lower.cells import Cells, may_meet, with_scalars
from polyloop.lower.flags import Guarded, guarded_loop, shared_guards, tested
from polyloop.lower.header import header
from polyloop.lower.instance import Instance, Instances
from polyloop.lower.storage import Storage
from polyloop.lower.syntax import arguments, children, statement_names
from polyloop.lower.vectors import NoVectors, with_vectors
from polyloop.nest import schedule, sets
from polyloop.nest.budget import apart, budget, tick
from polyloop.nest.model import Access, Array, Band, Counter, Nest
from polyloop.nest.schedule import Placement
from polyloop.tree.expr import Symbol, Var
from polyloop.tree.stmt import Block, If, mentioned

_WIDEST_STRIP = 16
# Compilers unroll a loop of so few iterations in full, unless it has a pragma.
_UNROLLED = 16


def generate(nest: Nest) -> tuple[isl.AstNode, list[Band]]:
    """isl's loops. Each mark is a position in the list of bands."""
    bands = list(schedule.bands(nest.schedule))
    context = isl.DEFAULT_CONTEXT
    context.set_ast_build_scale_strides(0)
    context.set_ast_build_detect_min_max(1)

    endless = not all(statement.domain.is_bounded() for statement in nest.statements)

    def configure(node: isl.ScheduleNode, band: Band) -> isl.ScheduleNode:
        if band.unrolled:
            node = node.band_member_set_ast_loop_type(0, isl.ast_loop_type.unroll)
        elif (
            band.scalars
            or band.vectors
            or (endless and not sets.is_bounded(schedule.span(nest, band)))
        ):
            node = node.band_member_set_ast_loop_type(0, isl.ast_loop_type.separate)
        elif band.tile:
            node = node.band_member_set_ast_loop_type(0, isl.ast_loop_type.atomic)
        return node

    tree = schedule.as_isl(nest, lambda band: str(bands.index(band)), configure)
    build = isl.AstBuild.from_context(sets.for_generating(nest))
    names = isl.IdList.alloc(context, 0)
    for depth in range(max((len(p.bands) for p in schedule.placements(nest)), default=0)):
        names = names.add(isl.Id(f"#{depth}"))
    root = build.set_iterators(names).node_from_schedule(tree)
    with apart(), budget():
        audit(nest, root)
    return root, bands


class Loops:
    def __init__(self, nest: Nest, storage: Mapping[Array, Storage]) -> None:
        self._nest, self._storage = nest, storage
        self._admitted, self._placements = sets.for_generating(nest), schedule.placements(nest)
        self._instances = Instances(self._admitted, storage)
        self._root, self._bands = generate(nest)
        self._independent: dict[object, bool] = {}

    def block(self, scope: Scope) -> Block:
        """Raises `NoVectors` for a loop of the source that asked for them and got none."""
        self._asked: list[tuple[Counter, Symbol]] = []
        self._outcomes: dict[Symbol, str | None] = {}
        block = with_vectors(tested(self._node(self._root, scope, ())), self._outcomes)
        for counter in (band.counter for band in self._bands if band.vectors):
            own = [self._outcomes.get(s) for asking, s in self._asked if asking is counter]
            if all(own):
                raise NoVectors(counter, next(filter(None, own), "it has no second iteration"))
        return block

    def _node(self, node: isl.AstNode, scope: Scope, bands: tuple[Band, ...]) -> list[Guarded]:
        tick()
        match sets.kind(node):
            case "block":
                return [
                    item for child in children(node) for item in self._node(child, scope, bands)
                ]
            case "mark":
                band = self._bands[int(node.mark_get_id().get_name())]
                return self._node(node.mark_get_node(), scope, (*bands, band))
            case "if":
                return self._branch(node, scope, bands)
            case "for":
                return self._loop(node, scope, bands)
        return [self._instances.lower(self._instance(node, scope), scope)]

    def _instance(self, node: isl.AstNode, scope: Scope) -> Instance:
        name, *counters = arguments(node.user_get_expr())
        statement = self._nest.by_name[name.id_get_id().get_name()]
        return Instance(statement, tuple(scope.linear(value) for value in counters))

    def _branch(self, node: isl.AstNode, scope: Scope, bands: tuple[Band, ...]) -> list[Guarded]:
        condition, inner = scope.anywhere.condition(node.if_get_cond()), scope.naming({})
        inner.anywhere.assume_true(node.if_get_cond())
        then = self._node(node.if_get_then_node(), inner, bands)
        otherwise = (
            self._node(node.if_get_else_node(), scope, bands) if node.if_has_else_node() else []
        )
        shared = shared_guards(then + otherwise)
        return [Guarded(shared, (If(condition, tested(then, shared), tested(otherwise, shared)),))]

    def _loop(self, node: isl.AstNode, scope: Scope, bands: tuple[Band, ...]) -> list[Guarded]:
        name, body = node.for_get_iterator().id_get_id().get_name(), node.for_get_body()
        if node.for_is_degenerate():
            only = scope.anywhere.linear(node.for_get_init())
            return self._node(body, scope.naming({name: only}), bands)
        band = bands[int(name[1:])]
        head = header(node, band, scope.anywhere, wide=self._nest.wide or band.threads)
        loop, names = head.loop, head.inside.names
        head.inside.tiles = scope.tiles | dict(_tiles(band, bands, names[name], names))
        is_shared = False
        if band.vectors:
            self._asked.append((band.counter, loop.counter))
            inside = schedule.inside(self._nest, band)
            once = [name for name, count in Tally(statement_names(body)).items() if count == 1]
            shared = {a for a, s in updated_in_place(self._nest, band).items() if s.name in once}
            if band.threads:
                self._outcomes[loop.counter] = "it runs on threads"
            elif not head.runs:
                self._outcomes[loop.counter] = "only its data can end it"
            elif self._is_independent(band, inside):
                loop = replace(loop, vectors=band.vectors, private=self._own(band, inside))
            elif is_shared := self._is_independent(band, inside, but=frozenset(shared)):
                kept = {self._storage[a].symbol for a in shared if a in self._storage}
                own = tuple(symbol for symbol in self._own(band, inside) if symbol not in kept)
                loop = replace(loop, vectors=band.vectors, private=own)
            else:
                self._outcomes[loop.counter] = "its iterations share a cell"
        if (band.independent or band.scalars) and not is_shared:
            found = self._straight_line(body, head.inside, bands)
            placements = list(dict.fromkeys(placement for placement, _ in found or ()))
            is_long = band.independent and not _is_short(self._nest, band)
            independent = is_long and self._is_independent(
                band, placements or schedule.inside(self._nest, band), for_pragma=True
            )
            loop = replace(loop, independent=independent)
            if band.scalars and found and head.runs and not band.threads:
                cells = Cells(loop, bands.index(band), head.inside, self._instances, self._admitted)
                return [Guarded((), head.around(with_scalars(loop, head.runs, *cells.body(found))))]
        items = self._node(body, head.inside, bands)
        if band.threads:
            each = {storage.symbol for storage in self._storage.values() if not storage.shared}
            used = mentioned(stmt for item in items for stmt in item.body)
            loop = replace(loop, threads=True, private=tuple(s for s in used if s in each))
        result = guarded_loop(loop, items, endless=head.runs is None)
        if result is None or (head.runs is None and not _always_runs(body)):
            raise Unknown(f"nothing would end loop {band.counter.name}")
        return [replace(result, body=head.around(result.body))]

    def _straight_line(
        self, node: isl.AstNode, scope: Scope, bands: tuple[Band, ...]
    ) -> list[tuple[Placement, Instance]] | None:
        """The instances in a loop's body, unless it has tests or loops."""
        match sets.kind(node):
            case "block":
                parts = [self._straight_line(child, scope, bands) for child in children(node)]
                return None if None in parts else [item for part in parts for item in part or ()]
            case "mark":
                band = self._bands[int(node.mark_get_id().get_name())]
                return self._straight_line(node.mark_get_node(), scope, (*bands, band))
            case "user":
                instance = self._instance(node, scope)
                found = [
                    p
                    for p in self._placements
                    if p.bands == bands and p.statement is instance.statement
                ]
                return (
                    [(found[0], instance)]
                    if len(found) == 1 and not instance.statement.guards
                    else None
                )
        return None

    def _is_independent(
        self,
        band: Band,
        placements: list[Placement],
        for_pragma: bool = False,
        but: frozenset[Array] = frozenset(),
    ) -> bool:
        """Whether no cell that one iteration writes is touched by another, `but` in some arrays.

        Private storage is no obstacle if each iteration has other cells, or if it can be given its
        own. A compiler does that only for a scalar that the new code declares.
        """
        key = band, for_pragma, but, *placements
        if key not in self._independent:
            depth, own = placements[0].bands.index(band), self._own(band, placements)
            accesses = [
                (placement, self._as_stored(access, own, for_pragma))
                for placement in placements
                for access in placement.statement.accesses
            ]
            stored = (self._storage.get(access.array) for _, access in accesses if access.write)
            self._independent[key] = not any(s and s.copies_out for s in stored) and not any(
                may_meet(first, second, depth, self._admitted, across=True)
                for first, second in product(accesses, repeat=2)
                if first[1].write
                and first[1].array is second[1].array
                and first[1].array not in but
            )
        return self._independent[key]

    def _as_stored(self, access: Access, own: tuple[Symbol, ...], for_pragma: bool) -> Access:
        storage = self._storage.get(access.array)
        if not storage or (
            storage.symbol in own and (isinstance(storage.place, Var) or not for_pragma)
        ):
            return access
        return storage.real(access)

    def _own(self, band: Band, placements: list[Placement]) -> tuple[Symbol, ...]:
        """The new variables whose values the loop neither takes from outside nor hands on."""

        def cells(placement: Placement, array: Array) -> list[isl.Set]:
            found = (a.relation for a in placement.statement.accesses if a.array is array)
            return [placement.domain.apply(relation) for relation in found]

        own, inside = [], {placement.path for placement in placements}
        for array, storage in self._storage.items():
            here = [part for placement in placements for part in cells(placement, array)]
            is_small = not (storage.extents or storage.copies_out or array.is_ring)
            if here and storage.symbol and is_small and not _walks(band, placements, array):
                others = (p for p in self._placements if p.path not in inside)
                used = sets.joined(here).intersect_params(self._admitted)
                pairs = zip(array.private or (), storage.moduli, strict=False)
                kept = (at for at, (_, modulus) in enumerate(pairs) if modulus != 1)
                is_spread = any(_moves(band, placements, array, at) for at in kept)
                if not is_spread and all(
                    used.is_disjoint(part) for p in others for part in cells(p, array)
                ):
                    own.append(storage.symbol)
        return tuple(own)


def _tiles(
    band: Band, bands: tuple[Band, ...], index: LinearSum, names: Mapping[str, LinearSum]
) -> Iterator[tuple[tuple[LinearSum, int], LinearSum]]:
    """As `Scope.tiles`: for the loop's index in a tile around it, and for those in its strips."""
    for depth, outer in enumerate(bands[: bands.index(band)]):
        if outer.tile and f"#{depth}" in names and _is_cut_by(band, outer):
            yield (index, outer.tile), names[f"#{depth}"]
    if (width := band.tile) and width <= _WIDEST_STRIP:
        own = (band.index[leaf.statement] for leaf in schedule.leaves(band.body))
        rests = {sets.as_constant(start.mod_val(sets.val(width))) for start in own}
        if len(rests) == 1 and (rest := rests.pop()) is not None:
            for step in range(width + 1):
                yield (index + step, width), index + (step - (rest + step) % width)


def _is_short(nest: Nest, band: Band) -> bool:
    statement, counter = schedule.inside(nest, band)[0].statement, band.counter.root
    if counter not in statement.counters:
        return False
    index = sets.dimension(statement.domain, statement.counters.index(counter))
    low, high = sets.value_range(index, statement.domain.intersect_params(sets.in_this_build(nest)))
    return low is not None and high is not None and high - low < _UNROLLED


def _is_cut_by(band: Band, tiles: Band) -> bool:
    """Whether the index of `tiles` is that of the loop, rounded down."""
    return tiles.counter.root is band.counter.root and all(
        sets.rounded_down(band.index[name], tiles.tile or 1).is_equal(tiles.index[name])
        for name in {leaf.statement for leaf in schedule.leaves(band.body)}
    )


def _moves(band: Band, placements: list[Placement], array: Array, at: int) -> bool:
    """Whether the loop's index involves the counter that gives this coordinate of the cells."""
    counter = (array.private or ())[at]
    own = (p.statement for p in placements if counter in p.statement.counters)
    return any(band.index[s.name].involves_dims(sets.IN, s.counters.index(counter), 1) for s in own)


def _walks(band: Band, placements: list[Placement], array: Array) -> bool:
    """Whether a subscript of the array's own may change with the loop."""
    return bool(array.strides) and any(
        not all(access.subscripts) or moves_with(band, p.statement, access.subscripts)
        for p in placements
        for access in p.statement.accesses
        if access.array is array
    )


def _always_runs(node: isl.AstNode) -> bool:
    """Whether some statement in it is under no test or loop.

    isl may leave a loop unbounded and test for its end inside, which would spin for ever.
    """
    match sets.kind(node):
        case "block":
            return any(map(_always_runs, children(node)))
        case "mark":
            return _always_runs(node.mark_get_node())
    return sets.kind(node) == "user"
