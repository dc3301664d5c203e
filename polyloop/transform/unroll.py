"""Unrolling, as strip-mining in the schedule."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import prod

import islpy as isl

from polyloop import limits
from polyloop.errors import InputError, Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Leaf, Nest, Tree
from polyloop.transform import names
from polyloop.transform.checked import pinned, remarked, rescheduled

REMAINDERS = ("epilogue", "prologue")


class TooLarge(InputError):
    """Unrolling would pass the limit on code size."""


def unroll(nest: Nest, loop: str, factor: int | None = None, remainder: str = "epilogue") -> Nest:
    """Run `factor` iterations in each turn of a loop, or without a factor, all of them.

        for j in 0..n: S(j)   ->   for j in 0..n-3 by 4: S(j); S(j+1); S(j+2); S(j+3)
                                   for j in n-n%4..n: S(j)

    The iterations that fill no turn run afterwards, or with `prologue`, first.
    """
    check_arguments(factor, remainder)
    return names.each_named(nest, loop, partial(unroll_band, factor=factor, remainder=remainder))


def check_arguments(factor: int | None, remainder: str) -> None:
    if factor is not None and factor < 1:
        raise InputError(f"cannot unroll by {factor}: the factor must be at least 1")
    if remainder not in REMAINDERS:
        raise InputError(f"the remainder goes into an epilogue or a prologue, not into {remainder}")


def unroll_band(nest: Nest, band: Band, factor: int | None, remainder: str = "epilogue") -> Nest:
    name, trips = band.counter.name, most_trips(nest, band)
    if factor == 1:
        return remarked(
            nest, "unroll", "NotUnrolled", f"a factor of 1 leaves {name} as it is", applied=False
        )
    if trips is not None and (factor is None or factor >= trips):
        check_size(nest, band, trips)
        if most_trips(nest, band, in_any_build=True) != trips:
            nest = pinned(nest, sets.names(schedule.span(nest, band)))
        tree = schedule.replaced(nest.schedule, band, (replace(band, unrolled=True, copies=trips),))
        result = rescheduled(nest, tree, f"unroll {name}")
        return remarked(
            result, "unroll", "FullyUnrolled", f"unrolled all {trips} iterations of {name}"
        )
    if factor is None:
        raise Unknown(
            f"cannot unroll {name} fully, as its trip count is no constant; give a factor"
        )
    tree = strip_mined(
        nest, band, factor, remainder, lambda point, body: (replace(point, body=body),)
    )
    result = rescheduled(nest, schedule.replaced(nest.schedule, band, tree), f"unroll {name}")
    rest = (
        f"with the remainder as {'an' if remainder == 'epilogue' else 'a'} {remainder}"
        if len(tree) > 1
        else "with no remainder"
    )
    return remarked(result, "unroll", "PartialUnrolled", f"unrolled {name} by {factor}, {rest}")


def _stride(indices: isl.Map) -> int:
    return max(1, int(indices.get_range_stride_info(0).get_stride().to_python()))


def most_trips(nest: Nest, band: Band, in_any_build: bool = False) -> int | None:
    """The loop's largest trip count, unless a run-time value bounds it."""
    known = sets.known_values(nest)
    fixed = {n: v for n, v in known.items() if not in_any_build or n in nest.assumptions.pinned}
    indices = sets.specialised(schedule.span(nest, band), fixed)
    if indices.is_empty():
        return 1
    widest = sets.bound(indices.reverse().apply_range(indices).deltas(), largest=True)
    return None if widest is None else widest // _stride(indices) + 1


def check_size(nest: Nest, band: Band, factor: int) -> None:
    copies = sum(
        prod(b.copies for b in placement.bands) * (factor if band in placement.bands else 1)
        for placement in schedule.placements(nest)
    )
    if copies > limits.UNROLLED_STATEMENTS:
        raise TooLarge(
            f"cannot unroll {band.counter.name} by {factor}: that makes {copies} statements, "
            f"over the limit of {limits.UNROLLED_STATEMENTS}"
        )


def _end(indices: isl.Map, upper: bool) -> isl.PwAff:
    """The first or last index, by one formula for all outer iterations where one suffices."""
    end = (indices.dim_max(0) if upper else indices.dim_min(0)).coalesce()
    pieces = end.get_pieces()
    return isl.PwAff.from_aff(pieces[0][1]) if len(pieces) == 1 else end


def strip_mined(
    nest: Nest, band: Band, factor: int, remainder: str, place: Callable[[Band, Tree], Tree]
) -> Tree:
    """A loop over the full strips, and the original loop over the other iterations.

    `place` puts the unrolled loop over one strip into the band's body.
    """
    check_size(nest, band, factor)
    indices = schedule.span(nest, band)
    stride, bounded = _stride(indices), sets.is_bounded(indices)
    width, prologue = stride * factor, remainder == "prologue" and bounded
    first = _end(indices, upper=False)
    # A loop that only data ends has no last iteration, and so no remainder.
    last = _end(indices, upper=True) if bounded else None
    strips: dict[str, isl.PwAff] = {}
    full: dict[Leaf, isl.Set] = {}
    for placement in schedule.inside(nest, band):
        depth, name = placement.bands.index(band), placement.statement.name
        at = partial(schedule.pulled_back, outer=placement.indices[:depth], domain=placement.domain)
        anchor = sets.shifted(at(last), stride) if last and prologue else at(first)
        turns = sets.floor_divided(band.index[name].sub(anchor), width)
        strip = strips.setdefault(name, anchor.add(turns.scale_val(sets.val(width))))
        if prologue:
            full[placement.leaf] = strip.ge_set(at(first))
        elif last:
            full[placement.leaf] = sets.shifted(strip, width - stride).le_set(at(last))
        else:
            full[placement.leaf] = isl.Set.universe(placement.domain.get_space())
    rest = schedule.narrowed(nest, (band,), lambda leaf: full[leaf].complement())
    body = schedule.narrowed(nest, band.body, full.__getitem__) if rest else band.body
    point = Band(
        band.counter, band.index, (), band.tile, band.flipped, unrolled=True, copies=factor
    )
    counter = replace(band.counter, symbol=None, value=None, part_of=band.counter.root)
    main = (
        (replace(band, counter=counter, index=strips, body=place(point, body), tile=width),)
        if body
        else ()
    )
    return (*rest, *main) if prologue else (*main, *rest)
