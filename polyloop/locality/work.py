"""What one iteration of an innermost loop computes, and how long its recurrences take."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from polyloop.locality.shape import Address, Shape
from polyloop.nest.model import Statement
from polyloop.tree.expr import Binary, Call, Cast, Expr, Index, Member, Select, Unary, operands
from polyloop.tree.stmt import Assign, Block, Evaluate, If
from polyloop.tree.types import Float

LATENCY = {"integer": 1, "float": 4, "divide": 14, "call": 40}
"""Cycles from the operands to the result, for each kind of operation."""

_ONE_INSTRUCTION = {"fabs": "integer", "abs": "integer", "fmin": "float", "fmax": "float"}
_ITERATIONS = 4


@dataclass(frozen=True)
class Body:
    """A statement's operations by kind, and for each place that it writes, the cycles to there
    from each place that it reads. A multiplication and the addition that uses it count as one.
    """

    operations: Counter[str]
    paths: dict[Expr, dict[Expr, int]]


def body_of(statement: Statement) -> Body:
    if "work" not in statement.memo:
        places = {access.place for access in statement.accesses if access.place is not None}
        reader = _Reader(places)
        reader.block(statement.body, list(statement.guards))
        statement.memo["work"] = Body(reader.operations, reader.paths)
    found: Body = statement.memo["work"]
    return found


class _Reader:
    def __init__(self, places: set[Expr]) -> None:
        self._places, self._seen = places, set[Expr]()
        self.operations: Counter[str] = Counter()
        self.paths: dict[Expr, dict[Expr, int]] = {}

    def block(self, block: Block, conditions: list[Expr]) -> None:
        for stmt in block:
            match stmt:
                case Assign(target, value):
                    for condition in conditions:
                        value = Select(condition, value, target, target.type)
                    self.paths[target] = self._value(value)
                case Evaluate(value):
                    self._value(value)
                case If(condition, then, otherwise):
                    self.block((*then, *otherwise), [*conditions, condition])

    def _value(self, expr: Expr) -> dict[Expr, int]:
        """The cycles from each place in the expression to its value."""
        if expr in self._places or isinstance(expr, Index | Member):
            return {expr: 0}
        kind, inputs = _operation(expr)
        found: dict[Expr, int] = {}
        for part in inputs:
            for place, cycles in self._value(part).items():
                found[place] = max(found.get(place, 0), cycles + (LATENCY[kind] if kind else 0))
        if kind and expr not in self._seen:
            self._seen.add(expr)
            self.operations[kind] += 1
        return found


def _operation(expr: Expr) -> tuple[str | None, Sequence[Expr]]:
    """The kind of the instruction that gives the value, and its inputs."""
    plain = "float" if isinstance(expr.type, Float) else "integer"
    match expr:
        case Binary("+" | "-", Binary("*", a, b), c) | Binary("+" | "-", c, Binary("*", a, b)) if (
            plain == "float"
        ):
            return plain, (a, b, c)
        case Binary("/" | "%", left, right) if plain == "float" or operands(right):
            return "divide", (left, right)
        case Select(Binary("<" | "<=" | ">" | ">=", a, b), c, d) if {a, b} == {c, d}:
            return "integer", (a, b)
        case Cast(operand):
            converts = Float in (type(operand.type), type(expr.type)) and operands(operand)
            return "float" if converts else None, (operand,)
        case Call(meaning=Expr() as meaning):
            return None, (meaning,)
        case Call(name, arguments):
            known = _ONE_INSTRUCTION | {"sqrt": "divide", "fma": "float"}
            return known.get(name) or known.get(name.removesuffix("f"), "call"), arguments
        case Binary() | Unary() | Select():
            return plain, operands(expr)
    return None, ()


Cell = tuple[object, float, tuple[float, ...]]


def copies(shape: Shape, unrolled: Mapping[int, int]) -> Iterator[tuple[int, ...]]:
    """The offset on each axis of every unrolled copy of the body."""
    return product(*(range(unrolled.get(axis, 1)) for axis in range(len(shape.counters))))


def cell(address: Address, offsets: Sequence[int]) -> Cell:
    """Equal for two accesses that touch one cell throughout the loop."""
    at = address.start + sum([a * b for a, b in zip(address.strides, offsets, strict=True)])
    return address.array, at, address.strides


def recurrence(
    leaves: Sequence[tuple[Statement, Shape, Mapping[int, int], int]], advance: int
) -> float:
    """The cycles that one iteration adds to the longest chain of dependent operations.

    Each leaf comes with its unrolled axes and the loop's axis, along which an iteration moves by
    `advance`. A few iterations are run with unlimited resources, noting when each cell is ready.
    """
    steps = []
    for statement, shape, unrolled, axis in leaves:
        at = {a.place: address for address in shape.addresses for a in address.accesses}
        for number, offsets in enumerate(copies(shape, unrolled)):
            for target, sources in body_of(statement).paths.items():
                if target in at:
                    reads = [
                        (at[place], cycles) for place, cycles in sources.items() if place in at
                    ]
                    steps.append((number, axis, offsets, at[target], reads))
    written = {target.array for *_, target, _ in steps}
    steps.sort(key=lambda step: step[0])
    ready: dict[Cell, int] = {}
    ends = []
    for iteration in range(2 * _ITERATIONS):
        for _, axis, offsets, target, reads in steps:
            here = [x + advance * iteration * (at == axis) for at, x in enumerate(offsets)]
            waits = (ready.get(cell(a, here), 0) + c for a, c in reads if a.array in written)
            ready[cell(target, here)] = max(waits, default=0)
        ends.append(max(ready.values(), default=0))
    return max(0, ends[-1] - ends[_ITERATIONS - 1]) / _ITERATIONS
