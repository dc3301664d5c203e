"""Array cells kept in variables while a straight-line loop body runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, product, repeat

import islpy as isl

from polyloop.lower.arithmetic import LinearSum, Scope
from polyloop.lower.instance import Instance, Instances
from polyloop.nest.budget import tick
from polyloop.nest.model import Access, Array
from polyloop.nest.schedule import Placement
from polyloop.tree.expr import (
    ONE,
    ZERO,
    Binary,
    Bytes,
    Call,
    Expr,
    Fence,
    ScalarSum,
    Select,
    Symbol,
    Var,
    substitute,
    symbols,
)
from polyloop.tree.lanes import values_in
from polyloop.tree.stmt import Assign, Block, For, If, Let, Stmt
from polyloop.tree.types import Float, Int

_Key = tuple[Array, tuple[LinearSum, ...]]
# With fewer sums than this, a loop waits for its additions, however it gets their terms.
_MANY_SUMS = 4


@dataclass
class _Cell:
    place: Expr
    variable: Symbol
    invariant: bool
    loaded: bool
    written: bool = False
    uses: int = 0
    fenced: bool = False

    @property
    def value(self) -> Expr:
        return Fence(self.place, self.variable.type) if self.fenced else self.place


def may_meet(
    first: tuple[Placement, Access],
    second: tuple[Placement, Access],
    depth: int,
    admitted: isl.Set,
    across: bool = False,
) -> bool:
    """Whether the accesses can touch one cell in one run of the loop at `depth`.

    With `across`, only different iterations of that loop count.
    """
    tick()
    (p, a), (q, b) = first, second
    pairs = a.relation.intersect_domain(p.domain).apply_range(
        b.relation.intersect_domain(q.domain).reverse()
    )
    for own, other in zip(p.indices[:depth], q.indices, strict=False):
        pairs &= own.eq_map(other)
    if across:
        pairs -= p.indices[depth].eq_map(q.indices[depth])
    return not pairs.intersect_params(admitted).is_empty()


class Cells:
    """Decides which cells one emitted loop keeps in variables, and emits its body."""

    def __init__(
        self, loop: For, depth: int, scope: Scope, lowering: Instances, admitted: isl.Set
    ) -> None:
        self._loop, self._depth, self._scope = loop, depth, scope
        self._lowering, self._admitted = lowering, admitted
        self._cells: dict[_Key, _Cell] = {}
        self._uses: dict[Array, dict[tuple[Placement, Access], list[_Key]]] = defaultdict(dict)
        self._unfit: set[Array] = set()

    def _key(self, instance: Instance, access: Access) -> _Key:
        array, counters = access.array, instance.statement.counters
        storage = self._lowering.storage.get(array)
        copy = zip(array.private or (), storage.moduli if storage else (), strict=False)
        values = [instance.counters[counters.index(c)] for c, modulus in copy if modulus != 1]
        indices = (index for index in access.subscripts if index and array.strides)
        values += (self._lowering.subscript(instance, index, self._scope) for index in indices)
        return access.array, tuple(values)

    def _moves(self, key: _Key) -> bool:
        return any(self._loop.counter in symbols(atom) for value in key[1] for atom in value.atoms)

    def _note(self, placement: Placement, instance: Instance, access: Access) -> _Key | None:
        array, always = access.array, self._lowering.always_made(instance.statement, access)
        is_number = isinstance(array.element, Int | Float) and not isinstance(access.place, Bytes)
        storage, in_memory = self._lowering.storage.get(array), bool(array.strides)
        if storage:
            in_memory = None in storage.moduli or bool(storage.box and set(storage.moduli) - {1})
            in_memory &= not (storage.copies_out or array.is_ring)
        # The copy of a scalar is ours, so it may be loaded and stored where the source would not.
        is_ours = storage and not array.strides
        is_there = is_ours and instance.statement.domain.is_subset(access.relation.domain())
        if not (access.place and (always or is_there) and in_memory and is_number):
            self._unfit.add(array)
            return None
        key = self._key(instance, access)
        if key not in self._cells:
            moves = self._moves(key)
            place = self._lowering.place(instance, access, self._scope)
            if not moves:
                # The counter may stand in it and cancel, and is out of scope before the loop.
                place = substitute(place, {self._loop.counter: self._loop.start})
            variable = Symbol(f"{array.name}_{len(self._cells)}", array.element)
            self._cells[key] = _Cell(place, variable, not moves, loaded=not access.write)
        cell = self._cells[key]
        cell.loaded |= not always
        cell.written |= access.write
        cell.uses += 1
        self._uses[array].setdefault((placement, access), []).append(key)
        return key

    def _are_distinct(self, array: Array) -> bool:
        """Whether cells that are written differently never coincide while both are in variables."""
        storage = self._lowering.storage.get(array)
        uses = [
            ((p, storage.real(a) if storage else a), own)
            for (p, a), own in self._uses[array].items()
        ]
        for (first, keys), (second, others) in product(uses, repeat=2):
            plain = not first[1].write or all(
                self._differ(a, b) for a in keys for b in others if a != b
            )
            if not plain and may_meet(first, second, self._depth, self._admitted):
                return False
        return True

    def _differ(self, first: _Key, second: _Key) -> bool:
        """Whether one subscript differs by a constant, for as long as either cell is kept."""
        counter = self._loop.counter
        briefly = not (self._cells[first].invariant or self._cells[second].invariant)
        storage = self._lowering.storage.get(first[0])
        moduli = chain((m for m in storage.moduli if m != 1) if storage else (), repeat(None))
        return any(
            (gap % modulus if modulus else gap)
            and (briefly or all(counter not in symbols(atom) for atom in a.atoms))
            for a, b, modulus in zip(first[1], second[1], moduli, strict=False)
            if (gap := (a - b).number)
        )

    def _has_neighbours(self) -> bool:
        """Whether two cells that move with the loop lie side by side in memory."""
        moving = {key for key, cell in self._cells.items() if not cell.invariant}
        return any((array, (*at[:-1], at[-1] + 1)) in moving for array, at in moving if at)

    def _sums(self, instances: Sequence[tuple[Placement, Instance]]) -> int:
        """How many floating-point values each turn reads, and then replaces for the next."""
        writes = defaultdict(list)
        for _, instance in instances:
            for access in instance.statement.accesses:
                array = access.array
                if isinstance(array.element, Float) and not (
                    array.strides and array in self._unfit
                ):
                    writes[self._key(instance, access)].append(access.write)
        return sum(any(own) and not (own[0] or self._moves(key)) for key, own in writes.items())

    def body(self, instances: Sequence[tuple[Placement, Instance]]) -> tuple[Block, list[_Cell]]:
        keys = [[self._note(p, i, a) for a in i.statement.accesses] for p, i in instances]
        fit = {
            array for array in self._uses if array not in self._unfit and self._are_distinct(array)
        }
        kept = {
            key: c
            for key, c in self._cells.items()
            if key[0] in fit and (c.invariant or c.uses > 1 + c.written)
        }
        sums = 0 if self._has_neighbours() else self._sums(instances)
        if sums > 1:
            # clang would gather the terms of several sums into one vector, up to five times slower.
            for key, cell in self._cells.items():
                is_term = not (cell.invariant or cell.written or key[0] in self._lowering.storage)
                cell.fenced = is_term and isinstance(cell.variable.type, Float)
        body: Block = ()
        for (_, instance), own in zip(instances, keys, strict=True):
            found = zip(instance.statement.accesses, own, strict=True)
            places: dict[Expr, Expr] = {}
            for access, at in found:
                if access.place and at in kept:
                    places[access.place] = Var(kept[at].variable)
                elif access.place and at and at[0] in fit and self._cells[at].fenced:
                    places[access.place] = Fence(access.place, access.place.type)
            body += self._lowering.lower(instance, self._scope, places).body
        if sums >= _MANY_SUMS and len(body) == sums:
            body = _as_scalar_sums(body) or body
        return body, list(kept.values())


def _as_scalar_sums(block: Block) -> Block | None:
    """None unless it only adds cheap terms. gcc 12 would shuffle those into vectors, at a loss."""
    found = tuple(filter(None, map(_as_scalar_sum, block)))
    return found if len(found) == len(block) else None


def _as_scalar_sum(stmt: Stmt) -> Stmt | None:
    match stmt:
        case Let(bindings, body) if all(isinstance(s.type, Int) for s, _ in bindings):
            inner = _as_scalar_sums(body)
            return replace(stmt, body=inner) if inner else None
        case Assign(target, Binary("+" | "-", left, term, Float(32 | 64)) as value) if (
            left == target and _is_cheap(term)
        ):
            return replace(stmt, value=replace(value, left=ScalarSum(left, left.type)))
    return None


def _is_cheap(term: Expr) -> bool:
    """Whether it is at most one product, so that vectors have little to save."""
    parts = [part for part in values_in(term) if isinstance(part, Binary | Call | Select)]
    return not parts[1:] and all(isinstance(part, Binary) and part.op == "*" for part in parts)


def _around(cells: list[_Cell], body: Block) -> Block:
    loads = tuple((cell.variable, cell.value if cell.loaded else ZERO) for cell in cells)
    stores = tuple(Assign(cell.place, Var(cell.variable)) for cell in cells if cell.written)
    return (Let(loads, (*body, *stores)),) if cells else body


def with_scalars(loop: For, runs: Expr, body: Block, cells: list[_Cell]) -> Block:
    """The loop with loads and stores around it, and around its body. It starts if `runs`."""
    outside = [cell for cell in cells if cell.invariant]
    loop = replace(loop, body=_around([cell for cell in cells if not cell.invariant], body))
    whole = _around(outside, (loop,))
    return (If(runs, whole),) if outside and runs != ONE else whole
