"""What a model of whole schedules sees."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from polyloop.cost.features import features
from polyloop.cost.order import Order


@dataclass(frozen=True, eq=False)
class Scheduled:
    """A nest under one schedule, or a part of one. The `orders` have the sizes and machine."""

    orders: tuple[Order, ...]

    @cached_property
    def features(self) -> Mapping[str, float]:
        """The same keys as `Nest.features`."""
        return features(self.orders)
