"""Which code can compute on whole vectors, and how wide their lanes must be."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Set

from polyloop.tree.errors import REAL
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
from polyloop.tree.stmt import Assign, Block, If, Stmt, all_expressions
from polyloop.tree.types import BOOL, INT, Float, Int, Type, integer

MAGNITUDES = ("fabs", "fabsf", "abs", "labs")
VECTOR_CALLS = (*MAGNITUDES, "sqrt", "sqrtf")
# Compilers have instructions for the other functions of the library, which vectors would lose.
_IN_LIBRARY = REAL.keys() - {"sqrt", "fma", "lrint", "llrint", "lround", "llround"}


def is_lane(kind: Type) -> bool:
    widths = (8, 16, 32, 64) if isinstance(kind, Int) else (32, 64)
    return isinstance(kind, Int | Float) and kind.bits in widths


def is_operator(expr: Expr) -> bool:
    """Whether it is one that vectors have. No processor divides their integers by variables."""
    if not (isinstance(expr, Binary | Unary) and is_lane(expr.type)):
        return False
    if not isinstance(expr.type, Int):
        return expr.op in ("+", "-", "*", "/")
    if isinstance(expr, Binary) and expr.op in ("/", "%"):
        right = expr.right.operand if isinstance(expr.right, Cast) else expr.right
        return isinstance(right, Const) and 1 <= right.value <= expr.type.high
    return expr.op in ("+", "-", "*", "&", "|", "^", "~", "<<", ">>")


def is_library_call(expr: Expr) -> bool:
    """Whether it is a function such as `pow`, which each lane of a vector calls for itself."""
    if not (isinstance(expr, Call) and expr.pure and not expr.meaning):
        return False
    name = expr.name.removeprefix("llvm.").partition(".")[0]
    return name in _IN_LIBRARY or name.removesuffix("f") in _IN_LIBRARY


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
    """Whether it keeps a value that beats the one in its place, which seldom happens."""
    match stmt:
        case If(Binary("<" | ">", left, right), then, ()):
            pairs = ({s.target, s.value} for s in then if isinstance(s, Assign))
            return {left, right} in pairs
        case Assign(target, Select(Binary("<" | ">", left, right), first, second)):
            return {left, right} == {first, second} and target == second
    return False


def always_computed(expr: Expr) -> set[Expr]:
    """It, and those of its parts that nothing can skip."""
    sure, pending = set[Expr](), [expr]
    while pending:
        sure.add(part := pending.pop())
        pending += operands(part)[: 1 if isinstance(part, Select) or is_logical(part) else None]
    return sure


def surely_stored(block: Block) -> set[Expr]:
    """The places that it assigns to on every way through it."""
    found = {stmt.target for stmt in block if isinstance(stmt, Assign)}
    branches = (stmt for stmt in block if isinstance(stmt, If))
    return found.union(*(surely_stored(s.then) & surely_stored(s.otherwise) for s in branches))


def values_in(expr: Expr) -> Iterator[Expr]:
    """It and its parts, but for subscripts. A call stands for its meaning, where that is known."""
    if isinstance(expr, Call) and expr.meaning:
        yield from values_in(expr.meaning)
        return
    yield expr
    if not is_load(expr):
        yield from (part for operand in operands(expr) for part in values_in(operand))


def widest_value(
    block: Block, varies: Callable[[Expr], bool], is_data: Callable[[Expr], bool]
) -> Int | Float:
    """The type that decides how many lanes there are, of at least 32 bits.

    An integer that only follows the counter does not count, since `widen` makes all those long.
    """

    def counts(part: Expr) -> bool:
        return varies(part) and (isinstance(part.type, Float) or any(map(is_data, values_in(part))))

    widest: Int | Float | None = None
    for part in (part for expr in all_expressions(block) for part in values_in(expr)):
        if is_lane(kind := part.type) and isinstance(kind, Int | Float):
            is_wider = kind.bits > (widest.bits if widest else INT.bits - 1)
            widest = kind if is_wider and counts(part) else widest
    return widest or INT


def is_plain(
    body: Block,
    varies: Callable[[Expr], bool],
    loaded: Container[Expr | None],
    stored: Container[Expr | None],
    is_guarded: bool = False,
) -> bool:
    """Whether vectors have each operation on what `varies` among lanes, but for library calls.

    Where only some lanes run, they may touch the cells that the body touches in all lanes anyway,
    and those in `loaded` and `stored`. The lanes that set a record are few, and go one by one.
    """

    def fits(expr: Expr, sure: Set[Expr] | None) -> bool:
        """`sure` has what all lanes compute, or is None if they all compute this."""
        if not varies(expr):
            return True
        expr = as_choice(expr)
        match expr:
            case _ if not is_lane(expr.type):
                return False
            case Call(meaning=Expr() as meaning):
                return fits(meaning, sure)
            case Select(test, then, otherwise):
                arms = within(test, sure)
                return holds(test, sure) and fits(then, arms) and fits(otherwise, arms)
            case Call(name, pure=pure) if not (pure and name in VECTOR_CALLS):
                return is_library_call(expr) and all(fits(part, sure) for part in operands(expr))
            case Binary() | Unary() if not is_operator(expr):
                return False
            case _ if is_load(expr):
                return sure is None or expr in sure or expr in loaded
        return all(fits(part, sure) for part in operands(expr))

    def within(test: Expr, sure: Set[Expr] | None) -> Set[Expr] | None:
        return always_computed(test) if sure is None and varies(test) else sure

    def holds(test: Expr, sure: Set[Expr] | None) -> bool:
        first, *rest = comparisons(test)
        sides: Iterable[Expr] = (side for part in rest for side in operands(part))
        is_first = all(fits(side, sure) for side in operands(first))
        return is_first and all(fits(side, within(test, sure)) for side in sides)

    def runs(stmt: Stmt, sure: Set[Expr] | None, written: Set[Expr]) -> bool:
        match stmt:
            case Assign(target, value):
                is_safe = sure is None or isinstance(target, Var) or target in written
                return (is_safe or target in stored) and is_lane(target.type) and fits(value, sure)
            case If(test, then, otherwise):
                written = written | surely_stored((stmt,)) if sure is None else written
                is_seldom = is_record(stmt) and not then[1:]
                arms = () if is_seldom else (*then, *otherwise)
                return holds(test, sure) and all(runs(s, within(test, sure), written) for s in arms)
        return False

    return all(runs(stmt, set() if is_guarded else None, set()) for stmt in body)
