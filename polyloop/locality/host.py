"""The machine that is meant where the user names none."""

from __future__ import annotations

import mmap
import os
import platform
import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from polyloop.errors import InputError
from polyloop.locality.machine import Cache, Machine, load

VARIABLE = "POLYLOOP_MACHINE"
"""The environment variable that names a description to use in place of this computer's."""

_TYPICAL = {1: (32 << 10, 8), 2: (1 << 20, 8), 3: (32 << 20, 16)}
_TYPICAL_ARM = {1: (64 << 10, 4), 2: (1 << 20, 8), 3: (32 << 20, 16)}
_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20}


@dataclass(frozen=True)
class Observed:
    """What an operating system tells. `levels` gives bytes and ways, and 0 stands for unknown."""

    levels: Mapping[int, tuple[int, int]]
    line_bytes: int = 0
    features: frozenset[str] = frozenset()
    scalable_bytes: int = 0


def host() -> Machine:
    """The machine that `POLYLOOP_MACHINE` describes, or else this computer."""
    if not (path := os.environ.get(VARIABLE)):
        return _this_computer()
    try:
        return load(path)
    except InputError as error:
        raise InputError(f"{error}\n  note: {VARIABLE} names this file") from None


@cache
def _this_computer() -> Machine:
    observed = on_macos(_sysctl()) if platform.system() == "Darwin" else on_linux(Path("/"))
    return completed(observed, platform.machine(), mmap.PAGESIZE)


def completed(observed: Observed, architecture: str, page_bytes: int) -> Machine:
    """The machine, with what is typical of the architecture for all that was not told."""
    is_arm = architecture.lower().startswith(("aarch64", "arm"))
    typical = _TYPICAL_ARM if is_arm else _TYPICAL
    # gcc and clang prefer 32-byte vectors on most x86 processors that have wider ones.
    vector_bytes = 32 if "avx" in observed.features else 16
    if "sve" in observed.features and observed.scalable_bytes.bit_count() == 1:
        vector_bytes = observed.scalable_bytes
    registers = 32 if "avx512vl" in observed.features or (is_arm and "64" in architecture) else 16
    line_bytes = observed.line_bytes if observed.line_bytes.bit_count() == 1 else 64
    caches: list[Cache] = []
    for level, (size, ways) in sorted({1: (0, 0), **(observed.levels or typical)}.items()):
        usual_size, usual_ways = typical.get(level, (0, 16))
        size, ways = size or usual_size, ways or usual_ways
        size -= size % (ways * line_bytes)
        # A level that is no larger than the one before it saves no miss in an LRU model.
        if size > (caches[-1].bytes if caches else 0):
            caches.append(Cache(f"L{level}", size, ways))
    return Machine(line_bytes, vector_bytes, tuple(caches), registers, page_bytes=page_bytes)


def on_linux(root: Path) -> Observed:
    """Firmware on Arm often lists the caches without their sizes, or not at all."""
    levels, line_bytes = {}, 0
    for index in sorted((root / "sys/devices/system/cpu/cpu0/cache").glob("index*")):
        level, size, ways, line = (
            _number(_text(index / name))
            for name in ("level", "size", "ways_of_associativity", "coherency_line_size")
        )
        if level and _text(index / "type") != "Instruction":
            levels[level], line_bytes = (size, ways), line_bytes or line
    features = frozenset(_text(root / "proc/cpuinfo").split())
    scalable_bytes = _number(_text(root / "proc/sys/abi/sve_default_vector_length"))
    return Observed(levels, line_bytes, features, scalable_bytes)


def on_macos(sysctl: str) -> Observed:
    """From the output of `sysctl hw`. `perflevel0` is the fastest kind of core."""
    told = {key: int(value) for key, value in re.findall(r"(?m)^hw\.(\S+): (\d+)$", sysctl)}
    levels = {
        level: (size, 0)
        for level, key in enumerate(("l1dcachesize", "l2cachesize", "l3cachesize"), 1)
        if (size := told.get(f"perflevel0.{key}") or told.get(key))
    }
    names = {"avx": "optional.avx1_0", "avx512vl": "optional.avx512vl"}
    features = frozenset(feature for feature, key in names.items() if told.get(key))
    return Observed(levels, told.get("cachelinesize", 0), features)


def _sysctl() -> str:
    try:
        command = ["/usr/sbin/sysctl", "hw"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout
    except OSError:
        return ""


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def _number(text: str) -> int:
    found = re.fullmatch(r"(\d+)([KM]?)", text)
    return int(found[1]) * _UNITS[found[2]] if found else 0
