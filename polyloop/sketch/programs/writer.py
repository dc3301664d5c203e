"""One C function in the making, and what it will cost at any sizes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from math import prod
from random import Random
from typing import TypeVar

from polyloop.sketch.c import index_text
from polyloop.sketch.nests import Index, number
from polyloop.tree.polynomial import atom

T = TypeVar("T")
Span = tuple[str, Index, Index]
"""A loop's counter, start and end."""
BYTES = {"float": 4, "double": 8, "unsigned": 4, "short": 2, "unsigned char": 1}
STEPS = "steps"
_COUNTERS = "ijklpqrst"
_SIZES = ("n", "m", "w", "h", "d", "e", "f", "g", "u", "v", "x", "y", "z")
# Rough nanoseconds: for a byte in vectors, a cell in a column, a link in a chain of results,
# and an iteration of a short loop that the compiler unrolls.
_BYTE, _COLUMN, _LINK, _UNROLLED = 0.015, 0.5, 0.8, 0.06


@dataclass(frozen=True)
class Array:
    name: str
    kind: str
    extents: tuple[Index, ...]
    is_temporary: bool = False

    @property
    def rank(self) -> int:
        return len(self.extents)


class Writer:
    """Sizes are `scaled` together, each by its weight, or else are short and `fixed`."""

    def __init__(self, random: Random, kind: str) -> None:
        self.random, self.kind = random, kind
        self.scaled: dict[str, float] = {}
        self.fixed: dict[str, int] = {}
        self.has_steps = False
        self._is_flat, self._is_restricted = self.chance(0.4), self.chance(0.4)
        self._arrays: list[Array] = []
        self._written: set[str] = set()
        self._lines: list[str] = []
        self._loops: list[Span] = []
        self._costs: list[tuple[tuple[Span, ...], float]] = []
        self._pending, self._scalars = 0.0, 0

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def pick(self, *choices: T) -> T:
        """Python promises the same values in every version only of `random()`."""
        return choices[int(self.random.random() * len(choices))]

    def shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self.random.random())

    @property
    def is_real(self) -> bool:
        return self.kind in ("float", "double")

    def long(self) -> Index:
        name = _SIZES[len(self.scaled) + len(self.fixed)]
        self.scaled[name] = self.pick(1, 1, 1, 0.9, 1.2, 0.5, 2, 0.125) if self.scaled else 1
        return atom(name)

    def short(self) -> Index:
        """A few channels or taps, which the compiler may know."""
        if self.chance(0.35):
            return number(self.pick(3, 4, 5, 8, 16))
        name = _SIZES[len(self.scaled) + len(self.fixed)]
        self.fixed[name] = self.pick(6, 12, 16, 24, 32, 50, 64)
        return atom(name)

    def extent(self) -> Index:
        """Mostly a new long size, and sometimes a short one or the first again."""
        if self.scaled and self.chance(0.45):
            return self.short() if self.chance(0.5) else atom(_SIZES[0])
        return self.long()

    def array(self, *extents: Index, kind: str = "", is_temporary: bool = False) -> Array:
        count = len(self._arrays)
        name = chr(ord("A") + count % 8) + (str(count // 8) if count >= 8 else "")
        self._arrays.append(Array(name, kind or self.kind, extents or (number(1),), is_temporary))
        return self._arrays[-1]

    def operand(self, *extents: Index) -> Array:
        """One that is only read, and now and then is narrower than the results."""
        narrower = "float" if self.kind == "double" else "unsigned char"
        return self.array(*extents, kind=narrower if self.chance(0.08) else self.kind)

    def is_innermost(self, counters: Sequence[Index]) -> bool:
        return atom(self._loops[-1][0]) in counters

    def at(self, array: Array, *indices: Index) -> str:
        indices = indices or (number(0),)
        inner = self._loops[-1][0] if self._loops else ""
        is_column = any(inner in index.atoms for index in indices[:-1])
        self._pending += _COLUMN if is_column else _BYTE * BYTES[array.kind]
        if not (self._is_flat or array.is_temporary):
            return array.name + "".join(f"[{index_text(index)}]" for index in indices)
        text = index_text(indices[0])
        for extent, index in zip(array.extents[1:], indices[1:], strict=True):
            text = f"{_factor(text)} * {_factor(index_text(extent))} + {index_text(index)}"
        return f"{array.name}[{text.replace('+ -', '- ')}]"

    def set(self, target: str, value: str, op: str = "", is_chained: bool = False) -> None:
        """If `is_chained`, each iteration of the innermost loop waits for the one before."""
        self._written.add(target.partition("[")[0])
        self._lines.append(f"{'  ' * len(self._loops)}{target} {op}= {value};")
        slow = sum(value.count(word) for word in (" / ", "sqrt", " ? "))
        cost = max(self._pending, _LINK * is_chained) + 0.2 * slow
        if self._loops and not (self._loops[-1][2] - self._loops[-1][1]).terms:
            cost = _UNROLLED + 0.1 * slow
        self._costs.append((tuple(self._loops), cost))
        self._pending = 0.0

    def scalar(self, value: str) -> str:
        """Narrow integers are computed with as `unsigned`, so that nothing overflows."""
        self._scalars += 1
        name = f"s{self._scalars}"
        self.set(f"{self.kind if self.is_real else 'unsigned'} {name}", value)
        return name

    def real(self, value: float) -> str:
        return f"{float(value):.4}" + ("f" if self.kind == "float" else "")

    @contextmanager
    def loop(self, end: Index, start: Index | int = 0, is_down: bool = False) -> Iterator[Index]:
        is_time = end == atom(STEPS)
        name = "step" if is_time else _COUNTERS[sum(own != "step" for own, *_ in self._loops)]
        first, margin, head = number(0) + start, "  " * len(self._loops), len(self._lines)
        self.has_steps |= is_time
        self._lines.append(
            f"{margin}for (int {name} = {index_text(end - 1)}; {name} >= {index_text(first)}; "
            f"{name}--)"
            if is_down
            else f"{margin}for (int {name} = {index_text(first)}; {name} < {index_text(end)}; "
            f"{name}++)"
        )
        self._loops.append((name, first, end))
        yield atom(name)
        self._loops.pop()
        own = (line.removeprefix(margin + "  ") for line in self._lines[head + 1 :])
        if sum(line[0] not in " }" for line in own) > 1:
            self._lines[head] += " {"
            self._lines.append(margin + "}")

    @contextmanager
    def box(
        self, extents: Sequence[Index], margin: int = 0, disorder: float = 0.12
    ) -> Iterator[list[Index]]:
        """A loop for each extent. With the chance `disorder`, they are in any order."""
        axes = range(len(extents))
        with ExitStack() as stack:
            counters = {
                axis: stack.enter_context(self.loop(extents[axis] - margin, margin))
                for axis in (self.shuffled(axes) if self.chance(disorder) else axes)
            }
            yield [counters[axis] for axis in axes]

    def source(self, name: str) -> str:
        sizes = [*([STEPS] if self.has_steps else []), *self.scaled, *self.fixed]
        parameters = [f"int {size}" for size in sizes]
        parameters += (self._declaration(a) for a in self._arrays if not a.is_temporary)
        owned = [array for array in self._arrays if array.is_temporary]
        body = [
            *(f"{a.kind} *{a.name} = malloc(sizeof({a.kind}) * {_cells(a)});" for a in owned),
            *self._lines,
            *(f"free({array.name});" for array in owned),
        ]
        headers = {"math.h": any("sqrt" in line for line in body), "stdlib.h": bool(owned)}
        lines = [f"#include <{header}>" for header, is_used in headers.items() if is_used]
        lines.append(f"void {name}({', '.join(parameters)}) {{")
        return "\n".join([*lines, *(f"  {line}" for line in body), "}", ""])

    def _declaration(self, array: Array) -> str:
        first, *rest = [_cells(array)] if self._is_flat else map(index_text, array.extents)
        extents = [f"restrict {first}" if self._is_restricted else first, *rest]
        qualifier = "" if array.name in self._written else "const "
        return f"{qualifier}{array.kind} {array.name}{''.join(f'[{own}]' for own in extents)}"

    def bytes(self, sizes: Mapping[str, int]) -> float:
        return sum(BYTES[a.kind] * prod(_value(e, sizes) for e in a.extents) for a in self._arrays)

    def nanoseconds(self, sizes: Mapping[str, int]) -> float:
        """A guess, from a fixed table."""
        return sum(cost * prod(_trips(loops, sizes)) for loops, cost in self._costs)

    def runs_every_loop(self, sizes: Mapping[str, int]) -> bool:
        return all(trips >= 2 for loops, _ in self._costs for trips in _trips(loops, sizes))


def _trips(loops: Sequence[Span], sizes: Mapping[str, int]) -> Iterator[float]:
    """Of each loop, with the counters around it in the middle of their ranges."""
    values: dict[str, float] = dict(sizes)
    for name, start, end in loops:
        low, high = _value(start, values), _value(end, values)
        values[name] = (low + high) / 2
        yield high - low


def _value(index: Index, values: Mapping[str, float]) -> float:
    return sum(factor * prod(values[name] for name in names) for names, factor in index.all_terms)


def _factor(text: str) -> str:
    return f"({text})" if " + " in text or " - " in text else text


def _cells(array: Array) -> str:
    first, *rest = map(index_text, array.extents)
    return " * ".join(map(_factor, [first, *rest])) if rest else first
