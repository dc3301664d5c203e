"""How the iterations of a loop are numbered."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce

import islpy as isl

from polyloop.proof.model.polynomial import Polynomial, plus
from polyloop.proof.model.space import divided, less, number
from polyloop.proof.model.world import World


@dataclass(frozen=True)
class Sweep:
    """The loop has these `counters`, and `gone` iterations come before a point.

    The first iteration is at `beginning`. `forward` and `back` lead to the next and the one before.
    """

    counters: range
    beginning: isl.Set
    gone: Polynomial
    forward: isl.PwMultiAff
    back: isl.PwMultiAff


@dataclass(frozen=True)
class Line:
    """One counter, which goes from `first` in steps of `stride`."""

    world: World
    at: int
    first: isl.PwAff
    stride: int

    @property
    def distance(self) -> isl.PwAff:
        return self.world.space.counter(self.at).sub(self.first)

    def ray(self) -> isl.Set:
        space = self.world.space
        ray = less(self.first, space.counter(self.at).add(space.constant(1)))
        return (
            ray & self.distance.mod_val(number(self.stride)).zero_set() if self.stride > 1 else ray
        )

    def sweep(self) -> Sweep:
        space = self.world.space
        steps = (
            space.setting(self.at, space.counter(self.at).add(space.constant(s)))
            for s in (self.stride, -self.stride)
        )
        return Sweep(
            range(self.at, self.at + 1),
            self.distance.zero_set(),
            {(): divided(self.distance, self.stride)},
            *steps,
        )


def grid(
    world: World, at: int, sizes: list[isl.PwAff], domain: isl.Set
) -> tuple[Sweep, isl.Set, isl.Set]:
    """A counter for each factor of the number of iterations. With all points, and the last."""
    space, algebra = world.space, world.algebra
    counters = range(at, at + len(sizes))
    own, zero, one = list(map(space.counter, counters)), space.constant(0), space.constant(1)
    gone = algebra.constant(0)
    for counter, size in zip(own, sizes, strict=True):
        gone = plus(algebra.product(gone, {(): size}, domain) or {}, {(): counter})
    tops = [size.sub(one) for size in sizes]

    def all_at(values: list[isl.PwAff], start: int) -> isl.Set:
        pairs = zip(own[start:], values[start:], strict=True)
        return reduce(isl.Set.intersect, (a.eq_set(b) for a, b in pairs), space.everywhere)

    def step(ends: list[isl.PwAff], again: list[isl.PwAff], change: isl.PwAff) -> isl.PwMultiAff:
        parts = []
        for level in range(len(sizes)):
            where = all_at(ends, level + 1) & (
                own[level].ne_set(ends[level]) if level else space.everywhere
            )
            move = space.setting(at + level, own[level].add(change))
            for inner in range(level + 1, len(sizes)):
                move = move.set_pw_aff(at + inner, again[inner])
            parts.append(move.intersect_domain(where))
        return reduce(isl.PwMultiAff.union_add, parts)

    zeros = [zero] * len(sizes)
    box = reduce(
        isl.Set.intersect,
        (c.nonneg_set() & c.lt_set(size) for c, size in zip(own, sizes, strict=True)),
    )
    return (
        Sweep(
            counters, all_at(zeros, 0), gone, step(tops, zeros, one), step(zeros, tops, one.neg())
        ),
        box,
        all_at(tops, 0),
    )
