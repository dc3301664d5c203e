"""The iterations of a loop, and its counters in closed form.

Both are guessed first. Running the body once for all iterations then checks the guess by induction.
"""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property, partial, reduce
from itertools import combinations

import islpy as isl

from polyloop.cfg.loops import NaturalLoop
from polyloop.proof.code import Value
from polyloop.proof.model.choices import Move, cases
from polyloop.proof.model.conditions import both, either, exceptions, may
from polyloop.proof.model.counters import Counter, Counters, number_in
from polyloop.proof.model.frames import Frame
from polyloop.proof.model.integers import HUGE, integer
from polyloop.proof.model.polynomial import is_affine, plus, times
from polyloop.proof.model.records import Again, Irregular, Split
from polyloop.proof.model.space import IN, OUT, fixed, forgotten, number, scaled
from polyloop.proof.model.sweeps import Line, grid
from polyloop.proof.model.terms import Flow, Integer, Pointer, Site, Source, Term, Truth

_CEILINGS = (1 << 10, (1 << 31) - 2, 1 << 33, 1 << 62)


class Iterations:
    """Those that are `going` are followed by another, and the `ends` are not."""

    def __init__(self, parent: Frame, loop: NaturalLoop, entry: Term) -> None:
        self._parent, self._loop, self._world, self._run = parent, loop, parent.world, parent.run
        self._space, self._at = parent.world.space, len(parent.site.loops)
        self._outer = parent.site_at(may(entry), 0)
        self._phis = self._run.function.blocks[loop.header].phis
        entering = parent.sources(loop.entering)
        self._starts = {phi: parent.merged(phi, entering, self._around(phi)) for phi in self._phis}
        self._line = Line(self._world, self._at, self._space.constant(0), 1)
        self._sweep = self._line.sweep()
        self._guesses = Counters(parent, loop, self._outer)
        guesses = ((phi, self._guess_counter(phi, self._outer.domain)) for phi in self._phis)
        self._counters = {
            phi: own
            for phi, own in guesses
            if own and is_affine(own.step) and own.step[()].is_cst()
        }
        self._line = self._guesses.line(self._counters, self._line)
        self._sweep = self._line.sweep()
        self.going = self._guess_going()
        # What an inner loop adds to a counter may be simple only where this loop runs.
        running = forgotten(self.going, self._at, 1)
        guesses = (
            (phi, self._guess_counter(phi, running))
            for phi in self._phis
            if phi not in self._counters
        )
        self._counters |= {phi: own for phi, own in guesses if own}
        if self._world.lessons.unflattens and not parent.is_guess:
            self._unflatten()
        self._beginning = self._outer.domain & self._sweep.beginning
        self._later = (
            self.going.apply(isl.Map.from_pw_multi_aff(self._sweep.forward))
            if len(self._sweep.counters) > 1
            else self.going.preimage_pw_multi_aff(self._sweep.back)
        )
        self._domain = (self._beginning | self._later).coalesce()
        self.frame = self._frame(self._domain, parent.is_guess, ())
        self.frame.guard = parent.guard if isinstance(entry, Truth) else both(parent.guard, entry)
        self.frame.iterations = self
        self._latest: dict[Value, Term] = {}
        if not parent.is_guess:
            self.frame.execute()
            self._check()

    def _guess_counter(self, phi: Value, domain: isl.Set) -> Counter | None:
        return self._guesses.guess(phi, self._starts[phi], partial(self._blank, domain, True, ()))

    def _unflatten(self) -> None:
        """A loop of `n * m` iterations gets two counters, so that it can meet two loops."""
        space, world = self._space, self._world
        for product, parameter in world.products:
            monomial = max(product.value, key=len)
            factors = sorted(monomial, key=world.lessons.strides.__getitem__)
            sizes = [factor.value for factor in factors if factor.value is not None]
            rest = plus(product.value, {monomial: space.constant(1)}, -1)
            if (
                not is_affine(rest)
                or fixed(rest[()]) != 0
                or self._at + len(sizes) + _height(self._loop) > space.lane + 1
            ):
                continue
            ray, gone = self._outer.domain & self._line.ray(), self._sweep.gone[()]
            for spare in (0, 1):
                meant = ray & gone.add(space.constant(spare)).lt_set(parameter.value[()])
                if not space.matters(
                    (meant.subtract(self.going) | self.going.subtract(meant))
                    & parameter.value[()].pos_set()
                ):
                    negative = space.union(
                        a.neg().pos_set() & b.neg().pos_set() for a, b in combinations(sizes, 2)
                    )
                    if space.matters(self._outer.domain & negative):
                        if (
                            space.matters(self._run.root.site.domain.subtract(negative))
                            and self._run.may_split
                        ):
                            raise Split(Truth(negative.complement().coalesce(), negative))
                        return
                    self._sweep, box, last = grid(world, self._at, sizes, self._outer.domain)
                    self.going = self._outer.domain & (box.subtract(last) if spare else box)
                    return

    def _around(self, value: Value) -> Site:
        return replace(self._parent.site_at(self._outer.domain, value.lanes), line=value.line)

    def _blank(self, domain: isl.Set, is_guess: bool, starts: tuple[isl.PwMultiAff, ...]) -> Frame:
        outer = self._parent.site
        site = Site(
            domain,
            (*outer.loops, *[self._loop.header] * len(self._sweep.counters)),
            starts=(*starts, *outer.starts),
        )
        frame = Frame(self._run, self._parent, self._loop, site, is_guess)
        for phi in self._phis:
            flow = Flow(partial(self._carried, phi), site=frame.site_of(phi))
            frame.values[phi] = self._world.result(flow, phi.element)
        return frame

    def _frame(self, domain: isl.Set, is_guess: bool, starts: tuple[isl.PwMultiAff, ...]) -> Frame:
        frame = self._blank(domain, is_guess, starts)
        for phi in self._counters:
            frame.values[phi] = self._closed(phi, frame.site_of(phi), is_bounded=not is_guess)
        for phi in self._phis:
            if turns := self._turns(phi):
                turn = self._sweep.gone[()].mod_val(number(len(turns)))
                parts = [
                    (turn.eq_set(self._space.constant(at)), self._starts[own])
                    for at, own in enumerate(turns)
                ]
                frame.values[phi] = cases(self._world, parts, frame.site_of(phi))
        return frame

    def _turns(self, phi: Value) -> list[Value]:
        """The phis whose first values it takes in turn, if they are pointers that change places."""
        turns = [phi]
        while (
            isinstance(self._starts[turns[-1]], Pointer)
            and len(self._loop.latches) == len(self._sweep.counters) == 1
        ):
            following = turns[-1].operands[turns[-1].detail.index(self._loop.latches[0])]
            if following not in self._starts or following in turns:
                return turns if following is phi else []
            turns.append(following)
        return []

    def _closed(self, phi: Value, site: Site, is_bounded: bool) -> Term:
        counter, algebra = self._counters[phi], self._world.algebra
        start, step, line = number_in(counter.start), counter.step, self._line
        known = fixed(step[()]) if is_affine(step) else None
        if known is not None and known % line.stride == 0 and len(self._sweep.counters) == 1:
            value = plus(start, {(): scaled(line.distance, known // line.stride)})
        else:
            value = plus(start, algebra.product(step, self._sweep.gone, site.domain) or {})
        value = {m: self._space.simplified(c, site.domain) for m, c in value.items()}
        if isinstance(counter.start, Pointer):
            return Pointer(counter.start.base, value)
        low, high = -HUGE, HUGE
        if is_bounded and is_affine(value):
            low, high = -self._ceiling(value[()].neg(), site, 0), self._ceiling(value[()], site)
        elif is_bounded and not self._space.matters(algebra.maybe_negative(value, site.domain)):
            low = 0
        return integer(counter.start.bits, value, low, high, counter.signed)

    def _ceiling(self, value: isl.PwAff, site: Site, *more: int) -> int:
        space = self._space
        holding = (
            top
            for top in (*more, *_CEILINGS)
            if not space.matters(site.domain & value.gt_set(space.constant(top)))
        )
        return next(holding, HUGE)

    def _irregular(self) -> Irregular:
        outermost = (*self._parent.site.loops, self._loop.header)[0]
        return Irregular(self._run.side, outermost, self._run.function.line_of(self._loop.header))

    def _continuing(self, frame: Frame) -> isl.Set:
        edges = (frame.edge(latch, self._loop.header) for latch in self._loop.latches)
        condition = reduce(either, edges)
        if not exceptions(Truth(may(condition)), condition).is_empty():
            raise self._irregular()
        return may(condition)

    def _guess_going(self) -> isl.Set:
        """The iterations after which another follows. None comes after one that is not among
        them.
        """
        space, at = self._space, self._at
        ray = self._outer.domain & self._line.ray()
        going = (
            self._continuing(self._frame(ray, True, (space.setting(at, self._line.first),))) & ray
        )
        ending = ray.subtract(going)
        if space.matters(self._outer.domain.subtract(forgotten(ending, at, 1))):
            raise self._irregular()
        after = ending.apply(space.alike(tuple(range(at))).order_le(IN, at, OUT, at))
        pieces = map(isl.Set.from_basic_set, going.get_basic_sets())
        return space.tidy(
            space.union(p if (p & after).is_empty() else p.subtract(after) for p in pieces)
        )

    def _check(self) -> None:
        frame, space = self.frame, self._space
        for phi in self._phis:
            site = frame.site_at(self.going, phi.lanes)
            if not space.matters(self.going):
                continue
            self._latest[phi] = following = frame.merged(phi, self._loop.latches, site)
            if phi in self._counters and not self._is_next(phi, following, site):
                self._world.lessons.irregular.add(phi)
                raise Again
        going = self._continuing(frame)
        if space.matters(going.subtract(self.going)) or space.matters(self.going.subtract(going)):
            raise self._irregular()

    def _is_next(self, phi: Value, following: Term, site: Site) -> bool:
        own, signed, algebra = (
            self.frame.values[phi],
            self._counters[phi].signed,
            self._world.algebra,
        )
        assert isinstance(own, Integer | Pointer)
        if not isinstance(following, type(own)) or getattr(following, "base", None) is not getattr(
            own, "base", None
        ):
            return False
        if (
            isinstance(following, Integer)
            and signed is not None
            and not (following.signed if signed else following.unsigned)
        ):
            return False
        gap = plus(
            algebra.moved(number_in(own), self._sweep.forward, site.domain),
            number_in(following),
            -1,
        )
        return not any(
            self._space.matters(algebra.maybe_negative(times(gap, sign), site.domain))
            for sign in (1, -1)
        )

    def _carried(self, phi: Value) -> list[Source]:
        world = self._world
        sources = [Source(world.data(self._starts[phi], self._around(phi)), self._beginning)]
        if phi in self._latest:
            site = self.frame.site_at(self.going, phi.lanes)
            latest = world.data(self._latest[phi], site)
            latest = (
                latest if latest.site or not hasattr(latest, "test") else replace(latest, site=site)
            )
            sources.append(Source(latest, self._later, isl.Map.from_pw_multi_aff(self._sweep.back)))
        return sources

    def before(self, points: isl.Set, is_inside: bool) -> isl.Set:
        """The iterations that these follow, or else the points outside that start with them."""
        if is_inside:
            return self.going & points.preimage_pw_multi_aff(self._sweep.forward)
        return forgotten(points & self._beginning, self._at, len(self._sweep.counters))

    @cached_property
    def ends(self) -> isl.Set:
        return self._space.tidy(self._domain.subtract(self.going))

    @cached_property
    def _to_last(self) -> Move:
        space, counters = self._space, self._sweep.counters
        pairs = space.alike(
            tuple(at for at in range(space.size) if at not in counters)
        ).intersect_range(self.ends)
        last = pairs.lexmin_pw_multi_aff()
        return Move(
            self._world,
            {at: space.simplified(last.get_pw_aff(at), self._outer.domain) for at in counters},
            pairs,
        )

    def last(self, value: Value) -> Term:
        """Its term after the loop."""
        return self._world.result(
            self._to_last.of(self.frame.value(value), self._around(value)), value.element
        )

    def exit(self, source: str, target: str) -> Term:
        """The condition under which the loop, once entered, is left by this edge."""
        if len(self._loop.exit_edges) == 1:
            return self._world.true
        edge = self.frame.edge(source, target)
        if isinstance(edge, Truth):
            return Truth(forgotten(edge.yes, self._at, len(self._sweep.counters)))
        return self._to_last.of(edge, self._outer)


def _height(loop: NaturalLoop) -> int:
    """How many levels of loops it has, with its own."""
    return max(inner.depth for inner in loop.graph.loops if inner.header in loop) - loop.depth + 1
