"""What keeps new code from drawing a warning that the old code did not."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from polyloop.tree.expr import (
    COMPARISONS,
    Binary,
    Cast,
    Const,
    Expr,
    Index,
    Symbol,
    Var,
    operands,
    symbols,
    walk,
)
from polyloop.tree.program import Program
from polyloop.tree.stmt import (
    Assign,
    Block,
    Evaluate,
    For,
    If,
    Let,
    Loop,
    Scop,
    Stmt,
    assigned,
    blocks,
    expressions,
    statements,
)
from polyloop.tree.types import VOID, ArrayOf, Int

_GCC = "#if defined(__GNUC__) && !defined(__clang__)"
_BOUNDS = [
    f'#pragma GCC diagnostic ignored "-W{name}"'
    for name in ("array-bounds", "stringop-overflow", "aggressive-loop-optimizations")
]
_DECIDED = [
    f'#pragma GCC diagnostic ignored "-W{name}"' for name in ("tautological-compare", "type-limits")
]
_NARROWED = [
    "#ifdef __clang__",
    '#pragma clang diagnostic ignored "-Wconstant-conversion"',
    "#else",
    '#pragma GCC diagnostic ignored "-Woverflow"',
    "#endif",
]
_POP = "#pragma GCC diagnostic pop"


def quieted(block: Block) -> Block:
    """With a use of each new variable that would otherwise be left unused."""
    return tuple(map(_with_own_read, block))


def _read(block: Block) -> Iterator[Symbol]:
    """The variables from outside whose values are used, and not just stored back into them."""
    for stmt in block:
        match stmt:
            case Assign(target, value):
                root = target
                while isinstance(root, Index) and isinstance(root.base.type, ArrayOf):
                    root = root.base
                stored = root.symbol if isinstance(root, Var) else None
                yield from (s for part in (target, value) for s in symbols(part) if s is not stored)
            case Let(bindings, body):
                own = {symbol for symbol, _ in bindings}
                yield from (s for expr in expressions(stmt) for s in symbols(expr))
                yield from (symbol for symbol in _read(body) if symbol not in own)
            case _:
                yield from (s for expr in expressions(stmt) for s in symbols(expr))
                for inner in blocks(stmt):
                    yield from _read(inner)


def _with_own_read(stmt: Stmt) -> Stmt:
    """What reads a new variable may lie in a part of the loops that never runs."""
    match stmt:
        case If(_, then, otherwise):
            then, otherwise = (tuple(map(_with_own_read, arm)) for arm in (then, otherwise))
            return replace(stmt, then=then, otherwise=otherwise)
        case For(body=body):
            return replace(stmt, body=tuple(map(_with_own_read, body)))
        case Let(bindings, body):
            used = {*_read(body), *(s for expr in expressions(stmt) for s in symbols(expr))}
            uses = (Evaluate(Cast(Var(s), VOID)) for s, _ in bindings if s not in used)
            return replace(stmt, body=(*uses, *map(_with_own_read, body)))
    return stmt


def _may_be_decided(test: Expr) -> bool:
    """A test for one of several cases may have some that the loops around it settle."""
    return {"||", "&&", "=="} <= {part.op for part in walk(test) if isinstance(part, Binary)}


def _is_decided(part: Expr) -> bool:
    """Unrolling can leave a value compared with itself, or an unsigned one with 0."""
    if not (isinstance(part, Binary) and part.op in COMPARISONS):
        return False
    left, right = (side.operand if isinstance(side, Cast) else side for side in operands(part))
    is_unsigned = isinstance(left.type, Int) and not left.type.signed
    is_zero = isinstance(right, Const) and right.value == 0
    return left == right or (is_unsigned and is_zero and part.op in ("<", ">="))


def _narrows(part: Expr) -> bool:
    """Where a counter has become a constant, compilers warn if this changes the value."""
    match part:
        case Cast(Binary(type=Int(bits=wide)), Int(bits=narrow)):
            return part.implicit and narrow < wide
    return False


def _has_limit(test: Expr) -> bool:
    """Whether it holds a size below or above a bound, for another reason than speed."""
    match test:
        case Binary("&&" | "||", left, right):
            return _has_limit(left) or _has_limit(right)
        case Binary("<" | "<=" | ">" | ">="):
            return True
    return False


def in_bounds(program: Program, region: Loop | Scop, block: Block, lines: list[str]) -> list[str]:
    """Where sizes are constants, gcc warns of the subscripts in a case that never occurs.

    They may be so in the type of an array, or in a call that gcc inlines. Such a case is also the
    source's own loop behind a guard that fails only where a subscript would leave its array.
    """
    parts = [part for stmt in statements(block) for e in expressions(stmt) for part in walk(e)]
    tests = [s.condition for s in statements(block) if isinstance(s, If) and not s.origin.line]
    is_offset = any(isinstance(p, Binary) and isinstance(p.left.type, ArrayOf) for p in parts)
    old = (part for stmt in statements([region]) for e in expressions(stmt) for part in walk(e))
    seen = [*parts, *old] if any(map(_has_limit, tests)) else parts
    rows = (part.base.type for part in seen if isinstance(part, Index))
    is_fixed = any(
        isinstance(row, ArrayOf) and (isinstance(row.extent, Const) or not row.stable)
        for row in rows
    )
    called = {name for function in program.functions for name in function.callees}
    spans = (function.origin for function in program.functions if function.name in called)
    is_called = any(span.start <= region.origin.start < span.end for span in spans)
    flags = set(assigned(block)) - {s.counter for s in statements(block) if isinstance(s, For)}
    has_cases = any(
        (isinstance(s, For) and abs(s.step) != 1)
        or (isinstance(s, If) and not s.origin.line and not flags.issuperset(symbols(s.condition)))
        for s in statements(block)
    )
    is_doubted = ((is_fixed or is_called) and has_cases) or is_offset
    quiet = [_GCC, *_BOUNDS, "#endif"] if is_doubted else []
    if any(map(_may_be_decided, tests)) or any(map(_is_decided, parts)):
        quiet += _DECIDED
    lets = (stmt for stmt in statements(block) if isinstance(stmt, Let))
    values = (value for stmt in lets for _, value in stmt.bindings if value)
    if any(not any(symbols(value)) for value in values) and any(map(_narrows, parts)):
        quiet += _NARROWED
    return ["#pragma GCC diagnostic push", *quiet, *lines, _POP] if quiet else lines
