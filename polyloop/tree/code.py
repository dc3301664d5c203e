"""Nested loops as a compiler sees them: their bounds and form, and their loads and stores."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Linear:
    """A constant, plus multiples of loop counters and of parameters. No coefficient is 0."""

    constant: int
    loops: Mapping[str, int] = field(default_factory=dict)
    parameters: Mapping[str, int] = field(default_factory=dict)

    @property
    def number(self) -> int | None:
        return None if self.loops or self.parameters else self.constant

    def plus(self, other: Linear, times: int = 1) -> Linear:
        def added(own: Mapping[str, int], more: Mapping[str, int]) -> dict[str, int]:
            sums = {name: own.get(name, 0) + times * more.get(name, 0) for name in {**own, **more}}
            return {name: coefficient for name, coefficient in sums.items() if coefficient}

        loops, parameters = added(self.loops, other.loops), added(self.parameters, other.parameters)
        return Linear(self.constant + times * other.constant, loops, parameters)


@dataclass(frozen=True)
class Bounds:
    """A counter's first and last value. Either is None where no one formula gives it.

    `bits` is the width of its type.
    """

    first: Linear | None
    last: Linear | None
    step: int
    bits: int = 64

    @property
    def trips(self) -> int | None:
        """The trip count, if it is a constant."""
        span = self.last.plus(self.first, -1).number if self.first and self.last else None
        return None if span is None else span // self.step + 1


@dataclass(frozen=True, eq=False)
class Operation:
    """A load or a store, or a use of a local scalar if not `in_memory`.

    `loops` are those around it in the source. A subscript or an extent is None if it is not
    linear. `overlaps` names the other arrays that its own may overlap. `in_place` marks
    both halves of `x += e`, and `reduces` those of a reduction that may run in any order.
    In IR, `block` is its basic block. In a source, `used_in` has the loops with which the
    operation that takes a load's value changes, and `named` the counters in the address, in the
    order in which they are written.
    """

    array: str
    write: bool
    subscripts: tuple[Linear | None, ...]
    extents: tuple[Linear | None, ...]
    element_bytes: int
    loops: tuple[str, ...]
    statement: str
    in_memory: bool
    overlaps: frozenset[str]
    conditional: bool
    in_place: bool
    reduces: bool
    block: str = ""
    used_in: frozenset[str] | None = None
    named: tuple[str, ...] = ()


@dataclass(frozen=True)
class Form:
    """What a compiler's pass asks of a loop besides its addresses.

    Of the loop itself: `obstacle` completes "the loop ..." if it has no trip count or cannot be
    analysed. A `rotated` one leaves at its latch. Its first value and its limit change with the
    loops in `bounded_by`, and are `odd` unless each is a constant or a computed value, and the
    test compares a counter.

    Of the code directly in it: `children` counts loops. `calls` may read memory, and `effects`
    are calls that may write it, throw or never return. Each of the `indexings` is an address
    computation, as the loops in which each operand is a recurrence; C has none yet.

    Of its place in the nest: it carries the values `carried`, besides counters. Those in `reduced`
    are only accumulated, by the loop inside, which has the same name for them. Each has its
    operator: `-` if a sum has a difference in it, and `any` if a condition sets an invariant.
    `between` tells what else stands between the two, and `guards` whether it may skip that loop.
    `leak` is a value that leaves either where a swap could not deliver it.
    """

    obstacle: str = ""
    rotated: bool = True
    bounded_by: frozenset[str] = frozenset()
    odd: bool = False
    children: int = 0
    calls: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    indexings: tuple[tuple[frozenset[str], ...], ...] | None = None
    carried: frozenset[str] = frozenset()
    reduced: Mapping[str, str] = field(default_factory=dict)
    between: str = ""
    guards: bool = False
    leak: str = ""


@dataclass(frozen=True, eq=False)
class Code:
    """`forms` has the source's loops, outermost first, with any around the nest."""

    operations: tuple[Operation, ...]
    bounds: Mapping[str, Bounds]
    forms: Mapping[str, Form]


Lister = Callable[[Mapping[int, str], bool, bool], Code | None]
"""Given nested loops' names by line, and the permissions `no_alias` and `reassociate`."""
