"""Packing an operand, so that a loop reads it with unit stride."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations

import islpy as isl

from polyloop.errors import InputError, NoSuchLoop, Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.model import (
    NO_HEAP,
    Access,
    Affine,
    Array,
    Buffer,
    Counter,
    Nest,
    Statement,
    Stride,
)
from polyloop.nest.schedule import Placement
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.moves import Arguments, searched
from polyloop.transform.names import Word
from polyloop.tree.expr import (
    Binary,
    Bytes,
    Const,
    Expr,
    Symbol,
    Var,
    element,
    operands,
    relocate,
    symbols,
    walk,
)
from polyloop.tree.stmt import Assign, all_expressions, assigned, map_expressions
from polyloop.tree.types import LONG, Float, Int, Pointer, scalar_bytes

_WIDEST = 1024


def _candidates(nest: Nest) -> Iterator[Arguments]:
    for placement in schedule.main_parts(nest):
        for band in [band for band in placement.bands if not band.unrolled][-1:]:
            yield from ((array.name, band) for array, _ in strided(placement, band.counter.root))


@searched(_candidates, moves.PACKING, 0.35)
def pack(nest: Nest, array: Word, loop: str, panel: int = 0) -> Nest:
    """Read an array from a transposed copy, in which `loop` walks along rows.

        for i: for j: S(A[j][i])   ->   for i: for j: copy[i][j] = A[j][i]
                                        for i: for j: S(copy[i][j])

    The copy is made before the outermost loop, which must not write the array. With a `panel`,
    it is cut into strips of that width, each in one piece, for tiles of the loop to walk down.
    A constant factor that every use of a cell starts with is applied in the copy.
    """
    if not 0 <= panel <= _WIDEST:
        raise InputError(f"a panel's width must lie between 1 and {_WIDEST}")
    for placement in names.nested(nest, [loop]):
        counter = placement.bands[names.depth_of(placement, loop) or 0].counter.root
        for found, dimension in strided(placement, counter, bool(panel)):
            if found.name == array:
                return _packed(nest, placement, counter, found, dimension, panel)
    raise NoSuchLoop(f"loop {loop} does not walk down a column of an array named {array}")


def _walked(statement: Statement, access: Access, counter: Counter) -> int | None:
    """The one subscript of a read that moves with the counter."""
    if access.write or not access.exact or not access.place or counter not in statement.counters:
        return None
    takes_turns = any(
        a.place == access.place and a.array is not access.array for a in statement.accesses
    )
    if isinstance(access.place, Bytes) or takes_turns:
        return None
    at = statement.counters.index(counter)
    moving = [
        d
        for d, index in enumerate(access.subscripts)
        if index and index.involves_dims(sets.IN, at, 1)
    ]
    return moving[0] if len(moving) == 1 and access.subscripts[1:] else None


def strided(
    placement: Placement, counter: Counter, or_along: bool = False
) -> list[tuple[Array, int]]:
    """The plain arrays of numbers that the loop reads across rows, with the subscript it moves."""
    statement, found = placement.statement, []
    for access in statement.accesses:
        array, dimension = access.array, _walked(statement, access, counter)
        plain = array.base and array.pattern.endswith("[{}]" * len(array.strides))
        plain = plain and array.private is None
        plain = plain and not array.panel and (or_along or dimension != len(array.strides) - 1)
        if dimension is not None and plain and isinstance(array.element, Int | Float):
            found.append((array, dimension))
    return list(dict.fromkeys(found))


def _packed(
    nest: Nest, placement: Placement, counter: Counter, array: Array, dimension: int, panel: int = 0
) -> Nest:
    if not nest.site.allocates:
        raise Unknown(f"cannot pack {array.name}: {NO_HEAP}")
    top = placement.bands[0]
    inside = list(dict.fromkeys(p.statement for p in schedule.inside(nest, top)))
    reads = {
        s: [a for a in s.accesses if a.array is array and _walked(s, a, counter) == dimension]
        for s in inside
    }
    readers = [statement for statement in inside if reads[statement]]
    loops = {statement.counters[0] for statement in readers}
    positions = [s.position for s in nest.statements if s.counters and s.counters[0] in loops]
    for statement in nest.statements:
        writes = any(access.write and access.array is array for access in statement.accesses)
        if writes and min(positions) <= statement.position <= max(positions):
            raise Unknown(f"cannot pack {array.name}: the outermost loop around its use writes it")
    parts = [access.relation.range() for statement in readers for access in reads[statement]]
    cells = sets.joined(parts)
    if not cells.is_bounded():
        raise Unknown(f"cannot pack {array.name}: nothing bounds the cells that are read")

    layout = _Layout(nest, array, cells, dimension, panel, _scale(nest, reads))
    earlier = max((s.position for s in nest.statements if s.position < min(positions)), default=-1)
    copy = layout.copier(cells, (earlier + min(positions)) / 2)
    statements = [layout.redirected(s, reads[s]) if reads.get(s) else s for s in nest.statements]
    packed = replace(
        nest,
        statements=tuple(sorted([*statements, copy], key=lambda statement: statement.position)),
        buffers=(*nest.buffers, layout.buffer),
    )
    tree = schedule.replaced(nest.schedule, top, (*schedule.source_order([copy]), top))
    message = (
        f"loop {counter.name} reads {array.name} from {'panels' if panel else 'a transposed copy'}"
    )
    return remarked(rescheduled(packed, tree, f"pack {array.name}"), "pack", "Packed", message)


def _scale(nest: Nest, reads: Mapping[Statement, list[Access]]) -> Expr | None:
    """The constant that multiplies each of the reads first, as in `alpha * A[i][k] * B[k][j]`.

    The product must feed another one, since a compiler might have fused it with a sum.
    """
    found: set[Expr] = set()
    for statement, own in reads.items():
        places = {access.place for access in own}
        parts = [part for expr in all_expressions(statement.body) for part in walk(expr)]
        scaled = [
            factor
            for part in parts
            for product in _factors(part)
            for factor, cell in permutations(_factors(product), 2)
            if cell in places
        ]
        if len(scaled) != sum(part in places for part in parts):
            return None
        found.update(scaled)
    moving = {symbol for s in nest.statements for symbol in (*s.bindings, *assigned(s.body))}
    stored = {access.place for s in nest.statements for access in s.accesses}
    match list(found):
        case [Const() as scale] | [Var() as scale] if scale not in stored:
            return scale if moving.isdisjoint(symbols(scale)) else None
    return None


def _factors(expr: Expr) -> tuple[Expr, ...]:
    is_product = isinstance(expr, Binary) and expr.op == "*" and isinstance(expr.type, Float)
    return operands(expr) if is_product else ()


class _Layout:
    """The smallest box around the cells, with one dimension moved to the end."""

    def __init__(
        self,
        nest: Nest,
        array: Array,
        cells: isl.Set,
        dimension: int,
        panel: int,
        scale: Expr | None,
    ) -> None:
        self._scale = scale
        self._order = [*(at for at in range(len(array.strides)) if at != dimension), dimension]
        self._source, space = array, sets.EVERYWHERE.get_space()
        self._taken = (
            {a.name for a in nest.arrays} | set(nest.by_name) | {p.name for p in nest.parameters}
        )
        self._lows, extents = [], []
        for at in self._order:
            low, high = (
                sets.coalesced(end).insert_domain(space)
                for end in (cells.dim_min(at), cells.dim_max(at))
            )
            if panel and at == dimension:
                low = sets.rounded_down(low, panel)
                high = sets.shifted(sets.rounded_down(high, panel), panel - 1)
            self._lows.append(low)
            extents.append(
                sets.coalesced(sets.shifted(high.sub(low), 1).union_max(sets.constant(1)))
            )
        name, size = sets.fresh(f"{array.name}_packed", self._taken), scalar_bytes(array.element)
        self.buffer = Buffer(
            Symbol(name, Pointer(array.element)), tuple(Affine(e, LONG) for e in extents)
        )
        strides = tuple(Stride(size, tuple(extents[at + 1 :])) for at in range(len(extents)))
        if panel:
            # Lines and pages are touched as if the last two dimensions had changed places, and
            # the columns were padded so as not to compete for sets: by a line for the caches, and
            # by a quarter for the TLB.
            longer = extents[-2].add(sets.floor_divided(extents[-2], 4))
            column = sets.shifted(sets.rounded_down(longer, 128), 128 + 64 // size)
            strides = *strides[:-2], Stride(size), Stride(size, (column,))
        self._array = Array(
            name,
            Var(self.buffer.symbol),
            array.element,
            name + "[{}]" * len(extents),
            strides,
            tuple(extents),
            split=len(extents) - 1,
            panel=panel,
            base=Var(self.buffer.symbol),
        )

    def _access(
        self,
        name: str,
        counters: Sequence[Counter],
        domain: isl.Set,
        cell: Sequence[isl.PwAff],
        write: bool,
    ) -> Access:
        """The access to the copy of a cell whose subscripts are functions of the counters."""
        where = sets.in_counters(domain, counters)
        pairs = zip(self._order, self._lows, strict=True)
        moved = [cell[at].sub(low).gist(where) for at, low in pairs]
        laid, extents = moved, list(self._array.extents)
        if (panel := self._array.panel) and (length := extents[-1]):
            along, low = cell[self._order[-1]], self._lows[-1]
            number = sets.floor_divided(along, panel).sub(sets.floor_divided(low, panel))
            laid = [*moved[:-2], number.gist(where), moved[-2], along.mod_val(sets.val(panel))]
            extents[-2:] = sets.floor_divided(length, panel), extents[-2], sets.constant(panel)
        place = element(Var(self.buffer.symbol), _flat(laid, extents))
        return _access_to(self._array, name, counters, domain, moved, write, place)

    def copier(self, cells: isl.Set, position: float) -> Statement:
        array, name = self._source, sets.fresh("Pack", self._taken)
        axes = *(f"plane{at or ''}" for at in range(len(self._order) - 2)), "row", "column"
        counters = tuple(Counter(f"{array.name}_{axis}", f"@{name}{axis}") for axis in axes)
        domain = cells.set_tuple_name(name)
        cell = [sets.variable(counter.key) for counter in counters]
        assert array.base
        source = element(array.base, _flat(cell[: array.split + 1], array.extents))
        for index in cell[array.split + 1 :]:
            source = element(source, Affine(index, LONG))
        read = _access_to(array, name, counters, domain, cell, False, source)
        write = self._access(name, counters, domain, cell, write=True)
        assert write.place
        value = Binary("*", self._scale, source, source.type) if self._scale else source
        loops = tuple((counter, sets.dimension(domain, at)) for at, counter in enumerate(counters))
        return Statement(
            name, counters, domain, (read, write), loops, position, (Assign(write.place, value),)
        )

    def redirected(self, statement: Statement, reads: list[Access]) -> Statement:
        moved = {}
        for access in reads:
            cell = [
                sets.of_counters(index, statement.counters) for index in access.subscripts if index
            ]
            moved[access] = self._access(
                statement.name, statement.counters, access.relation.domain(), cell, write=False
            )
        places = {old.place: new.place for old, new in moved.items() if old.place and new.place}
        accesses = tuple(moved.get(access, access) for access in statement.accesses)
        if any(access.place in places for access in accesses):
            raise Unknown(
                f"cannot pack {self._source.name}: whether a cell is read depends on data"
            )
        if scale := self._scale:
            places = {
                Binary("*", left, right, scale.type): new
                for old, new in places.items()
                for left, right in ((scale, old), (old, scale))
            }
        return replace(
            statement,
            accesses=accesses,
            body=map_expressions(statement.body, lambda e: relocate(e, places)),
        )


def _flat(cell: Sequence[isl.PwAff], extents: Sequence[isl.PwAff | None]) -> Expr:
    flat: Expr = Affine(cell[0], LONG)
    for index, length in zip(cell[1:], extents[1:], strict=False):
        assert length
        flat = Binary("+", Binary("*", flat, Affine(length, LONG), LONG), Affine(index, LONG), LONG)
    return flat


def _access_to(
    array: Array,
    name: str,
    counters: Sequence[Counter],
    domain: isl.Set,
    cell: Sequence[isl.PwAff],
    write: bool,
    place: Expr,
) -> Access:
    subscripts = tuple(sets.on_domain(index, name, counters) for index in cell)
    relation = sets.relation(domain, subscripts).set_tuple_name(sets.OUT, array.name)
    return Access(array, write, relation, subscripts, place=place)
