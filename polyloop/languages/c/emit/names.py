"""Names for new variables, which hide nothing in their scope, and which nothing hides."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from polyloop.languages.c.emit.expressions import identifier
from polyloop.languages.c.emit.shield import parts_of, spelt_words
from polyloop.languages.c.words import KEYWORDS
from polyloop.tree.expr import AddressOf, Expr, Symbol, Var
from polyloop.tree.kernel import Routine
from polyloop.tree.program import Program
from polyloop.tree.slices import OriginalBody
from polyloop.tree.stmt import (
    Assign,
    Block,
    For,
    Let,
    Original,
    Stmt,
    blocks,
    expressions,
    statements,
)


class _Uses(NamedTuple):
    """What some code names. `bindings` pairs the variables that it declares with their values.

    It assigns to those that are `changed`, or takes their addresses.
    """

    variables: frozenset[Symbol]
    changed: frozenset[Symbol]
    words: frozenset[str]
    bindings: frozenset[tuple[Symbol, Symbol | None]]
    has_original: bool


class Namer:
    """`names` has the variables that are declared at present."""

    def __init__(self, program: Program | None) -> None:
        self._reserved = program.names if program else frozenset()
        self._lasting = program.lasting if program else frozenset()
        self._known: dict[int, tuple[Stmt, _Uses]] = {}
        self.names: dict[Symbol, str] = {}

    def name_parameters(self, routine: Routine) -> None:
        uses, own = self._uses(routine.body), [parameter.symbol for parameter in routine.parameters]
        named = (s.name for s in uses.variables.difference(own) if s.storage == "global")
        taken = {*uses.words, *named}
        for symbol in own:
            self.names[symbol] = self._unused(symbol, taken)
            taken.add(self.names[symbol])

    @contextmanager
    def declaring(self, symbol: Symbol, scope: Block) -> Iterator[str]:
        """One that only ever stands for the new variable may share its name."""
        uses = self._uses(scope)
        aliases = {s for s, value in uses.bindings if value is symbol and s.type == symbol.type}
        aliases -= {s for s, value in uses.bindings if value is not symbol}
        taken = {self.names.get(other, other.name) for other in uses.variables - aliases - {symbol}}
        # The nest as it was may name any variable of the user's.
        taken |= uses.words | self._reserved if uses.has_original else uses.words
        inner = statements(scope) if uses.has_original else ()
        is_kept = any(isinstance(s, OriginalBody) and symbol in s.counters for s in inner)
        outer = self.names.get(symbol)
        self.names[symbol] = identifier(symbol) if is_kept else self._unused(symbol, taken)
        yield self.names[symbol]
        self.names[symbol] = outer or identifier(symbol)

    def may_change(self, symbol: Symbol, scope: Iterable[Stmt]) -> bool:
        return symbol in self._uses(scope).changed

    def _unused(self, symbol: Symbol, taken: Collection[str]) -> str:
        name, number = identifier(symbol), 0
        own = symbol.storage in ("static", "global") or not (
            symbol.storage == "temporary" or name in self._lasting
        )
        while name in taken or name in KEYWORDS or (name in self._reserved and (number or not own)):
            number += 1
            name = f"{identifier(symbol)}_{number}"
        return name

    def _uses(self, block: Iterable[Stmt]) -> _Uses:
        return _together([self._uses_in(stmt) for stmt in block])

    def _uses_in(self, stmt: Stmt) -> _Uses:
        """Each statement lies in the scopes of many variables, so the answer is kept."""
        if id(stmt) not in self._known:
            parts = list(parts_of(expressions(stmt)))
            variables = {part.symbol for part in parts if isinstance(part, Var)}
            variables |= {stmt.counter} if isinstance(stmt, For) else set()
            places = [part.place for part in parts if isinstance(part, AddressOf)]
            places += [stmt.target] if isinstance(stmt, Assign) else []
            bound = stmt.bindings if isinstance(stmt, Let) else ()
            own = _Uses(
                frozenset(variables),
                frozenset(place.symbol for place in places if isinstance(place, Var)),
                frozenset(spelt_words(parts)),
                frozenset((symbol, _variable(value)) for symbol, value in bound),
                isinstance(stmt, Original),
            )
            self._known[id(stmt)] = stmt, _together([own, *map(self._uses, blocks(stmt))])
        return self._known[id(stmt)][1]


def _variable(value: Expr | None) -> Symbol | None:
    return value.symbol if isinstance(value, Var) else None


def _together(parts: list[_Uses]) -> _Uses:
    return _Uses(
        frozenset[Symbol]().union(*(part.variables for part in parts)),
        frozenset[Symbol]().union(*(part.changed for part in parts)),
        frozenset[str]().union(*(part.words for part in parts)),
        frozenset[tuple[Symbol, Symbol | None]]().union(*(part.bindings for part in parts)),
        any(part.has_original for part in parts),
    )
