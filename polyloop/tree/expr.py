"""Typed expressions without side effects. Every conversion is a `Cast`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from polyloop.tree.types import INT, ULONG, ArrayOf, Pointer, Record, Type, pointee
from polyloop.tree.types import Expr as Expr


@dataclass(frozen=True, eq=False)
class Symbol:
    """A variable. Two symbols with one name are different variables.

    A `temporary` is a local that the source does not declare. `declared` is the type as written,
    for a parameter such as `double A[n][m]` whose type is a pointer. `typical` is a value that
    the file suggests, such as a constant argument; it guides costs only. `stands_for` is
    what to call a temporary before users: a variable or a keyword of the source. `at` is the
    offset of the name in its declaration, where the source is text. One with a `place` stands for
    that cell of memory, which the code that is printed names instead.
    """

    name: str
    type: Type
    storage: Literal["parameter", "local", "temporary", "static", "global"] = "temporary"
    restrict: bool = False
    const: bool = False
    declared: Type | None = None
    typical: int | None = None
    stands_for: str = ""
    at: int | None = None
    place: Expr | None = None


@dataclass(frozen=True)
class Const(Expr):
    """`name` is the macro, enumerator or `sizeof` that gave the value in this build."""

    value: int | float
    type: Type
    name: str | None = None


@dataclass(frozen=True)
class Var(Expr):
    symbol: Symbol
    type: Type = field(init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "type", self.symbol.type)


@dataclass(frozen=True)
class Index(Expr):
    """`base[index]`, for a base that is a pointer or an array. `*p` is `p[0]`."""

    base: Expr
    index: Expr
    type: Type


@dataclass(frozen=True)
class Bytes(Index):
    """An element as `memcpy` sees it, which may lie in an object of any type and alignment."""


@dataclass(frozen=True)
class Member(Expr):
    base: Expr
    name: str
    offset: int
    type: Type


@dataclass(frozen=True)
class AddressOf(Expr):
    place: Expr
    type: Type


@dataclass(frozen=True)
class Unary(Expr):
    """`-`, `~` or `!`. Integer overflow is undefined unless `wraps`."""

    op: str
    operand: Expr
    type: Type
    wraps: bool = False


@dataclass(frozen=True)
class Binary(Expr):
    """A C operator, or `min` or `max`, on operands that are already converted.

    Integer overflow is undefined unless `wraps`. `&&` and `||` evaluate `right` only if needed.
    In pointer arithmetic the pointer is `left`.
    """

    op: str
    left: Expr
    right: Expr
    type: Type
    wraps: bool = False


@dataclass(frozen=True)
class Cast(Expr):
    """A conversion by C's rules. An `implicit` one is not written in the source."""

    operand: Expr
    type: Type
    implicit: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Fence(Cast):
    """The value of a cell, which the compiler must not load into one vector with others."""


@dataclass(frozen=True)
class ScalarSum(Fence):
    """The value of a running sum, which the compiler must keep in a register of its own."""


@dataclass(frozen=True)
class Fitting(Cast):
    """A conversion that is known not to change the value."""


@dataclass(frozen=True)
class Select(Expr):
    """`condition ? then : otherwise`; only the chosen side is evaluated."""

    condition: Expr
    then: Expr
    otherwise: Expr
    type: Type


@dataclass(frozen=True)
class Call(Expr):
    """A `pure` call touches no memory; any other may touch all that it can reach.

    One that `reads_only` writes none of that. `meaning` is the callee's result in terms of the
    arguments, where that is known. One with an `obstacle` is modelled only by a summary of its
    callee; the obstacle completes "the loop ...". Even a pure call may leave one of its `errors`
    in `errno`.
    """

    name: str
    arguments: tuple[Expr, ...]
    type: Type
    pure: bool = True
    meaning: Expr | None = None
    reads_only: bool = False
    obstacle: str | None = None
    errors: frozenset[str] = frozenset()


@dataclass(frozen=True)
class OnLanes(Expr):
    """What only vectors have; see `tree/vectors.py`.

    row(cell)          the place of a vector whose first lane is that cell
    lane(vector, at)   the place of one lane
    splat(value)       a vector with that value in all lanes
    each(value)        a vector, for whose lanes in turn the value is computed
    number()           in `each`, the lane that it has come to
    blend(mask, a, b)  the lanes of `a` where the mask holds, and else those of `b`
    any(mask)          whether it holds in some lane
    whole(vector)      the vector, of which the compiler must store even the unchanged lanes
    """

    op: Literal["row", "lane", "splat", "each", "number", "blend", "any", "whole"]
    arguments: tuple[Expr, ...]
    type: Type


@dataclass(frozen=True)
class SizeOf(Expr):
    """The size in bytes of a place, which is not evaluated."""

    place: Expr
    type: Type = ULONG


@dataclass(frozen=True)
class Verbatim(Expr):
    """C text that the compiler folds to a constant."""

    text: str
    type: Type = INT


COMPARISONS = frozenset({"<", "<=", ">", ">=", "==", "!="})
ZERO = Const(0, INT)
ONE = Const(1, INT)


