"""A counter or pointer that each path through a body steps for itself, stepped once for all.

    if (c) { *p++ = 0; continue; } *p++ = x;   ->   if (c) { *p = 0; continue; } *p = x; ... p++

No branch on data then assigns to it, so it keeps its closed form.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from polyloop.tree.editing import edited, in_extents, with_blocks, with_expressions
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Cast,
    Const,
    Expr,
    Symbol,
    Var,
    substitute,
    symbols,
    walk,
)
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    If,
    Jump,
    Label,
    Loop,
    Opaque,
    Place,
    Return,
    Stmt,
    assigned,
    mentioned,
    parts_in,
    statements,
)
from polyloop.tree.types import INT, Int, Pointer

_LARGEST_FORM = 64


class _Uneven(Exception):
    """The paths do not agree on the variable's value."""


def with_common_steps(block: Block, is_reachable: Callable[[Symbol], bool]) -> Block:
    """`is_reachable` tells whether a pointer could lead to a variable."""

    def edit(stmt: Stmt) -> Block:
        if not isinstance(stmt, Loop) or not (found := _stepped_in_arms(stmt.body)):
            return (stmt,)
        addressed = {part.place for part in parts_in(block) if isinstance(part, AddressOf)}

        def is_own(symbol: Symbol) -> bool:
            return not (is_reachable(symbol) or Var(symbol) in addressed)

        for symbol in (s for s in found if is_own(s) and s not in in_extents(stmt.body)):
            with suppress(_Uneven):
                stmt = replace(stmt, body=_Paths(symbol, stmt.body, is_own).stepped())
        return (stmt,)

    return edited(block, edit)


def _stepped_in_arms(body: Block) -> list[Symbol]:
    """Those that a branch or a `case` adds to, and another statement does too."""
    has_cases = any(isinstance(stmt, Jump) for stmt in body)
    arms = statements(s for s in body if isinstance(s, If) or (has_cases and isinstance(s, Assign)))
    steps = [
        stmt.target.symbol
        for stmt in arms
        if isinstance(stmt, Assign) and isinstance(stmt.target, Var)
        if isinstance(stmt.target.type, Int | Pointer) and stmt.target.symbol in symbols(stmt.value)
    ]
    stores = Counter(s.target for s in statements(body) if isinstance(s, Assign)) if steps else {}
    return [symbol for symbol in dict.fromkeys(steps) if stores[Var(symbol)] > 1]


def _folded(value: Expr) -> Expr:
    """With `p + 2` for `p + 1 + 1`."""
    match value:
        case Binary("+" | "-", Binary(_, _, Const(a, kind, None)) as inner, Const(b, _, None)):
            is_alike = (inner.op, inner.wraps) == (value.op, value.wraps)
            if is_alike and 0 <= min(a, b) <= a + b <= INT.high:
                return replace(inner, right=Const(a + b, kind))
    return value


class _Paths:
    """A value is the variable's, in terms of that at the top of the iteration; or None where
    no path leads.
    """

    def __init__(self, symbol: Symbol, body: Block, is_own: Callable[[Symbol], bool]) -> None:
        self._symbol, self._top, self._body, self._is_own = symbol, Var(symbol), body, is_own
        self._changed = set(assigned(body)) - {symbol}
        self._inner = {s.label for s in statements(body) if isinstance(s, Place)}
        self._inner |= {s.after for s in statements(body) if isinstance(s, Loop)}
        self._pending: dict[Label, Expr] = {}
        stores = Counter(s.target for s in statements(body) if isinstance(s, Assign))
        declared = (s.symbol for s in statements(body) if isinstance(s, Declare))
        self._copies = {s for s in declared if s.storage == "temporary" and stores[Var(s)] == 1}
        self._copies -= in_extents(body)
        self._saved: dict[Symbol, Expr] = {}
        """The temporaries that hold its value from before a `++`."""

    def stepped(self) -> Block:
        """The body with one step, at the first place behind the last one that all paths reach."""
        body, result = self._body, list[Stmt]()
        last = max(at for at, stmt in enumerate(body) if self._symbol in assigned([stmt]))
        value: Expr | None = self._top
        for at, stmt in enumerate(body):
            code, value = self._block((stmt,), value)
            result += code
            rest = body[at + 1 :]
            is_done = at >= last and not self._pending
            if is_done and value and self._saved.keys().isdisjoint(mentioned(rest)):
                kept = edited(tuple(result), self._without_saved)
                return *kept, Assign(self._top, value, replace(body[last].origin, text=None)), *rest
        raise _Uneven

    def _without_saved(self, stmt: Stmt) -> Block:
        return () if isinstance(stmt, Declare) and stmt.symbol in self._saved else (stmt,)

    def _block(self, block: Block, value: Expr | None) -> tuple[Block, Expr | None]:
        result: list[Stmt] = []
        for stmt in block:
            if isinstance(stmt, Place):
                value = _same(value, self._pending.pop(stmt.label, None))
            if value is not None:
                code, value = self._statement(stmt, value)
                result += code
            elif any(isinstance(inner, Place) for inner in statements([stmt])):
                if not isinstance(stmt, Place):
                    raise _Uneven
                result.append(stmt)
        return tuple(result), value

    def _statement(self, stmt: Stmt, value: Expr) -> tuple[Block, Expr | None]:
        values = {**self._saved, self._symbol: value}
        new = with_expressions(stmt, lambda expr: substitute(expr, values))
        match new:
            case Assign(_, given) if isinstance(stmt, Assign) and stmt.target == self._top:
                return (), self._step(given)
            case Assign(Var(copy), given) if copy in self._copies and given == value:
                if self._is_own(copy) and copy.type == value.type:
                    self._saved[copy] = value
                    return (), value
            case If(_, then, otherwise):
                then, first = self._block(then, value)
                otherwise, second = self._block(otherwise, value)
                return (replace(new, then=then, otherwise=otherwise),), _same(first, second)
            case Jump(target) if target in self._inner:
                self._pending[target] = _same(value, self._pending.get(target)) or value
                return (new,), None
            case Jump() | Return() | Opaque(returns=False) if value == self._top:
                return (new,), None
            case Loop(after=after) if self._symbol not in assigned([stmt]):
                new = with_blocks(new, lambda inner: self._block(inner, value)[0])
                self._pending.pop(after, None)
            case Jump() | Return() | Opaque() | Loop():
                raise _Uneven
            case Declare(self._symbol):
                raise _Uneven
        return (new,), value

    def _step(self, value: Expr) -> Expr:
        """It may only add what stays the same throughout the iteration."""
        parts, others = list(walk(value)), set(symbols(value)) - {self._symbol}
        is_plain = all(
            isinstance(part, Var | Const | Cast) or (isinstance(part, Binary) and part.op in "+-*")
            for part in parts
        )
        is_steady = self._changed.isdisjoint(others) and all(map(self._is_own, others))
        is_whole = all(isinstance(part.type, Int | Pointer) for part in parts)
        if not (is_plain and is_steady and is_whole) or len(parts) > _LARGEST_FORM:
            raise _Uneven
        return _folded(value)


def _same(first: Expr | None, second: Expr | None) -> Expr | None:
    if first and second and first != second:
        raise _Uneven
    return first or second
