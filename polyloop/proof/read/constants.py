"""Facts of the constants and types that IR spells out."""

from __future__ import annotations

import struct

from polyloop.languages.llvm.text import ops
from polyloop.languages.llvm.text.layout import size_of
from polyloop.tree.types import ArrayOf, Record, Type


def literal(text: str, element: str) -> int | None:
    if text in ("zeroinitializer", "null"):
        return 0
    if element[0] == "i":
        return ops.integer_value(text)
    real = ops.real_value(text) if element in ("float", "double") else None
    if real is None or (element == "float" and real != real):
        return None
    return int.from_bytes(struct.pack(">f" if element == "float" else ">d", real))


def alignment_of(kind: Type) -> int:
    """What the members of a struct show of it."""
    match kind:
        case Record(size=size, fields=fields):
            most = max((alignment_of(member.type) for member in fields), default=1)
            is_packed = size % most or any(
                member.offset % alignment_of(member.type) for member in fields
            )
            return 1 if is_packed else most
        case ArrayOf(element):
            return alignment_of(element)
    return min(size_of(kind) & -size_of(kind), 8) or 1
