"""LLVM's arithmetic, comparisons and conversions as the tree's operators.

Each function gives None for what the tree cannot say exactly.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from polyloop.languages.llvm.read.signs import is_unsigned, with_sign
from polyloop.languages.llvm.text.binding import FAST_MATH, FloatBinary, FloatNegation, Fused
from polyloop.languages.llvm.text.ops import Compare, Compute, integer_value, real_value
from polyloop.tree.expr import Binary, Cast, Const, Expr, Select, Unary, converted, negation
from polyloop.tree.types import BOOL, INT, Float, Int, Pointer, Type, integer

_RING = {"add": "+", "sub": "-", "mul": "*"}
_BITWISE = {"and": "&", "or": "|", "xor": "^"}
_BY_SIGN = {"sdiv": "/", "udiv": "/", "srem": "%", "urem": "%", "ashr": ">>", "lshr": ">>"}
_FLOAT = {"fadd": "+", "fsub": "-", "fmul": "*", "fdiv": "/"}
_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_OPPOSITES = {"ult": ">=", "ule": ">", "ugt": "<=", "uge": "<"}


def literal(text: str, kind: Type) -> Expr | None:
    match kind:
        case Int() if text in ("undef", "poison", "zeroinitializer"):
            return Const(0, kind)
        case Int() if (number := integer_value(text)) is not None:
            return Const(kind.wrap(number), kind)
        case Float() if (real := real_value(text)) is not None and math.isfinite(real):
            # Const(-0.0) would equal Const(0.0).
            is_negative_zero = not real and math.copysign(1, real) < 0
            return Unary("-", Const(0.0, kind), kind) if is_negative_zero else Const(real, kind)
    return None


def operator(op: Compute | Compare, args: Sequence[Expr], kind: Type) -> Expr | None:
    """The value of an instruction with these operands, and a result of type `kind`."""
    if not all(isinstance(t, Int | Float | Pointer) for t in (kind, *(a.type for a in args))):
        return None
    opcode, words = op.opcode, op.flags
    if isinstance(op, Compare):
        return (_compare if opcode == "icmp" else _compare_floats)(op.predicate, words, *args)
    match opcode, args:
        case "select", [condition, then, otherwise]:
            return _select(condition, then, retyped(otherwise, then.type))
        case "fneg", [operand]:
            return FloatNegation("-", operand, kind, flags=words & FAST_MATH)
        case _, [left, right] if opcode in _FLOAT:
            return FloatBinary(_FLOAT[opcode], left, right, kind, flags=_in_any_order(words))
        case _, [left, right] if kind == BOOL:
            return _logic(opcode, left, right)
        case _, [left, right] if isinstance(kind, Int):
            return _integer(opcode, words, left, right)
        case _, [operand]:
            return _conversion(opcode, words, operand, kind)
    return None


def _in_any_order(words: frozenset[str]) -> frozenset[str]:
    """The fast-math flags that still hold if a reduction is reordered, and so may overflow."""
    flags = words & FAST_MATH
    return flags if flags & {"fast", "reassoc"} else flags - {"nnan", "ninf"}


def intrinsic(name: str, words: frozenset[str], args: Sequence[Expr], kind: Type) -> Expr | None:
    match name.split(".")[:2], args:
        case ["llvm", "fmuladd"], [left, right, addend] if isinstance(kind, Float):
            product = Binary("*", left, right, kind)
            return Fused("+", addend, product, kind, flags=_in_any_order(words))
        case ["llvm", "smin" | "smax" | "umin" | "umax" as which], [left, right] if (
            isinstance(kind, Int) and kind != BOOL
        ):
            left, right = with_sign(left, which[0] == "s"), with_sign(right, which[0] == "s")
            return Binary(which[1:], left, right, left.type)
    return None


def retyped(expr: Expr, kind: Type) -> Expr:
    """The same bits in a type that LLVM does not tell from the expression's own."""
    return with_sign(expr, kind.signed) if isinstance(kind, Int) else converted(expr, kind)


def _select(condition: Expr, then: Expr, otherwise: Expr) -> Expr:
    if otherwise == Const(0, BOOL):
        return Binary("&&", condition, then, BOOL)
    if then == Const(1, BOOL):
        return Binary("||", condition, otherwise, BOOL)
    return Select(condition, then, otherwise, then.type)


def _logic(opcode: str, left: Expr, right: Expr) -> Expr | None:
    if opcode == "xor" and right == Const(1, BOOL):
        return converted(negation(left), BOOL)
    op = {"and": "&&", "or": "||", "xor": "!="}.get(opcode)
    return Binary(op, left, right, BOOL) if op else None


