"""The size guard: the new code runs only beyond the sizes at which its cost crosses the source's.

The model is asked about both at smaller sizes: with all sizes cut down together, which bounds the
work or the data, and with each cut down alone, which bounds a single loop.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import count, takewhile
from math import pow, prod, sqrt

from polyloop.locality.layout import number
from polyloop.locality.sizes import resolve
from polyloop.nest import sets
from polyloop.nest.model import Counter, Nest, Statement
from polyloop.passes.draft import Draft
from polyloop.search.default.judge import Judge, ratio
from polyloop.search.scorer import Rounded
from polyloop.transform.moves import trip_count
from polyloop.tree.expr import ONE

# The sizes that are tried together double from here on, and leave remainders as most sizes do.
# Below it, a call is over too soon for any model of loops to tell.
_FIRST = 12.5
# Where the gain needs rows that compete for sets, they are powers of two.
_FIRST_POWER = 16
# No vector, strip or copy needs a longer loop to pay, so beyond this only the data's size counts.
_LONG = 128

Sizes = Mapping[str, int]
Loops = tuple[Counter, ...]


def guarded(judge: Judge, form: Nest, result: Nest) -> Nest | None:
    """`result` is the finished `form`. None if that does not repay its guard at any size."""
    model, sizes = judge.setting.model, judge.stated_sizes(form)
    orders = replace(judge.setting, sizes=sizes).orders(form)
    form = replace(form, worthwhile=(ONE,))  # Any test will do, for the model to count the guard.
    if not Rounded(1) < judge.gain(form, sizes):
        return None
    hottest = max(orders, key=lambda order: Rounded(model.score(order).total), default=None)
    own = [p.statement for p in (hottest._leaves if hottest else ()) if p.statement.origin.line]
    draft = Draft(result, judge.setting)
    if own:
        statement = max(own, key=lambda s: len(s.accesses))
        for loops, least in dict(_Crossing(judge, form, statement, sizes).limits()).items():
            names = (f"{c.name}@{c.origin.line}" if c.origin.line else c.name for c in loops)
            draft = draft.then("if-long", *names, least) or draft
    return draft.start


class _Crossing:
    def __init__(self, judge: Judge, form: Nest, statement: Statement, sizes: Sizes) -> None:
        self._judge, self._form, self._statement, self._sizes = judge, form, statement, sizes
        self._typical = {name: size.value for name, size in resolve(form, sizes).items()}
        extents = {c: trip_count(form, c) for c in statement.counters}
        self._extents = {c: extent for c, extent in extents.items() if extent is not None}
        self._margin = 1 / (1 - min(judge.setting.limits.min_gain, 0.5))

    def limits(self) -> Iterator[tuple[Loops, int]]:
        """Loops, with the least product of their trips. None lies above the typical sizes."""
        used = {name for extent in self._extents.values() for name in sets.names(extent)}
        free = sorted(used - sets.known_values(self._form).keys())
        if not free:
            return
        in_cache, whole = self._gain_in_cache(self._sizes), self._gain(self._sizes)
        first = _FIRST if self._sizes is self._judge.setting.sizes else _FIRST_POWER
        sides = _doubling(first, max(self._typical[name] for name in free))
        together = sorted({*free, *self._other_sizes()})
        steps = [*(self._cut(together, side) for side in sides), self._typical]
        # A plan that barely gains at the typical sizes is asked for half of that.
        needed = min(self._margin, sqrt(whole))
        if in_cache >= self._margin:
            loops = tuple(self._extents)
            paying = (s for s in steps if Rounded(needed) < self._gain_in_cache(s))
            least = self._trips(loops, next(paying, self._typical))
        else:
            loops = self._over_data()
            least = self._out_of_cache(loops, steps, needed)
        if least > 1:
            yield loops, least
        for name in free if free[1:] else ():
            yield from self._alone(name, min(1.0, in_cache) / sqrt(self._margin), loops)

    def _other_sizes(self) -> set[str]:
        """Those of the other loops, which would hide any gain if they stayed long."""
        form = self._form
        counters = {c for statement in form.statements for c in statement.counters}
        extents = filter(None, (trip_count(form, c) for c in counters - self._extents.keys()))
        return {n for extent in extents for n in sets.names(extent)} - sets.known_values(
            form
        ).keys()

    def _out_of_cache(self, loops: Loops, steps: list[Sizes], needed: float) -> int:
        """A gain in misses depends on the size of the data, and sets in between two steps."""
        gain = cache(lambda at: self._gain(steps[at]))
        at = bisect_left(range(len(steps) - 1), True, key=lambda at: Rounded(needed) < gain(at))
        high = self._trips(loops, steps[at])
        low = self._trips(loops, steps[at - 1]) if at else 0
        # While loops are short, their remainders make the gain too uneven to interpolate.
        if low < _LONG ** min(2, len(loops)) or gain(at) <= needed:
            return high
        share = (needed - gain(at - 1)) / (gain(at) - gain(at - 1))
        return round(low * pow(high / low, share))

    def _alone(self, name: str, needed: float, tested: Loops) -> Iterator[tuple[Loops, int]]:
        """The least trips of the loop that one size bounds, if the new code loses below those."""
        bounded = [loop for loop, extent in self._extents.items() if name in sets.names(extent)]
        loop = (bounded[-1],)
        steps = [self._cut([name], n) for n in _doubling(1, min(_LONG, self._typical[name]))]
        steps = [s for s in steps if 0 < self._trips(loop, s) < self._trips(loop, self._typical)]

        def keeps_up(sizes: Sizes) -> bool:
            return not Rounded(self._gain_in_cache(sizes)) < needed

        if steps and loop != tested and not keeps_up(steps[0]):
            at = bisect_left(steps, True, lo=1, hi=max(1, len(steps) - 1), key=keeps_up)
            yield loop, self._trips(loop, steps[min(at, len(steps) - 1)])

    def _gain(self, sizes: Sizes) -> float:
        return self._judge.gain(self._form, sizes)

    def _gain_in_cache(self, sizes: Sizes) -> float:
        setting = replace(self._judge.setting, sizes=sizes)
        return ratio(*map(setting.cost_in_cache, (self._judge.source, self._form)))

    def _cut(self, names: list[str], most: int) -> Sizes:
        return {**self._typical, **{name: min(most, self._typical[name]) for name in names}}

    def _trips(self, loops: Loops, sizes: Sizes) -> int:
        return prod(max(0, number(self._extents[loop], sizes) or 0) for loop in loops)

    def _over_data(self) -> Loops:
        """The loops along the largest array. One of constant length is only a window on it."""
        statement = self._statement
        along = (
            tuple(
                counter
                for at, counter in enumerate(statement.counters)
                if counter in self._extents
                and sets.names(self._extents[counter])
                and access.relation.involves_dims(sets.IN, at, 1)
                and any(
                    index is None or index.involves_dims(sets.IN, at, 1)
                    for index in access.subscripts[-len(access.array.strides) :]
                )
            )
            for access in statement.accesses
            if access.array.strides
        )
        return max(along, key=len, default=()) or tuple(self._extents)


def _doubling(first: float, end: int) -> Iterator[int]:
    return takewhile(lambda size: size < end, (round(first * 2**n) for n in count()))
