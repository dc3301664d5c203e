"""The first values of variables, as assignments."""

from __future__ import annotations

from polyloop.languages.c.read.expressions import ExpressionReader, Unsupported
from polyloop.languages.c.read.libclang import Cursor
from polyloop.tree.expr import ZERO, Const, Expr, Member, Symbol, Var, converted, element
from polyloop.tree.stmt import Assign, Block, Origin, counted
from polyloop.tree.types import INT, LONG, ArrayOf, Other, Record


def initialise(place: Expr, value: Cursor, expressions: ExpressionReader) -> None:
    """Hoist the assignments. Lists may have neither designators nor left-out braces."""
    kind, origin = place.type, expressions.origin
    if value.kind != "INIT_LIST_EXPR":
        if isinstance(kind, Record):
            expressions.copy(place, value)
        else:
            expressions.assign(place, expressions.whole(value))
        return
    listed = value.children
    is_zero = [(node.kind, node.evaluate()) for node in listed] == [("INTEGER_LITERAL", 0)]
    listed = [] if is_zero else listed
    if isinstance(kind, ArrayOf):
        parts: list[Expr] = [element(place, Const(at, INT)) for at in range(len(listed))]
        if (
            kind.extent != Const(len(listed), kind.extent.type if kind.extent else INT)
            or not listed
        ):
            expressions.hoist(*zeroed(place, origin))
    elif isinstance(kind, Record):
        parts = [Member(place, field.name, field.offset, field.type) for field in kind.fields]
        expressions.hoist(*(s for part in parts[len(listed) :] for s in zeroed(part, origin)))
    else:
        raise Unsupported("has braces around the first value of a variable")
    for part, node in zip(parts, listed, strict=False):
        if node.type.spelling == "void":
            raise Unsupported("has a designated initializer")
        initialise(part, node, expressions)


def zeroed(place: Expr, origin: Origin) -> Block:
    match place.type:
        case ArrayOf(_, extent) if extent:
            at, end = Var(Symbol("at", LONG)), converted(extent, LONG, implicit=True)
            body = zeroed(element(place, at), origin)
            return (counted(at, Const(0, LONG), end, body, "{}", origin),)
        case Record(fields=fields) if fields:
            parts = (Member(place, field.name, field.offset, field.type) for field in fields)
            return tuple(stmt for part in parts for stmt in zeroed(part, origin))
        case ArrayOf() | Record() | Other():
            raise Unsupported("clears an object whose layout is not modelled")
    return (Assign(place, converted(ZERO, place.type, implicit=True), origin),)
