"""How a pass tells a search which arguments are worth trying."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from math import prod
from typing import TypeVar

from polyloop.analysis.loops import is_innermost
from polyloop.nest import schedule
from polyloop.nest.model import Band, Nest

Arguments = tuple[Band | str | int, ...]
Function = TypeVar("Function", bound=Callable[..., Nest])

# In a drawn schedule, the passes of an earlier stage come first.
GROUPING, SHAPING, ORDERING, PACKING, TILING, JAMMING, UNROLLING, EMITTING = range(8)
# Only the innermost loops of a deep nest are worth moving, cutting or copying.
REACH = 4


def searched(
    candidates: Callable[[Nest], Iterable[Arguments]], stage: int, chance: float
) -> Callable[[Function], Function]:
    """`chance` is the share of drawn schedules that try the pass."""

    def mark(function: Function) -> Function:
        vars(function).update(candidates=candidates, stage=stage, chance=chance)
        return function

    return mark


def chains(nest: Nest) -> list[tuple[Band, ...]]:
    """The loops down to each innermost one, outermost first. Remainders are left out."""
    found = (tuple(b for b in p.bands if not b.unrolled) for p in schedule.main_parts(nest))
    return list(dict.fromkeys(chain for chain in found if chain and is_innermost(chain[-1])))


def plain_chains(nest: Nest) -> Iterator[tuple[Band, ...]]:
    """The innermost loops of the chains that are not yet tiled or unrolled."""
    for chain in chains(nest):
        if not any(band.tile for band in chain) and not any(schedule.bands(chain[-1].body)):
            yield chain[-REACH:]


def whole_nest(is_useful: Callable[[Nest], object]) -> Callable[[Nest], list[Arguments]]:
    """The candidates of a pass without arguments."""
    return lambda nest: [()] if is_useful(nest) else []


def factors(nest: Nest, inner: Band, most_copies: int) -> list[int]:
    """For unrolling around an innermost loop, so that its body stays within so many statements.

    isl is slow to generate copies inside the separate full tiles that `tile` makes.
    """
    found = schedule.inside(nest, inner)
    copies = [prod(band.copies for band in placement.bands) for placement in found]
    if any(step.name == "tile" for step in nest.recipe):
        return [2, 4] if max(copies) == 1 else []
    return [factor for factor in (2, 4, 8) if sum(copies) * factor <= most_copies]
