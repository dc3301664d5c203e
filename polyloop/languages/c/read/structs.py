"""The copy of a struct, as one copy for each of its fields."""

from __future__ import annotations

from polyloop.languages.c.read.libclang import CType, Cursor, fields_of
from polyloop.languages.c.read.macros import Macros
from polyloop.tree.expr import Expr, Index, Member, Var, walk
from polyloop.tree.types import Float, Int, Record


def copy_by_fields(
    target: Expr, source: Expr, ctype: CType, macros: Macros
) -> list[tuple[Expr, Expr]] | None:
    """The pairs of fields, unless one is no number or copying it could move either place."""
    kind, ctype = target.type, ctype.get_canonical()
    if not isinstance(kind, Record) or not isinstance(source, Var | Index | Member):
        return None
    if macros.is_conditional(Cursor(ctype.get_declaration()), -1):
        return None
    if any(field.type.get_canonical().is_volatile_qualified() for field in fields_of(ctype)):
        return None
    written = {type(field.type) for field in kind.fields}
    loads = (p for place in (target, source) for p in walk(place) if isinstance(p, Index | Member))
    # A character may be a byte of any field.
    if not written <= {Int, Float} or any(
        type(load.type) in written or (isinstance(load.type, Int) and load.type.bits == 8)
        for load in loads
    ):
        return None
    return [
        (Member(target, f.name, f.offset, f.type), Member(source, f.name, f.offset, f.type))
        for f in kind.fields
    ]
