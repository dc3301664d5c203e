"""How a pass tells a search which arguments are worth trying."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from math import inf, prod
from typing import TypeVar

import islpy as isl

from polyloop.analysis.loops import is_innermost
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Counter, Nest, Statement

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


def sketched_by(sketch: Callable[..., Nest]) -> Callable[[Function], Function]:
    """`sketch` takes bands for loops, and quickly gives roughly the pass's result, unchecked."""

    def mark(function: Function) -> Function:
        vars(function).update(sketch=sketch)
        return function

    return mark


def chains(nest: Nest) -> list[tuple[Band, ...]]:
    """The loops down to each innermost one. Remainders and packing are left out."""
    own = (p for p in schedule.main_parts(nest) if p.statement.origin.line or not nest.buffers)
    found = (tuple(b for b in p.bands if not b.unrolled) for p in own)
    return list(dict.fromkeys(chain for chain in found if chain and is_innermost(chain[-1])))


def plain_chains(nest: Nest) -> Iterator[tuple[Band, ...]]:
    """The innermost loops of the chains that are not yet tiled or unrolled."""
    for chain in chains(nest):
        if not any(band.tile for band in chain) and not any(schedule.bands(chain[-1].body)):
            yield chain[-REACH:]


def whole_nest(is_useful: Callable[[Nest], object]) -> Callable[[Nest], list[Arguments]]:
    """The candidates of a pass without arguments."""
    return lambda nest: [()] if is_useful(nest) else []


def extent(nest: Nest, band: Band) -> float:
    """How far the loop's index can range. A tile must be smaller to cut anything."""
    placement = schedule.inside(nest, band)[0]
    where = placement.statement.domain.intersect_params(sets.in_this_build(nest))
    low, high = sets.value_range(band.index[placement.statement.name], where)
    return inf if low is None or high is None else (high - low) // abs(band.counter.step) + 1


def trip_count(nest: Nest, counter: Counter) -> isl.PwAff | None:
    """About how many values a counter of the source takes, as one formula in the parameters.

    Where statements differ, as the parts of a split one do, it is the formula with most of those.
    """
    own = sorted(
        (s for s in nest.statements if counter in s.counters), key=lambda s: -len(s.counters)
    )
    later = [parameter.name for parameter in nest.parameters if parameter.is_found]
    found = (_trip_count(statement, counter, later) for statement in own)
    return max((f for f in found if f is not None), key=lambda f: len(sets.names(f)), default=None)


def _trip_count(statement: Statement, counter: Counter, unknown: list[str]) -> isl.PwAff | None:
    at = statement.counters.index(counter)
    values = statement.domain.apply(sets.dimension(statement.domain, at).as_map())
    values = sets.projected(values, unknown)
    values = isl.Set.from_basic_set(values.remove_divs().simple_hull())
    if not values.is_bounded() or values.is_empty():
        return None
    span = sets.coalesced(values.dim_max(0).sub(values.dim_min(0)))
    pieces = [isl.PwAff.from_aff(aff.floor()) for _, aff in span.get_pieces()]
    formula = max(pieces, key=lambda piece: len(sets.names(piece)))
    formula = formula.insert_domain(sets.EVERYWHERE.get_space())
    return sets.shifted(sets.floor_divided(formula, abs(counter.step)), 1)


def factors(nest: Nest, inner: Band, most_copies: int) -> list[int]:
    """For unrolling around an innermost loop, so that its body stays within so many statements.

    isl is slow to generate copies in loops that are no plain box, and in the separate full tiles
    that `tile` makes.
    """
    found = schedule.inside(nest, inner)
    copies = [prod(band.copies for band in placement.bands) for placement in found]
    passes = {step.name for step in nest.recipe}
    is_box = "skew" not in passes and all(_is_box(p.statement.domain) for p in found)
    if "tile" in passes:
        return [2, 4] if max(copies) == 1 and is_box else []
    most = most_copies if is_box else most_copies // 2
    is_first = max(copies) == 1
    return [
        n
        for n in (2, 4, 8)
        if sum(copies) * n <= most and (is_box or is_first or max(copies) * n <= 8)
    ]


def _is_box(domain: isl.Set) -> bool:
    """Whether each counter starts at 0, and ends regardless of the others."""
    rank = domain.dim(sets.SET)
    lines = (
        domain.eliminate(sets.SET, at + 1, rank - at - 1).eliminate(sets.SET, 0, at)
        for at in range(rank)
    )
    box = reduce(isl.Set.intersect, lines, isl.Set.universe(domain.get_space()))
    origin = reduce(lambda where, at: where.fix_val(sets.SET, at, sets.val(0)), range(rank), domain)
    return box.is_subset(domain) and domain.params().is_subset(origin.params())
