"""Making a generated nest simpler, one step at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from polyloop.convergence.sketch import Sketch, SketchCell, SketchIndex, Span, Update

_T = TypeVar("_T")
_USUAL_TRIPS = 64


def simplifications(sketch: Sketch) -> Iterator[Sketch]:
    """Sketches that are one step simpler, the largest steps first. No chain of them is endless."""
    updates, loops = sketch.updates, sketch.loops
    for rest in _without_one(updates):
        if any(not update.lifted for update in rest):
            yield replace(sketch, updates=rest)
    if len(loops) > 2 and not any(update.lifted for update in updates):
        for loop in loops:
            yield from _without_loop(sketch, loop.name)
    for at, update in enumerate(updates):
        for simpler in _simpler_updates(update):
            yield replace(sketch, updates=_with(updates, at, simpler))
    for array, rank in {cell.array: len(cell.indices) for cell in sketch.cells}.items():
        for at in range(rank if rank > 1 else 0):
            yield _without_dimensions(sketch, {(array, at)})
    yield from (tidy for tidy in _tidier(sketch) if tidy != sketch)


def _simpler_updates(update: Update) -> Iterator[Update]:
    target, *terms = update.cells
    for rest in _without_one(terms):
        yield replace(update, cells=(target, *rest))
    if update.adds:
        yield replace(update, adds=False)
    for at, cell in enumerate(update.cells):
        for position, index in enumerate(cell.indices):
            for simpler in _simpler_indices(index):
                changed = SketchCell(cell.array, _with(cell.indices, position, simpler))
                yield replace(update, cells=_with(update.cells, at, changed))


def _simpler_indices(index: SketchIndex) -> Iterator[SketchIndex]:
    if index.offset:
        yield SketchIndex(index.loops)
    if abs(index.offset) > 1:
        yield SketchIndex(index.loops, index.offset // abs(index.offset))
    if len(index.loops) > 1:
        yield from (SketchIndex(rest, index.offset) for rest in _without_one(index.loops))


def _without_loop(sketch: Sketch, gone: str) -> Iterator[Sketch]:
    """Drop the dimensions that the loop indexes, or let another loop index them."""
    others = (loop for loop in sketch.loops if loop.name != gone)
    loops = tuple(replace(loop, limit=None) if loop.limit == gone else loop for loop in others)
    sketch = replace(sketch, loops=loops)
    indices = ((cell.array, at, i) for cell in sketch.cells for at, i in enumerate(cell.indices))
    yield _without_dimensions(sketch, {(array, at) for array, at, i in indices if gone in i.loops})
    yield from (sketch.renamed({gone: other.name}) for other in loops)


def _without_dimensions(sketch: Sketch, gone: Collection[tuple[str, int]]) -> Sketch:
    def kept(cell: SketchCell) -> tuple[SketchIndex, ...]:
        return tuple(i for at, i in enumerate(cell.indices) if (cell.array, at) not in gone)

    return sketch.substituted({cell: SketchCell(cell.array, kept(cell)) for cell in sketch.cells})


def _tidier(sketch: Sketch) -> Iterator[Sketch]:
    """With the usual bounds, types and names."""
    usual = tuple(Span(loop.name, _USUAL_TRIPS) for loop in sketch.loops)
    yield replace(sketch, loops=usual)
    for at, loop in enumerate(usual):
        yield replace(sketch, loops=_with(sketch.loops, at, loop))
    yield replace(sketch, element="float", counter="long")
    yield replace(sketch, padding=1)
    arrays = dict.fromkeys(cell.array for cell in sketch.cells)
    names = dict(zip((loop.name for loop in usual), "ijkl", strict=False))
    yield sketch.renamed(names | dict(zip(arrays, "ABC", strict=False)))


def _without_one(items: Sequence[_T]) -> Iterator[tuple[_T, ...]]:
    return ((*items[:at], *items[at + 1 :]) for at in range(len(items)))


def _with(items: Sequence[_T], at: int, item: _T) -> tuple[_T, ...]:
    return (*items[:at], item, *items[at + 1 :])
