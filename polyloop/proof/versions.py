"""The two functions of a proof, with its terms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

from polyloop.proof.code import Function, Value
from polyloop.proof.origins import derived
from polyloop.proof.read.lifetimes import HEAP
from polyloop.proof.symbols import Symbols


@dataclass(frozen=True, eq=False)
class Versions:
    """`allowances` gathers what the proof took for granted."""

    functions: tuple[Function, Function]
    symbols: Symbols
    no_alias: bool
    reassociate: bool
    allowances: set[str] = field(default_factory=set)

    @cached_property
    def locals(self) -> dict[Value, Hashable]:
        """A name for each allocation, by which it has a counterpart in the other version."""
        found: dict[Value, Hashable] = {}
        for function in self.functions:
            seen: Counter[str] = Counter()
            for value in (value for value in function.values() if value.opcode == "allocate"):
                name = "" if value.name.isdigit() else value.name
                seen[name] += 1
                found[value] = name, seen[name]
        return found

    @cached_property
    def fallible(self) -> set[Hashable]:
        """The blocks of the heap whose allocation may fail.

        A first version that does not test an allocation is defined only where there is memory.
        """
        first, second = (
            {
                self.locals[value]: _is_tested(function, value)
                for value in function.values()
                if value.opcode == "allocate" and value.detail in HEAP
            }
            for function in self.functions
        )
        tested = {
            name for blocks in (first, second) for name, is_tested in blocks.items() if is_tested
        }
        return tested | (second.keys() if all(first.values()) else set())


def _is_tested(function: Function, block: Value) -> bool:
    users = (user for pointer in derived(function, block) for user in function.users[pointer])
    return any(
        user.opcode == "icmp" and any(side.opcode == "constant" for side in user.operands)
        for user in users
    )
