"""Real storage for private scalars: as few cells as the schedule allows.

Two cells conflict if each is touched before the other's last touch. Going through the
subscripts in turn, each needs one more value than its largest difference between conflicting
cells that agree so far (Lefebvre and Feautrier's successive modulo).
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import product, takewhile

import islpy as isl

from polyloop.errors import Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.model import Affine, Array, Nest
from polyloop.nest.schedule import Placement
from polyloop.tree.expr import Binary, Const, Expr, Symbol, Var, element
from polyloop.tree.types import INT, LONG, ArrayOf, Pointer

STACK_CELLS = 1024


@dataclass(frozen=True)
class Storage:
    """`place` stands for the variable. `symbol` is to be declared, unless it is None.

    A buffer on the heap has the product of `extents` cells. If `copies_out`, the instances in
    the array's `last` must also assign to the source variable. Each thread has its own copy,
    unless it is `shared`.
    """

    place: Expr
    symbol: Symbol | None
    extents: tuple[Affine, ...] = ()
    copies_out: bool = False
    shared: bool = False


def allocate(nest: Nest) -> dict[Array, Storage]:
    private = [array for array in nest.arrays if array.private is not None]
    found = {}
    for array in private:
        placements = schedule.placements(nest)
        users = [p for p in placements if any(a.array is array for a in p.statement.accesses)]
        alone = sum(other.root == array.root for other in private) == 1
        shared = _outlives_a_thread(nest, array, users)
        found[array] = replace(_storage(nest, array, users, alone, shared), shared=shared)
    return found


def _outlives_a_thread(nest: Nest, array: Array, users: list[Placement]) -> bool:
    """Whether a cell that one iteration on a thread writes is touched outside that iteration."""
    depth = max(len(placement.bands) for placement in users)
    for placement in users:
        stamps = schedule.timestamps(placement, depth)
        for at, access in product(range(len(placement.bands)), placement.statement.accesses):
            if placement.bands[at].threads and access.array is array and access.write:
                cells = access.relation.intersect_params(sets.for_generating(nest))
                pairs = stamps.reverse().apply_range(cells).apply_range(_cells(array, users))
                for kind in (sets.IN, sets.OUT):
                    pairs = pairs.project_out(kind, 2 * at + 2, 2 * (depth - at) - 1)
                if not pairs.is_subset(isl.Map.identity(pairs.get_space())):
                    return True
    return False


def _storage(
    nest: Nest, array: Array, users: list[Placement], alone: bool, shared: bool
) -> Storage:
    assert isinstance(array.root, Var) and array.private is not None
    threaded = any(band.threads for placement in users for band in placement.bands)
    is_plain = not shared and _is_contiguous(array, users)
    sizes = [1] * len(array.private) if is_plain else _moduli(nest, array, users, shared)
    # A thread's own copy lies on its stack.
    on_stack = threaded and not shared
    own = array.root.symbol
    if all(size == 1 for size in sizes):
        if alone and not array.last:
            return Storage(array.root, own)
        if alone and not threaded and _writes_last(nest, array, users):
            return Storage(array.root, None)
        copy = Symbol(own.name, own.type)
        return Storage(Var(copy), copy, copies_out=bool(array.last))

    cells = _cells(array, users).domain().intersect_params(sets.for_generating(nest))
    index: Expr | None = None
    extents = []
    for at, (counter, size) in enumerate(zip(array.private, sizes, strict=True)):
        value = sets.variable(counter.key)
        if size == 1:
            continue
        if size is not None:
            value, extent = value.mod_val(sets.val(size)), sets.constant(size)
        elif cells.is_bounded() and not on_stack:
            low, high = (
                end.insert_domain(sets.EVERYWHERE.get_space())
                for end in (cells.dim_min(at), cells.dim_max(at))
            )
            value, extent = (
                value.sub(low),
                sets.shifted(high.sub(low), 1).union_max(sets.constant(1)),
            )
        else:
            raise Unknown(f"the copies of `{array.pattern}` would need too much memory")
        extents.append(Affine(sets.coalesced(extent), LONG))
        row = index and Binary("*", index, extents[-1], LONG)
        index = Binary("+", row, Affine(value, LONG), LONG) if row else Affine(value, LONG)
    assert index
    count = None if None in sizes else math.prod(size or 1 for size in sizes)
    if count is not None and count <= STACK_CELLS:
        buffer, extents = Symbol(f"{own.name}_each", ArrayOf(own.type, Const(count, INT))), []
    elif len(extents) <= 2 and not on_stack:
        buffer = Symbol(f"{own.name}_each", Pointer(own.type))
    else:
        raise Unknown(f"`{array.pattern}` would need a copy for each iteration of three loops")
    return Storage(element(Var(buffer), index), buffer, tuple(extents), bool(array.last))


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
        access.relation.reverse().apply_range(stamps(placement))
        for placement in users
        for access in placement.statement.accesses
        if access.array is array
    )


def _moduli(nest: Nest, array: Array, users: list[Placement], shared: bool) -> list[int | None]:
    times = _cells(array, users, at_once=shared).intersect_params(sets.for_generating(nest))
    earlier = times.lex_le_map(times) if shared else times.lex_lt_map(times)
    conflicts = (earlier & earlier.reverse()).deltas()
    sizes: list[int | None] = []
    for at in range(rank := conflicts.dim(sets.SET)):
        line = conflicts.project_out(sets.SET, at + 1, rank - at - 1).project_out(sets.SET, 0, at)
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
