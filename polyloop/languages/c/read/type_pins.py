"""Tests that a place has the type that was read, with its qualifiers."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from polyloop.languages.c.emit.expressions import ExpressionPrinter
from polyloop.languages.c.read.libclang import CType
from polyloop.tree.expr import Const, Expr, walk
from polyloop.tree.types import ArrayOf, Float, Int, Pointer, Type, pointee

_QUALIFIERS = {"const": "const", "volatile": "volatile", "restrict": "__restrict"}


class Typed(NamedTuple):
    """A `place` with its type, as libclang and as the tree have it.

    A struct is known by the pins of its fields, and only `by_tag` by its name as well.
    A field has the qualifiers of the struct that it is `within`.
    """

    place: str
    ctype: CType
    kind: Type
    is_parameter: bool = False
    by_tag: bool = False
    within: CType | None = None


def size_pin(place: str, extent: Expr) -> str:
    return f"sizeof {place} == sizeof {place}[0] * (unsigned long){_shown(extent, 12)}"


def _shown(extent: Expr, level: int = 0) -> str:
    return ExpressionPrinter({})(extent, level)


def _qualifiers(ctype: CType) -> list[str]:
    return [word for name, word in _QUALIFIERS.items() if getattr(ctype, f"is_{name}_qualified")()]


def type_pins(typed: Typed, constant: Callable[[str, str], None]) -> Iterator[str]:
    """`constant` is told of each named one in an extent, with its type."""
    place, ctype, kind = typed.place, typed.ctype.get_canonical(), typed.kind
    declarator, qualifiers = "", _qualifiers(typed.within) if typed.within else []
    while isinstance(kind, Pointer | ArrayOf):
        # libclang hangs the qualifiers of elements on their array.
        qualifiers = list(dict.fromkeys([*qualifiers, *_qualifiers(ctype)]))
        if isinstance(kind, Pointer):
            declarator, qualifiers = f"*{' '.join([*qualifiers, declarator])}".strip(), []
        elif typed.is_parameter and place == typed.place:
            inside = typed.ctype.spelling.partition("[")[2].partition("]")[0]
            own = (word for name, word in _QUALIFIERS.items() if re.search(rf"\b_*{name}", inside))
            declarator = "*" + " ".join(own)
        else:
            declarator = f"({declarator})" if declarator[:1] == "*" else declarator
            declarator += f"[{_extent(kind, ctype, place, constant)}]"
        inner = ctype.get_pointee() if isinstance(kind, Pointer) else ctype.element_type
        place, ctype, kind = f"{place}[0]", inner.get_canonical(), pointee(kind)
    qualifiers = list(dict.fromkeys([*qualifiers, *_qualifiers(ctype)]))
    name = " ".join([*qualifiers, kind.name])
    is_tagged = typed.by_tag and re.fullmatch(r"struct \w+", kind.name)
    if ctype.kind.name == "ENUM" and qualifiers:
        # Compilers find a qualified enumeration compatible with no integer type.
        yield f"POLYLOOP_TYPE((__typeof__({place}))0, {kind.name})"
        name = f"__typeof__({place})"
    elif not (isinstance(kind, Int | Float) or ctype.kind.name in ("COMPLEX", "VOID") or is_tagged):
        name = f"__typeof__({place})"
    if declarator or "__typeof__" not in name:
        space = " " if declarator[:1] in ("*", "(") else ""
        yield f"POLYLOOP_TYPE({typed.place}, {name}{space}{declarator})"


def _extent(kind: ArrayOf, ctype: CType, place: str, constant: Callable[[str, str], None]) -> str:
    """New code asks `sizeof` for one that is not stable, so that may be any."""
    if ctype.kind.name == "INCOMPLETEARRAY":
        return ""
    if not (kind.stable and kind.extent):
        return f"sizeof {place} / sizeof {place}[0]"
    for part in walk(kind.extent):
        if isinstance(part, Const) and part.name and isinstance(part.type, Int | Float):
            constant(part.name, part.type.name)
    return _shown(kind.extent)
