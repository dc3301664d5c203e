"""What one iteration of an innermost loop computes, and how long its recurrences take."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

from polyloop.locality.shape import Address, Shape
from polyloop.nest.memo import memo
from polyloop.nest.model import Access, Array, Band, Statement
from polyloop.tree.expr import (
    Binary,
    Call,
    Cast,
    Expr,
    Index,
    Member,
    Select,
    Unary,
    Var,
    operands,
    walk,
)
from polyloop.tree.stmt import Assign, Block, Evaluate, If
from polyloop.tree.types import Float

LATENCY = {"integer": 1, "float": 4, "divide": 14, "call": 40}
"""Cycles from the operands to the result, for each kind of operation."""

FORWARDING = 5
"""Cycles from a store to a later iteration's load. Along a row of a loop that is not jammed,
compilers use a register."""

_ONE_INSTRUCTION = {"fabs": "integer", "abs": "integer", "fmin": "float", "fmax": "float"}
_ITERATIONS = 4


@dataclass(frozen=True)
class Body:
    """A statement's operations by kind, and for each place that it writes, the cycles to there
    from each place that it reads. A multiplication and the addition that uses it count as one.
    """

    operations: list[tuple[Expr, str]]
    paths: dict[Expr, dict[Expr, int]]


def body_of(statement: Statement) -> Body:
    if "work" not in memo(statement):
        places = {access.place for access in statement.accesses if access.place is not None}
        reader = _Reader(places)
        operations: list[tuple[Expr, str]] = []
        for stmt in statement.body:
            reader.earlier, reader.operations = dict(reader.paths), {}
            reader.block((stmt,), list(statement.guards))
            operations += reader.operations.items()
        memo(statement)["work"] = Body(operations, reader.paths)
    found: Body = memo(statement)["work"]
    return found


class _Reader:
    """`earlier` has the paths to what the assignments before this one have written."""

    def __init__(self, places: set[Expr]) -> None:
        self._places = places
        self.operations: dict[Expr, str] = {}
        self.paths: dict[Expr, dict[Expr, int]] = {}
        self.earlier: dict[Expr, dict[Expr, int]] = {}

    def block(self, block: Block, conditions: list[Expr]) -> None:
        for stmt in block:
            match stmt:
                case Assign(target, value):
                    for condition in conditions:
                        value = Select(condition, value, target, target.type)
                    self.paths[target] = self._value(value)
                    self._note_divisions(target)
                case Evaluate(value):
                    self._value(value)
                case If(condition, then, otherwise):
                    self.block((*then, *otherwise), [*conditions, condition])

    def _note_divisions(self, place: Expr) -> None:
        """The rest of a subscript is cheap, or is done by the load itself."""
        for part in walk(place):
            if isinstance(part, Binary) and part.op in ("/", "%") and isinstance(part.right, Var):
                self.operations[part] = "divide"

    def _value(self, expr: Expr) -> dict[Expr, int]:
        """The cycles from each place in the expression to its value."""
        if expr in self.earlier:
            return self.earlier[expr]
        if expr in self._places or isinstance(expr, Index | Member):
            self._note_divisions(expr)
            return {expr: 0}
        kind, inputs = _operation(expr)
        found: dict[Expr, int] = {}
        for part in inputs:
            for place, cycles in self._value(part).items():
                found[place] = max(found.get(place, 0), cycles + (LATENCY[kind] if kind else 0))
        if kind:
            self.operations[expr] = kind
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


class Copied(NamedTuple):
    """A statement in an innermost loop, with the number of its copies along each unrolled axis."""

    statement: Statement
    shape: Shape
    unrolled: tuple[tuple[int, int], ...]


def _copies(members: Sequence[Copied]) -> list[tuple[Copied, tuple[int, ...]]]:
    """The unrolled body in order: each copy of a statement, with its offset on each axis."""
    found = []
    for member in members:
        axes, rank = dict(member.unrolled), len(member.shape.counters)
        for number, steps in enumerate(product(*map(range, axes.values()))):
            offsets = dict(zip(axes, steps, strict=True))
            found.append((number, member, tuple(offsets.get(axis, 0) for axis in range(rank))))
    return [(member, offsets) for _, member, offsets in sorted(found, key=lambda copy: copy[0])]


def _cell(address: Address, offsets: Sequence[int]) -> object:
    """Equal for two accesses that touch one cell throughout the loop."""
    copy = [offsets[axis] for axis in address.owners]
    if address.array.private is not None and not address.subscripts:
        return address.array, *copy
    at = address.start + sum([a * b for a, b in zip(address.strides, offsets, strict=True)])
    return address.array, at, *copy, *filter(None, address.strides)


def operations(members: Sequence[Copied], band: Band | None) -> Counter[str]:
    """By kind, in one iteration of the loop.

    What the loop does not change is computed before it, and unrolled copies share equal values.
    """
    written, found = _written(members), Counter[str]()
    for statement, shape, unrolled in members:
        for kind, varying in _varying(statement, shape, frozenset(written)):
            if band is None or shape.axis(band) in varying:
                found[kind] += prod(copies for axis, copies in unrolled if axis in varying)
    return found


def _varying(
    statement: Statement, shape: Shape, written: frozenset[Array]
) -> list[tuple[str, set[int]]]:
    """The kind of each operation, and the axes along which its value changes."""
    key = "varying", shape.counters, written, *(address.axes for address in shape.addresses)
    if key not in memo(statement):
        every = set(range(len(shape.counters)))
        own = *statement.bindings, *statement.unreached
        axes: dict[Expr | None, set[int]] = {Var(symbol): every for symbol in own}
        axes |= {Var(c.symbol): {axis} for axis, c in enumerate(shape.counters) if c.symbol}
        for address in shape.addresses:
            moves = every if address.array in written else set(address.axes)
            axes |= {access.place: moves for access in address.accesses}
        memo(statement)[key] = [
            (kind, {axis for part in walk(expr) for axis in axes.get(part, ())})
            for expr, kind in body_of(statement).operations
        ]
    found: list[tuple[str, set[int]]] = memo(statement)[key]
    return found


def _written(members: Sequence[Copied]) -> set[Array]:
    return {a.array for member in members for a in member.shape.addresses if a.is_written}


def transfers(members: Sequence[Copied]) -> Counter[Access]:
    """The loads and stores that each access needs in one iteration of the unrolled body.

    A cell is loaded once, unless it was written first, and is stored once.
    """
    found: Counter[Access] = Counter()
    held, stored = set[object](), set[object]()
    for member, offsets in _copies(members):
        cells = [(a, _cell(at, offsets)) for at in member.shape.in_memory for a in at.accesses]
        for access, cell in sorted(cells, key=lambda pair: pair[0].write):
            found[access] += cell not in (stored if access.write else held)
            held.add(cell)
            if access.write:
                stored.add(cell)
    return found


def recurrence(members: Sequence[Copied], band: Band) -> float:
    """The cycles that one iteration of the loop adds to the longest chain of operations.

    A few iterations are run with unlimited resources, noting when each cell is ready.
    """
    written = _written(members)
    plans = {member: _dataflow(member, written) for member in members}
    ready: dict[object, tuple[int, int, bool]] = {}
    ends, copies = [], _copies(members)
    for turn in range(2 * _ITERATIONS):
        for member, offsets in copies:
            here, axis = list(offsets), member.shape.axis(band)
            if axis is not None:
                here[axis] += turn * dict(member.unrolled).get(axis, 1)
            for target, reads in plans[member]:
                finish = 0
                for source, cycles in reads:
                    time, made, moves = ready.get(_cell(source, here), (0, turn, False))
                    if made < turn and axis is not None:
                        kept = 0 if member.unrolled and moves else source.element_bytes
                        time += FORWARDING * (abs(source.strides[axis]) > kept)
                    finish = max(finish, time + cycles)
                ready[_cell(target, here)] = (
                    finish,
                    turn,
                    axis is not None and target.strides[axis] != 0,
                )
        ends.append(max((time for time, *_ in ready.values()), default=0))
    return max(0, ends[-1] - ends[_ITERATIONS - 1]) / _ITERATIONS


def latency(members: Sequence[Copied]) -> int:
    """The cycles from the loads of one iteration to its last result."""
    ready: dict[object, int] = {}
    for member, offsets in _copies(members):
        addresses = member.shape.addresses
        cells = {a.place: _cell(at, offsets) for at in addresses for a in at.accesses}
        ready |= {
            cells[target]: max(ready.get(cells.get(p), 0) + cycles for p, cycles in paths.items())
            for target, paths in body_of(member.statement).paths.items()
            if paths and target in cells
        }
    return max(ready.values(), default=0)


def _dataflow(
    member: Copied, written: set[Array]
) -> list[tuple[Address, list[tuple[Address, int]]]]:
    """Each address that a statement writes, with the cycles from each input that changes."""
    at = {a.place: address for address in member.shape.addresses for a in address.accesses}
    changing = {place for place, address in at.items() if address.array in written}
    return [
        (at[target], [(at[place], cycles) for place, cycles in paths.items() if place in changing])
        for target, paths in body_of(member.statement).paths.items()
        if target in at
    ]
