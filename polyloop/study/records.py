"""What measuring yields. A record is complete or absent, and is found again by its key."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from polyloop.measure.field import Label

Numbers = dict[str, float]
"""A schedule's features, costs and terms, under the names of their columns."""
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


@dataclass(frozen=True)
class Labelled:
    """A kernel's schedules under one compiler, or the `problem` for which it has none.

    `origins` says for each recipe where it is from. For each size, `labels` has those of the source
    and its control, and then of the recipes. `spent` has the processor seconds of each stage.
    """

    key: str
    host: str
    cpu: str
    command: str
    version: str
    problem: str = ""
    is_verified: bool = False
    origins: Mapping[str, str] = field(default_factory=dict)
    labels: Mapping[str, list[Label]] = field(default_factory=dict)
    numbers: Mapping[str, Mapping[str, Numbers]] = field(default_factory=dict)
    spent: Mapping[str, float] = field(default_factory=dict)


Record = Checked | Simulated | Batch | Labelled
