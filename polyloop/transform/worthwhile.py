"""Keeping the source's loops for the sizes at which the new ones would lose."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

from polyloop.errors import InputError
from polyloop.nest import schedule
from polyloop.nest.model import Affine, Nest
from polyloop.transform import names
from polyloop.transform.checked import remarked
from polyloop.transform.moves import trip_count
from polyloop.tree.expr import Binary, Cast, Const, Expr
from polyloop.tree.types import INT, LONG, Float

_DOUBLE = Float(64, "double")


def if_long(nest: Nest, *arguments: str | int) -> Nest:
    """Let the guard choose the new code only if these loops of the source have enough iterations.

        if-long(i,j,4096)   ->   if (n * m >= 4096) new code; else the nest as it was

    The new code must be right at any size, and `verify` and `measure` always run it.
    """
    loops = [word for word in arguments if isinstance(word, str)]
    if not loops or len(arguments) != len(loops) + 1:
        raise InputError("give if-long some loops, and the least product of their trip counts")
    [least] = (word for word in arguments if isinstance(word, int))
    source = replace(nest, schedule=schedule.source_order(nest.statements))
    placement = names.nested(source, loops)[0]
    counters = [placement.bands[depth].counter for depth in names.depths(placement, loops)]
    found = [trip_count(nest, counter) for counter in counters]
    trips = [Affine(value, LONG) for value in found if value is not None]
    if len(trips) < len(found):
        return remarked(nest, "if-long", "NotApplied", "a loop has no trip count", applied=False)
    test: Expr = Binary(">=", trips[0], Const(least, LONG), INT)
    if trips[1:]:
        reals: list[Expr] = [Cast(trip, _DOUBLE) for trip in trips]
        product = reduce(lambda a, b: Binary("*", a, b, _DOUBLE), reals)
        test = Binary(">=", product, Const(float(least), _DOUBLE), INT)
    result = replace(nest, worthwhile=(*nest.worthwhile, test), changed=True)
    message = f"only from {least} iterations of {', '.join(c.name for c in counters)}"
    return remarked(result, "if-long", "Guarded", message)
