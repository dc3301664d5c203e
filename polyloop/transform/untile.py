"""Recovering the plain nest from one that its author tiled."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import islpy as isl

from polyloop.analysis.dependences import Dependence, dependences
from polyloop.analysis.legality import Link, Violation
from polyloop.analysis.witness import witness
from polyloop.errors import Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Array, Nest, Statement
from polyloop.nest.tiling import NoTiles, Tiles, Tiling
from polyloop.transform.checked import remarked
from polyloop.transform.relax import relax
from polyloop.tree.errors import errors_in
from polyloop.tree.expr import Var, is_load
from polyloop.tree.stmt import Assign, Label, impure_calls


class _Needed(Exception):
    """The results depend on one loop's tiles."""

    def __init__(self, tiles: Tiles, why: str) -> None:
        super().__init__(f"cannot untile {tiles.counter.name}: {why}")
        self.tiles = tiles


def untile(nest: Nest) -> Nest:
    """Take out the source's loops over tiles, whose size may be known only at run time.

        for s by t: for i from s to min(n, s + t): S(i)   ->   for i to n: S(i)

    Raises `Unknown` unless the plain order keeps every dependence, whatever the sizes of the tiles.
    """
    return recovered(nest).plain


@lru_cache(maxsize=8)
def recovered(nest: Nest) -> Tiling:
    """Tiles of a constant size stay if the results depend on them, and the others go."""
    if nest.changed or not nest.site.untiled:
        raise NoTiles("only the source's own loops can be untiled, before any other pass")
    kept, refusal = frozenset[Label](), None
    while True:
        try:
            tiling = _checked(nest.site.untiled(kept))
        except _Needed as needed:
            if sets.as_constant(needed.tiles.size) is None:
                raise Unknown(str(needed)) from None
            kept, refusal = kept | {needed.tiles.label}, refusal or Unknown(str(needed))
        except NoTiles as none:
            raise refusal or none from None
        else:
            names = ", ".join(tiles.counter.name for tiles in tiling.loops)
            message = f"the source's loops over tiles are taken out: {names}"
            message += "; so are its copies of tiles" if tiling.copied else ""
            plain = replace(
                tiling.plain, changed=True, remarks=(*nest.remarks, *tiling.plain.remarks)
            )
            return replace(tiling, plain=remarked(plain, "untile", "Untiled", message))


def _checked(tiling: Tiling) -> Tiling:
    nest = tiling.plain
    if nest.site.fixed:
        raise Unknown(f"cannot untile: the loop {nest.site.fixed}")
    errors = [
        *(errors_in(s.body) for s in nest.statements),
        *(s.errors for s in nest.site.summaries),
    ]
    is_read = any(call.reads_only for s in nest.statements for call in impure_calls(s.body))
    if len(frozenset[str]().union(*errors)) + is_read > 1:
        why = "the order of its calls decides `errno`; pass -fno-math-errno if that does not matter"
        raise _Needed(tiling.loops[0], why)
    for tiles in tiling.loops:
        excused = _excused(nest, tiles, tiling.copied)
        while found := next(_reversed(nest, tiles, excused), None):
            if not (freed := relax(nest, found[0])):
                raise _Needed(tiles, _told(nest, *found))
            nest = freed
    return replace(tiling, plain=nest)


def _reversed(nest: Nest, tiles: Tiles, excused: set[str]) -> Iterator[tuple[Dependence, isl.Map]]:
    """The pairs that some size puts into tiles of which the sink's comes first.

    The first loop in which two instances differ decides their order. If that is no loop over tiles,
    it is a loop of the plain nest too. So these are the only pairs whose order could change.
    """
    admitted = sets.admitted(nest)
    for dependence in (d for d in dependences(nest) if not d.relaxed):
        tick()
        source, sink = dependence.source, dependence.sink
        first, second = (tiles.positions.get(s.name) for s in (source, sink))
        if first and second and excused.isdisjoint((source.name, sink.name)):
            pairs = _within(dependence, tiles).intersect_params(admitted) & first.gt_map(second)
            yield from () if pairs.is_empty() else [(dependence, pairs)]


