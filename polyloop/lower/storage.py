"""Real storage for private scalars and arrays: as few cells as the schedule allows.

Two cells conflict if each is touched before the other's last touch. Going through the
subscripts in turn, each needs one more value than its largest difference between conflicting
cells that agree so far (Lefebvre and Feautrier's successive modulo).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product, takewhile

import islpy as isl

from polyloop.errors import Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.model import Access, Affine, Array, Nest, Statement
from polyloop.nest.schedule import Placement
from polyloop.tree.expr import (
    ZERO,
    Binary,
    Bytes,
    Const,
    Expr,
    Index,
    Symbol,
    Var,
    converted,
    element,
)
from polyloop.tree.types import INT, LONG, ArrayOf, Pointer

STACK_CELLS = 1024

_Axis = tuple[Expr, Affine]
"""An index with its extent."""


@dataclass(frozen=True)
class Storage:
    """`place` stands for the variable. `symbol` is to be declared, unless it is None.

    A buffer on the heap has the product of `extents` cells. If `copies_out`, the instances in
    the array's `last` must also assign to the source variable. Each thread has its own copy,
    unless it is `shared`. In the buffer, `copy` picks the copy, and `box` has the least value and
    the extent of each of an array's own subscripts.
    """

    place: Expr
    symbol: Symbol | None
    extents: tuple[Affine, ...] = ()
    copies_out: bool = False
    shared: bool = False
    copy: tuple[_Axis, ...] = ()
    box: tuple[tuple[isl.PwAff, Affine], ...] = ()
    moduli: tuple[int | None, ...] = ()
    """For the first coordinates of the cells: they count modulo these, or with None, in full."""

    def real(self, access: Access) -> Access:
        """The access with the cells as they lie in this storage."""
        cells = isl.Set.universe(access.relation.get_space().range())
        indices = [sets.dimension(cells, at) for at in range(cells.dim(sets.SET))]
        for at, modulus in enumerate(self.moduli):
            indices[at] = indices[at].mod_val(sets.val(modulus)) if modulus else indices[at]
        return replace(access, relation=access.relation.apply_range(sets.relation(cells, indices)))

    def place_of(self, statement: Statement, access: Access, indices: Sequence[Expr]) -> Expr:
        """`indices` are its subscripts as written, for those that are not affine."""
        if not (self.box and self.symbol):
            return self.place
        axes = list(self.copy)
        for at, (index, (low, extent)) in enumerate(zip(access.subscripts, self.box, strict=True)):
            if index and access.array.is_ring and not at and (rows := self.moduli[0]):
                value = sets.of_counters(index, statement.counters).mod_val(sets.val(rows))
                axes.append((Affine(value, LONG), extent))
            elif index is None:
                axes.append((converted(indices[at], LONG, implicit=True), extent))
            else:
                value = sets.of_counters(index, statement.counters).sub(low)
                axes.append((Affine(sets.coalesced(value), LONG), extent))
        kind = Bytes if isinstance(access.place, Bytes) else Index
        return kind(Var(self.symbol), _flat(axes), self.place.type)


def allocate(nest: Nest) -> dict[Array, Storage]:
    """The storage of each private array in use. A part of a nest also lists those of the rest."""
    private = [array for array in nest.arrays if array.private is not None]
    found, placements = {}, schedule.placements(nest)
    for array in private:
        users = [p for p in placements if any(a.array is array for a in p.statement.accesses)]
        if not users:
            continue
        alone = sum((o.root, o.pattern) == (array.root, array.pattern) for o in private) == 1
        is_outside = not all(any(band.threads for band in p.bands) for p in users)
        shared = (array.is_ring and is_outside) or _outlives_a_thread(nest, array, users)
        found[array] = _storage(nest, array, users, alone, shared)
    return found


def keeps_rings_small(nest: Nest) -> bool:
    """Whether the schedule lets each ring do with a fixed number of rows."""
    return all(storage.moduli[-1] for array, storage in allocate(nest).items() if array.is_ring)


def _outlives_a_thread(nest: Nest, array: Array, users: list[Placement]) -> bool:
    """Whether a cell that one iteration on a thread writes is touched outside that iteration."""
    depth = max(len(placement.bands) for placement in users)
    for placement in users:
        stamps = schedule.timestamps(placement, depth)
        for at, access in product(range(len(placement.bands)), placement.statement.accesses):
            if placement.bands[at].threads and access.array is array and access.write:
                cells = _copies(access).intersect_params(sets.for_generating(nest))
                pairs = stamps.reverse().apply_range(cells).apply_range(_cells(array, users))
                for kind in (sets.IN, sets.OUT):
                    pairs = pairs.project_out(kind, 2 * at + 2, 2 * (depth - at) - 1)
                if not pairs.is_subset(isl.Map.identity(pairs.get_space())):
                    return True
    return False


def _storage(
    nest: Nest, array: Array, users: list[Placement], alone: bool, shared: bool
) -> Storage:
    assert array.root and array.private is not None
    threaded = any(band.threads for placement in users for band in placement.bands)
    is_plain = not (shared or array.is_ring) and (
        _is_contiguous(array, users) or _has_one_turn_each(array, users)
    )
    sizes = [1] * len(array.private) if is_plain else _moduli(nest, array, users, shared)
    rows = sizes.pop() if array.is_ring else None
    is_variable = isinstance(array.root, Var) and array.root.type == array.element
    own = (
        array.root.symbol
        if isinstance(array.root, Var) and is_variable
        else Symbol(array.name, array.element)
    )
    if all(size == 1 for size in sizes) and not array.strides:
        if alone and not array.last:
            return Storage(Var(own), own, shared=shared, moduli=tuple(sizes))
        if alone and not threaded and _writes_last(nest, array, users):
            return Storage(array.root, None, shared=shared, moduli=tuple(sizes))
        copy = Symbol(own.name, own.type)
        return Storage(
            Var(copy), copy, copies_out=bool(array.last), shared=shared, moduli=tuple(sizes)
        )

    cells = _used(nest, array, users)
    axes: list[_Axis] = []
    for at, (counter, size) in enumerate(zip(array.private, sizes, strict=True)):
        value = sets.variable(counter.key)
        if size is None:
            low, extent = _range(array, cells, at)
            axes.append((Affine(value.sub(low), LONG), extent))
        elif size > 1:
            axes.append((Affine(value.mod_val(sets.val(size)), LONG), _number(size)))
    box = [_range(array, cells, at) for at in range(len(sizes), cells.dim(sets.SET))]
    if rows := rows and 1 << (rows - 1).bit_length():
        box[0] = sets.constant(0), _number(rows)
    extents = tuple(extent for _, extent in (*axes, *box))
    counts = [sets.as_constant(extent.value) for extent in extents]
    name = own.name if array.strides and not axes else f"{own.name}_each"
    if all(counts) and (count := math.prod(filter(None, counts))) <= STACK_CELLS:
        buffer, extents = Symbol(name, ArrayOf(own.type, Const(count, INT))), ()
    elif threaded and not shared:
        # A thread's own copy would lie on its stack, so each iteration gets one on the heap.
        return _storage(nest, array, users, alone, shared=True)
    elif not _cannot_overflow(nest, extents):
        raise Unknown(f"the copies of `{array.shown}` would need too much memory")
    else:
        buffer = Symbol(name, Pointer(own.type))
    place = element(Var(buffer), _flat(axes))
    moduli = *sizes, *[rows] * array.is_ring
    return Storage(
        place, buffer, extents, bool(array.last), shared, tuple(axes), tuple(box), moduli
    )


def _number(value: int) -> Affine:
    return Affine(sets.constant(value), LONG)


def _flat(axes: Sequence[_Axis]) -> Expr:
    index = axes[0][0] if axes else ZERO
    for value, extent in axes[1:]:
        index = Binary("+", Binary("*", index, extent, LONG), value, LONG)
    return index


def _used(nest: Nest, array: Array, users: list[Placement]) -> isl.Set:
    """The cells. Where data chooses one, it lies within the array's declared extents."""
    accesses = (a for p in users for a in p.statement.accesses if a.array is array)
    cells = sets.joined(a.relation.range() for a in accesses).intersect_params(
        sets.for_generating(nest)
    )
    for at, extent in enumerate(array.extents, len(array.private or ())) if not array.last else ():
        if extent and not _line(cells, at).is_bounded():
            index = sets.dimension(cells, at)
            limit = extent.project_domain_on_params().insert_domain(cells.get_space())
            cells &= index.nonneg_set() & index.lt_set(limit)
    return cells


