"""What a decision may depend on, besides the nest."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from polyloop.cost.loading import load_model
from polyloop.cost.models import Model
from polyloop.cost.order import Order, orders
from polyloop.cost.search_limits import SearchLimits
from polyloop.locality.machine import Machine
from polyloop.nest.budget import tick
from polyloop.nest.model import Nest
from polyloop.nest.schedule import Placement
from polyloop.plugins import Face


@dataclass(frozen=True)
class Setting:
    """`sizes` are typical parameter values. `parallel` is the user's permission to use threads.

    `strategy` is a name or a function, if the user chose one.
    """

    model: Model
    machine: Machine
    sizes: Mapping[str, int] = field(default_factory=dict)
    parallel: bool = False
    limits: SearchLimits = SearchLimits()  # noqa: RUF009 (it is frozen)
    strategy: object = None
    face: Face | None = None

    def view(self, nest: Nest, placement: Placement) -> Order:
        return Order(nest, placement, self.machine, self.sizes)

    def orders(self, nest: Nest) -> list[Order]:
        return orders(nest, self.machine, self.sizes)

    def cost(self, nest: Nest) -> float:
        tick()
        return self.model.cost(self.orders(nest)).total

    def cycles(self, order: Order) -> float:
        """For thresholds in time, which a cost in any other unit cannot be held against."""
        return self._clock.score(order).total

    @cached_property
    def _clock(self) -> Model:
        return load_model()
