"""Unrolling, as strip-mining in the schedule."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from polyloop.errors import InputError, Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Nest
from polyloop.transform import moves, names
from polyloop.transform.checked import pinned, remarked, rescheduled
from polyloop.transform.moves import Arguments, searched
from polyloop.transform.names import Word
from polyloop.transform.strips import check_size, stride_of, strip_mined

REMAINDERS = ("epilogue", "prologue")
_MOST_COPIES = 16


def _candidates(nest: Nest) -> Iterator[Arguments]:
    for *_, inner in moves.chains(nest):
        if not inner.tile:
            yield from ((inner, factor) for factor in moves.factors(nest, inner, _MOST_COPIES))


@searched(_candidates, moves.UNROLLING, 0.15)
def unroll(nest: Nest, loop: str, factor: int | None = None, remainder: Word = "epilogue") -> Nest:
    """Run `factor` iterations in each turn of a loop, or without a factor, all of them.

        for j in 0..n: S(j)   ->   for j in 0..n-3 by 4: S(j); S(j+1); S(j+2); S(j+3)
                                   for j in n-n%4..n: S(j)

    The iterations that fill no turn run afterwards, or with `prologue`, first.
    """
    check_arguments(factor, remainder)
    return names.each_named(nest, loop, partial(_unrolled, factor=factor, remainder=remainder))


def check_arguments(factor: int | None, remainder: str) -> None:
    if factor is not None and factor < 1:
        raise InputError(f"cannot unroll by {factor}: the factor must be at least 1")
    if remainder not in REMAINDERS:
        raise InputError(f"the remainder goes into an epilogue or a prologue, not into {remainder}")


def _unrolled(nest: Nest, band: Band, factor: int | None, remainder: str = "epilogue") -> Nest:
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


def most_trips(nest: Nest, band: Band, in_any_build: bool = False) -> int | None:
    """The loop's largest trip count, unless a run-time value bounds it."""
    known = sets.known_values(nest)
    fixed = {n: v for n, v in known.items() if not in_any_build or n in nest.assumptions.pinned}
    indices = sets.specialised(schedule.span(nest, band), fixed)
    if indices.is_empty():
        return 1
    widest = sets.bound(indices.reverse().apply_range(indices).deltas(), largest=True)
    return None if widest is None else widest // stride_of(indices) + 1