def operands(expr: Expr) -> tuple[Expr, ...]:
    match expr:
        case Index(left, right) | Binary(_, left, right):
            return left, right
        case Member(only) | AddressOf(only) | Unary(_, only) | Cast(only):
            return (only,)
        case Select(condition, then, otherwise):
            return condition, then, otherwise
        case Call(_, arguments) | OnLanes(_, arguments):
            return arguments
    return ()


def rewrite(expr: Expr, rule: Callable[[Expr], Expr | None]) -> Expr:
    """Replace each outermost part for which `rule` gives an expression."""
    if (result := rule(expr)) is not None:
        return result
    new = with_operands(expr, [rewrite(part, rule) for part in operands(expr)])
    if isinstance(new, Call) and new.meaning:
        return replace(new, meaning=rewrite(new.meaning, rule))
    return new


def with_operands(expr: Expr, parts: Sequence[Expr]) -> Expr:
    match expr:
        case Index():
            return replace(expr, base=parts[0], index=parts[1])
        case Binary():
            return replace(expr, left=parts[0], right=parts[1])
        case Member():
            return replace(expr, base=parts[0])
        case AddressOf():
            return replace(expr, place=parts[0])
        case Unary() | Cast():
            return replace(expr, operand=parts[0])
        case Select():
            return Select(parts[0], parts[1], parts[2], expr.type)
        case Call() | OnLanes():
            return replace(expr, arguments=tuple(parts))
    return expr


def relocate(expr: Expr, places: Mapping[Expr, Expr]) -> Expr:
    """Load and store elsewhere. An address stays that of the place that the source names."""

    def rule(part: Expr) -> Expr | None:
        if not isinstance(part, AddressOf):
            return places.get(part)
        place = part.place
        return replace(part, place=rewrite(place, lambda p: None if p is place else rule(p)))

    return rewrite(expr, rule)


def substitute(expr: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    return rewrite(expr, lambda part: values.get(part.symbol) if isinstance(part, Var) else None)


def with_meanings(expr: Expr) -> Expr:
    """With its meaning in the place of each call that has one."""

    def rule(part: Expr) -> Expr | None:
        return with_meanings(part.meaning) if isinstance(part, Call) and part.meaning else None

    return rewrite(expr, rule)


def walk(expr: Expr) -> Iterator[Expr]:
    """The expression and all its parts, outermost first and left to right."""
    stack = [expr]
    while stack:
        part = stack.pop()
        yield part
        stack.extend(reversed(operands(part)))


def symbols(expr: Expr) -> Iterator[Symbol]:
    return (part.symbol for part in walk(expr) if isinstance(part, Var))


def element(base: Expr, index: Expr = ZERO) -> Index:
    return Index(base, index, pointee(base.type))


def converted(expr: Expr, to: Type, implicit: bool = False) -> Expr:
    return expr if expr.type == to else Cast(expr, to, implicit)


def negation(condition: Expr) -> Expr:
    """An expression that is true exactly where `condition` is false."""
    if isinstance(condition, Unary) and condition.op == "!":
        return condition.operand
    return Unary("!", condition, INT)


def conjunction(conditions: list[Expr]) -> Expr:
    result = conditions[0] if conditions else ONE
    for condition in conditions[1:]:
        result = Binary("&&", result, condition, INT)
    return result


def is_load(expr: Expr) -> bool:
    return isinstance(expr, Index | Member) and not isinstance(expr.type, ArrayOf | Record)


def written_subscripts(place: Expr) -> tuple[Expr, list[Expr]]:
    """What is left of a place without its subscripts and fields, and those subscripts."""
    found: list[Expr] = []
    while isinstance(place, Index | Member):
        found[:0] = operands(place)[1:]
        place = place.base
    return place, found


def holder(place: Expr) -> Symbol | None:
    """The variable in whose own memory the place lies."""
    while isinstance(place, Index | Member) and not isinstance(place.base.type, Pointer):
        place = place.base
    return place.symbol if isinstance(place, Var) else None


def addresses_in(expr: Expr) -> Iterator[Symbol]:
    """The variables in it, but for those that only lead to a cell which is loaded or stored."""
    if not is_load(expr):
        yield from [expr.symbol] if isinstance(expr, Var) else ()
        # The cell whose address is taken is not loaded.
        is_cell = isinstance(expr, AddressOf) and is_load(expr.place)
        parts = operands(operands(expr)[0] if is_cell else expr)
        yield from (symbol for part in parts for symbol in addresses_in(part))
        return
    while True:
        base, *indices = operands(expr)
        yield from (symbol for index in indices for symbol in addresses_in(index))
        if is_load(base) or not isinstance(base, Index | Member):
            break
        expr = base
    yield from () if isinstance(base, Var) else addresses_in(base)


def root_name(root: Expr) -> str:
    match root:
        case Var(symbol):
            return symbol.stands_for or symbol.name
        case Member(Index(base, Const(0)), name):
            return f"{root_name(base)}->{name}"
        case Member(base, name):
            return f"{root_name(base)}.{name}"
    parts = [part for part in operands(root) if isinstance(part.type, Pointer | ArrayOf)]
    return root_name(parts[0]) if parts else "memory"
