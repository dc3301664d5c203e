"""Which code can compute on whole vectors, with no lane taken by itself."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from polyloop.tree.expr import (
    COMPARISONS,
    ONE,
    ZERO,
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Select,
    Unary,
    Var,
    converted,
    is_load,
    operands,
)
from polyloop.tree.stmt import Assign, Block, If, Stmt
from polyloop.tree.types import BOOL, INT, Float, Int, Type, integer, scalar_bytes

MAGNITUDES = ("fabs", "fabsf", "abs", "labs")
VECTOR_CALLS = (*MAGNITUDES, "sqrt", "sqrtf")


def is_lane(kind: Type) -> bool:
    return isinstance(kind, Int | Float) and kind.bits in (32, 64)


def is_operator(expr: Expr) -> bool:
    """Whether it is one that vectors have, that cannot trap, and that means the same for them."""
    if not (isinstance(expr, Binary | Unary) and is_lane(expr.type)):
        return False
    if not isinstance(expr.type, Int):
        return expr.op in ("+", "-", "*", "/")
    if isinstance(expr, Binary) and expr.op in ("/", "%", "<<", ">>"):
        right = expr.right.operand if isinstance(expr.right, Cast) else expr.right
        most = expr.type.bits if expr.op in ("<<", ">>") else 128
        is_small = isinstance(right, Const) and not right.name and 1 <= right.value < most
        return is_small and not (expr.wraps and expr.type.signed)
    return expr.op in ("+", "-", "*", "&", "|", "^", "~") and not (expr.wraps and expr.type.signed)


def is_comparison(expr: Expr) -> bool:
    return isinstance(expr, Binary) and expr.op in COMPARISONS and is_lane(expr.left.type)


def is_logical(expr: Expr) -> bool:
    return isinstance(expr, Binary | Unary) and expr.op in ("&&", "||", "!")


def comparisons(test: Expr) -> Iterator[Binary]:
    """Those that make up a test, from left to right. A number is compared with 0."""
    if is_logical(test):
        yield from (part for operand in operands(test) for part in comparisons(operand))
    elif isinstance(test, Binary) and test.op in COMPARISONS:
        yield test
    else:
        yield Binary("!=", test, converted(ZERO, test.type), INT)


def as_choice(expr: Expr) -> Expr:
    """With a truth value as the choice between 1 and 0, and an integer's magnitude as one too."""
    match expr:
        case Call(name, (only, *may_overflow), Int(bits) as kind, True) if name in MAGNITUDES:
            only = converted(only, integer(bits))
            negated = Unary("-", only, only.type, may_overflow == [Const(0, BOOL)])
            return converted(Select(_is_negative(only), negated, only, only.type), kind)
        case Binary("min" | "max" as op, left, right, Int()):
            return Select(
                Binary("<" if op == "min" else ">", left, right, INT), left, right, left.type
            )
        case Cast(operand, kind) if is_logical(operand) or is_comparison(operand):
            return Select(operand, converted(ONE, kind), converted(ZERO, kind), kind)
    return Select(expr, ONE, ZERO, expr.type) if is_logical(expr) or is_comparison(expr) else expr


def _is_negative(expr: Expr) -> Expr:
    return Binary("<", expr, converted(ZERO, expr.type), INT)


def as_assignment(stmt: Stmt) -> Assign | None:
    """A branch that only chooses the value of one place, as an assignment."""
    if not isinstance(stmt, If):
        return stmt if isinstance(stmt, Assign) else None
    match [as_assignment(s) for s in stmt.then], [as_assignment(s) for s in stmt.otherwise]:
        case [Assign(Var() as target, first)], []:
            return Assign(target, Select(stmt.condition, first, target, first.type))
        case [Assign(target, first)], [Assign(other, second)] if target == other:
            return Assign(target, Select(stmt.condition, first, second, first.type))
    return None


def is_record(stmt: Stmt) -> bool:
    """Whether it stores a value that beats the one in the cell, which seldom happens."""
    match stmt:
        case If(Binary("<" | ">", left, right), (Assign(target, value),), ()):
            return is_load(target) and {left, right} == {target, value}
    return False


def always_computed(test: Expr) -> set[Expr]:
    """The first comparison of a test, and those of its parts that nothing can skip."""
    sure, pending = set[Expr](), list[Expr]([next(comparisons(test))])
    while pending:
        sure.add(part := pending.pop())
        pending += operands(part)[: 1 if isinstance(part, Select) or is_logical(part) else None]
    return sure


def can_blend(choice: Select, is_own: Callable[[Expr], object] = lambda _: False) -> bool:
    """Whether all its parts may be computed in every lane: the first test has, or none can fail."""
    _, *rest = comparisons(choice.condition)
    sure = always_computed(choice.condition)

    def is_safe(expr: Expr) -> bool:
        if expr in sure or isinstance(expr, Const | Var) or is_own(expr):
            return True
        is_bitwise = isinstance(expr, Binary | Unary) and expr.op in ("&", "|", "^", "~")
        is_total = isinstance(expr.type, Float) and isinstance(expr, Binary | Unary | Cast)
        is_choice = isinstance(expr, Select) or is_comparison(expr) or is_logical(expr)
        is_number = isinstance(expr, Cast) and isinstance(expr.operand.type, Int)
        cannot_fail = is_bitwise or is_total or is_choice or is_number
        return cannot_fail and all(map(is_safe, operands(expr)))

    # The lanes that a magnitude negates in vain hold no negative number.
    then = choice.then
    if isinstance(then, Unary) and choice.condition == _is_negative(then.operand):
        then = then.operand
    return all(map(is_safe, (*rest, then, choice.otherwise)))


def values_in(expr: Expr) -> Iterator[Expr]:
    """It and its parts, but for subscripts. A call stands for its meaning, where that is known."""
    if isinstance(expr, Call) and expr.meaning:
        yield from values_in(expr.meaning)
        return
    yield expr
    if not is_load(expr):
        yield from (part for operand in operands(expr) for part in values_in(operand))


def is_plain(body: Block, varies: Callable[[Expr], bool]) -> bool:
    """Whether vectors have each operation on what `varies` among lanes, all in one width."""
    kinds: list[Type] = []

    def fits(expr: Expr) -> bool:
        if not varies(expr):
            return True
        expr = as_choice(expr)
        kinds.append(expr.type)
        match expr:
            case Call(meaning=Expr() as meaning):
                return fits(meaning)
            case Select(test, then, otherwise) if varies(test):
                tests = list(comparisons(test))
                kinds.extend(part.left.type for part in tests)
                sides = (side for part in tests for side in operands(part))
                return can_blend(expr) and all(map(fits, (*sides, then, otherwise)))
            case Call(name, pure=pure) if not (pure and name in VECTOR_CALLS):
                return False
            case Binary() | Unary() if not is_operator(expr):
                return False
        return is_load(expr) or all(map(fits, operands(expr)))

    for stmt in body:
        own = as_assignment(stmt.then[0] if isinstance(stmt, If) and is_record(stmt) else stmt)
        if not (own and fits(own.value)):
            return False
        kinds.append(own.target.type)
    return all(map(is_lane, kinds)) and len(set(map(scalar_bytes, kinds))) <= 1
