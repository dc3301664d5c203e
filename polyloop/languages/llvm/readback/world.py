"""The arbitrary world in which a tree and its IR are both run.

Integer arithmetic is exact. Inputs, loads, calls and floating-point operations give random numbers,
but the same ones for the same operands. So does a comparison, whose outcome the tree's run may
choose. That is how a few short runs take every branch, whatever the sizes and the guard.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cache
from random import Random

ADDRESS = 64
"""Bits. Addresses are computed alike on all targets."""

Event = tuple[Hashable, ...]


def unsigned(value: int, bits: int) -> int:
    return value & (1 << bits) - 1


def signed(value: int, bits: int) -> int:
    return unsigned(value + (1 << bits - 1), bits) - (1 << bits - 1)


@cache
def bits_of(spelling: str) -> int:
    """A value that is no integer stands for itself, as a number of as many bits as an address."""
    return int(spelling[1:]) if spelling[0] == "i" and spelling[1:].isdigit() else ADDRESS


def quotient(left: int, right: int) -> int:
    """Rounded towards zero. Dividing by zero gives zero."""
    magnitude = abs(left) // abs(right) if right else 0
    return magnitude if (left < 0) == (right < 0) else -magnitude


class World:
    """`pure` names the calls that the tree takes to have no effect. Once the world
    `is_settled`, `surprises` counts the comparisons that had not been made by then. `firsts` has
    the first lane of the vectors for which that is known.
    """

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.pure: set[str] = set()
        self.firsts: dict[int, int] = {}
        self.is_settled, self.surprises = False, 0
        self._values: dict[Event, int] = {}

    def value(self, spelling: str, *key: Hashable) -> int:
        if (found := self._values.get(whole := (spelling, *key))) is None:
            found = self._values[whole] = self.random.getrandbits(bits_of(spelling))
        return found

    def holds(self, relation: str, view: str, left: int, right: int, wish: bool | None) -> bool:
        """`view` tells how the operands are ordered. The first `wish` for an outcome is granted."""
        if relation == "!=":
            return not self.holds("==", view, left, right, None if wish is None else not wish)
        if relation == "==" and max(left, right) <= 1:
            return left == right  # Truth values can be tested without a comparison too.
        key = "compare", relation, view.lstrip("su") if relation == "==" else view, left, right
        if self.is_settled and ("i1", *key) not in self._values:
            self.surprises += 1
            return False
        if wish is not None:
            self._values.setdefault(("i1", *key), wish)
        return bool(self.value("i1", *key))


@dataclass
class Trace:
    """What a run did. `events` are its stores and its calls with effects, in order.

    `reads` are its loads and other calls. The operations in `exact` were promised not to overflow,
    and those in `wrapping` were not.
    """

    world: World
    events: list[Event] = field(default_factory=list)
    reads: set[Event] = field(default_factory=set)
    exact: set[Event] = field(default_factory=set)
    wrapping: set[Event] = field(default_factory=set)

    def load(self, spelling: str, address: int) -> int:
        key = "load", spelling, address, len(self.events)
        self.reads.add(key)
        return self.world.value(spelling, *key)

    def store(self, spelling: str, address: int, value: int) -> None:
        self.events.append(("store", spelling, address, value))

    def call(self, spelling: str, name: str, *operands: Hashable) -> int:
        if name in self.world.pure:
            self.reads.add(("call", name, *operands))
            return self.world.value(spelling, name, *operands)
        self.events.append(("call", name, *operands))
        return self.world.value(spelling, "result", len(self.events))
