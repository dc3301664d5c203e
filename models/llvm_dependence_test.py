"""LLVM's dependence analysis, which tests one subscript at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import gcd, inf

from polyloop import Linear, Operation, Pair

from .llvm_subscripts import Version, delinearized, flattened, in_iterations


@dataclass(frozen=True)
class Level:
    """What is known of the second access's iteration minus the first's. `<` means positive."""

    directions: str = "<=>"
    distance: int | None = None
    scalar: bool = False


Levels = dict[str, Level]
_Equation = tuple[Linear, Linear]
_Span = tuple[float, float]


def depends(
    first: Operation, second: Operation, pair: Pair, version: Version, checks: bool = True
) -> Levels | None:
    """One level for each loop around both accesses of an array; None if they are independent."""
    loops = [loop for loop in pair.start if loop in first.loops and loop in second.loops]
    equations = _equations(first, second, pair, version, checks)
    if equations is None:
        return {loop: Level(scalar=not _mentions(loop, first, second)) for loop in loops}
    last = {name: (bounds.trips or inf) - 1 for name, bounds in pair.bounds.items()}
    levels = {loop: Level(scalar=not _mentions(loop, first, second)) for loop in loops}
    # A distance from one subscript sharpens the tests of the others, until 22.
    for equation in sorted(equations, key=lambda equation: _strong(equation) is None):
        known = {} if version == 22 else {name: level.distance for name, level in levels.items()}
        if (found := _test(equation, loops, last, known)) is None:
            return None
        for loop, new in found.items():
            old = levels[loop]
            directions = "".join(sign for sign in old.directions if sign in new.directions)
            if not directions:
                return None
            distance = old.distance if new.distance is None else new.distance
            levels[loop] = Level(directions, distance)
    if first is second and all(level.directions == "=" for level in levels.values()):
        return None
    return levels


def _mentions(loop: str, *accesses: Operation) -> bool:
    return any(not index or loop in index.loops for a in accesses for index in a.subscripts)


def _equations(
    first: Operation, second: Operation, pair: Pair, version: Version, checks: bool
) -> list[_Equation] | None:
    """One for each dimension if the subscripts provably stay in their rows, else one in all."""
    one, other = (delinearized(access, pair, version) for access in (first, second))
    if one and other and one[1] == other[1]:
        rows = [row for shape in (one, other) for row in zip(shape[0][1:], shape[1], strict=True)]
        if not checks or all(_in_row(index, extent, pair, version) for index, extent in rows):
            return list(zip(one[0], other[0], strict=True))
    start, end = flattened(first, pair), flattened(second, pair)
    return [(start, end)] if start and end else None


def _in_row(index: Linear, extent: Linear | None, pair: Pair, version: Version) -> bool:
    if extent is None or (version == 22 and extent.number is None):
        return False
    low = high = index
    for loop, coefficient in index.loops.items():
        bounds = pair.bounds[loop]
        if not bounds.first or not bounds.last:
            return False
        span = in_iterations(bounds.last.plus(bounds.first, -1), pair) or Linear(0, {loop: 1})
        last = (
            Linear((bounds.trips or 1) - 1) if bounds.trips else Linear(0).plus(span, bounds.step)
        )
        low, high = (end.plus(Linear(0, {loop: coefficient}), -1) for end in (low, high))
        if coefficient > 0:
            high = high.plus(last, coefficient)
        else:
            low = low.plus(last, coefficient)
    room = extent.plus(high, -1).number
    return low.number is not None and room is not None and low.number >= 0 < room


def _strong(equation: _Equation) -> str | None:
    """The loop of an equation a*i + c = a*i' + c'."""
    source, sink = equation
    return (
        next(iter(source.loops)) if len(source.loops) == 1 and source.loops == sink.loops else None
    )


def _test(
    equation: _Equation,
    common: Sequence[str],
    last: Mapping[str, float],
    known: Mapping[str, int | None],
) -> Levels | None:
    source, sink = equation
    if source.parameters != sink.parameters:
        return {}
    gap = sink.constant - source.constant
    step = gcd(*source.loops.values(), *sink.loops.values())
    if (gap % step if step else gap) != 0:
        return None
    if (loop := _strong(equation)) in common:
        distance = -gap // source.loops[loop]
        if abs(distance) > last[loop] or known.get(loop) not in (None, distance):
            return None
        return {loop: Level("<" if distance > 0 else ">" if distance else "=", distance)}
    return _banerjee(equation, common, last, known)


def _banerjee(
    equation: _Equation,
    common: Sequence[str],
    last: Mapping[str, float],
    known: Mapping[str, int | None],
) -> Levels | None:
    """The directions under which the real bounds of source - sink include 0."""
    source, sink = equation
    loops = list({**source.loops, **sink.loops})

    def span(loop: str, sign: str) -> _Span:
        a, b = source.loops.get(loop, 0), sink.loops.get(loop, 0)
        if (distance := known.get(loop)) is not None:
            return _extremes(-b * distance, [a - b], last[loop])
        match sign:
            case "=":
                return _extremes(0, [a - b], last[loop])
            case "<":
                return _extremes(-b, [a - b, -b], last[loop] - 1)
            case ">":
                return _extremes(a, [a - b, a], last[loop] - 1)
        return _extremes(0, [a, -b, a - b], last[loop])

    def feasible(chosen: str) -> Iterator[str]:
        spans = [
            span(loop, sign)
            for loop, sign in zip(loops, chosen.ljust(len(loops), "*"), strict=True)
        ]
        if (
            sum(low for low, _ in spans)
            <= sink.constant - source.constant
            <= sum(high for _, high in spans)
        ):
            if len(chosen) == len(loops):
                yield chosen
                return
            loop = loops[len(chosen)]
            for sign in "<=>" if loop in common and known.get(loop) is None else "*":
                yield from feasible(chosen + sign)

    if not (vectors := list(feasible(""))):
        return None
    # With one loop on each side, the test can only prove independence.
    if (
        len(source.loops) == len(sink.loops) == 1
        and len(loops) == 2
        and not any(known.get(loop) is not None for loop in loops)
    ):
        return {}
    found = zip(loops, zip(*vectors, strict=True), strict=True)
    return {loop: Level("".join(signs)) for loop, signs in found if "*" not in signs}


def _extremes(start: int, slopes: list[int], length: float) -> _Span:
    """Over a polygon with a corner at `start`, and its other corners `length` steps from it."""
    corners = [start, *(start + slope * length for slope in slopes if slope)]
    return min(corners), max(corners)
