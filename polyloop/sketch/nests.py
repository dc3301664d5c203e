"""A small nest as data, and the nests that are one step simpler."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from polyloop.tree.polynomial import Polynomial, atom, polynomial

_T = TypeVar("_T")
Index = Polynomial[str]
"""A linear function of the counters and of `n`."""


@dataclass(frozen=True)
class Cell:
    """Only IR tells the `bits` of the access, and whether its address is `inbounds`."""

    array: str
    indices: tuple[Index, ...]
    bits: int = 32
    inbounds: bool = True


@dataclass(frozen=True)
class Update:
    """The first cell is set from the others, or has them added. Unless it `stores`, all are read.

    It is outside the `lifted` innermost loops, and comes before them.
    """

    cells: tuple[Cell, ...]
    adds: bool = False
    lifted: int = 0
    stores: bool = True


@dataclass(frozen=True)
class Span:
    """A loop. With a `limit`, which is an outer counter or `n`, `trips` is only an upper bound."""

    name: str
    trips: int
    limit: str | None = None


@dataclass(frozen=True)
class Sketch:
    """In C, every extent is the least multiple of `padding` that holds the subscripts.

    In IR, a row has `row` elements, or `%m` if that is zero. Subscripts are computed in `bits`.
    """

    loops: tuple[Span, ...]
    updates: tuple[Update, ...]
    element: str = "float"
    counter: str = "long"
    padding: int = 1
    row: int = 16
    bits: int = 64
    nsw: bool = True
    extension: str = "sext"
    noalias: bool = True

    @property
    def cells(self) -> list[Cell]:
        return [cell for update in self.updates for cell in update.cells]

    def with_cells(self, change: Callable[[Cell], Cell]) -> Sketch:
        updates = (replace(u, cells=tuple(map(change, u.cells))) for u in self.updates)
        return replace(self, updates=tuple(updates))

    def renamed(self, names: Mapping[str, str]) -> Sketch:
        """With new names for some loops and arrays."""
        counters = {old: atom(new) for old, new in names.items()}

        def cell(old: Cell) -> Cell:
            indices = tuple(index.at(counters) for index in old.indices)
            return replace(old, array=names.get(old.array, old.array), indices=indices)

        loops = (
            Span(names.get(s.name, s.name), s.trips, names.get(s.limit or "", s.limit))
            for s in self.loops
        )
        return replace(self, loops=tuple(loops)).with_cells(cell)


def simplifications(sketch: Sketch, trips: Sequence[int] = (64,)) -> list[Sketch]:
    """The largest steps first. No chain of them is endless. `trips` are the plainest lengths."""
    return [found for found in dict.fromkeys(_steps(sketch, trips)) if found != sketch]


def _steps(sketch: Sketch, trips: Sequence[int]) -> Iterator[Sketch]:
    updates, loops = sketch.updates, sketch.loops
    for rest in _without_one(updates):
        if any(not update.lifted for update in rest):
            yield replace(sketch, updates=rest)
    for loop in loops if loops[1:] and not any(update.lifted for update in updates) else ():
        yield from _without_loop(sketch, loop.name)
    yield from (replace(sketch, updates=own) for own in _with_one(updates, _simpler_updates))
    for array, rank in {cell.array: len(cell.indices) for cell in sketch.cells}.items():
        for at in range(rank if rank > 1 else 0):
            yield _without_dimensions(sketch, {(array, at)})

    def plainer(loop: Span) -> Iterator[Span]:
        for count in trips:
            if (plain := Span(loop.name, count)) == loop:
                return
            yield plain

    yield replace(sketch, loops=tuple(Span(loop.name, trips[0]) for loop in loops))
    yield from (replace(sketch, loops=own) for own in _with_one(loops, plainer))
    yield replace(sketch, element="float", counter="long", bits=64, nsw=True, extension="sext")
    yield from (replace(sketch, nsw=True), replace(sketch, extension="sext"))
    yield from (replace(sketch, padding=1), replace(sketch, noalias=True))
    yield sketch.with_cells(lambda cell: replace(cell, bits=32))
    arrays = dict.fromkeys(cell.array for cell in sketch.cells)
    names = dict(zip((loop.name for loop in loops), "ijkl", strict=False))
    yield sketch.renamed(names | dict(zip(arrays, "ABC", strict=False)))


def _simpler_updates(update: Update) -> Iterator[Update]:
    target, *terms = update.cells
    yield from (replace(update, cells=(target, *rest)) for rest in _without_one(terms))
    yield replace(update, adds=False)
    yield from (replace(update, cells=own) for own in _with_one(update.cells, _simpler_cells))


def _simpler_cells(cell: Cell) -> Iterator[Cell]:
    yield from (replace(cell, indices=own) for own in _with_one(cell.indices, _simpler_indices))
    yield from (replace(cell, bits=32), replace(cell, inbounds=True))


def _simpler_indices(index: Index) -> Iterator[Index]:
    """With one number nearer to 0, or one counter's factor made positive."""
    for atoms, factor in reversed(index.all_terms):
        sign = factor // abs(factor)
        for new in 0, sign, abs(factor) if atoms else 0, int(factor / 2), factor - sign:
            yield index + polynomial([(atoms, new - factor)])


def _without_loop(sketch: Sketch, gone: str) -> Iterator[Sketch]:
    """Drop the dimensions that the loop indexes, or its counter, or let another take its place."""
    others = (loop for loop in sketch.loops if loop.name != gone)
    loops = tuple(replace(loop, limit=None) if loop.limit == gone else loop for loop in others)
    sketch, zero = replace(sketch, loops=loops), {gone: Index()}
    indices = ((cell.array, at, i) for cell in sketch.cells for at, i in enumerate(cell.indices))
    yield _without_dimensions(sketch, {(array, at) for array, at, i in indices if gone in i.atoms})
    yield from (sketch.renamed({gone: other.name}) for other in loops)
    yield sketch.with_cells(lambda c: replace(c, indices=tuple(i.at(zero) for i in c.indices)))


def _without_dimensions(sketch: Sketch, gone: Collection[tuple[str, int]]) -> Sketch:
    def smaller(cell: Cell) -> Cell:
        kept = (index for at, index in enumerate(cell.indices) if (cell.array, at) not in gone)
        return replace(cell, indices=tuple(kept))

    return sketch.with_cells(smaller)


def _without_one(items: Sequence[_T]) -> Iterator[tuple[_T, ...]]:
    return ((*items[:at], *items[at + 1 :]) for at in range(len(items)))


def _with_one(
    items: Sequence[_T], changes: Callable[[_T], Iterator[_T]]
) -> Iterator[tuple[_T, ...]]:
    """With one of the items changed."""
    for at, item in enumerate(items):
        yield from ((*items[:at], new, *items[at + 1 :]) for new in changes(item))
