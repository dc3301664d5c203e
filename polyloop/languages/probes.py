"""Probes record how each condition of a running program comes out. This is what they are."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

READING = np.dtype(
    [("outcomes", "?", 2), ("kind", "u1"), ("left", "i8"), ("right", "i8"), ("gap", "u8")],
    align=True,
)
"""What one probe saw in one run: `struct probe` of `harness.c`."""

INTEGERS, REALS = 1, 2

SHORT_MAX = (1 << 15) - 1
TYPE_LIMITS = {"short": SHORT_MAX, "i16": SHORT_MAX}
"""Types whose limit counts among the constants of the code that names them."""

Edge = tuple[int, bool]
"""A probe's number, and an outcome."""


@dataclass(frozen=True)
class Probe:
    """`text` is the condition. It is empty where other probes say the same, or nothing can vary.

    It is `new` if it lies in code that the first version does not have.
    """

    function: str
    line: int
    text: str
    new: bool


@dataclass(frozen=True)
class Rewrite:
    """Rewritten loops, which have run once any of the edges has been taken."""

    function: str
    line: int
    edges: tuple[Edge, ...]


@dataclass
class Probed:
    """A program's text with probes in it.

    `constants` are the numbers in each function. `pieces` stand for its functions and loops, so
    that what is new in another version can be told.
    """

    text: str = ""
    probes: list[Probe] = field(default_factory=list)
    rewrites: list[Rewrite] = field(default_factory=list)
    constants: dict[str, list[int | float]] = field(default_factory=dict)
    pieces: set[Hashable] = field(default_factory=set)

    def add(self, probe: Probe) -> int:
        self.probes.append(probe)
        return len(self.probes) - 1
