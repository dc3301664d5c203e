"""Making a sketch simpler, one step at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import MISSING, fields, replace
from typing import Any

from polyloop.sketch.nests import (
    SIZES,
    Assign,
    Body,
    Both,
    Call,
    Cell,
    Choice,
    Compare,
    Fill,
    If,
    Index,
    Leave,
    Loop,
    Op,
    Scalar,
    Sketch,
    Statement,
    Test,
    Value,
    assigned,
    below,
    counters,
    every,
    mapped,
    number,
    renamed,
    upper_bounds,
)
from polyloop.tree.polynomial import Polynomial, atom, polynomial

_ONE = number(1)


def shrunk(
    sketch: Sketch,
    first: Callable[[Sequence[Sketch]], Sketch | None],
    trips: Sequence[int],
    together: int = 16,
    element: str = "int",
) -> Sketch:
    """Until no single step keeps it faulty. `first` picks the first of some that still is.

    It is given so many `together`. A step that has failed is tried again only after the rest.
    """
    start, tried = 0, {sketch}
    while True:
        candidates = simplifications(sketch, trips, element)
        rest = [own for own in (*candidates[start:], *candidates[:start]) if own not in tried]
        groups = (rest[at : at + together] for at in range(0, len(rest), together))
        if not (found := next(filter(None, map(first, groups)), None)):
            return sketch
        tried.update(rest[: rest.index(found) + 1])
        sketch, start = found, candidates.index(found)


def simplifications(
    sketch: Sketch, trips: Sequence[int] = (64,), element: str = "int"
) -> list[Sketch]:
    """The largest steps first. `trips` are the plainest lengths, and `element` the plainest type.

    A loop may grow to a plain length and shrink again, so a caller must pass over what it has seen.
    """
    steps = dict.fromkeys(_steps(sketch, trips, element))
    return [found for found in steps if found != sketch and every(Loop, found)]


def _steps(sketch: Sketch, trips: Sequence[int], element: str) -> Iterator[Sketch]:
    defaults = {f.name: f.default for f in fields(sketch) if f.default is not MISSING}
    defaults["element"] = element
    yield from (replace(sketch, body=body) for body in _shorter(sketch.body))
    yield replace(sketch, result=None)
    yield Sketch(sketch.body, sketch.result, element)
    for name in (loop.counter for loop in every(Loop, sketch)):
        yield from _without_loop(sketch, name)
    for name in sorted(counters(sketch) - {loop.counter for loop in every(Loop, sketch)}):
        yield _with(sketch, name, number(trips[-1] if name in SIZES else 0))
    yield from (_alike(sketch, count) for count in trips[: _place(sketch, trips)])
    yield replace(sketch, body=_stored(sketch.body, ()), result=None)
    yield from (replace(sketch, body=body) for body in _plainer(sketch.body, trips))
    for result in _values(sketch.result) if sketch.result else ():
        yield replace(sketch, result=result)
    for array, rank in {cell.array: len(cell.indices) for cell in every(Cell, sketch)}.items():
        yield from (_without_dimensions(sketch, {(array, at)}) for at in range(rank) if rank > 1)
    yield from (replace(sketch, **{name: value}) for name, value in defaults.items())
    loops = dict.fromkeys(loop.counter for loop in every(Loop, sketch))
    names = dict.fromkeys(cell.array for cell in every(Cell, sketch))
    if len(loops) <= 4 and not (counters(sketch) - {*loops}) & {*"ijkl"}:
        pairs = *zip(loops, "ijkl", strict=False), *zip(names, "ABCDEFG", strict=False)
        yield renamed(sketch, dict(pairs))


def _shorter(body: Body) -> Iterator[Body]:
    """Without one statement, or with one in the place of its own body."""
    yield from ((*body[:at], *body[at + 1 :]) for at in range(len(body)))
    for at, own in enumerate(body):
        if isinstance(own, If):
            yield (*body[:at], *own.body, *body[at + 1 :])
        if isinstance(own, If | Loop):
            for inner in _shorter(own.body):
                yield (*body[:at], replace(own, body=inner), *body[at + 1 :])


def _place(sketch: Sketch, trips: Sequence[int]) -> int:
    """That of the length which all its loops have, if they are plain."""
    same = (at for at, count in enumerate(trips) if _alike(sketch, count) == sketch)
    return next(same, len(trips))


def _alike(sketch: Sketch, count: int) -> Sketch:
    """Neighbouring loops that must stay equally long can only be shortened together."""
    return mapped(sketch, lambda part: _plain(part, count) if isinstance(part, Loop) else part)


def _plain(loop: Loop, count: int) -> Loop:
    first = 0 if loop.step != _ONE else max(loop.start.number or 0, 0)
    test = below(loop.counter, number(first + count))
    return replace(loop, start=number(first), test=test, step=_ONE)


def _stored(body: Body, outer: tuple[Index, ...]) -> Body:
    """With what a scalar would get in a cell of its own, where the scalar only carries it out."""

    def stored(own: Statement) -> Statement:
        if isinstance(own, If | Loop):
            inner = (*outer, atom(own.counter)) if isinstance(own, Loop) else outer
            return replace(own, body=_stored(own.body, inner))
        if isinstance(own, Assign) and isinstance(own.target, Scalar):
            return Assign(Cell("RSTUV"[len(outer)], outer), own.value)
        return own

    return tuple(map(stored, body))


def _with(sketch: Sketch, name: str, value: Index) -> Sketch:
    return mapped(sketch, lambda p: p.at({name: value}) if isinstance(p, Polynomial) else p)


def _without_loop(sketch: Sketch, gone: str) -> Iterator[Sketch]:
    """Drop the dimensions that the loop indexes, or its counter, or let another take its place."""

    def opened(part: Any) -> Any:
        if not isinstance(part, tuple):
            return part
        own = (s.body if isinstance(s, Loop) and s.counter == gone else (s,) for s in part)
        return tuple(statement for body in own for statement in body)

    rest = mapped(sketch, opened)
    indices = ((c.array, at, i) for c in every(Cell, rest) for at, i in enumerate(c.indices))
    indexed = {(array, at) for array, at, index in indices if gone in index.atoms}
    yield _with(_without_dimensions(rest, indexed), gone, Index())
    yield from (_with(rest, gone, atom(loop.counter)) for loop in every(Loop, rest))
    yield _with(rest, gone, Index())


def _without_dimensions(sketch: Sketch, gone: set[tuple[str, int]]) -> Sketch:
    def smaller(part: Any) -> Any:
        if not isinstance(part, Cell):
            return part
        kept = (index for at, index in enumerate(part.indices) if (part.array, at) not in gone)
        return replace(part, indices=tuple(kept))

    return mapped(sketch, smaller)


def _plainer(body: Body, trips: Sequence[int]) -> Iterator[Body]:
    for at, own in enumerate(body):
        yield from ((*body[:at], new, *body[at + 1 :]) for new in _statements(own, trips))


def _statements(own: Statement, trips: Sequence[int]) -> Iterator[Statement]:
    match own:
        case Assign(target, value):
            yield replace(own, op="")
            yield replace(own, op=own.op and "add")
            yield from (replace(own, value=new) for new in _values(value) if new != Index())
            if isinstance(target, Cell):
                yield from (replace(own, target=cell) for cell in _cells(target))
        case Fill(start, value):
            yield Assign(start, value)
            yield from (replace(own, start=cell) for cell in _cells(start))
            yield from (replace(own, value=new) for new in _values(value))
        case Call(value):
            yield from map(Call, _values(value))
        case Leave(test, _, body):
            yield from (replace(own, body=()), replace(own, levels=1))
            yield from (replace(own, body=new) for new in _plainer(body, trips))
            yield from (replace(own, test=new) for new in _tests(test))
        case If(test, body):
            yield from (replace(own, test=new) for new in _tests(test))
            yield from (replace(own, body=new) for new in _plainer(body, trips))
        case Loop():
            yield from _loops(own, trips)
            yield from (replace(own, body=new) for new in _plainer(own.body, trips))


def _loops(loop: Loop, trips: Sequence[int]) -> Iterator[Loop]:
    for count in trips:
        if (plain := _plain(loop, count)) == loop:
            break
        yield plain
    yield replace(loop, form="bottom")
    yield replace(loop, step=_ONE)
    bounds = upper_bounds(loop) or ()
    if len(bounds) == 1 and not (bounds[0].terms or loop.start.terms):
        for shift in _halves(max(loop.start.constant, 0)):
            yield replace(
                loop, start=loop.start - shift, test=below(loop.counter, bounds[0] - shift)
            )
        if bounds[0].constant - loop.start.constant in trips:
            return
    yield from (replace(loop, start=new) for new in _indices(loop.start))
    # A test that no longer names a counter of the loop would only make it endless.
    tests = (new for new in _tests(loop.test) if counters(new) & {*assigned(loop)})
    yield from (replace(loop, test=new) for new in tests)


def _tests(test: Test) -> Iterator[Test]:
    if isinstance(test, Both):
        yield from (test.left, test.right, replace(test, name="and"))
        yield from (replace(test, left=new) for new in _tests(test.left))
        yield from (replace(test, right=new) for new in _tests(test.right))
    else:
        yield replace(test, predicate="slt")
        yield from (Compare(test.predicate, new, test.right) for new in _values(test.left))
        yield from (Compare(test.predicate, test.left, new) for new in _values(test.right))


def _values(value: Value) -> Iterator[Value]:
    if isinstance(value, Polynomial):
        yield from _indices(value)
        return
    yield _ONE
    match value:
        case Op(_, left, right):
            yield from (left, right, replace(value, name="add"))
            yield from (replace(value, left=new) for new in _values(left))
            yield from (replace(value, right=new) for new in _values(right) if new != Index())
        case Choice(test, then, otherwise):
            yield from (then, otherwise, Op("add", then, otherwise))
            yield from (replace(value, test=new) for new in _tests(test))
            yield from (replace(value, then=new) for new in _values(then))
            yield from (replace(value, otherwise=new) for new in _values(otherwise))
        case Cell():
            yield from (index for index in value.indices if index.terms)
            yield from _cells(value)
        case Scalar():
            pass


def _cells(cell: Cell) -> Iterator[Cell]:
    yield replace(cell, bits=None)
    for at, index in enumerate(cell.indices):
        for new in _indices(index):
            yield replace(cell, indices=(*cell.indices[:at], new, *cell.indices[at + 1 :]))


def _halves(size: int) -> Iterator[int]:
    """Steps toward 0. Steps of 1 alone would never end where a fault needs a large number."""
    return (size >> halvings for halvings in range(size.bit_length()))


def _indices(index: Index) -> Iterator[Index]:
    """With one number nearer to 0, or one factor made positive, or an argument made a number."""
    for atoms, factor in reversed(index.all_terms):
        sign = factor // abs(factor)
        nearer = (factor - sign * step for step in _halves(abs(factor)))
        for new in 0, sign, abs(factor) if atoms else 0, *nearer:
            yield index + polynomial([(atoms, new - factor)])
    yield from (index.at({name: number(4)}) for name in SIZES if name in index.atoms)
