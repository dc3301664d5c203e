"""The copy of a struct, as one copy for each number and pointer in it."""

from __future__ import annotations

from polyloop.languages.c.read.libclang import CType, Cursor, fields_of
from polyloop.languages.c.read.macros import Macros
from polyloop.tree.expr import Const, Expr, Index, Member, Var, element, walk
from polyloop.tree.types import INT, ArrayOf, Complex, Float, Int, Pointer, Record, Type

_LONGEST_ARRAY = 16

Pairs = list[tuple[Expr, Expr]]


def is_alike_in_every_build(ctype: CType, macros: Macros) -> bool:
    """Whether the struct, and each one in it, has no `#if` and nothing `volatile`."""
    ctype = ctype.get_canonical()
    if ctype.is_volatile_qualified():
        return False
    if ctype.kind.name == "CONSTANTARRAY":
        return is_alike_in_every_build(ctype.element_type, macros)
    return ctype.kind.name != "RECORD" or (
        not macros.is_conditional(Cursor(ctype.get_declaration()), -1)
        and all(is_alike_in_every_build(field.type, macros) for field in fields_of(ctype))
    )


def parts(target: Expr, source: Expr, kind: Type) -> Pairs | None:
    """The numbers and pointers of both places, if they hold nothing else."""
    match kind:
        case Int() | Float() | Complex() | Pointer():
            return [(target, source)]
        case Record(fields=fields) if fields and all(field.name for field in fields):
            inner: list[tuple[Expr, Expr]] = [
                (Member(target, f.name, f.offset, f.type), Member(source, f.name, f.offset, f.type))
                for f in fields
            ]
        case ArrayOf(_, Const(int(length))) if 0 < length <= _LONGEST_ARRAY:
            indices = (Const(at, INT) for at in range(length))
            inner = [(element(target, at), element(source, at)) for at in indices]
        case _:
            return None
    found = [parts(first, second, first.type) for first, second in inner]
    return [pair for own in found for pair in own or ()] if all(found) else None


def copy_by_fields(target: Expr, source: Expr, is_new: bool) -> Pairs | None:
    """Its `parts`, unless copying one could move either place. None leads to one that `is_new`."""
    if not isinstance(source, Var | Index | Member):
        return None
    pairs = parts(target, source, target.type) or parts(target, source, source.type)
    written = {type(place.type) for place, _ in pairs or ()}
    written |= {Float} if Complex in written else set()
    loads = (p for place in (target, source) for p in walk(place) if isinstance(p, Index | Member))
    # A character may be a byte of any field.
    can_move = any(
        type(load.type) in written or (isinstance(load.type, Int) and load.type.bits == 8)
        for load in loads
    )
    return pairs if is_new or not can_move else None
