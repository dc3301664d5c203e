"""The instruction for each of the tree's operators, conversions and constants."""

from __future__ import annotations

import struct

from polyloop.tree.expr import Const
from polyloop.tree.types import Float, Int, Type, integer

_RELATIONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_FLOAT = {"+": "fadd", "-": "fsub", "*": "fmul", "/": "fdiv"}
_OVERFLOWING = {"+": "add", "-": "sub", "*": "mul"}
_BITWISE = {"&": "and", "|": "or", "^": "xor", "<<": "shl"}
_SIGNED = {"/": "sdiv", "%": "srem", ">>": "ashr"}
_UNSIGNED = {"/": "udiv", "%": "urem", ">>": "lshr"}


def constant(const: Const) -> str:
    match const.type:
        case Int(1):
            return "true" if const.value else "false"
        case Int(bits):
            return str(integer(bits).wrap(int(const.value)))
        case Float(bits):
            # Both sizes are written as doubles, and a float's must be exact.
            value = const.value
            if bits == 32:
                [value] = struct.unpack("f", struct.pack("f", value))
            short = f"{value:e}"
            exact = short[-1].isdigit() and float(short) == value
            return short if exact else f"0x{struct.pack('>d', value).hex().upper()}"
    return f"inttoptr (i64 {const.value} to ptr)" if const.value else "null"


def arithmetic(op: str, kind: Type, wraps: bool) -> str:
    if not isinstance(kind, Int):
        return _FLOAT[op]
    if op in _OVERFLOWING:
        return _OVERFLOWING[op] + (" nsw" if kind.signed and not wraps else "")
    return (_BITWISE | (_SIGNED if kind.signed else _UNSIGNED))[op]


def predicate(op: str, kind: Type) -> str:
    if isinstance(kind, Float):
        return "une" if op == "!=" else f"o{_RELATIONS[op]}"
    if op in ("==", "!="):
        return _RELATIONS[op]
    return ("s" if isinstance(kind, Int) and kind.signed else "u") + _RELATIONS[op]


def conversion(source: Type, target: Type) -> str | None:
    """The cast to any type but `_Bool`, unless the bits stay as they are."""
    match source, target:
        case (Int(old) | Float(old), Int(new) | Float(new)) if (
            type(source) is type(target) and old == new
        ):
            return None
        case Int(old, signed), Int(new):
            return "trunc" if new < old else "sext" if signed else "zext"
        case Int(_, signed), Float():
            return "sitofp" if signed else "uitofp"
        case Float(), Int(_, signed):
            return "fptosi" if signed else "fptoui"
        case Float(old), Float(new):
            return "fptrunc" if new < old else "fpext"
        case Int(), _:
            return "inttoptr"
        case _, Int():
            return "ptrtoint"
    return None
