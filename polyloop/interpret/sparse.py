"""Memory for runs of billions of steps. It starts as zeros, but for a few tracked cells."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from polyloop.interpret.memory import Address, Byte, Contents, Memory, Sight

Cell = tuple[Address, int]
"""With its size."""

_SMALL_OBJECT = 4096


class State(NamedTuple):
    """What has been `stored` in tracked bytes. In an `open` object, the others are not known."""

    stored: Mapping[Address, Byte]
    open: frozenset[str]


class SparseMemory(Memory):
    """Objects that are known to be small are tracked whole.

    `log` has each access. It also has its place: its address if it is tracked, and otherwise
    between which tracked bytes it falls. Accesses in one place have the same effect.
    """

    def __init__(self, contents: Contents, layout: str, width: int, cells: Collection[Cell]):
        super().__init__(contents, layout, width)
        offsets = defaultdict[str, set[int]](set)
        for (name, start), size in cells:
            offsets[name].update(range(start, start + size))
        self._tracked = {name: sorted(own) for name, own in offsets.items()}
        self.state = State({}, frozenset())
        self.log: list[tuple[Cell, Hashable]] = []

    def _tracked_bytes(self, at: Address, size: int) -> int:
        name, offsets = at[0], self._tracked.get(at[0], ())
        gap = bisect_left(offsets, at[1])
        is_small = self.sizes.get(name, _SMALL_OBJECT + 1) <= _SMALL_OBJECT
        count = size if is_small else bisect_left(offsets, at[1] + size) - gap
        self.log.append(((at, size), at if count else (name, "gap", gap)))
        return count

    def read(self, at: Address, size: int, kind: str = "i32", is_size: bool = False) -> list[Byte]:
        count, (name, start) = self._tracked_bytes(at, size), at
        if count == size:
            initial = enumerate(super().read(at, size, kind, is_size), start)
            return [self.state.stored.get((name, offset), byte) for offset, byte in initial]
        return [None if count or name in self.state.open else self.blank.get(name, 0)] * size

    def write(self, at: Address, data: Sequence[Byte], is_seen: bool = True) -> None:
        if not is_seen:
            super().write(at, data, is_seen)
            return
        count, (name, start), (stored, opened) = self._tracked_bytes(at, len(data)), at, self.state
        is_whole = count == len(data)
        if count:
            new = {(name, start + k): byte if is_whole else None for k, byte in enumerate(data)}
            stored = {**stored, **new}
        if not is_whole and name not in opened and any(byte != 0 for byte in data):
            opened |= {name}
        self.state = State(stored, opened)

    def widen(self, earlier: State) -> None:
        """Forget the bytes that have changed since, so that the state covers both."""
        stored = {
            at: byte if earlier.stored.get(at) == byte else None
            for at, byte in self.state.stored.items()
        }
        self.state = State(stored, self.state.open)

    def sight(self, moment: str, values: Iterable[Any]) -> Sight:
        for at, byte in self.state.stored.items():
            super().write(at, [byte])
        return super().sight(moment, values)