def _compare(predicate: str, words: frozenset[str], left: Expr, right: Expr) -> Expr | None:
    op = _RELATIONS[predicate[-2:]]
    if isinstance(left.type, Pointer) or left.type == BOOL:
        return None if predicate[0] == "s" else Binary(op, left, converted(right, left.type), BOOL)
    if op in ("==", "!=") or "samesign" in words:
        signed = not is_unsigned(right if isinstance(left, Const) else left)
    else:
        signed = predicate[0] == "s"
    return Binary(op, with_sign(left, signed), with_sign(right, signed), BOOL)


def _compare_floats(predicate: str, words: frozenset[str], left: Expr, right: Expr) -> Expr | None:
    """C's comparisons are the ordered ones, and `!=` is the unordered one."""
    flags = words & FAST_MATH
    if predicate in ("oeq", "olt", "ole", "ogt", "oge", "une"):
        return FloatBinary(_RELATIONS[predicate[1:]], left, right, BOOL, flags=flags)
    if predicate in _OPPOSITES:
        return Unary("!", FloatBinary(_OPPOSITES[predicate], left, right, BOOL, flags=flags), BOOL)
    return None


def _integer(opcode: str, words: frozenset[str], left: Expr, right: Expr) -> Expr | None:
    assert isinstance(left.type, Int)
    bits, constant = left.type.bits, int(right.value) if isinstance(right, Const) else None
    if opcode == "shl" and constant is not None and 0 <= constant < bits - 1:
        opcode, right = "mul", Const(1 << constant, left.type)
    elif opcode == "or" and ("disjoint" in words or _fits_below(constant, left)):
        opcode, words = "add", frozenset({"nsw", "nuw"})
    elif opcode == "xor" and constant == -1:
        opcode, words, left, right = "sub", frozenset({"nsw"}), right, left
    elif narrow := _extension_in_place(opcode, left, constant):
        return Cast(narrow, integer(bits))
    if opcode in _BY_SIGN:
        signed = opcode[0] in "sa"
        left, right = with_sign(left, signed), with_sign(right, signed)
        return Binary(_BY_SIGN[opcode], left, right, left.type)
    signed = not (is_unsigned(left) or is_unsigned(right))
    if ("nsw" in words) != ("nuw" in words):
        signed = "nsw" in words
    wraps = words.isdisjoint({"nsw", "nuw"})
    if opcode == "add" and constant and -(1 << bits - 1) < constant < 0 and (signed or wraps):
        opcode, right = "sub", Const(-constant, left.type)
    left, right = with_sign(left, signed), with_sign(right, signed)
    if opcode in _RING:
        return Binary(_RING[opcode], left, right, left.type, wraps)
    return Binary(_BITWISE.get(opcode, "<<"), left, right, left.type, opcode == "shl")


def _fits_below(constant: int | None, expr: Expr) -> bool:
    """Whether `constant` lies in low bits that are zero in `expr`, so that `or` adds."""
    match expr:
        case Binary("*", _, Const(int(factor))):
            return constant is not None and 0 <= constant < factor & -factor
    return False


def _extension_in_place(opcode: str, left: Expr, constant: int | None) -> Expr | None:
    """The narrow value in `x & 0xffffffff` or `x << 32 >> 32`: an extension of a truncation."""
    assert isinstance(left.type, Int)
    for bits in (b for b in (8, 16, 32) if b < left.type.bits):
        if opcode == "and" and constant == (1 << bits) - 1:
            return Cast(left, integer(bits, signed=False))
        match left:
            case Binary("*", operand, Const(factor)) if opcode == "ashr":
                if constant == left.type.bits - bits and factor == 1 << left.type.bits - bits:
                    return Cast(operand, integer(bits))
    return None


def _conversion(opcode: str, words: frozenset[str], operand: Expr, kind: Type) -> Expr | None:
    match opcode:
        case "trunc" if kind == BOOL:
            low = Binary("&", operand, Const(1, operand.type), operand.type)
            return Binary("!=", low, Const(0, operand.type), BOOL)
        case "sext" | "sitofp" if operand.type == BOOL:
            return converted(Unary("-", Cast(operand, INT), INT), kind)
        case "fptosi" | "fptoui" | "ptrtoint" if kind == BOOL:
            return None
        case "zext" | "uitofp":
            return Cast(with_sign(operand, "nneg" in words and not is_unsigned(operand)), kind)
        case "sext" | "sitofp":
            return Cast(with_sign(operand, True), kind)
        case "fptoui" if isinstance(kind, Int):
            return Cast(operand, integer(kind.bits, signed=False))
        case "trunc" | "fptrunc" | "fpext" | "fptosi" | "ptrtoint":
            return Cast(operand, kind)
    return None
