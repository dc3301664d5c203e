"""What the cost models know about a computer."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path

from polyloop.errors import InputError

_MOST_LINES = 1 << 26


@dataclass(frozen=True)
class Cache:
    """One level of data cache."""

    name: str
    bytes: int
    ways: int


@dataclass(frozen=True)
class Machine:
    """The fields are the TOML file's keys. `cache` and `tlb_entries` list levels, nearest first."""

    line_bytes: int
    vector_bytes: int
    cache: tuple[Cache, ...]
    vector_registers: int = 16
    tlb_entries: tuple[int, ...] = (64, 2048)
    page_bytes: int = 4096
    # Stored studies are found by a digest of the repr, which fields of later releases stay out of.
    thread_start_cycles: int = field(default=5000, repr=False)

    def __post_init__(self) -> None:
        for key in ("line_bytes", "vector_bytes", "page_bytes"):
            if (value := getattr(self, key)) < 1 or value.bit_count() != 1:
                raise InputError(f"{key} is {value}, but must be a power of two")
        if min(self.vector_registers, *self.tlb_entries, 1) < 1:
            raise InputError("vector_registers and tlb_entries must be at least 1")
        if self.thread_start_cycles < 0:
            raise InputError("thread_start_cycles must not be negative")
        names = [level.name for level in self.cache]
        if not names or len(set(names)) < len(names):
            raise InputError("there must be at least one [[cache]], each with a name of its own")
        for level in self.cache:
            if min(level.bytes, level.ways) < 1 or level.bytes % (level.ways * self.line_bytes):
                raise InputError(
                    f"cache {level.name} has {level.bytes} bytes, which is not a positive multiple"
                    f" of {level.ways} ways of {self.line_bytes}-byte lines"
                )
            if level.bytes > _MOST_LINES * self.line_bytes:
                raise InputError(f"cache {level.name} is over the limit of {_MOST_LINES} lines")
        if list(self.cache) != sorted(self.cache, key=lambda level: level.bytes):
            raise InputError("the caches must be listed from the smallest to the largest")


def load(path: str | os.PathLike[str]) -> Machine:
    """Read a machine description in TOML."""
    from polyloop.settings import read_settings

    return read_settings(Path(path), Machine)
