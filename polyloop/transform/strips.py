"""Strip-mining: a loop over full strips of iterations, and the original loop over the rest."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import prod

import islpy as isl

from polyloop import limits
from polyloop.errors import InputError
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Leaf, Nest, Tree


class TooLarge(InputError):
    """Unrolling would pass the limit on code size."""


def stride_of(indices: isl.Map) -> int:
    return max(1, int(indices.get_range_stride_info(0).get_stride().to_python()))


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


def _residue(value: isl.PwAff, width: int, indices: isl.Map) -> int | None:
    low, high = sets.value_range(value.mod_val(sets.val(width)), indices.domain())
    return low if low == high else None


def _across_tiles(nest: Nest, band: Band, factor: int) -> isl.Map:
    """The loop's indices, regardless of the tiles around it where strips line up with those.

    All tiles then share one remainder, which keeps the sets simple and the code short.
    """
    placement, indices = schedule.inside(nest, band)[0], schedule.span(nest, band)
    width, own = stride_of(indices) * factor, indices
    for at, outer in enumerate(placement.bands[: placement.bands.index(band)]):
        cut = [b for b in placement.bands[at + 1 :] if b.counter.root is outer.counter.root]
        if outer.tile and not all(inner.unrolled for inner in cut):
            if band not in cut:
                own = own.eliminate(sets.IN, at, 1)
            if band not in cut or outer.tile % width == 0:
                indices = indices.eliminate(sets.IN, at, 1)
    same_stride = stride_of(indices) * factor == width
    return (
        indices
        if same_stride and _residue(_end(indices, upper=False), width, indices) == 0
        else own
    )


def strip_mined(
    nest: Nest, band: Band, factor: int, remainder: str, place: Callable[[Band, Tree], Tree]
) -> Tree:
    """`place` puts the unrolled loop over one strip into the band's body."""
    check_size(nest, band, factor)
    indices = (
        schedule.span(nest, band) if remainder == "prologue" else _across_tiles(nest, band, factor)
    )
    stride, first = stride_of(indices), _end(indices, upper=False)
    width, anchor, split, prologue = stride * factor, first, None, False
    # A loop that only data ends has no last iteration, and so no remainder.
    if sets.is_bounded(indices):
        end, prologue = sets.shifted(_end(indices, upper=True), stride), remainder == "prologue"
        whole = sets.floor_divided(end.sub(first), width).scale_val(sets.val(width))
        anchor, split = (end, end.sub(whole)) if prologue else (first, first.add(whole))
    if (residue := _residue(anchor, width, indices)) is not None:
        anchor = sets.constant(residue, isl.Set.universe(indices.domain().get_space()))
    strips: dict[str, isl.PwAff] = {}
    full: dict[Leaf, isl.Set] = {}
    for placement in schedule.inside(nest, band):
        depth, name = placement.bands.index(band), placement.statement.name
        at = partial(schedule.pulled_back, outer=placement.indices[:depth], domain=placement.domain)
        turns = sets.floor_divided(band.index[name].sub(at(anchor)), width)
        strips.setdefault(name, at(anchor).add(turns.scale_val(sets.val(width))))
        side = isl.PwAff.ge_set if prologue else isl.PwAff.lt_set
        everything = isl.Set.universe(placement.domain.get_space())
        full[placement.leaf] = everything if split is None else side(band.index[name], at(split))
    rest = schedule.narrowed(nest, (band,), lambda leaf: full[leaf].complement())
    body = schedule.narrowed(nest, band.body, full.__getitem__) if rest else band.body
    main = (over_strips(band, strips, factor, width, body, place),) if body else ()
    return (*rest, *main) if prologue else (*main, *rest)


def over_strips(
    band: Band,
    strips: dict[str, isl.PwAff],
    factor: int,
    width: int,
    body: Tree,
    place: Callable[[Band, Tree], Tree],
) -> Band:
    """The loop over the strips keeps the name; the unrolled one inside keeps the counter."""
    point = Band(
        band.counter, band.index, (), band.tile, band.flipped, unrolled=True, copies=factor
    )
    counter = replace(band.counter, symbol=None, value=None, part_of=band.counter.root)
    return replace(band, counter=counter, index=strips, body=place(point, body), tile=width)
