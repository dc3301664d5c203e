"""Unroll-and-jam."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, product

from polyloop.errors import InputError
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Leaf, Nest, Tree
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.fringes import fringes
from polyloop.transform.moves import Arguments, searched, sketched_by
from polyloop.transform.names import Word
from polyloop.transform.strips import ALIGNED, over_strips, strip_mined
from polyloop.transform.unroll import check_arguments, unroll

# A larger body takes long to compile, and cannot keep its cells in registers.
_MOST_COPIES = 32


def _candidates(nest: Nest) -> Iterator[Arguments]:
    for chain in moves.chains(nest):
        outer = (band for band in chain[-moves.REACH : -1] if not band.tile)
        yield from product(outer, moves.factors(nest, chain[-1], _MOST_COPIES))


@searched(_candidates, moves.JAMMING, 0.55)
def unroll_and_jam(nest: Nest, loop: str, factor: int, remainder: Word = "epilogue") -> Nest:
    """Unroll an outer loop, and merge the copies of the loops inside it.

        for i: for j: S(i, j)   ->   for i by 2: for j: S(i, j); S(i + 1, j)

    Raises `Illegal`, with a witness, if a dependence would be reversed.
    """
    check_arguments(factor, remainder)
    if factor == 1:
        return unroll(nest, loop, factor)
    return fringes(_jammed(nest, loop, factor, remainder))


def sketched(nest: Nest, band: Band, factor: int) -> Nest:
    """With all strips taken as full: quick, and good only for estimates."""
    width = factor * (band.tile or abs(band.counter.step))
    strips = {s: sets.rounded_down(e, width) for s, e in band.index.items()}
    main = over_strips(band, strips, factor, width, band.body, _sunk)
    return replace(nest, schedule=schedule.replaced(nest.schedule, band, (main,)))


@sketched_by(sketched)
def jam(nest: Nest, loop: str, factor: int) -> Nest:
    """Unroll and jam, in strips that start at multiples of the factor, and without `fringes`."""
    if factor < 2:
        raise InputError(f"cannot jam by {factor}: the factor must be at least 2")
    return _jammed(nest, loop, factor, ALIGNED)


def _jammed(nest: Nest, loop: str, factor: int, remainder: str) -> Nest:
    def one(nest: Nest, band: Band) -> Nest:
        strips = strip_mined(nest, band, factor, remainder, _sunk)
        action = f"unroll {band.counter.name} and jam the copies"
        return rescheduled(nest, schedule.replaced(nest.schedule, band, strips), action)

    message = f"{factor} iterations of {names.named(nest, loop)[0].counter.name} at a time"
    return remarked(names.each_named(nest, loop, one), "unroll-and-jam", "PartialUnrolled", message)


def _sunk(point: Band, body: Tree) -> Tree:
    """The body with the loop over one strip around each run of statements."""
    result: list[Band | Leaf] = []
    for is_leaf, nodes in groupby(body, lambda node: isinstance(node, Leaf)):
        if is_leaf:
            result.append(replace(point, body=tuple(nodes)))
        else:
            result += [
                replace(node, body=_sunk(point, node.body))
                for node in nodes
                if isinstance(node, Band)
            ]
    return tuple(result)
