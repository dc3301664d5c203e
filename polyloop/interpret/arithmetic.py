"""The operations of IR on the interpreter's values.

Integers are unsigned, and None stands for a value that is poison or not fixed. A floating-point
operation that may be reassociated gives an exact `Fraction`, so that no order is favoured.
"""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from polyloop.languages.llvm.text.syntax import bits_of

PROMISES = frozenset({"nsw", "nuw", "nusw", "inbounds", "exact", "disjoint", "nneg", "samesign"})
"""The flags that make a result poison where a processor would compute one."""

REALS = {"float": "f", "double": "d"}
_RING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_FIELD: dict[str, Callable[..., Any]] = {
    **{f"f{name}": compute for name, compute in _RING.items()},
    "fdiv": operator.truediv,
    "fneg": operator.neg,
    "fmuladd": lambda a, b, c: a * b + c,
}
_LIBRARY = "sqrt exp log log2 log10 pow sin cos tan tanh atan fabs floor ceil fmod copysign"
MATH: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in _LIBRARY.split()},
    **dict.fromkeys(("fmin", "minnum", "minimum"), min),
    **dict.fromkeys(("fmax", "maxnum", "maximum"), max),
    "fma": lambda a, b, c: Fraction(a) * Fraction(b) + Fraction(c),
}
INTRINSICS = frozenset({*MATH, "fmuladd", "smax", "smin", "umax", "umin", "abs"})
_MOST_BITS = 4096


class Unsure(Exception):
    """The run may be undefined, or cannot be carried out. The text completes "the run ..."."""

    steps = 0
    """Those that it had taken."""


class Undefined(Unsure):
    """The run is certainly undefined."""


def signed(value: int, bits: int) -> int:
    return value - (value >> bits - 1 << bits)


def rounded(value: float | Fraction, kind: str) -> float | None:
    largest = 1e38 if kind == "float" else 1e308
    if kind not in REALS or not -largest < value < largest:
        return None
    return struct.unpack("f", struct.pack("f", value))[0] if kind == "float" else float(value)


def function(opcode: str, words: frozenset[str], source: str, target: str) -> Callable[..., Any]:
    """`words` has a comparison's predicate. Only `select` and the divisions may be given None."""
    if opcode == "select":
        return lambda test, a, b: None if test is None else a if test else b
    if opcode == "freeze" or (opcode == "bitcast" and source == target):
        return lambda a: a
    if source in REALS:
        return _real(opcode, words, source, target)
    if opcode == "icmp" and (source == "ptr" or bits_of(source)):
        return _comparison(words, bits_of(source))
    return _integer(opcode, words, bits_of(source), target) if bits_of(source) else lambda *_: None


def _real(opcode: str, words: frozenset[str], source: str, target: str) -> Callable[..., Any]:
    """`fmuladd` is rounded as a product and a sum. Infinities and NaNs are left open."""
    is_exact = opcode in _FIELD and not words.isdisjoint({"fast", "reassoc"})
    compute = _FIELD.get(opcode) or MATH.get(opcode)

    def real(*given: Any) -> Any:
        assert compute
        try:
            if opcode == "fmuladd" and not is_exact:
                a, b, c = (_plain(value, source) for value in given)
                return (
                    None
                    if (product := rounded(a * b, target)) is None
                    else rounded(product + c, target)
                )
            if not is_exact:
                return rounded(compute(*(_plain(value, source) for value in given)), target)
            value = compute(*map(Fraction, given))
        except (ArithmeticError, ValueError):
            return None
        is_small = value.denominator.bit_length() < _MOST_BITS
        return value if is_small and rounded(value, target) is not None else None

    def whole(a: Any) -> int | None:
        bits, value = bits_of(target), int(_plain(a, source))
        result = value % (1 << bits)
        return result if value == (signed(result, bits) if opcode == "fptosi" else result) else None

    if opcode == "fcmp":
        names = (word[1:] for word in words if word[1:] in ("eq", "ne", "lt", "le", "gt", "ge"))
        if name := next(names, None):
            return lambda a, b: int(getattr(operator, name)(_plain(a, source), _plain(b, source)))
        return lambda *_: int(not words.isdisjoint({"ord", "true"}))
    if opcode in ("fpext", "fptrunc"):
        return lambda a: rounded(_plain(a, source), target)
    if opcode in ("fptosi", "fptoui"):
        return whole
    return real if compute else lambda *_: None


def _plain(value: Any, kind: str) -> Any:
    return value if isinstance(value, float) else rounded(value, kind)


def _comparison(words: frozenset[str], bits: int) -> Callable[..., Any]:
    [predicate] = words - {"samesign"}
    test = getattr(operator, predicate[-2:])

    def pointers(a: tuple[str, int], b: tuple[str, int]) -> int | None:
        if a[0] == b[0]:
            return int(test(a[1], b[1]))
        return int(test(a, b)) if predicate in ("eq", "ne") and ("null", 0) in (a, b) else None

    flip, is_alike = 1 << bits >> 1 if predicate[0] == "s" else 0, "samesign" in words

    def integers(a: int, b: int) -> int | None:
        return None if is_alike and (a ^ b) >> bits - 1 else int(test(a ^ flip, b ^ flip))

    return integers if bits else pointers


def _integer(opcode: str, words: frozenset[str], bits: int, target: str) -> Callable[..., Any]:
    wide, nsw, nuw = bits_of(target), "nsw" in words, "nuw" in words

    def sign(value: int) -> int:
        return value - (value >> bits - 1 << bits)

    def fitted(as_signed: int, as_unsigned: int) -> int | None:
        result = as_unsigned % (1 << wide)
        is_over = (nsw and signed(result, wide) != as_signed) or (nuw and result != as_unsigned)
        return None if is_over else result

    def divided(a: int | None, b: int | None) -> int | None:
        if not b or (opcode[0] == "s" and sign(b) == -1 and a in (None, 1 << bits - 1)):
            kind = Unsure if None in (a, b) else Undefined
            raise kind("may divide by zero, or overflow in a division")
        if a is None:
            return None
        a, b = (sign(a), sign(b)) if opcode[0] == "s" else (a, b)
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        if "exact" in words and quotient * b != a:
            return None
        return (quotient if "div" in opcode else a - quotient * b) % (1 << bits)

    view = sign if opcode[0] == "s" or opcode == "ashr" else int
    match opcode:
        case "add" | "sub" | "mul":
            ring = _RING[opcode]
            return lambda a, b: fitted(ring(sign(a), sign(b)), ring(a, b))
        case "shl":
            return lambda a, b: fitted(sign(a) << b, a << b) if b < bits else None
        case "lshr" | "ashr":
            return lambda a, b: (
                None
                if b >= bits or ("exact" in words and a % (1 << b))
                else (view(a) >> b) % (1 << bits)
            )
        case "and" | "or" | "xor":
            return lambda a, b: None if "disjoint" in words and a & b else _BITWISE[opcode](a, b)
        case "sdiv" | "udiv" | "srem" | "urem":
            return divided
        case "smax" | "smin" | "umax" | "umin":
            choose = max if "max" in opcode else min
            return lambda a, b: choose(a, b, key=view)
        case "abs":
            return lambda a, poisons: None if poisons and a == 1 << bits - 1 else abs(sign(a))
        case "trunc":
            return lambda a: fitted(sign(a), a)
        case "zext":
            return lambda a: None if "nneg" in words and sign(a) < 0 else a
        case "sext":
            return lambda a: sign(a) % (1 << wide)
        case "sitofp" | "uitofp":
            return lambda a: rounded(float(view(a)), target) if abs(view(a)) < 1 << 53 else None
    return lambda *_: None
