"""What a decision may depend on, besides the nest."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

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

    `strategy` is a name or a function, if the user chose one. With `rival_sizes`, a nest's cost is
    the mean of that at `sizes` and the weighted one at those.
    """

    model: Model
    machine: Machine
    sizes: Mapping[str, int] = field(default_factory=dict)
    parallel: bool = False
    limits: SearchLimits = SearchLimits()  # noqa: RUF009 (it is frozen)
    strategy: object = None
    face: Face | None = None
    rival_sizes: Mapping[str, int] | None = None
    rival_weight: float = 1.0
    watcher: Callable[[Any], None] | None = None
    """It is shown each draft that is offered to the default search."""

    def view(self, nest: Nest, placement: Placement) -> Order:
        return Order(nest, placement, self.machine, self.sizes)

    def orders(self, nest: Nest) -> list[Order]:
        return orders(nest, self.machine, self.sizes)

    def cost(self, nest: Nest) -> float:
        tick()
        total = self.model.cost(self.orders(nest)).total
        if self.rival_sizes is None:
            return total
        rival = self.model.cost(orders(nest, self.machine, self.rival_sizes)).total
        return (total + self.rival_weight * rival) / 2

    def cost_in_cache(self, nest: Nest) -> float:
        """At `sizes` alone, and as if no access missed."""
        tick()
        return self.model.cost([order.in_cache() for order in self.orders(nest)]).total

    def cycles(self, order: Order) -> float:
        """For thresholds in time, which a cost in any other unit cannot be held against."""
        return self._clock.score(order).total

    @cached_property
    def _clock(self) -> Model:
        return load_model()
