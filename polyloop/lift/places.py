"""A place in memory as a root, followed by subscripts and fields."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from polyloop.nest.model import Affine
from polyloop.tree.expr import (
    ZERO,
    AddressOf,
    Binary,
    Call,
    Const,
    Expr,
    Index,
    Member,
    Symbol,
    Unary,
    Var,
    converted,
    element,
    substitute,
    symbols,
    walk,
)
from polyloop.tree.stmt import Assign, Block, assigned, impure_calls, statements
from polyloop.tree.types import LONG, ArrayOf, Pointer


class MovingPointer(Exception):
    """The place is reached through a pointer that changes in the nest."""

    def __init__(self, pointer: Expr) -> None:
        self.pointer = pointer


@dataclass(frozen=True)
class Subscript:
    """`row` is what is subscripted, with zeros for the earlier subscripts."""

    index: Expr
    row: Expr


@dataclass(frozen=True)
class Path:
    """`root` is a variable, or a pointer that does not change if `indirect`.

    `first` is the same place with all subscripts zero. `pattern` has `{}` for each subscript.
    """

    root: Expr
    indirect: bool
    first: Expr
    pattern: str = ""
    subscripts: tuple[Subscript, ...] = ()
    offset: int = 0

    @property
    def key(self) -> tuple[Expr, str]:
        return self.root, self.pattern

    @property
    def rows(self) -> int:
        """How many subscripts come before the last pointer that is loaded on the way."""
        loaded = (at for at, s in enumerate(self.subscripts) if isinstance(s.row.type, Pointer))
        return max(loaded, default=0)

    def at(self, index: Expr) -> Path:
        subscripts = (*self.subscripts, Subscript(index, self.first))
        pattern = self.pattern + "[{}]"
        return replace(self, first=element(self.first), pattern=pattern, subscripts=subscripts)


def resolve(
    place: Expr, is_invariant: Callable[[Expr], bool], is_row: Callable[[Expr], bool]
) -> Path:
    """`is_row` tells whether a pointer in memory stands for one row of an array of such rows."""

    def path_of(place: Expr) -> Path:
        match place:
            case Member(base, name, offset):
                path = path_of(base)
                first, pattern = replace(place, base=path.first), f"{path.pattern}.{name}"
                return replace(path, first=first, pattern=pattern, offset=path.offset + offset)
            case Index(Binary("+" | "-" as op, base, amount), index):
                amount = converted(amount, LONG, implicit=True)
                moved = _sum(amount if op == "+" else Unary("-", amount, LONG), index)
                return path_of(Index(base, moved, place.type))
            case Index(AddressOf(Index(base, first)), index):
                return path_of(Index(base, _sum(first, index), place.type))
            case Index(AddressOf(inner), Const(0, _, None)):
                return path_of(inner)
            case Index(base, index) if isinstance(base.type, ArrayOf):
                return path_of(base).at(index)
            case Index(Index() | Member() as base, index) if is_row(base):
                return path_of(base).at(index)
            case Index(base, index):
                if not is_invariant(base):
                    raise MovingPointer(base)
                return Path(base, True, base).at(index)
            case Var():
                return Path(place, False, place)
        raise MovingPointer(place)

    return path_of(place)


def _sum(first: Expr, second: Expr) -> Expr:
    if second == ZERO:
        return first
    left, right = (converted(part, LONG, implicit=True) for part in (first, second))
    return Binary("+", left, right, LONG)


def why_moving(pointer: Expr, body: Block, private: Collection[Symbol]) -> str:
    """A pointer that is loaded from one cell moves only if something writes that cell."""
    code, changed = list(statements(body)), set(assigned(body))
    # A variable that each iteration declares and assigns once only names its value.
    for stmt in reversed([stmt for stmt in code if isinstance(stmt, Assign)]):
        symbol = stmt.target.symbol if isinstance(stmt.target, Var) else None
        writes = (s for s in code if isinstance(s, Assign) and s.target == stmt.target)
        if symbol in private and symbol and len(list(writes)) == 1:
            pointer = substitute(pointer, {symbol: stmt.value})
    if changed & set(symbols(pointer)) or any(isinstance(p, Affine | Call) for p in walk(pointer)):
        return "which changes in it"
    calls = (call for call in impure_calls(body) if not call.reads_only)
    if call := next((call for call in calls if not call.obstacle), None):
        return f"which its call of `{call.name}` may change"
    return "which one of its stores may change"