def _line(cells: isl.Set, at: int) -> isl.Set:
    after = cells.dim(sets.SET) - at - 1
    return cells.project_out(sets.SET, at + 1, after).project_out(sets.SET, 0, at)


def _range(array: Array, cells: isl.Set, at: int) -> tuple[isl.PwAff, Affine]:
    """The least value of one coordinate, and how many it may have."""
    if not (line := _line(cells, at)).is_bounded():
        raise Unknown(f"the copies of `{array.shown}` would need too much memory")
    least, most = (sets.bound(line, largest) for largest in (False, True))
    if least is not None and most is not None and most - least < STACK_CELLS:
        return sets.constant(least), _number(most - least + 1)
    space = sets.EVERYWHERE.get_space()
    low, high = (end.insert_domain(space) for end in (line.dim_min(0), line.dim_max(0)))
    extent = sets.shifted(high.sub(low), 1).union_max(sets.constant(1))
    return low, Affine(sets.coalesced(extent), LONG)


def _cannot_overflow(nest: Nest, extents: Sequence[Affine]) -> bool:
    """`calloc` checks only the product of the first extent with all the others."""
    admitted = sets.EVERYWHERE.intersect_params(sets.admitted(nest))
    highs = (sets.value_range(extent.value, admitted)[1] or 1 << 64 for extent in extents[1:])
    return len(extents) <= 2 or math.prod(highs) < 1 << 58


