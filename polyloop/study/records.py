"""What measuring yields. A record is complete or absent, and is found again by its key."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Status = Literal[
    "ok", "refused", "different", "inconclusive", "build-failed", "failed", "timeout", "no-input"
]


@dataclass(frozen=True)
class Checked:
    """The outcome of verifying a variant against its source."""

    key: str
    status: Status
    message: str


@dataclass(frozen=True)
class Simulated:
    key: str
    status: Status
    message: str
    misses: Mapping[str, int]


@dataclass(frozen=True)
class Timed:
    """One executable's samples. There are none unless the status is `ok`."""

    key: str
    command: str
    version: str
    status: Status
    message: str = ""
    seconds: tuple[float, ...] = ()


@dataclass(frozen=True)
class Batch:
    """Executables that took turns on one host. Times compare only within a batch."""

    id: str
    setting: str
    host: str
    cpu: str
    data: str
    timed: tuple[Timed, ...]


Record = Checked | Simulated | Batch
