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
    def tested(self) -> set[Hashable]:
        """The blocks of the heap that a version compares with anything."""
        return {
            self.locals[value]
            for function in self.functions
            for value in function.values()
            if value.opcode == "allocate" and value.detail in HEAP
            if any(
                u.opcode == "icmp" and any(o.opcode == "constant" for o in u.operands)
                for p in derived(function, value)
                for u in function.users[p]
            )
        }