def _is_contiguous(array: Array, users: list[Placement]) -> bool:
    """Whether the loops that pick the cell are the outermost ones around all its uses."""
    shared = min((users[0].shared(other) for other in users), key=len)
    counters = set(array.private or ())
    outer = list(takewhile(lambda band: band.counter.root in counters, shared))
    plain = (
        band.counter
        for band in outer
        if all(
            band.index[p.statement.name] is dict(p.statement.source).get(band.counter)
            for p in users
        )
    )
    return set(plain) == counters and all(band.counter in counters or band.tile for band in outer)


def _has_one_turn_each(array: Array, users: list[Placement]) -> bool:
    """Whether each cell is touched in just one run of a loop's body, and no other cell in that.

    Then no two are in use at once, which `_moduli` takes far longer to find after tiles or jams.
    """
    bodies = {placement.path[:-1] for placement in users}
    if any(inner[: len(outer)] == outer for inner in bodies for outer in bodies - {inner}):
        return False
    turns = _cells(array, [replace(user, path=(*user.path[:-1], 0)) for user in users])
    return bool(turns.is_bijective())


def _copies(access: Access) -> isl.Map:
    """Instances to the copies or rows of a ring that they touch. Below, each counts as a cell."""
    array = access.array
    if not array.strides:
        return access.relation
    kept = len(array.private or ()) + array.is_ring
    return access.relation.project_out(sets.OUT, kept, len(array.strides) - array.is_ring)


def _cells(array: Array, users: list[Placement], at_once: bool = False) -> isl.Map:
    """Each cell to the times at which it is touched. A run on threads may count as one time."""
    depth = max(len(placement.bands) for placement in users)

    def stamps(placement: Placement) -> isl.Map:
        threaded = (at for at, band in enumerate(placement.bands) if band.threads and at_once)
        if (at := next(threaded, None)) is not None:
            placement = replace(
                placement, bands=placement.bands[:at], path=placement.path[: at + 1]
            )
        return schedule.timestamps(placement, depth)

    return sets.joined(
        _copies(access).reverse().apply_range(stamps(placement))
        for placement in users
        for access in placement.statement.accesses
        if access.array is array
    )


def _moduli(nest: Nest, array: Array, users: list[Placement], shared: bool) -> list[int | None]:
    times = _cells(array, users, at_once=shared).intersect_params(sets.for_generating(nest))
    earlier = times.lex_le_map(times) if shared or array.is_ring else times.lex_lt_map(times)
    conflicts = (earlier & earlier.reverse()).deltas()
    sizes: list[int | None] = []
    for at in range(conflicts.dim(sets.SET)):
        line = _line(conflicts, at)
        widest = 0 if line.is_empty() else sets.bound(line, largest=True)
        sizes.append(widest + 1 if widest is not None and widest < STACK_CELLS else None)
        conflicts = conflicts.fix_val(sets.SET, at, sets.val(0))
    return sizes


def _writes_last(nest: Nest, array: Array, users: list[Placement]) -> bool:
    """Whether the write that gives the final value is still the last one."""
    depth = max(len(placement.bands) for placement in users)
    stamps = [(p.statement, schedule.timestamps(p, depth)) for p in users]
    finals = [array.last[s.name].apply(stamp) for s, stamp in stamps if s.name in array.last]
    writes = [
        access.relation.domain().apply(stamp)
        for statement, stamp in stamps
        for access in statement.accesses
        if access.array is array and access.write
    ]
    admitted = sets.for_generating(nest)
    return all(
        final.lex_lt_set(write).intersect_params(admitted).is_empty()
        for final in finals
        for write in writes
    )
