"""The other orders of the loops around one leaf, each built and checked at most once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations, permutations

from polyloop import limits
from polyloop.analysis.loops import is_innermost
from polyloop.cost.order import Order
from polyloop.errors import Refused, Unknown
from polyloop.nest import schedule
from polyloop.nest.budget import OverBudget, tick
from polyloop.nest.model import Band, Leaf, Nest
from polyloop.nest.schedule import Placement
from polyloop.transform.interchange import permute
from polyloop.transform.names import locate

Permutation = tuple[int, ...]
"""The loops' present depths, in their new order."""


@dataclass(frozen=True, eq=False)
class Permutations:
    nest: Nest
    placement: Placement
    view_of: Callable[[Nest, Placement], Order] | None = None
    _checked: dict[Permutation, Nest | Refused] = field(default_factory=dict)
    _views: dict[Permutation, Order] = field(default_factory=dict)

    @property
    def present(self) -> Permutation:
        return tuple(range(len(self.placement.bands)))

    @property
    def movable(self) -> list[int]:
        """The depths of the loops that are emitted as loops."""
        return [at for at, band in enumerate(self.placement.bands) if not band.unrolled]

    def every(self, innermost: int) -> Iterator[Permutation]:
        """All orders of that many innermost loops, those that take fewer swaps first."""
        depths = self.movable[-innermost:]
        for moved in sorted(permutations(depths), key=_swaps):
            tick()
            chosen = dict(zip(depths, moved, strict=True))
            yield tuple(chosen.get(at, at) for at in self.present)

    def names(self, order: Permutation) -> tuple[str, ...]:
        bands = (self.placement.bands[at] for at in order)
        return tuple(band.counter.name for band in bands if not band.unrolled)

    def checked(self, order: Permutation) -> Nest | Refused:
        if order not in self._checked:
            try:
                self._checked[order] = permute(self.nest, self.placement, order)
            except OverBudget:
                raise
            except Refused as refusal:
                self._checked[order] = refusal
        return self._checked[order]

    def refusal(self, order: Permutation) -> Refused | None:
        result = self.checked(order)
        return result if isinstance(result, Refused) else None

    def imagined(self, order: Permutation) -> Nest:
        """The nest in that order, legal or not. It is for models to look at, never to emit."""
        if isinstance(result := self.checked(order), Nest):
            return result
        moved = [at for at, depth in enumerate(order) if at != depth]
        top, bottom, bands = moved[0], moved[-1] + 1, self.placement.bands
        body = bands[bottom - 1].body
        inner = set(schedule.leaves(body))
        others = schedule.map_leaves((bands[top],), lambda leaf: () if leaf in inner else (leaf,))
        for depth in reversed(order[top:bottom]):
            body = (replace(bands[depth], body=body),)
        tree = schedule.replaced(self.nest.schedule, bands[top], (*others, *body))
        return replace(self.nest, schedule=tree)

    def view(self, order: Permutation) -> Order:
        if order not in self._views:
            leaf = self.placement.leaf
            nest = next(
                part
                for part in parts(self.imagined(order))
                if leaf in schedule.leaves(part.schedule)
            )
            assert self.view_of
            self._views[order] = self.view_of(nest, locate(nest, leaf))
        return self._views[order]


def parts(nest: Nest) -> list[Nest]:
    """Each outermost loop by itself, which is how it would be read back from emitted code."""
    return [replace(nest, schedule=(top,)) for top in nest.schedule if isinstance(top, Band)]


def innermost_leaves(nest: Nest) -> list[Leaf]:
    """One leaf in each innermost loop, deepest first."""
    found: dict[Band, Leaf] = {}
    for placement in sorted(schedule.placements(nest), key=lambda placement: -len(placement.order)):
        for band in filter(is_innermost, placement.bands):
            found.setdefault(band, placement.leaf)
    return list(found.values())


def layout(nest: Nest) -> tuple[object, ...]:
    """Equal for two versions of a nest that have the same statements in the same loops."""
    return tuple((p.leaf, p.path, *(b.counter for b in p.bands)) for p in schedule.placements(nest))


def _swaps(order: Permutation) -> int:
    return sum(first > second for first, second in combinations(order, 2))


def legal_orders(nest: Nest, most: int = limits.RANKED_DEPTH) -> dict[tuple[str, ...], Nest]:
    """The nest in each legal order of its deepest statement's loops."""
    if (placement := schedule.deepest(nest)) is None:
        return {}
    if (depth := len(placement.order)) > most:
        raise Unknown(f"{depth} loops have too many orders; the limit is {most} loops")
    choices = Permutations(nest, placement)
    found = {choices.names(order): choices.checked(order) for order in choices.every(depth)}
    return {names: result for names, result in found.items() if isinstance(result, Nest)}
