"""The phis of a loop that step, and the choice of how its iterations are numbered."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import islpy as isl

from polyloop.cfg.loops import NaturalLoop
from polyloop.languages.llvm.text.syntax import bits_of
from polyloop.proof.code import Value
from polyloop.proof.failure import NoProof
from polyloop.proof.model.frames import Frame
from polyloop.proof.model.integers import HUGE
from polyloop.proof.model.polynomial import Polynomial, has_address, is_affine, plus
from polyloop.proof.model.records import Irregular
from polyloop.proof.model.space import IN, content, divided, fixed, scaled
from polyloop.proof.model.sweeps import Line
from polyloop.proof.model.terms import Integer, Pointer, Site, Term
from polyloop.proof.origins import is_subscript
from polyloop.tree.closure import closure


@dataclass(frozen=True)
class Counter:
    """A phi that is `start + step * k` in iteration `k`. It may be known to be `signed`, or not."""

    start: Integer | Pointer
    step: Polynomial
    signed: bool | None


def number_in(term: Integer | Pointer) -> Polynomial:
    return term.value if isinstance(term, Integer) else term.offset


class Counters:
    """Guesses, which the loop checks."""

    def __init__(self, parent: Frame, loop: NaturalLoop, outer: Site) -> None:
        self._parent, self._loop, self._outer, self._world, self._run = (
            parent,
            loop,
            outer,
            parent.world,
            parent.run,
        )
        self._space, self._at = parent.world.space, len(parent.site.loops)

    def guess(self, phi: Value, start: Term, blank: Callable[[], Frame]) -> Counter | None:
        """Let the phi be the loop's index, and see what an iteration adds to it."""
        world = self._world
        is_plain = isinstance(start, Pointer) or (
            isinstance(start, Integer) and bits_of(phi.element)
        )
        if not is_plain or phi in world.lessons.irregular or self._follows_data(phi):
            return None
        assert isinstance(start, Integer | Pointer)
        frame = blank()
        frame.is_blank = True
        own: Polynomial = {(): self._space.counter(self._at)}
        is_pointer = isinstance(start, Pointer)
        frame.values[phi] = (
            replace(start, offset=own)
            if isinstance(start, Pointer)
            else Integer(start.bits, own, -HUGE, HUGE, True, True)
        )
        try:
            following = frame.merged(phi, self._loop.latches, frame.site_of(phi))
        except (Irregular, NoProof):
            return None
        if not isinstance(following, type(start)) or getattr(
            following, "base", None
        ) is not getattr(start, "base", None):
            return None
        step = plus(number_in(following), own, -1)
        if has_address(step) or any(part.involves_dims(IN, self._at, 1) for part in step.values()):
            return None
        if self._world.algebra.varies(step):
            return None
        if is_pointer or not isinstance(following, Integer) or not isinstance(start, Integer):
            return Counter(start, step, None)
        signed = True if following.signed else False if following.unsigned else None
        view = (
            start
            if signed is None
            else world.integers.view(
                start, signed, self._parent.site_at(self._outer.domain, phi.lanes)
            )
        )
        return Counter(view, step, signed) if view else None

    def _follows_data(self, phi: Value) -> bool:
        """Whether it is computed from a load whose address changes. This only saves time."""
        loads = [value for value in closure([phi], self._inside) if value.opcode == "load"]
        return any(value.opcode == "phi" for value in closure(loads, self._inside))

    def line(self, counters: Mapping[Value, Counter], plain: Line) -> Line:
        """A counter of the code, where it can, since relations between those are simplest."""
        usable = [
            (number_in(counter.start)[()], step, phi)
            for phi, counter in counters.items()
            if not phi.lanes and is_affine(number_in(counter.start)) and is_affine(counter.step)
            if (step := fixed(counter.step[()]))
            and (step > 0 or phi.type == "ptr" or is_subscript(self._run.function, phi))
        ]
        if not usable:
            return plain
        start, step, phi = min(usable, key=lambda own: (fixed(own[0]) is not None, abs(own[1])))
        start = self._space.simplified(scaled(start, step // abs(step)), self._outer.domain)
        if step == 1 and (tile := self._tile_start(phi)) is not None:
            return replace(plain, first=start.add(tile))
        if content(start, constant=start.n_piece() > 1) % step == 0:
            return replace(plain, first=divided(start, abs(step)))
        return replace(plain, first=start, stride=abs(step))

    def _tile_start(self, phi: Value) -> isl.PwAff | None:
        """What the code most often adds to a counter that starts again in each tile."""
        users = self._run.function.users

        own = closure(
            [phi], lambda value: (user for user in users[value] if user.opcode in ("sext", "zext"))
        )
        sums = sorted(
            (
                u
                for value in own
                for u in users[value]
                if u.opcode in ("add", "or") and is_subscript(self._run.function, u)
            ),
            key=self._run.function.serial.__getitem__,
        )
        terms = (
            self._before_loop(operand)
            for user in sums
            for operand in user.operands
            if operand not in own
        )
        found: dict[str, list[isl.PwAff]] = {}
        for term in terms:
            if (
                isinstance(term, Integer)
                and is_affine(term.value)
                and term.value[()].n_piece() == 1
            ):
                weights = (
                    term.value[()].get_pieces()[0][1].get_coefficient_val(IN, at)
                    for at in range(self._at)
                )
                if any(weight.is_int() and weight.to_python() > 1 for weight in weights):
                    found.setdefault(str(term.value[()]), []).append(term.value[()])
        return max(found.values(), key=len)[0] if found else None

    def _before_loop(self, value: Value) -> Term | None:
        """Its term, if it is plain arithmetic on what the loop does not change."""
        if value.block not in self._loop.blocks:
            is_earlier = value.block is None or self._loop.graph.dominates(
                value.block, self._loop.header
            )
            return self._parent.value(value) if is_earlier else None
        if value.opcode not in ("add", "sub", "mul", "shl", "sext"):
            return None
        operands = [
            term for term in map(self._before_loop, value.operands) if isinstance(term, Integer)
        ]
        is_known = len(operands) == len(value.operands)
        return self._run.operations.term(value, operands, self._outer) if is_known else None

    def _inside(self, value: Value) -> list[Value]:
        return [operand for operand in value.operands if operand.block in self._loop.blocks]
