"""`memset`, `memcpy` and `memmove`, as loops over the elements of their arrays."""

from __future__ import annotations

from polyloop.languages.c.read.expressions import ExpressionReader, Unsupported
from polyloop.languages.c.read.libclang import Cursor
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Bytes,
    Cast,
    Const,
    Expr,
    Index,
    Symbol,
    Var,
    converted,
    walk,
)
from polyloop.tree.stmt import Assign, If, Loop, counted
from polyloop.tree.types import (
    INT,
    LONG,
    ULONG,
    ArrayOf,
    Float,
    Int,
    Pointer,
    pointee,
    scalar_bytes,
)

NAMES = ("memset", "memcpy", "memmove")


def expand(name: str, arguments: list[Cursor], expressions: ExpressionReader) -> None:
    """Hoist the loop that the call amounts to."""
    origin, unfit = (
        expressions.origin,
        f"calls `{name}` on something other than so many numbers of one type",
    )
    if len(arguments) != 3:
        raise Unsupported(unfit)
    first, second, size = (expressions.value(_uncast(node)) for node in arguments)
    copies = not name.endswith("memset")
    kind = _number_behind(first)
    count = kind and divided(size, scalar_bytes(kind))
    if not kind or not count or (copies and _number_behind(second) != kind):
        raise Unsupported(unfit)
    if not copies and kind.bits != 8 and second != Const(0, INT):
        raise Unsupported(f"calls `{name}` with another value than 0")
    target = expressions.saved(first, "to")
    source = expressions.saved(second, "from") if copies or kind.bits == 8 else second
    count = expressions.saved(converted(count, LONG, implicit=True), "count")

    def loop(backward: bool) -> Loop:
        at = Var(Symbol("at", LONG))
        cell = Index if kind.bits == 8 else Bytes
        value = cell(source, at, kind) if copies else converted(source, kind, implicit=True)
        store = Assign(cell(target, at, kind), value, origin)
        return counted(at, Const(0, LONG), count, (store,), name, origin, backward)

    if name.endswith("memmove"):
        ahead = Binary(">", Cast(target, ULONG), Cast(source, ULONG), INT)
        expressions.hoist(If(ahead, (loop(True),), (loop(False),), origin))
    else:
        expressions.hoist(loop(False))


def _uncast(node: Cursor) -> Cursor:
    """The argument without its conversion to a pointer to bytes."""
    while node.kind in ("PAREN_EXPR", "CSTYLE_CAST_EXPR") or node.is_implicit:
        is_cast = node.kind != "PAREN_EXPR"
        inner = node.children[-1]
        is_address = inner.type_kind == "POINTER"
        if is_cast and not (is_address and node.type.get_canonical().get_pointee().get_size() <= 1):
            break
        node = inner
    return node


def _number_behind(pointer: Expr) -> Int | Float | None:
    """The type of the array that it points into, if each of that type's bytes is part of it."""
    if not isinstance(pointer.type, Pointer | ArrayOf):
        return None
    reinterprets = any(isinstance(p, Cast) and isinstance(p.type, Pointer) for p in walk(pointer))
    if reinterprets or (isinstance(pointer, AddressOf) and not isinstance(pointer.place, Index)):
        return None
    kind = pointee(pointer.type)
    return kind if isinstance(kind, Int | Float) and 8 <= kind.bits <= 64 else None


def divided(size: Expr, divisor: int) -> Expr | None:
    """The quotient, if the size is a multiple of the divisor in every build."""
    match size:
        case _ if divisor == 1:
            return size
        case Const(int(value), kind, None) if value % divisor == 0:
            return Const(value // divisor, kind)
        case Cast(operand, Int(64) as kind) if isinstance(operand.type, Int):
            quotient = divided(operand, divisor)
            return quotient and Cast(quotient, kind, size.implicit)
        case Binary("*", left, right, Int(bits) as kind, wraps) if bits == 64 or not wraps:
            for factor, other in ((right, left), (left, right)):
                if quotient := divided(factor, divisor):
                    is_one = quotient == Const(1, kind)
                    return other if is_one else Binary("*", other, quotient, kind, wraps)
    return None
