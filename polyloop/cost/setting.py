"""What a decision may depend on, besides the nest."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from polyloop.cost.models import Model
    from polyloop.locality.machine import Machine


@dataclass(frozen=True)
class Setting:
    """`sizes` are typical parameter values. `parallel` is the user's permission to use threads."""

    model: Model
    machine: Machine
    sizes: Mapping[str, int] = field(default_factory=dict)
    parallel: bool = False
