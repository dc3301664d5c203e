"""Shifting."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from polyloop.errors import NoSuchLoop
from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Nest
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.moves import Arguments, searched
from polyloop.transform.names import Word


def _candidates(nest: Nest) -> Iterator[Arguments]:
    """The last statement of an innermost loop, against the others."""
    for chain in moves.plain_chains(nest):
        *others, last = schedule.leaves(chain[-1].body)
        if others and any(last.statement != leaf.statement for leaf in others):
            yield chain[-1], 1, last.statement


@searched(_candidates, moves.SHAPING, 0.08)
def shift(nest: Nest, loop: str, amount: int, statement: Word | None = None) -> Nest:
    """Delay a loop's statements, or one of them, by `amount`. That can make a fusion legal.

    for i in 0..n: S(i)   ->   for i in 1..n+1: S(i - 1)
    """
    inside = {leaf.statement for leaf in schedule.leaves(tuple(names.named(nest, loop)))}
    if statement is not None and statement not in inside:
        raise NoSuchLoop(f"loop {loop} holds {', '.join(sorted(inside))}, but no {statement}")

    def one(nest: Nest, band: Band) -> Nest:
        tree = schedule.replaced(nest.schedule, band, (shifted(band, amount, statement),))
        return rescheduled(nest, tree, f"shift {statement or loop} by {amount}")

    message = f"shifted {f'{statement} in ' if statement else ''}{loop} by {amount}"
    return remarked(names.each_named(nest, loop, one), "shift", "Shifted", message)


def shifted(band: Band, amount: int, statement: str | None = None) -> Band:
    moved = {s: sets.shifted(e, amount) for s, e in band.index.items() if statement in (None, s)}
    return replace(band, index={**band.index, **moved}) if amount else band
