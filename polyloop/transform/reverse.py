"""Loop reversal."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from polyloop.errors import Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Nest
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.moves import Arguments, searched


def _candidates(nest: Nest) -> Iterator[Arguments]:
    bands = dict.fromkeys(band for chain in moves.chains(nest) for band in chain)
    return ((band,) for band in bands if not band.flipped)


@searched(_candidates, moves.SHAPING, 0.08)
def reverse(nest: Nest, loop: str) -> Nest:
    """Run a loop's iterations from the last to the first.

        for i in 0..n: S(i)   ->   for i in n-1..-1 by -1: S(i)

    Raises `Illegal`, with a witness, if the loop carries a dependence.
    """
    result = names.each_named(nest, loop, _reversed)
    return remarked(result, "reverse", "Reversed", f"reversed {loop}")


def _reversed(nest: Nest, band: Band) -> Nest:
    action = f"reverse {band.counter.name}"
    if not sets.is_bounded(schedule.span(nest, band)):
        raise Unknown(f"cannot {action}: only a test on data ends it")
    index = {name: value.neg() for name, value in band.index.items()}
    new = replace(band, index=index, flipped=not band.flipped)
    return rescheduled(nest, schedule.replaced(nest.schedule, band, (new,)), action)
