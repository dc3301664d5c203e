"""The first values of variables, as assignments."""

from __future__ import annotations

from polyloop.languages.c.read.expressions import ExpressionReader, Unsupported
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.structs import is_alike_in_every_build
from polyloop.tree.expr import ZERO, Const, Expr, Member, Symbol, Var, converted, element
from polyloop.tree.stmt import Assign, Block, Origin, counted
from polyloop.tree.types import INT, LONG, ArrayOf, Other, Record


def initialise(place: Expr, value: Cursor, expressions: ExpressionReader) -> None:
    """Hoist the assignments. A list may name fields, but not cells, and leaves out no braces."""
    kind, origin = place.type, expressions.origin
    if value.kind != "INIT_LIST_EXPR":
        if isinstance(kind, Record):
            expressions.copy(place, value, is_new=True)
        else:
            expressions.assign(place, expressions.whole(value))
        return
    listed = [] if _is_zero(value) else value.children
    if isinstance(kind, ArrayOf):
        parts: list[Expr] = [element(place, Const(at, INT)) for at in range(len(listed))]
        if (
            kind.extent != Const(len(listed), kind.extent.type if kind.extent else INT)
            or not listed
        ):
            expressions.hoist(*zeroed(place, origin))
    elif isinstance(kind, Record):
        if listed and not is_alike_in_every_build(value.type, expressions.macros):
            raise Unsupported(f"lists the fields of a `{kind.name}`, which holds an `#if`")
        fields = {f.name: Member(place, f.name, f.offset, f.type) for f in kind.fields}
        given = _by_field([field.name for field in kind.fields], listed)
        rest = (part for name, part in fields.items() if name not in given)
        expressions.hoist(*(stmt for part in rest for stmt in zeroed(part, origin)))
        parts, listed = [fields[name] for name in given], list(given.values())
    else:
        raise Unsupported("has braces around the first value of a variable")
    for part, node in zip(parts, listed, strict=False):
        if node.type.spelling == "void":
            raise Unsupported("has a designated initializer")
        initialise(part, node, expressions)


def _is_zero(value: Cursor) -> bool:
    """Whether it is a 0 in any number of braces."""
    if value.kind == "INIT_LIST_EXPR":
        return len(value.children) == 1 and _is_zero(value.children[0])
    inner = value.stripped()
    return inner.kind in ("INTEGER_LITERAL", "FLOATING_LITERAL") and inner.evaluate() == 0


def _by_field(names: list[str], listed: list[Cursor]) -> dict[str, Cursor]:
    """The value of each field that has one. After `.x = 1`, the list goes on behind `x`."""
    given, at = dict[str, Cursor](), 0
    for node in listed:
        if node.type.spelling == "void":
            *designators, node = node.children
            name = designators[0].name if [d.kind for d in designators] == ["MEMBER_REF"] else ""
            at = names.index(name) if name in names else len(names)
        if not all(names) or at >= len(names) or names[at] in given:
            raise Unsupported("has a list of first values in a form that is not modelled")
        given[names[at]], at = node, at + 1
    return given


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
