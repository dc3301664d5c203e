"""Which objects cannot share a cell that the first version writes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from itertools import product

import islpy as isl

from polyloop.proof.code import Function, Scope, Value
from polyloop.proof.memory.shapes import Shape
from polyloop.proof.model.conditions import both, either, exceptions, negated, tests
from polyloop.proof.model.polynomial import Polynomial, plus, summed, times, without
from polyloop.proof.model.records import Access
from polyloop.proof.model.run import Run
from polyloop.proof.model.space import fixed
from polyloop.proof.model.terms import Choice, Integer, Object, Op, Term, Truth
from polyloop.proof.origins import escapes

_PAGE = 1 << 12


@dataclass(frozen=True)
class _Gap:
    """Where the `condition` holds, the distance of two objects is not from `low` to `high`."""

    condition: Term
    low: Polynomial | None
    high: Polynomial | None


class Apartness:
    """With `no_alias`, the arguments are as if they were `restrict`."""

    def __init__(self, runs: Sequence[Run], shapes: Mapping[Object, Shape], no_alias: bool) -> None:
        self._runs, self._shapes, self._no_alias = runs, shapes, no_alias
        self._world = runs[0].world
        self._escapes = cache(escapes)
        self._box = cache(self._box_of)
        self.holds = cache(self._holds)

    def of(self, side: int, base: Object) -> list[Access]:
        return [access for access in self._runs[side].accesses if access.base is base]

    def _holds(self, first: Object, second: Object) -> bool:
        kinds = {first.kind, second.kind}
        if (
            kinds <= {"global", "local"}
            or kinds == {"local", "argument"}
            or first.is_constant
            or second.is_constant
        ):
            return True
        if first.is_hidden or second.is_hidden:
            return True
        # Of memory that the first version touches, the second may touch no other part.
        is_own = "local" in kinds or not (self.of(0, first) and self.of(0, second))
        for side in (0, 1) if is_own else (0,):
            kinds_of = (
                {self._kind(a): a for a in self.of(side, base)}.values() for base in (first, second)
            )
            pairs = [
                (a, b)
                for a, b in product(*kinds_of)
                if a.stored is not None or b.stored is not None
            ]
            if not all(self._separate(side, a, b) for a, b in pairs):
                return not is_own and self._is_tested(first, second)
        return True

    def _kind(self, access: Access) -> object:
        return access.origin, access.tags, access.value.scope, access.stored is None

    def _separate(self, side: int, first: Access, second: Access) -> bool:
        function = self._runs[side].function
        roots = product(first.origin.roots, second.origin.roots)
        if all(self._distinct(function, a, b) or self._distinct(function, b, a) for a, b in roots):
            return True
        return not side and (
            first.tags.differ_in_type(second.tags)
            or self._restricts(first, second)
            or self._restricts(second, first)
        )

    def _distinct(self, function: Function, root: Value, other: Value) -> bool:
        is_new = root.opcode == "allocate" or (root.opcode == "event" and "fresh" in root.flags)
        if root is other or not (is_new or (root.opcode == "argument" and self._no_alias)):
            return False
        is_named = other.opcode in ("argument", "global", "allocate") or (
            other.opcode == "event" and "fresh" in other.flags
        )
        return is_named or not self._escapes(function, root)

    def _restricts(self, first: Access, second: Access) -> bool:
        run = self._runs[0]
        for mark in first.origin.sure - second.origin.marks:
            scope: Scope = mark.detail
            is_once = "throughout" in mark.flags and not any(run.loops_around(mark.block or ""))
            is_inside = scope.holds(first.value.scope) and scope.holds(second.value.scope)
            if is_once and is_inside and not may_follow(run.function, mark, second):
                return True
        return False

    def _is_tested(self, first: Object, second: Object) -> bool:
        """Whether the facts of this case have a test of their addresses that suffices."""
        world, algebra = self._world, self._world.algebra
        gaps = [*self._gaps(first, second), *map(_mirrored, self._gaps(second, first))]
        if not gaps or not (one := self._box(first)) or not (other := self._box(second)):
            return False
        where = one[0] & other[0]
        # They overlap only if the second starts this many bytes after the first.
        low, high = plus(one[1], other[2], -1), plus(one[2], other[1], -1)

        def ordered(least: Polynomial | None, most: Polynomial | None, slack: int = 0) -> Term:
            if least is None or most is None:
                return world.true
            room = plus(plus(most, least, -1), algebra.constant(slack))
            return Truth(where.subtract(algebra.maybe_negative(room, where)))

        starts = [both(gap.condition, ordered(gap.low, low)) for gap in gaps]
        ends = [both(gap.condition, ordered(high, gap.high)) for gap in gaps]
        covers = [
            both(
                both(starts[a], ends[b]),
                world.true if a == b else ordered(gaps[b].low, gaps[a].high, 1),
            )
            for a, b in product(range(len(gaps)), repeat=2)
        ]
        doubt = exceptions(both(world.facts, Truth(where)), reduce(either, covers))
        doubt |= (one[3] | other[3]) & where & exceptions(world.facts, world.false)
        is_steady = any(access.steady for base in (first, second) for access in self.of(0, base))
        return (
            world.space.bounded(doubt).is_empty() if is_steady else not world.space.matters(doubt)
        )

    def _gaps(self, first: Object, second: Object) -> Iterator[_Gap]:
        """For the distance from the first to the second."""
        world, algebra = self._world, self._world.algebra
        one = algebra.constant(1)
        for test in tests(world.facts):
            if not (isinstance(test, Op) and test.name == f"icmp ult i{world.pointer_bits} i1"):
                continue
            left, right = test.operands
            if not (isinstance(left, Integer) and isinstance(right, Integer)):
                continue
            (here, p), (there, q) = _split(left.value), _split(right.value)
            less = Choice(test, world.true, world.false)
            tame = Truth(self._tame(p) & self._tame(q))
            distance = {first.address: -1, second.address: 1}
            if (here, there) == ({first.address: 1}, {second.address: 1}):
                yield _Gap(both(both(less, tame), self._no_wrap(second, q)), None, plus(p, q, -1))
                yield _Gap(
                    both(both(negated(less), tame), self._no_wrap(first, p)),
                    plus(plus(p, q, -1), one),
                    None,
                )
            elif (here, there) == (distance, {}):
                yield _Gap(both(negated(less), tame), times(p, -1), plus(plus(q, p, -1), one, -1))
            elif (here, there) == ({}, distance):
                yield _Gap(both(less, tame), times(q, -1), plus(p, q, -1))

    def _tame(self, offset: Polynomial) -> isl.Set:
        """Where no part of it is absurdly large."""
        space, found = self._world.space, self._world.space.everywhere
        for monomial, part in offset.items():
            top = space.constant(1 << (24 if monomial else self._world.pointer_bits - 2))
            found &= part.le_set(top) & part.neg().le_set(top)
        return found

    def _no_wrap(self, base: Object, offset: Polynomial) -> Term:
        """That an address is not so far below the object that it could wrap around."""
        algebra, box = self._world.algebra, self._box(base)
        if not box:
            return self._world.false
        raised = plus(offset, algebra.constant(_PAGE))
        doubt = algebra.maybe_negative(
            plus(raised, box[1], -1), algebra.maybe_negative(raised, box[0])
        )
        return Truth(box[0].subtract(doubt))

    def _box_of(self, base: Object) -> tuple[isl.Set, Polynomial, Polynomial, isl.Set] | None:
        """The inputs for which it is touched, its first and last byte, and where those may be
        wrong.
        """
        space, algebra, shape = self._world.space, self._world.algebra, self._shapes[base]
        accesses = self.of(0, base)
        if not accesses or any(access.offset is None for access in accesses):
            return None
        keys = list(dict.fromkeys(m for access in accesses for m in shape.offsets[access]))
        zero, points = space.constant(0), []
        for access in accesses:
            for end in (0, access.size - 1):
                offset = plus(shape.offsets[access], algebra.constant(end))
                points.append(
                    algebra.coordinates(
                        (offset.get(m, zero) for m in keys), access.site.domain
                    ).range()
                )
        touched = reduce(isl.Set.union, points).coalesce()
        where = space.inputs(touched).coalesce()
        ends = [
            summed(
                (m, space.simplified(algebra.extreme(touched, at, highest), where))
                for at, m in enumerate(keys)
            )
            for highest in (False, True)
        ]
        varying = (m for m in keys if fixed(ends[0].get(m, zero).sub(ends[1].get(m, zero))) != 0)
        doubts = (
            value.lt_set(zero) & ends[0].get(m, zero).ne_set(ends[1].get(m, zero))
            for m in varying
            for value, _ in without(m)
        )
        return where, ends[0], ends[1], space.union(doubts)


def may_follow(function: Function, mark: Value, access: Access) -> bool:
    """Whether the access may be based on this `restrict` pointer."""
    is_loaded = any(
        root.opcode not in ("argument", "global", "allocate") for root in access.origin.roots
    )
    return mark in access.origin.marks or (is_loaded and escapes(function, mark))


def _split(value: Polynomial) -> tuple[dict[object, int | None], Polynomial]:
    """How often it has the address of each object, and the rest."""
    own = {m: c for m, c in value.items() if m and m[0].value is None}
    return {m[0]: fixed(c) for m, c in own.items()}, {
        m: c for m, c in value.items() if m not in own
    }


def _mirrored(gap: _Gap) -> _Gap:
    low, high = (None if end is None else times(end, -1) for end in (gap.high, gap.low))
    return _Gap(gap.condition, low, high)
