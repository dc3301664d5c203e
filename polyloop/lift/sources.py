"""Where a function's own code may have made its pointers point."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from polyloop.nest.model import Region
from polyloop.tree.closure import closure
from polyloop.tree.expr import (
    AddressOf,
    Expr,
    Index,
    Member,
    Symbol,
    Var,
    addresses_in,
    is_load,
    operands,
    symbols,
    walk,
    written_subscripts,
)
from polyloop.tree.program import Function
from polyloop.tree.stmt import Assign, Block, Opaque, statements
from polyloop.tree.types import ArrayOf, Float, Int, Pointer


class Sources:
    """Whatever the order of the statements. A source is a variable, or a pointer that is loaded."""

    def __init__(self, function: Function) -> None:
        self._escaping = function.escaping
        self._stored: dict[Symbol, set[Expr]] = defaultdict(set)
        in_memory: list[Assign] = []
        for stmt in statements(function.body):
            if isinstance(stmt, Assign) and isinstance(stmt.target.type, Pointer):
                in_memory += [] if isinstance(stmt.target, Var) else [stmt]
                for symbol in symbols(written_subscripts(stmt.target)[0]):
                    self._stored[symbol] |= self._named_by(stmt.value)
            elif isinstance(stmt, Opaque):
                for symbol in (s for s in stmt.assigns if not isinstance(s.type, Int | Float)):
                    others = filter(self._has_address, stmt.mentions - {symbol})
                    self._stored[symbol].update(map(Var, others))
        # A store through a copy of a table's address is a store into the table.
        for stmt in in_memory:
            for table in self._of(written_subscripts(stmt.target)[0]):
                for symbol in symbols(written_subscripts(table)[0]):
                    self._stored[symbol] |= self._named_by(stmt.value)

    def _has_address(self, symbol: Symbol) -> bool:
        return symbol in self._escaping or not isinstance(symbol.type, Int | Float)

    def _named_by(self, value: Expr) -> set[Expr]:
        loads = {p for p in walk(value) if is_load(p) and isinstance(p.type, Pointer)}
        is_kept = (s for s in addresses_in(value) if self._has_address(s) or s.storage == "global")
        return {*loads, *map(Var, is_kept)}

    def _of(self, root: Expr) -> set[Expr]:
        def stored(source: Expr) -> list[Expr]:
            return [e for s in symbols(written_subscripts(source)[0]) for e in self._stored[s]]

        return closure([root, *self._named_by(root)], stored)

    def may_join(self, first: Region, second: Region) -> bool:
        """Whether the function itself may have made them overlap. A table may overlap itself."""
        if first is second:
            return bool(self._of(first.root) - {first.root})
        return not self._of(first.root).isdisjoint(self._of(second.root))


class Lineage:
    """Finer than `Sources`, as it tells a variable's cells apart. It follows integers too."""

    def __init__(self, body: Block) -> None:
        self._values: dict[Expr, list[Expr]] = defaultdict(list)
        for stmt in statements(body):
            if isinstance(stmt, Assign):
                self._values[stmt.target].append(stmt.value)
            elif isinstance(stmt, Opaque):
                for symbol in stmt.assigns:
                    self._values[Var(symbol)] += map(Var, stmt.mentions)

    def of(self, pointer: Expr) -> set[Expr]:
        """The pointers and variables from which it may have been computed."""
        values = closure(
            [pointer], lambda e: (v for leaf, _ in _leaves(e) for v in self._values.get(leaf, ()))
        )
        return {source for value in values for source, is_memory in _leaves(value) if is_memory}


def _leaves(value: Expr, is_addressed: bool = False) -> Iterator[tuple[Expr, bool]]:
    """The variables and cells that it is computed from, each with whether it stands for memory."""
    if isinstance(value, Var) or (is_load(value) and not is_addressed):
        yield value, is_addressed or isinstance(value.type, Pointer | ArrayOf)
    elif isinstance(value, Index | Member):
        yield from _leaves(value.base, not isinstance(value.base.type, Pointer))
    else:
        for part in operands(value):
            yield from _leaves(part, isinstance(value, AddressOf))
