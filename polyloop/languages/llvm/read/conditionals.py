"""Putting `c ? a : b` together again, from the two branches and the phi that it compiles to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from polyloop.tree.expr import Binary, Call, Expr, Select, Symbol, Var, substitute, symbols, walk
from polyloop.tree.stmt import Assign, Block, If, Stmt, expressions, map_expressions, statements

_LARGEST_EXPRESSION = 200


def with_conditionals(body: Block, private: Collection[Symbol]) -> Block:
    """Move the value of a `private` variable into the next statement, if that is its last use.

        if (c) t = a; else t = b;  x = t + 1;    ->    x = (c ? a : b) + 1;

    Inner loops are left as they are.
    """
    ahead = _mentions(list(statements(body)))

    def merged(before: Stmt, stmt: Stmt) -> Stmt | None:
        symbol, value = _definition(before) or (None, None)
        if symbol is None or value is None or symbol not in private or ahead[symbol]:
            return None
        if _mentions([stmt])[symbol] != 1 or not _is_movable(value):
            return None
        # A call may set `errno`, so it must run as often as before.
        has_call = any(isinstance(part, Call) for part in walk(value))
        if has_call and symbol in _read_at_times(stmt):
            return None
        match stmt:
            case Assign(target) if target != Var(symbol):
                return map_expressions((stmt,), lambda expr: substitute(expr, {symbol: value}))[0]
            case If(condition):
                return replace(stmt, condition=substitute(condition, {symbol: value}))
        return None

    def rebuilt(block: Block) -> Block:
        result: list[Stmt] = []
        for stmt in block:
            ahead.subtract(_mentions([stmt] if isinstance(stmt, If) else list(statements([stmt]))))
            while result and (both := merged(result[-1], stmt)):
                result.pop()
                stmt = both
            if isinstance(stmt, If):
                stmt = replace(stmt, then=rebuilt(stmt.then), otherwise=rebuilt(stmt.otherwise))
            result.append(stmt)
        return tuple(result)

    return rebuilt(body)


def _mentions(own: list[Stmt]) -> Counter[Symbol]:
    return Counter(s for stmt in own for expr in expressions(stmt) for s in symbols(expr))


def _read_at_times(stmt: Stmt) -> Iterator[Symbol]:
    for part in (part for expr in expressions(stmt) for part in walk(expr)):
        match part:
            case Select(_, then, otherwise):
                yield from (*symbols(then), *symbols(otherwise))
            case Binary("&&" | "||", _, right):
                yield from symbols(right)


def _is_movable(value: Expr) -> bool:
    parts = list(walk(value))
    has_effect = any(isinstance(part, Call) and not part.pure for part in parts)
    return len(parts) <= _LARGEST_EXPRESSION and not has_effect


def _definition(stmt: Stmt) -> tuple[Symbol, Expr] | None:
    """The one variable that the statement assigns, and its value afterwards."""
    match stmt:
        case Assign(Var(symbol), value):
            return symbol, value
        case If(condition, (then,), () | (_,) as otherwise) if first := _definition(then):
            symbol = first[0]
            second = _definition(otherwise[0]) if otherwise else (symbol, Var(symbol))
            if second and second[0] is symbol:
                return symbol, Select(condition, first[1], second[1], symbol.type)
    return None
