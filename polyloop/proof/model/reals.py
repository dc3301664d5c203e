"""Arithmetic on real constants, which a compiler may have done in one version only."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable, Sequence

_FORMATS = {"float": (">f", 2.0**-126), "double": (">d", 2.0**-1022)}
_OPERATIONS: dict[str, Callable[..., float]] = {
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": operator.truediv,
    "fpext": float,
    "fptrunc": float,
}


def folded(opcode: str, source: str, kind: str, constants: Sequence[int]) -> int | None:
    """The bits of the result, from those of the operands. None unless all are normal numbers.

    A `float` operation is done in `double`, which has enough bits to round it rightly.
    """
    if kind not in _FORMATS:
        return None
    try:
        if opcode == "sitofp" and abs(constants[0]) < 1 << 53:
            return int.from_bytes(struct.pack(_FORMATS[kind][0], constants[0]))
        form, least = _FORMATS[source]
        size = struct.calcsize(form)
        numbers = [struct.unpack(form, (bits % 256**size).to_bytes(size))[0] for bits in constants]
        result = _OPERATIONS[opcode](*numbers)
        packed = struct.pack(_FORMATS[kind][0], result)
    except (KeyError, ArithmeticError):
        return None
    pairs = [*((number, least) for number in numbers), (result, _FORMATS[kind][1])]
    is_normal = all(math.isfinite(x) and (x == 0 or abs(x) >= limit) for x, limit in pairs)
    return int.from_bytes(packed) if is_normal else None
