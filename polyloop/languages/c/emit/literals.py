"""C spellings of constants and types."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable

from polyloop.tree.expr import Const, Expr
from polyloop.tree.types import ArrayOf, Float, Int, Pointer, Type


def literal(constant: Const) -> str:
    """A constant of exactly that type and value. It may start with a minus sign or a cast."""
    kind, value = constant.type, constant.value
    if constant.name:
        return constant.name
    if isinstance(kind, Float):
        return _floating(float(value), kind)
    if not isinstance(kind, Int) or kind.bits < 32:
        return str(value)
    suffix = ("" if kind.signed else "u") + ("L" if kind.bits > 32 else "")
    if kind.signed and value == kind.low:
        return f"({value + 1}{suffix} - 1)"
    return f"{value}{suffix}"


def _floating(value: float, kind: Float) -> str:
    suffix = "f" if kind.bits == 32 else ""
    if not math.isfinite(value):
        call = f'__builtin_nan{suffix}("")' if math.isnan(value) else f"__builtin_inf{suffix}()"
        return "-" * (value < 0) + call
    if kind.bits == 32:
        candidates = (float(f"{value:.{digits}g}") for digits in range(1, 10))
        value = next(
            (
                c
                for c in candidates
                if abs(c) < 3.4e38 and struct.pack("f", c) == struct.pack("f", value)
            ),
            value,
        )
    return repr(value) + suffix


def declaration(kind: Type, name: str, show: Callable[[Expr], str]) -> str:
    """A declarator for `name`, or the type's name if that is empty."""
    match kind:
        case Pointer(target):
            return declaration(
                target, f"(*{name})" if isinstance(target, ArrayOf) else f"*{name}", show
            )
        case ArrayOf(element, extent):
            return declaration(element, f"{name}[{show(extent) if extent else ''}]", show)
    return f"{kind.name} {name}".rstrip()
