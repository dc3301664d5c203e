"""Asking the model, and counting the work of a search."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from math import inf

from polyloop.cost.order import Order
from polyloop.cost.setting import Setting
from polyloop.locality.sizes import is_possible, out_of_cache, resolve
from polyloop.nest import schedule
from polyloop.nest.model import Nest
from polyloop.passes.draft import Draft
from polyloop.passes.offers import offered
from polyloop.search.scorer import Rounded

# From this length on, rows that are a power of two long compete for the sets of a cache.
_ROUND = 1024
# With each size raised to this power, an array of four million cells has forty thousand.
_INTO_CACHE = 0.7


def at_large_sizes(nest: Nest, setting: Setting) -> Setting:
    """Sizes that nothing tells are also taken to be a power of two, where rows compete for sets."""
    large = replace(setting, sizes=out_of_cache(nest, setting.sizes))
    guessed = large.sizes.keys() - setting.sizes.keys()
    powers = {name: max(_ROUND, 1 << large.sizes[name].bit_length()) for name in sorted(guessed)}
    rival = replace(setting, sizes={**setting.sizes, **powers})
    if not guessed or not (cost := rival.cost(nest)):
        return large
    return replace(large, rival_sizes=rival.sizes, rival_weight=abs(large.cost(nest) / cost))


def at_small_sizes(nest: Nest, setting: Setting) -> Setting | None:
    """With the sizes that nothing tells chosen so that the arrays fit the caches. None if none."""
    large = out_of_cache(nest, setting.sizes)
    guessed = {n: round(large[n] ** _INTO_CACHE) for n in large if n not in setting.sizes}
    sizes = {**setting.sizes, **guessed}
    values = {name: size.value for name, size in resolve(nest, sizes).items()}
    return replace(setting, sizes=sizes) if guessed and is_possible(nest, values) else None


def ratio(before: float, after: float) -> float:
    """`before / after`, in a form that also holds for costs below zero."""
    return 1 + (before - after) / (abs(after) or abs(before) or 1)


class Judge:
    """The costs of the forms of one nest, each computed once.

    Each draft that is offered takes one unit of `left` for each statement in it. When none is
    left, no more are offered. So a search ends at the same point on any computer.
    """

    def __init__(self, source: Nest, setting: Setting) -> None:
        self.source, self.setting, self.left = source, setting, setting.limits.work
        self.stopped = ""
        """Why the search ended early, if it did."""
        self._in_vectors: list[tuple[Draft, Draft]] = []
        self._costs: dict[object, float] = {}

    def cost(self, nest: Nest) -> float:
        if (key := (nest.schedule, nest.statements)) not in self._costs:
            self._costs[key] = self.setting.cost(nest)
        return self._costs[key]

    def floor(self, nest: Nest) -> float:
        """About the cost if no access missed, which no tiles or outer order can beat."""
        if (key := (nest.schedule, nest.statements, "floor")) not in self._costs:
            scale = self._floor_scale
            self._costs[key] = scale * self.setting.cost_in_cache(nest) if scale else -inf
        return self._costs[key]

    def closer_floor(self, nest: Nest) -> float:
        """The same with the misses at the typical sizes, which are half of what `cost` needs."""
        if not self._floor_scale or self.setting.rival_sizes is None:
            return self.cost(nest)
        in_cache = self.floor(nest) / self._floor_scale
        return self.floor(nest) + (self.at(nest, self.setting.sizes) - in_cache) / 2

    @cached_property
    def _floor_scale(self) -> float:
        """What the rival sizes do to a cost in the cache. 0 if the model does not mind misses."""
        setting, in_cache = self.setting, self.setting.cost_in_cache(self.source)
        if not 0 < in_cache < self.at(self.source, setting.sizes):
            return 0.0
        rival = replace(setting, sizes=setting.rival_sizes or setting.sizes)
        return (1 + setting.rival_weight * rival.cost_in_cache(self.source) / in_cache) / 2

    def at(self, nest: Nest, sizes: Mapping[str, int]) -> float:
        """The cost at these sizes alone."""
        return replace(self.setting, sizes=sizes, rival_sizes=None).cost(nest)

    def gain(self, form: Nest, sizes: Mapping[str, int]) -> float:
        """How many times as much the source costs at these sizes."""
        return ratio(self.at(self.source, sizes), self.at(form, sizes))

    def stated_sizes(self, form: Nest) -> Mapping[str, int]:
        """The typical ones, unless the form gains only where rows compete for sets."""
        sizes, rival = self.setting.sizes, self.setting.rival_sizes
        if rival is None or self.gain(form, sizes) * (1 - self.setting.limits.min_gain) >= 1:
            return sizes
        return max(sizes, rival, key=lambda own: Rounded(self.gain(form, own)))

    @cached_property
    def least_saving(self) -> float:
        """The limit `min-cycles`, in the model's unit."""
        cycles = sum(map(self.setting.cycles, self.setting.orders(self.source)))
        return self.setting.limits.min_cycles * abs(self.cost(self.source)) / (cycles or 1)

    def has_hidden_gain(self) -> bool:
        """Whether vectors were offered that would pay if the loop did not wait for memory."""
        share = 1 - self.setting.limits.min_gain

        def in_cache(order: Order) -> float:
            return self.setting.model.score(order.in_cache()).total

        return any(
            Rounded(in_cache(draft.order)) < share * in_cache(before.order)
            for before, draft in self._in_vectors
        )

    def offers(self, stage: int, drafts: Iterable[Draft]) -> list[Draft]:
        return list(dict.fromkeys(self._offers(stage, drafts)))

    def _offers(self, stage: int, drafts: Iterable[Draft]) -> Iterator[Draft]:
        for draft in drafts:
            for found in offered(stage, draft) if self.left > 0 else ():
                if self.setting.watcher:
                    self.setting.watcher(found)
                if found.statement and not draft.moves and set(found.moves) == {"vectorize"}:
                    self._in_vectors.append((draft, found))
                yield found
                self.left -= len(list(schedule.leaves(found.start.schedule)))
                if self.left <= 0:
                    break
            if self.left <= 0:
                self.stopped = f"the search went over its budget of work={self.setting.limits.work}"
