"""The types of values and of memory."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field


class Expr:
    """The base of all expressions. It stands here because an array's type holds its extent."""

    type: Type


@dataclass(frozen=True)
class Int:
    """An integer type; one bit is `_Bool`. `name` is its C spelling."""

    bits: int
    signed: bool
    name: str = field(compare=False)

    @property
    def low(self) -> int:
        return -(1 << self.bits - 1) if self.signed else 0

    @property
    def high(self) -> int:
        return (1 << self.bits - self.signed) - 1

    def holds(self, other: Int) -> bool:
        """Whether every value of `other` is a value of this type."""
        return self.low <= other.low and other.high <= self.high

    def wrap(self, value: int) -> int:
        """The value of this type that is congruent to `value`."""
        return (value - self.low) % (1 << self.bits) + self.low


@dataclass(frozen=True)
class Float:
    bits: int
    name: str = field(compare=False)


@dataclass(frozen=True)
class Pointer:
    target: Type
    bytes: int = field(default=8, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class ArrayOf:
    """`extent` is None where the type does not tell it.

    Unless `stable`, the extent may differ in another build or may since have been assigned to,
    so it is good for estimates only and generated code must ask `sizeof`.
    """

    element: Type
    extent: Expr | None
    stable: bool = True


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    offset: int


@dataclass(frozen=True)
class Record:
    """A struct. One that is reached through a pointer inside itself lists no fields."""

    name: str
    size: int
    fields: tuple[Field, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Other:
    """Any type that is not modelled, `void` and unions included."""

    name: str
    size: int = 1


@dataclass(frozen=True)
class Complex(Other):
    """Two floating-point numbers, on which C's operators compute."""


Type = Int | Float | Pointer | ArrayOf | Record | Other

_NAMES = {8: "char", 16: "short", 32: "int", 64: "long", 128: "__int128"}


def integer(bits: int, signed: bool = True) -> Int:
    """The C integer type of that width on an LP64 target."""
    if bits == 1:
        return Int(1, False, "_Bool")
    name = _NAMES.get(bits, f"_BitInt({bits})")
    if not signed:
        return Int(bits, False, "unsigned" if bits == 32 else f"unsigned {name}")
    return Int(bits, True, "signed char" if bits == 8 else name)


BOOL = integer(1)
INT = integer(32)
LONG = integer(64)
ULONG = integer(64, signed=False)
VOID = Other("void")


def scalar_bytes(kind: Type) -> int:
    """The size of anything but an array."""
    match kind:
        case Int(bits) | Float(bits):
            return (bits + 7) // 8
        case Pointer(bytes=size) | Record(size=size) | Other(size=size):
            return size
    raise ValueError("the size of an array depends on its extent")


def pointee(kind: Type) -> Type:
    """The type of `x[0]` for an `x` of this type."""
    match kind:
        case Pointer(target) | ArrayOf(target):
            return target
    raise ValueError(f"{kind} cannot be subscripted")


def arrays_in(kind: Type) -> Iterator[ArrayOf]:
    """The type and those that subscripts lead to, where they are arrays; outermost first."""
    while isinstance(kind, Pointer | ArrayOf):
        if isinstance(kind, ArrayOf):
            yield kind
        kind = pointee(kind)
