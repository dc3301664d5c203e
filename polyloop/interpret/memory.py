"""The interpreter's memory, byte by byte, and what the world outside can see of it."""

from __future__ import annotations

import struct
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

from polyloop.interpret.arithmetic import REALS, rounded
from polyloop.languages.llvm.text.syntax import bits_of

Address = tuple[str, int]
"""An object, by the name of a pointer to it, and an offset in bytes."""

Byte = Any
"""A number; None if it is not fixed; or a pointer or fraction, its type, and a place in it."""

SMALL = tuple(range(1, 14))
ABSENT = object()


@dataclass
class Contents:
    """What memory holds at the start. Two runs that share this start from the same bytes.

    A cell is filled when it is first read: from `sizes` if the load always reads that one cell, as
    for a loop's bound, and otherwise from `data`, or with any 20 bits if there are none.
    """

    sizes: Sequence[int] = SMALL
    data: Sequence[int] = SMALL
    seed: int = 0
    bytes: dict[Address, Byte] = field(default_factory=dict)
    told: dict[str, int] = field(default_factory=dict)
    """The whole numbers that were taken from `sizes`."""

    def some(self, name: str, kind: str, is_size: bool) -> Any:
        number = zlib.crc32(name.encode(), self.seed) * 0x9E3779B1 >> 24 & 0xFFFFF
        numbers = self.sizes if is_size else self.data
        number = numbers[number % len(numbers)] if numbers else number
        if is_size and bits_of(kind):
            self.told.setdefault(name.replace(" + 0)", ")"), number)
        return value_of(name, kind, number)


def value_of(name: str, kind: str, number: int) -> Any:
    """A pointer gets an object of its own. Most reals are not round, so a sum's order shows."""
    if bits := bits_of(kind):
        return number % (1 << bits)
    return (name, 0) if kind == "ptr" else rounded(number / 7 if number % 2 else number / 2, kind)


@dataclass(frozen=True)
class Sight:
    """At a call of an unknown function, or at the end: `values`, and the bytes written since the
    last such moment. Local objects count from when their address gets out."""

    moment: str
    values: tuple[Any, ...]
    written: dict[Address, Byte]


class Memory:
    """`sizes` are those of the objects that have a known one. `cells` has each store's type and
    size by its address. An object that is `blank` starts with that byte, and not with contents."""

    def __init__(self, contents: Contents, data_layout: str, width: int) -> None:
        self.contents, self._width = contents, width
        self._is_big = "E" in data_layout.split("-")
        self.sizes: dict[str, int] = {"null": 0}
        self.blank: dict[str, Byte] = {}
        self.cells: dict[Address, tuple[str, int]] = {}
        self.private: set[str] = set()
        self._objects = defaultdict[str, dict[int, Byte]](dict)
        self._written = defaultdict[str, set[int]](set)
        self._spans: dict[str, tuple[int, int]] = {}
        self._allocated = Counter[str]()
        self._near = 1 << width - 6

    def holds(self, name: str, offset: int, size: int) -> bool:
        """An object of unknown size may fill up to half of the address space."""
        if name in self.sizes:
            return 0 <= offset <= self.sizes[name] - size
        if abs(offset) + size < self._near:
            return True
        low, high = self._spans.get(name, (-self._near, self._near))
        low, high = min(low, offset), max(high, offset + size)
        if is_held := high - low < 1 << self._width - 1:
            self._spans[name] = low, high
        return is_held

    def number(self, at: Address | None) -> int | None:
        """An address as an integer, which is the same in every run. A local object has none."""
        if at is None or self._width < 64 or abs(at[1]) >> 30:
            return None
        if at[0] in self.blank or at[0] == "null":
            return at[1] % (1 << 64) if at[0] == "null" else None
        return (zlib.crc32(at[0].encode()) >> 1 | 1) * (1 << 31) + at[1]

    def allocate(self, name: str, size: int, blank: Byte) -> Address:
        self._allocated[name] += 1
        name = f"{name}#{self._allocated[name]}".removesuffix("#1")
        self.sizes[name], self.blank[name] = size, blank
        self.private.add(name)
        return name, 0

    def read(self, at: Address, size: int, kind: str = "i32", is_size: bool = False) -> list[Byte]:
        (name, start), known = at, self._objects[at[0]]
        found = list(map(known.get, range(start, start + size), repeat(ABSENT)))
        if ABSENT not in found:
            return found
        if name in self.blank:
            return [self.blank[name] if byte is ABSENT else byte for byte in found]
        step = size if kind != "i32" else 4
        for first in range(start, start + size, step):
            is_new = is_size and (name, first) not in self.contents.bytes
            some = self.contents.some(f"*({name} + {first})", kind, is_new)
            for offset, byte in enumerate(self.encoded(some, kind, step), first):
                known.setdefault(offset, self.contents.bytes.setdefault((name, offset), byte))
        return [known[offset] for offset in range(start, start + size)]

    def write(self, at: Address, data: Sequence[Byte], is_seen: bool = True) -> None:
        offsets = range(at[1], at[1] + len(data))
        self._objects[at[0]].update(zip(offsets, data, strict=True))
        self._written[at[0]].update(offsets if is_seen else ())

    def forget(self) -> None:
        """All that is in the objects that have been written."""
        for name in self._written:
            self._objects[name].clear()
            self._written[name].clear()
            self.blank[name] = None

    def encoded(self, value: Any, kind: str, size: int) -> Sequence[Byte]:
        if isinstance(value, int):
            return value.to_bytes(size, "big" if self._is_big else "little")
        if isinstance(value, float):
            return struct.pack("<>"[self._is_big] + REALS[kind], value)
        return [None if value is None else (value, kind, place) for place in range(size)]

    def decoded(self, data: Sequence[Byte], kind: str) -> Any:
        try:
            raw = bytes(data)
        except TypeError:
            value = data[0][0] if isinstance(data[0], tuple) else None
            return value if list(data) == self.encoded(value, kind, len(data)) else None
        if bits := bits_of(kind):
            return int.from_bytes(raw, "big" if self._is_big else "little") % (1 << bits)
        if kind in REALS:
            return rounded(struct.unpack("<>"[self._is_big] + REALS[kind], raw)[0], kind)
        return ("null", 0) if kind == "ptr" and not any(raw) else None

    def sight(self, moment: str, values: Iterable[Any]) -> Sight:
        values, written = tuple(values), dict[Address, Byte]()
        self.private -= {value[0] for value in values if isinstance(value, tuple)}
        while name := next((name for name in self._written if name not in self.private), None):
            for offset in sorted(self._written.pop(name)):
                written[name, offset] = byte = self._objects[name][offset]
                if isinstance(byte, tuple) and byte[1] in REALS:
                    value, kind, place = byte
                    data = self.encoded(rounded(value, kind), kind, 0)
                    written[name, offset] = data[place]
                elif isinstance(byte, tuple):
                    self.private.discard(byte[0][0])
        return Sight(moment, values, written)
