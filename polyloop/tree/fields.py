"""Scalar replacement: one variable for each field of a struct that a loop declares.

    vec d; d.x = p[j].x; s = d.x * d.x   ->   s = p[j].x * p[j].x

Its integers and pointers can then have closed forms, and the copies that calls make cost nothing.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from polyloop.tree.editing import edited, in_extents, with_blocks, with_expressions
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Call,
    Const,
    Expr,
    Index,
    Member,
    Select,
    Symbol,
    Var,
    holder,
    is_load,
    operands,
    rewrite,
    substitute,
    symbols,
    walk,
)
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    Loop,
    Stmt,
    all_expressions,
    expressions,
    impure_calls,
    parts_in,
    statements,
)
from polyloop.tree.types import ArrayOf, Record


def with_fields_apart(block: Block, is_reachable: Callable[[Symbol], bool]) -> Block:
    """`is_reachable` tells whether a pointer could lead to a variable."""
    inside = statements(stmt for stmt in statements(block) if isinstance(stmt, Loop))
    declared = {stmt.symbol for stmt in inside if isinstance(stmt, Declare)}
    if not (structs := {symbol for symbol in declared if isinstance(symbol.type, Record)}):
        return block
    structs -= {s for expr in all_expressions(block) for s in _needed_whole(expr)}
    structs -= in_extents(block)
    fields: dict[Symbol, dict[str, Var]] = {symbol: {} for symbol in structs}

    def variable(place: Expr) -> Expr | None:
        if (owner := holder(place)) not in fields or not owner or not (name := _path(place)):
            return None
        word = name.replace(".", "_").replace("[", "_").replace("]", "")
        return fields[owner].setdefault(name, Var(Symbol(word, place.type, stands_for=name)))

    def declarations(stmt: Stmt) -> Block:
        if not (isinstance(stmt, Declare) and stmt.symbol in fields):
            return (stmt,)
        return tuple(Declare(own.symbol, stmt.origin) for own in fields[stmt.symbol].values())

    block = edited(block, lambda stmt: (with_expressions(stmt, lambda e: rewrite(e, variable)),))
    own = {field.symbol for found in fields.values() for field in found.values()}
    addressed = {holder(part.place) for part in parts_in(block) if isinstance(part, AddressOf)}
    copies = _Copies(own, lambda symbol: symbol in addressed or is_reachable(symbol))
    return copies.removed(edited(block, declarations))


def _path(place: Expr) -> str | None:
    """Its name, if it is the same part of the same variable in every build."""
    match place:
        case Var(symbol):
            return symbol.stands_for or symbol.name
        case Member(base, name):
            return (outer := _path(base)) and f"{outer}.{name}"
        case Index(Expr(type=ArrayOf(_, Const(length))) as base, Const(at, _, None)):
            return (outer := _path(base)) and f"{outer}[{at}]" if 0 <= at < length else None
    return None


def _needed_whole(expr: Expr) -> Iterator[Symbol]:
    """The variables in it, but for those of which it only loads or stores one fixed part."""
    if isinstance(expr, AddressOf) and (owner := holder(expr.place)):
        yield owner
    if isinstance(expr, Var):
        yield expr.symbol
    elif not (is_load(expr) and _path(expr)):
        yield from (symbol for part in operands(expr) for symbol in _needed_whole(part))


def _read_by(stmt: Stmt) -> Iterator[Symbol]:
    own = expressions(stmt)[isinstance(stmt, Assign) and isinstance(stmt.target, Var) :]
    return (symbol for expr in own for symbol in symbols(expr))


def _is_copy(value: Expr) -> bool:
    """Whether it can be read again, or not at all, to no effect."""
    is_plain = isinstance(value, Var | Const) or is_load(value)
    return is_plain and not any(isinstance(part, Call) for part in walk(value))


def _has_loads(value: Expr) -> bool:
    return any(map(is_load, walk(value)))


class _Copies:
    """Those from and to the variables in `own`, within each run of assignments."""

    def __init__(self, own: Collection[Symbol], is_reachable: Callable[[Symbol], bool]) -> None:
        self._own, self._is_reachable = own, is_reachable
        self._reads: Counter[Symbol] = Counter()

    def removed(self, block: Block) -> Block:
        size = None
        while size != (size := sum(1 for _ in statements(block))):
            self._count(block)
            block = self._forwarded(block)
            self._count(block)
            named = {s.target for s in statements(block) if isinstance(s, Assign)}
            block = edited(block, lambda s: () if self._is_idle(s, named) else (s,))  # noqa: B023
        return block

    def _count(self, block: Block) -> None:
        self._reads = Counter(s for stmt in statements(block) for s in _read_by(stmt))

    def _is_idle(self, stmt: Stmt, assigned: Collection[Expr]) -> bool:
        match stmt:
            case Assign(Var(symbol), value) if symbol in self._own:
                return not self._reads[symbol] and _is_copy(value)
            case Declare(symbol) if symbol in self._own:
                return not self._reads[symbol] and Var(symbol) not in assigned
        return False

    def _forwarded(self, block: Block) -> Block:
        result: list[Stmt | None] = []
        known: dict[Symbol, Expr] = {}
        unread: dict[Symbol, int] = {}
        """Where each was assigned."""
        for stmt in block:
            if isinstance(stmt, Declare):
                known = self._kept(known, Var(stmt.symbol))
            elif isinstance(stmt, Assign) and not impure_calls([stmt]):
                source = stmt.value.symbol if isinstance(stmt.value, Var) else None
                if source in known and source in unread and source and self._reads[source] == 1:
                    result[unread.pop(source)] = None
                    stmt = replace(stmt, value=known.pop(source))
                else:
                    stmt = _with_copies(stmt, known)
                unread = {s: at for s, at in unread.items() if s not in _read_by(stmt)}
                known = self._kept(known, stmt.target)
                if isinstance(stmt.target, Var) and (symbol := stmt.target.symbol) in self._own:
                    earlier = result[unread[symbol]] if symbol in unread else None
                    if isinstance(earlier, Assign) and _is_copy(earlier.value):
                        result[unread[symbol]] = None
                    unread[symbol] = len(result)
                    can_fail = any(isinstance(p, Call) and p.errors for p in walk(stmt.value))
                    if not can_fail and symbol not in symbols(stmt.value):
                        known[symbol] = stmt.value
            else:
                stmt, known, unread = with_blocks(stmt, self._forwarded), {}, {}
            result.append(stmt)
        return tuple(filter(None, result))

    def _kept(self, known: dict[Symbol, Expr], target: Expr) -> dict[Symbol, Expr]:
        """The values that a store to the target cannot change."""

        def stays(symbol: Symbol, value: Expr) -> bool:
            if not isinstance(target, Var):
                return not (_has_loads(value) or any(map(self._is_reachable, symbols(value))))
            is_seen = self._is_reachable(target.symbol) and _has_loads(value)
            return not is_seen and target.symbol not in (symbol, *symbols(value))

        return {symbol: value for symbol, value in known.items() if stays(symbol, value)}


def _with_copies(stmt: Assign, known: dict[Symbol, Expr]) -> Assign:
    """No load moves into an arm of a choice, where vectors could not make it."""
    chooses = any(
        isinstance(part, Select) or (isinstance(part, Binary) and part.op in ("&&", "||"))
        for part in walk(stmt.value)
    )
    copies = {s: v for s, v in known.items() if _is_copy(v) and not (chooses and _has_loads(v))}
    target = stmt.target if isinstance(stmt.target, Var) else substitute(stmt.target, copies)
    return replace(stmt, target=target, value=substitute(stmt.value, copies))
