"""The corner of an iteration space that a picture shows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import islpy as isl

from polyloop.analysis.value_based import direct_dependences
from polyloop.analysis.witness import Witness
from polyloop.errors import Unknown
from polyloop.locality.sizes import resolve
from polyloop.nest import schedule, sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Nest, Statement

# How many values each axis shows, outermost first, by the number of axes.
_SPANS = {1: (12,), 2: (6, 8), 3: (3, 4, 4)}
_MOST_STATEMENTS = 6

_Thing = TypeVar("_Thing", isl.Set, isl.Map)
Instance = tuple[str, tuple[int, ...]]


class Dot(NamedTuple):
    """`place` is in steps along each axis. `tile` is the same for the instances of one tile."""

    place: tuple[int, ...]
    time: tuple[int, ...]
    tile: tuple[int, ...] | None


@dataclass(frozen=True)
class Window:
    """`axes` gives the counter's value at each step. Outer loops beyond three are `fixed`."""

    sizes: Mapping[str, int]
    axes: list[tuple[str, list[int]]]
    fixed: Mapping[str, int]
    dots: Mapping[Instance, Dot]
    arrows: list[tuple[str, Instance, Instance]]
    is_whole: bool


def window(
    nest: Nest,
    given: Mapping[str, int],
    marked: tuple[Instance, ...] = (),
    witness: Witness | None = None,
) -> Window:
    """It holds the `marked` instances, or else the first edges between tiles."""
    main = schedule.deepest(nest)
    if main is None or not main.statement.counters:
        raise Unknown("there is no loop with work in it to draw")
    statement, count = main.statement, min(3, len(main.statement.counters))
    spans = (1,) * (len(statement.counters) - count) + _SPANS[count]
    widths = [
        min((b.tile for b in main.bands if b.tile and b.counter.root is counter), default=0)
        for counter in statement.counters
    ]
    values = _sizes(nest, given, max(spans) + max(w for w in [0, *widths] if w != 1), witness)
    domain, ranges = _at(statement.domain, values), list[list[int]]()
    for at, (counter, span, width) in enumerate(
        zip(statement.counters, spans, widths, strict=True)
    ):
        line = domain.project_out(sets.SET, at + 1, len(spans) - at - 1).project_out(
            sets.SET, 0, at
        )
        step, low = abs(counter.step), sets.bound(line, largest=False)
        if low is None:
            low = (sets.bound(line, largest=True) or 0) - step * (span - 1)
        if own := [point[at] for _, point in marked if at < len(point)]:
            low = max(low, min(own) - step * (span // 4))
        elif width >= span * step:
            edge = (low // width + 1) * width
            low = edge - step * (span // 2) if _has(line, edge, edge + width) else low
        found = [v for v in range(low, low + step * span, step) if _has(line, v, v)]
        ranges.append(sorted({*found, *own}))
        if not ranges[-1]:
            raise Unknown("no iteration runs at these sizes")
        domain = _within(domain, at, ranges[-1])
    shown = [statement, *(s for s in nest.statements if s.name in dict(marked))]
    shown += sorted(nest.statements, key=lambda s: -len(s.counters))
    shown = list(dict.fromkeys(shown))[:_MOST_STATEMENTS]
    boxes = {s.name: _box(s, values, ranges) for s in nest.statements if s in shown}
    dots = _dots(nest, statement, boxes, values, ranges, count)
    arrows = [
        (d.kind, (d.source.name, pair[:split]), (d.sink.name, pair[split:]))
        for d in direct_dependences(nest)
        if d.source in shown and d.sink in shown and (split := len(d.source.counters)) >= 0
        for pair in _points(
            _at(d.relation, values)
            .intersect_domain(boxes[d.source.name])
            .intersect_range(boxes[d.sink.name])
            .wrap()
        )
    ]
    # Sibling loops share an axis.
    names = [
        "/".join(dict.fromkeys(s.counters[at].name for s in shown if at < len(s.counters)))
        for at in range(len(spans))
    ]
    is_whole = all(
        s in shown and _at(s.domain, values).is_subset(boxes[s.name]) for s in nest.statements
    )
    known = sets.known_values(nest)
    return Window(
        {name: value for name, value in values.items() if name not in known},
        list(zip(names, ranges, strict=True))[-count:],
        {name: own[0] for name, own in zip(names[:-count], ranges, strict=False)},
        dots,
        [arrow for arrow in arrows if arrow[1] in dots and arrow[2] in dots],
        is_whole,
    )


def _sizes(
    nest: Nest, given: Mapping[str, int], small: int, witness: Witness | None
) -> dict[str, int]:
    """Sizes that would be guessed as large are just large enough, unless a witness needs others."""
    needed = witness.parameters if witness else {}
    values = {name: size.value for name, size in resolve(nest, {**given, **needed}).items()}
    kept = {*given, *needed, *sets.known_values(nest)}
    return {name: v if name in kept else min(v, small) for name, v in values.items()}


def _at(thing: _Thing, values: Mapping[str, int]) -> _Thing:
    return sets.specialised(thing, values).drop_unused_params()


def _has(line: isl.Set, low: int, high: int) -> bool:
    return not (line & sets.between(sets.dimension(line, 0), low, high)).is_empty()


def _within(domain: isl.Set, at: int, values: list[int]) -> isl.Set:
    axis = sets.dimension(domain, at)
    return domain & sets.joined(sets.between(axis, value, value) for value in values)


def _box(statement: Statement, values: Mapping[str, int], ranges: list[list[int]]) -> isl.Set:
    domain = _at(statement.domain, values)
    for at, own in enumerate(ranges[: len(statement.counters)]):
        domain = _within(domain, at, own)
    return domain


def _points(points: isl.Set) -> list[tuple[int, ...]]:
    tick()
    found: list[tuple[int, ...]] = []
    points.flatten().foreach_point(lambda p: found.append(tuple(sets.coordinates(p, sets.SET))))
    return sorted(found)


def _dots(
    nest: Nest,
    main: Statement,
    boxes: Mapping[str, isl.Set],
    values: Mapping[str, int],
    ranges: list[list[int]],
    count: int,
) -> dict[Instance, Dot]:
    """A statement outside a loop stands just before or after that loop's axis."""
    placements = [p for p in schedule.placements(nest) if p.statement.name in boxes]
    depth, found = max(len(placement.bands) for placement in placements), {}
    for placement in placements:
        statement, split = placement.statement, len(placement.statement.counters)
        stamps = _at(schedule.timestamps(placement, depth), values)
        cuts = [2 * at + 1 for at, band in enumerate(placement.bands) if band.tile]
        for point in _points(stamps.intersect_domain(boxes[statement.name]).wrap()):
            time = point[split:]
            place = [own.index(value) for own, value in zip(ranges, point[:split], strict=False)]
            place += [-1 if statement.position < main.position else len(r) for r in ranges[split:]]
            tile = tuple(time[at] for at in cuts) or None
            found[statement.name, point[:split]] = Dot(tuple(place[-count:]), time, tile)
    return found
