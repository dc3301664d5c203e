"""A subscript that affine tests choose among several formulas, as one formula for each case."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice

import islpy as isl

from polyloop.lift.affine import Context, Converter
from polyloop.nest import sets
from polyloop.tree.expr import Expr, Select, is_load, operands, rewrite, with_meanings

# A corner of a box has 27: below, inside or above in each of three dimensions.
_MOST_CASES = 27


def cases(index: Expr, converter: Converter, site: Context) -> list[tuple[Expr, Context]]:
    """Without the choices that are not affine themselves, though their tests are."""
    index = with_meanings(index)
    found = list(islice(_cases(index, converter, site), _MOST_CASES + 1))
    return found if 0 < len(found) <= _MOST_CASES else [(index, site)]


def _cases(index: Expr, converter: Converter, site: Context) -> Iterator[tuple[Expr, Context]]:
    if not (found := _first_choice(index, converter, site)):
        yield index, site
        return
    choice, holds = found
    for arm, where in ((choice.then, holds), (choice.otherwise, holds.complement())):
        if not (inside := site.within(where)).where.is_empty():
            chosen: dict[Expr, Expr] = {choice: arm}
            yield from _cases(rewrite(index, chosen.get), converter, inside)


def _first_choice(expr: Expr, converter: Converter, site: Context) -> tuple[Select, isl.Set] | None:
    if not isinstance(expr, Select):
        parts = () if is_load(expr) else operands(expr)
        return next(filter(None, (_first_choice(part, converter, site) for part in parts)), None)
    if converter.attempt(lambda: converter.value(expr, site)) is not None:
        return None
    holds = converter.attempt(lambda: converter.condition(expr.condition, site))
    return None if holds is None else (expr, holds)


def pieced(pieces: Sequence[tuple[isl.Set, isl.PwAff | None]]) -> isl.PwAff | None:
    """The function with each value on its set. The sets are disjoint, and it is used only there."""
    known = [value.intersect_domain(where) for where, value in pieces if value is not None]
    if len(known) < len(pieces):
        return None
    first = pieces[0][1]
    if all(first and value and first.plain_is_equal(value) for _, value in pieces):
        return first
    whole = sets.coalesced(reduce(isl.PwAff.union_add, known))
    return sets.coalesced(whole.gist(sets.union(where for where, _ in pieces)))
