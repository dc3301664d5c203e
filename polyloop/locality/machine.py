"""What the cost models know about a computer."""

from __future__ import annotations

import os
import platform
from dataclasses import dataclass
from functools import cache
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

    def __post_init__(self) -> None:
        for key in ("line_bytes", "vector_bytes", "page_bytes"):
            if (value := getattr(self, key)) < 1 or value.bit_count() != 1:
                raise InputError(f"{key} is {value}, but must be a power of two")
        if min(self.vector_registers, *self.tlb_entries, 1) < 1:
            raise InputError("vector_registers and tlb_entries must be at least 1")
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


GENERIC = Machine(
    64, 32, (Cache("L1", 32 << 10, 8), Cache("L2", 1 << 20, 8), Cache("L3", 32 << 20, 16))
)
"""Stands in for a host that does not describe its caches."""


def load(path: str | os.PathLike[str]) -> Machine:
    """Read a machine description in TOML."""
    from polyloop.settings import read_settings

    return read_settings(Path(path), Machine)


@cache
def host() -> Machine:
    """This computer as Linux describes it, or else `GENERIC`."""
    try:
        line_bytes, levels = _host_caches(Path("/sys/devices/system/cpu/cpu0/cache"))
        features = Path("/proc/cpuinfo").read_text().split()
        # gcc and clang prefer 32-byte vectors on most processors that have wider ones.
        vector_bytes = 32 if "avx" in features else 16
        registers = 32 if "avx512vl" in features or platform.machine() == "aarch64" else 16
        return Machine(line_bytes, vector_bytes, levels, registers)
    except (OSError, ValueError, InputError):
        return GENERIC


def _host_caches(folder: Path) -> tuple[int, tuple[Cache, ...]]:
    line_bytes, levels = 0, []
    for index in sorted(folder.glob("index*")):
        kind, level, size, ways, line = (
            (index / name).read_text().strip()
            for name in ("type", "level", "size", "ways_of_associativity", "coherency_line_size")
        )
        if kind != "Instruction":
            line_bytes = line_bytes or int(line)
            levels.append(Cache(f"L{level}", int(size.removesuffix("K")) << 10, int(ways)))
    return line_bytes, tuple(levels)