def _within(dependence: Dependence, tiles: Tiles) -> isl.Map:
    """The pairs in one run of the loop over tiles."""
    pairs = dependence.relation
    for at in range(tiles.depth):
        pairs = pairs.equate(sets.IN, at, sets.OUT, at)
    return pairs


def _told(nest: Nest, dependence: Dependence, pairs: isl.Map) -> str:
    own = {placement.statement: placement for placement in schedule.placements(nest)}
    found = witness(
        nest,
        Violation(Link(dependence, own[dependence.source], own[dependence.sink]), pairs, False),
    )
    why = f"for some sizes of the tiles, a dependence on {dependence.array.shown} would be reversed"
    return f"{why}\n  without tiles, {found}"


def _excused(nest: Nest, tiles: Tiles, copied: tuple[Statement, ...]) -> set[str]:
    """The statements that every tile repeats. Raises unless running them once does the same."""
    inside = [statement for statement in nest.statements if statement.name in tiles.positions]
    repeated = [statement for statement in inside if tiles.positions[statement.name] is None]
    steady: set[Array] = set()
    written = {a.array for statement in inside for a in statement.accesses if a.write}
    for statement in (s for s in copied if s.name in tiles.positions):
        for array in written.intersection(access.array for access in statement.accesses):
            raise _Needed(tiles, f"it reads a copy of {array.shown}, which it may also change")
    held = {s for first in repeated for last in repeated for s in _held(nest, tiles, first, last)}
    for statement in (s for s in repeated if s not in held):
        read = {access.array for access in statement.accesses if not access.write}
        if not (own := _own_scalar(nest, statement)) or (read & written) - steady:
            line = statement.origin.line
            raise _Needed(
                tiles, f"line {line} runs once for each tile, and the results depend on that"
            )
        steady.add(own)
    return {statement.name for statement in repeated}


def _users(nest: Nest, array: Array) -> list[Statement]:
    return [s for s in nest.statements if any(access.array is array for access in s.accesses)]


def _scalar_set_by(nest: Nest, statement: Statement) -> Array | None:
    """A variable of its innermost loop, which no statement uses before this one assigns to it."""
    match statement.body, [access.array for access in statement.accesses if access.write]:
        case (Assign(Var()),), [array] if array.private == statement.counters:
            reads = (a.array is array and not a.write for a in statement.accesses)
            is_first = _users(nest, array)[0] is statement and not any(reads)
            return array if is_first and not statement.guards else None
    return None


def _own_scalar(nest: Nest, statement: Statement) -> Array | None:
    """Such a variable, if nothing else assigns to it."""
    array = _scalar_set_by(nest, statement)
    others = (a for s in nest.statements if s is not statement for a in s.accesses if a.write)
    return None if any(access.array is array for access in others) else array


def _held(nest: Nest, tiles: Tiles, load: Statement, store: Statement) -> list[Statement]:
    """Both, if each tile loads a cell that is its own into a variable, and then stores it back.

        s = C[i]; for k in the tile: s += f(i, k); C[i] = s

    The variable then goes from one tile to the next, as it does without tiles.
    """
    scalar = _scalar_set_by(nest, load)
    match load.body, store.body:
        case (Assign(variable, cell),), (Assign(place, value),) if scalar and value == variable:
            reads = [access for access in load.accesses if not access.write]
            writes = [access for access in store.accesses if access.write]
            if not (is_load(cell) and cell.type == place.type and len(reads) == len(writes) == 1):
                return []
        case _:
            return []
    [read], [write], name = reads, writes, load.name
    is_pair = (
        read.array is write.array
        and read.exact
        and write.exact
        and load.counters == store.counters
        and _users(nest, scalar)[-1] is store
        and [s for s in _users(nest, read.array) if s.name in tiles.positions] == [load, store]
        and read.relation.is_equal(write.relation.set_tuple_name(sets.IN, name))
    )
    cells = read.relation.intersect_params(sets.admitted(nest))
    sharing = cells.apply_range(cells.reverse())
    for at in range(tiles.depth):
        sharing = sharing.equate(sets.IN, at, sets.OUT, at)
    is_own = sharing.is_subset(isl.Map.identity(sharing.get_space()))
    return [load, store] if is_pair and is_own else []
