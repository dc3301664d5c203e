"""Types and conversions, in one form for the tree and for libclang."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence

from polyloop.languages.c.read.libclang import SIGNED, UNSIGNED, CType
from polyloop.tree.types import BOOL, ArrayOf, Complex, Float, Int, Other, Pointer, Record, Type

_ANY_COMPLEX, _OTHER = Complex("complex"), Other("other")


def shape_of(kind: Type) -> Type:
    """Without extents and names. An array is a pointer, and a vector is known by its lanes."""
    match kind:
        case Pointer(inner) | ArrayOf(inner):
            return Pointer(shape_of(inner))
        case Complex():
            return _ANY_COMPLEX
        case Record():
            return Record("", kind.size)
        case Other():
            return Other(kind.name.partition("_by")[0]) if is_vector(kind) else _OTHER
    return kind


def shape_read(ctype: CType) -> Type:
    ctype = ctype.get_canonical()
    match name := ctype.kind.name:
        case _ if name in SIGNED or name in UNSIGNED:
            return Int(8 * ctype.get_size(), name in SIGNED, "")
        case "FLOAT" | "DOUBLE" | "LONGDOUBLE":
            return Float(8 * ctype.get_size(), "")
        case "BOOL":
            return BOOL
        case "ENUM":
            return shape_read(ctype.get_declaration().enum_type)
        case "POINTER":
            return Pointer(shape_read(ctype.get_pointee()))
        case "CONSTANTARRAY" | "VARIABLEARRAY" | "INCOMPLETEARRAY":
            return Pointer(shape_read(ctype.element_type))
        case "VECTOR" | "EXTVECTOR" if isinstance(
            lane := shape_read(ctype.element_type), Int | Float
        ):
            sort = "f" if isinstance(lane, Float) else "i" if lane.signed else "u"
            return Other(f"polyloop_{sort}{lane.bits}")
        case "RECORD" if ctype.get_declaration().kind.name == "STRUCT_DECL":
            return Record("", max(ctype.get_size(), 1))
    return _ANY_COMPLEX if name == "COMPLEX" else _OTHER


def is_vector(kind: Type) -> bool:
    return isinstance(kind, Other) and kind.name.startswith("polyloop_")


def _keeps_values(source: Type, to: Type) -> bool:
    if isinstance(source, Int) and isinstance(to, Int):
        return to.holds(source)
    if isinstance(source, Float) and isinstance(to, Float):
        return to.bits >= source.bits
    return source == to


def _is_needless(before: Type, step: Type, after: Type) -> bool:
    """Whether converting by way of `step` is converting directly."""
    if isinstance(before, Int) and isinstance(step, Int) and isinstance(after, Int):
        return step.holds(before) or 1 < after.bits <= step.bits
    return _keeps_values(before, step) or type(before) is type(step) is type(after) is Pointer


def essential(types: Sequence[Type], only_value: bool) -> list[Type]:
    """Of the types that a value has in turn, the first and those that may change it.

    The last one counts too, unless `only_value` does.
    """
    kept: list[Type] = []
    for kind in types:
        while kept[1:] and _is_needless(kept[-2], kept[-1], kind):
            kept.pop()
        if kept[-1:] != [kind]:
            kept.append(kind)
    while only_value and kept[1:] and _keeps_values(kept[-2], kept[-1]):
        kept.pop()
    return kept


def as_type(value: int | float, kind: Type) -> int | float:
    """The value after C's conversion."""
    if isinstance(kind, Int):
        return int(value != 0) if kind == BOOL else kind.wrap(int(value))
    if isinstance(kind, Float) and kind.bits == 32 and abs(value) < 3.4028235677973366e38:
        return float(struct.unpack("f", struct.pack("f", value))[0])
    is_beyond = isinstance(kind, Float) and kind.bits == 32 and not math.isnan(value)
    return math.copysign(math.inf, value) if is_beyond else float(value)
