"""Which thread may run which iteration of a shared loop.

The sets are over the counters, as parameters. A proof needs all that OpenMP allows, and a witness
only some that it surely allows, so there is one set of each kind.
"""

from __future__ import annotations

from functools import cached_property
from itertools import pairwise

import islpy as isl

from polyloop.nest import sets
from polyloop.nest.model import Nest
from polyloop.nest.team import SharedLoop, Team

_SMALL_TEAMS = (1, 2, 3, 4)
"""The sizes for which a remainder by the size of the team is written out."""


class Numbering:
    """`number` counts the iterations before the present one, and `trips` all of them.

    Either is None where it is not affine.
    """

    def __init__(self, nest: Nest, loop: SharedLoop) -> None:
        self.loop = loop
        where = sets.in_counters(loop.top.domain, loop.top.counters)
        self._where = sets.specialised(where, sets.known_values(nest))
        self.counts = [counter.count for counter in loop.counters if counter.count]

    def _most(self, value: isl.PwAff, inside: int) -> isl.PwAff | None:
        """One more than its largest value in the loops from this depth on."""
        keys = [counter.key for counter in self.loop.counters[inside:]]
        values = sets.as_dimensions(self._where & sets.variable("@n").eq_set(value), keys)
        values = values.project_out(sets.SET, 0, len(keys))
        if not sets.as_dimensions(values, ["@n"]).is_bounded():
            return None
        return sets.coalesced(sets.shifted(sets.extreme(values, "@n", largest=True), 1))

    @cached_property
    def number(self) -> isl.PwAff | None:
        number = self.counts[0]
        for depth, count in enumerate(self.counts[1:], 1):
            most = self._most(count, depth)
            if not most or not (length := sets.as_constant(most)):
                return None
            number = number.scale_val(sets.val(length)).add(count)
        return number if len(self.counts) == 1 or self._is_box() else None

    def _is_box(self) -> bool:
        """Whether no inner loop's bounds depend on an outer one."""
        keys = [counter.key for counter in self.loop.counters]
        points = sets.as_dimensions(self._where, keys)
        box = isl.Set.universe(points.get_space())
        for at in range(len(keys)):
            side = points.eliminate(sets.SET, at + 1, len(keys) - at - 1)
            box &= side.eliminate(sets.SET, 0, at)
        return box.is_subset(points)

    @cached_property
    def trips(self) -> isl.PwAff | None:
        return self._most(self.number, 0) if self.number else None

    def allowed(self, team: Team) -> isl.Set:
        """A superset of the ways in which a thread runs the present iteration."""
        loop = self.loop
        if loop.is_guess or _is_free(loop) or not self.number:
            return sets.EVERYWHERE
        size, thread = sets.variable(team.size), sets.variable(team.thread.key)
        if loop.pragma.schedule != "static" or not loop.chunk:
            return sets.EVERYWHERE
        chunk = sets.floor_divided(self.number, loop.chunk)
        large = _above_small(size) & (thread.eq_set(chunk) | chunk.ge_set(size))
        return sets.union(
            [large, *(_sized(size, n) & self._owner(thread, n) for n in _SMALL_TEAMS)]
        )

    def sure(self, team: Team) -> isl.Set:
        """Ways to run it such that any two, for different chunks, are part of one legal run."""
        loop = self.loop
        size, thread = sets.variable(team.size), sets.variable(team.thread.key)
        if loop.is_guess and not loop.chunk:
            return sets.NOWHERE
        if _is_free(loop) or loop.pragma.schedule == "dynamic":
            return sets.EVERYWHERE
        if not self.number or not self.trips:
            return sets.NOWHERE
        # With a thread for each chunk, the chunks have their least size.
        chunk = sets.floor_divided(self.number, loop.chunk or 1)
        large = _above_small(size) & thread.eq_set(chunk)
        if loop.pragma.schedule == "guided" or not loop.chunk:
            large &= size.scale_val(sets.val(loop.chunk or 1)).ge_set(self.trips)
        return sets.union(
            [large, *(_sized(size, n) & self._owner(thread, n) for n in _SMALL_TEAMS)]
        )

    def _owner(self, thread: isl.PwAff, size: int) -> isl.Set:
        """The schedule in a team of this size, as the usual runtimes make it."""
        number, chunk = self.number, self.loop.chunk
        assert number
        if self.loop.pragma.schedule == "static" and chunk:
            return thread.eq_set(sets.floor_divided(number, chunk).mod_val(sets.val(size)))
        starts = [sets.constant(0), *(self._start(at, size) for at in range(1, size + 1))]
        if self.loop.pragma.schedule == "guided" and self.trips:
            starts[2:] = [self.trips][: size - 1]
        return sets.union(
            sets.between(thread, at, at) & number.ge_set(start) & number.lt_set(end)
            for at, (start, end) in enumerate(pairwise(starts))
        )

    def _start(self, thread: int, size: int) -> isl.PwAff:
        """Where a thread's block starts. That of thread 1 is also the second guided chunk's."""
        assert self.trips
        each, rest = sets.floor_divided(self.trips, size), self.trips.mod_val(sets.val(size))
        start = each.scale_val(sets.val(thread)).add(rest.min(sets.constant(thread)))
        return start.max(sets.constant(self.loop.chunk)) if self.loop.chunk else start

    def firsts(self, team: Team) -> isl.Set:
        """Ways in which the present iteration is the first of its thread, in a team of two."""
        loop, thread = self.loop, sets.variable(team.thread.key)
        zeros = (count.zero_set() for count in self.counts)
        first = thread.zero_set()
        for where in zeros:
            first &= where
        second = sets.between(thread, 1, 1)
        if not _is_free(loop):
            is_block = loop.pragma.schedule == "guided" or not loop.chunk
            if not self.number or not self.trips or (loop.is_guess and not loop.chunk):
                return sets.NOWHERE
            start = self._start(1, 2) if is_block else sets.constant(loop.chunk or 1)
            second &= self.number.eq_set(start)
        return _sized(sets.variable(team.size), 2) & (first | second)

    @property
    def chunk(self) -> list[isl.PwAff]:
        """Values that, if equal for two iterations, put them in one chunk."""
        loop = self.loop
        if loop.is_guess or _is_free(loop) or not self.number or (loop.chunk or 1) == 1:
            return self.counts
        assert loop.chunk
        if loop.pragma.schedule == "guided":
            return [self.number.max(sets.constant(loop.chunk - 1))]
        return [sets.floor_divided(self.number, loop.chunk)]

    @property
    def is_known(self) -> bool:
        """Whether `chunk` tells apart only iterations that `sure` may part."""
        return self.parts_all or bool(self.number)

    @property
    def parts_all(self) -> bool:
        """Whether a large enough team can run any two iterations at once."""
        loop = self.loop
        return _is_free(loop) or loop.chunk == 1 or not (loop.chunk or loop.is_guess)


def _is_free(loop: SharedLoop) -> bool:
    """Whether any thread may get any iteration."""
    return loop.pragma.schedule == "any" or "concurrent" in loop.pragma.flags


def _sized(size: isl.PwAff, count: int) -> isl.Set:
    return sets.between(size, count, count)


def _above_small(size: isl.PwAff) -> isl.Set:
    return size.gt_set(sets.constant(max(_SMALL_TEAMS)))
