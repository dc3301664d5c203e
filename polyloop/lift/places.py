"""A place in memory as a root, followed by subscripts and fields."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from polyloop.tree.expr import (
    ZERO,
    AddressOf,
    Binary,
    Const,
    Expr,
    Index,
    Member,
    Unary,
    Var,
    converted,
    element,
)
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
