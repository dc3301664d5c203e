"""Recovering the plain nest from one that its author unrolled and jammed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import islpy as isl

from polyloop.analysis.dependences import Dependence, between
from polyloop.analysis.webs import webs
from polyloop.errors import Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.model import Array, Band, Counter, Nest, Statement, Stride
from polyloop.transform import names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.recount import Moved, Recounting, Uneven, count_of
from polyloop.tree.errors import errors_in
from polyloop.tree.expr import Const, Symbol, Var
from polyloop.tree.stmt import impure_calls
from polyloop.tree.types import INT, ArrayOf, scalar_bytes

# An array of sums is meant for the registers.
_MOST_COPIES = 64


@dataclass(frozen=True)
class _Jam:
    """Each iteration of `outer` does `width` iterations' work, in the short loop of each statement
    in `points`. The arrays in `sums` have a cell for each of those, along the given subscript.
    """

    outer: Counter
    width: int
    points: dict[Statement, Counter]
    sums: dict[Array, int]


def unjam(nest: Nest, loop: str) -> Nest:
    """Undo an author's unroll-and-jam of a loop, whose copies keep their sums in a small array.

        for i by 8: { for k: for u to 8: s[u] += f(i + u, k);       for i: { for k: s += f(i, k);
                      for u to 8: y[i + u] = s[u] }             ->           y[i] = s }

    Raises `Unknown` unless the copies are alike, and can run one after the other.
    """
    band, *_ = names.named(nest, loop)
    if any(step.name != "unjam" for step in nest.recipe):
        raise Unknown(
            f"cannot unjam {loop}: only the source's own loops can be, before other passes"
        )
    try:
        result = _unjammed(nest, band)
    except Uneven as why:
        raise Unknown(f"cannot unjam {band.counter.name}: {why}") from None
    message = f"the source's copies of {band.counter.name} are taken apart"
    return remarked(
        rescheduled(result, result.schedule, f"unjam {loop}"), "unjam", "Unjammed", message
    )


def looks_jammed(nest: Nest, band: Band) -> bool:
    with suppress(Uneven):
        return not nest.buffers and bool(_jam(nest, band))
    return False


def _inside(nest: Nest, band: Band) -> list[Statement]:
    return [statement for statement in nest.statements if band.counter in statement.counters]


def _number(nest: Nest, value: isl.PwAff | None) -> int | None:
    return sets.as_constant(sets.specialised(value, sets.known_values(nest))) if value else None


def _is_small(nest: Nest, array: Array) -> bool:
    """Whether it is a short array of numbers, whose cells nothing reads after the nest."""
    is_own = array.private is not None or (
        isinstance(array.root, Var) and array.root.symbol in nest.boundary.scratch
    )
    if not (is_own and array.strides and array.pattern.endswith("[{}]" * len(array.strides))):
        return False
    lengths = (_number(nest, extent) for extent in array.extents)
    return all(length and length <= _MOST_COPIES for length in lengths)


def _axes(nest: Nest, statement: Statement, outer: Counter) -> Iterator[tuple[Array, int, Counter]]:
    """The subscripts of small arrays that count the iterations of a loop inside `outer`."""
    inner = statement.counters[statement.counters.index(outer) + 1 :]
    for access in (a for a in statement.accesses if _is_small(nest, a.array)):
        for (at, index), counter in product(enumerate(access.subscripts), inner):
            if index and _counts(statement, index, counter):
                yield access.array, at, counter


def _counts(statement: Statement, index: isl.PwAff, counter: Counter) -> bool:
    return index.ne_set(count_of(statement, counter)).is_disjoint(statement.domain)


def _is_beside(nest: Nest, statement: Statement, outer: Counter, point: Counter) -> bool:
    """Whether some subscript of a large array moves with both loops."""
    first, second = (statement.counters.index(counter) for counter in (outer, point))
    starts_there = count_of(statement, point).involves_dims(sets.IN, first, 1)
    large = (a for a in statement.accesses if a.array.strides and not _is_small(nest, a.array))
    return any(
        index.involves_dims(sets.IN, second, 1)
        and (starts_there or index.involves_dims(sets.IN, first, 1))
        for access in large
        for index in access.subscripts
        if index
    )


def _jam(nest: Nest, band: Band) -> _Jam | None:
    """A short loop belongs to the outer one if it is beside it, or walks the same sums as such."""
    outer, inside = band.counter, _inside(nest, band)
    axes = [(statement, *axis) for statement in inside for axis in _axes(nest, statement, outer)]
    loops = {counter for s, _, _, counter in axes if _is_beside(nest, s, outer, counter)}
    sums, count = dict[Array, int](), 0
    while count != (count := len(loops)):
        sums |= {array: at for _, array, at, counter in axes if counter in loops}
        loops |= {counter for _, array, at, counter in axes if sums.get(array) == at}
    lengths = (_number(nest, array.extents[at]) or 1 for array, at in sums.items())
    width = outer.step if outer.step > 1 else min(lengths, default=1)
    points = {s: counter for s in inside for counter in s.counters if counter in loops}
    return _Jam(outer, width, points, sums) if sums and 1 < width <= _MOST_COPIES else None


def _unjammed(nest: Nest, band: Band) -> Nest:
    if not (jam := _jam(nest, band)):
        raise Uneven("no short loop inside it keeps a sum for each of its copies")
    inside, outer = _inside(nest, band), jam.outer
    owners = dict(_owners(nest, jam, inside))
    _check(nest, jam, inside, owners)
    key = f"{outer.key}r"
    new = Counter(outer.name, key, 1, outer.origin, count=sets.variable(key))
    moved = {}
    for array, counters in owners.items():
        kept = (new if c is outer else c for c in counters if c not in jam.points.values())
        own = replace(array, private=tuple(kept))
        dropped = jam.sums.get(array)
        moved[array] = Moved(own if dropped is None else _narrowed(nest, own, dropped), dropped)
    ways = {s: Recounting(nest, s, outer, jam.points.get(s), new, jam.width) for s in inside}
    statements = tuple(ways[s].result(moved) if s in ways else s for s in nest.statements)
    top = inside[0].counters[0]
    first = statements[nest.statements.index(inside[0])].counters[0]
    renewed = schedule.source_order([s for s in statements if s.counters[:1] == (first,)])
    tree = (
        new_node
        for node in nest.schedule
        for new_node in (renewed if isinstance(node, Band) and node.counter is top else (node,))
    )
    site = replace(nest.site, was_tiled=True)
    return replace(nest, statements=statements, schedule=tuple(tree), site=site)


def _owners(
    nest: Nest, jam: _Jam, inside: list[Statement]
) -> Iterator[tuple[Array, tuple[Counter, ...]]]:
    """The arrays of which each outer iteration has a copy, or could have, with their loops."""
    for array in dict.fromkeys(access.array for s in inside for access in s.accesses):
        counters = array.private
        if counters is None and (not array.strides or _is_small(nest, array)):
            match webs(nest, array):
                case [web] if array.strides or not web.last:
                    counters = web.counters
        if counters and jam.outer in counters:
            yield array, counters


def _check(
    nest: Nest, jam: _Jam, inside: list[Statement], owners: dict[Array, tuple[Counter, ...]]
) -> None:
    """Each copy can run by itself, and repeat the statements outside the short loops for itself."""
    errors = frozenset[str]().union(*(errors_in(statement.body) for statement in nest.statements))
    if len(errors) > 1 or any(s.guards or impure_calls(s.body) for s in inside):
        raise Uneven("it has calls or exits whose order may matter")
    for statement in inside:
        point = jam.points.get(statement)
        if sum(counter in jam.points.values() for counter in statement.counters) > 1:
            raise Uneven("one of its short loops lies inside another")
        others = (c for c in statement.counters if c not in (jam.outer, point) and c.count)
        starts = {name for counter in others if counter.count for name in sets.names(counter.count)}
        if not starts.isdisjoint((jam.outer.key, point and point.key)):
            raise Uneven("a loop inside it starts elsewhere for some copies")
        for access in statement.accesses:
            array, counters = access.array, owners.get(access.array)
            if access.place is None and (counters or array.private is not None):
                raise Uneven(f"a pointer may reach `{array.shown}`")
            if array in jam.sums:
                index = access.subscripts[jam.sums[array]]
                if not (counters and point and index and _counts(statement, index, point)):
                    raise Uneven(f"its copies share the cells of `{array.shown}`")
            elif access.write:
                # A short loop writes memory, or its own variables; other code only variables.
                is_shared = counters and point not in counters if point else not counters
                if is_shared:
                    raise Uneven(f"its copies share `{array.shown}`")
    for source, sink in product(inside, repeat=2):
        for dependence in between(source, sink):
            if dependence.array not in owners and _is_reversed(nest, jam, dependence):
                raise Uneven(f"a dependence on {dependence.array.shown} would be reversed")


def _is_reversed(nest: Nest, jam: _Jam, dependence: Dependence) -> bool:
    """Whether its sink may come first once each copy runs to its end before the next starts."""
    source, sink, pairs = dependence.source, dependence.sink, dependence.relation
    for at in range(source.counters.index(jam.outer) + 1):
        pairs = pairs.equate(sets.IN, at, sets.OUT, at)
    if source in jam.points and sink in jam.points:
        pairs &= count_of(source, jam.points[source]).gt_map(count_of(sink, jam.points[sink]))
    return not pairs.intersect_params(sets.admitted(nest)).is_empty()


def _narrowed(nest: Nest, array: Array, dropped: int) -> Array:
    """Without one of its dimensions."""
    extents = (*array.extents[:dropped], *array.extents[dropped + 1 :])
    kind, strides = array.element, list[Stride]()
    for at in reversed(range(len(extents))):
        kind = ArrayOf(kind, Const(_number(nest, extents[at]) or 1, INT))
        strides.insert(0, Stride(scalar_bytes(array.element), extents[at + 1 :]))
    root = Var(Symbol(array.name, kind, "local"))
    pattern = array.shown + "[{}]" * len(extents)
    return Array(
        array.name, root, array.element, pattern, tuple(strides), extents, private=array.private,
        base=root if extents else None,
    )  # fmt: skip
