"""The second version may do what could be undefined if the first does the same."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import islpy as isl

from polyloop.proof.check.defined import Definedness, executed, failing
from polyloop.proof.check.exposure import Exposure
from polyloop.proof.check.match import Matcher
from polyloop.proof.code import Value
from polyloop.proof.failure import NoProof
from polyloop.proof.model.choices import choose
from polyloop.proof.model.conditions import may
from polyloop.proof.model.run import Run
from polyloop.proof.model.terms import (
    NOTHING,
    UNDEFINED,
    Input,
    Integer,
    Op,
    Pointer,
    Site,
    Term,
    Truth,
)

_IDLE = Input("no call")


@dataclass(frozen=True, eq=False)
class Deed:
    """An operation that is done where a condition holds."""

    op: Op
    condition: Term
    site: Site


class Deeds:
    def __init__(self, runs: Sequence[Run], first: Definedness, matcher: Matcher) -> None:
        self.runs, self.first, self.matcher = runs, first, matcher
        self._world, self._space = matcher.world, matcher.space
        self.exposures = first.exposure, Exposure(runs[1])
        self._hints = cache(self._hints_for)

    def require(self, bad: isl.Set, cause: str, what: str, value: Value, kind: str) -> None:
        """That nothing matters of `bad`, or that the first version does the same there."""
        if self._space.matters(bad):
            others = [self._deed(0, own, kind) for own in executed(self.runs[0], value.opcode)]
            self.justify(self._deed(1, value, kind), bad, others, cause, what)

    def _deed(self, side: int, value: Value, kind: str) -> Deed:
        run = self.runs[side]
        frame = run.frame_of(value)
        site = frame.site_of(value)
        if kind == "require":
            return Deed(Op(kind, (), site=site), failing(run, value), site)
        operands = tuple(self._world.data(operand, site) for operand in run.computed[value][1])
        op = Op(f"{kind} {value.element} {value.detail}", operands, value.flags, site=site)
        return Deed(
            op, self.exposures[side].of(value, side == 1 and value.opcode in ("sdiv", "srem")), site
        )

    def justify(
        self, deed: Deed, bad: isl.Set, others: Iterable[Deed], cause: str, what: str
    ) -> None:
        left = self.uncovered(deed, bad, others)
        if self._space.matters(left) and (not self.first.sharpen() or self._space.matters(left)):
            raise NoProof(
                cause,
                f"{what} where the first version is defined",
                deed.site.line,
                self._space.examples(left),
            )

    def uncovered(
        self, deed: Deed, left: isl.Set, others: Iterable[Deed], backward: bool = False
    ) -> isl.Set:
        """The points at which no other deed is known to be done with the same operands.

        The others are the first version's, or with `backward` the second's.
        """
        matcher = self.matcher
        alike = [other for other in others if other.op.name == deed.op.name]
        for is_direct in (True, False):
            for other in alike:
                one, two = (deed, other) if backward else (other, deed)
                for pairs in self._relations(one, two, is_direct):
                    pairs = (
                        pairs.intersect_domain(left) if backward else pairs.intersect_range(left)
                    )
                    if pairs.is_empty():
                        continue
                    ends = (UNDEFINED, _IDLE) if backward else (NOTHING, NOTHING)
                    terms = [
                        self._when(own, end) for own, end in zip((one, two), ends, strict=True)
                    ]
                    lost = matcher.lost(terms[0], terms[1], pairs, whole=False)
                    shown = pairs if lost.plain_is_empty() else pairs.subtract(lost)
                    left = self._space.tidy(
                        left.subtract(shown.domain() if backward else shown.range())
                    )
                    if left.plain_is_empty():
                        return left
        return left

    def _when(self, deed: Deed, otherwise: Term) -> Term:
        if isinstance(deed.condition, Truth):
            return deed.op
        return choose(self._world, deed.condition, deed.op, otherwise, deed.site)

    def _relations(self, first: Deed, second: Deed, is_direct: bool) -> Iterator[isl.Map]:
        """Guesses of the pairs of points at which the two do the same."""
        matcher = self.matcher
        pairs = isl.Map.from_domain_and_range(may(first.condition), may(second.condition))
        if is_direct:
            yield from (
                pairs & hint for hint in self._hints((first.op, second.op), first.site, second.site)
            )
            return
        is_closed = all(
            map(matcher.heads.is_closed, (first.op, second.op, first.condition, second.condition))
        )
        if first.op.name.partition(" ")[0] not in ("add", "mul"):
            for one, other in zip(first.op.operands, second.op.operands, strict=True):
                if isinstance(one, Integer | Pointer) and isinstance(other, Integer | Pointer):
                    pairs = matcher.equal_pairs(one, other, pairs)
        if not pairs.is_empty():
            yield from (
                pairs & hint
                for hint in self._hints(
                    (first.site.loops, second.site.loops), first.site, second.site
                )
            )
            if is_closed or not (first.site.loops and second.site.loops):
                yield pairs
            elif len(first.site.loops) == len(second.site.loops):
                yield pairs & self._space.alike((*range(len(first.site.loops)), self._space.lane))

    def _hints_for(self, key: Hashable, first: Site, second: Site) -> list[isl.Map]:
        found: list[isl.Map] = []
        for pairs in list(self.matcher.hints.get(key, ()))[::-1]:
            free = [
                self._space.alike((*range(len(s.loops)), *([self._space.lane] if s.lanes else [])))
                for s in (first, second)
            ]
            for piece in pairs.apply_domain(free[0]).apply_range(free[1]).get_basic_maps():
                if not any(isl.Map.from_basic_map(piece).is_subset(hint) for hint in found):
                    found.append(isl.Map.from_basic_map(piece.affine_hull().remove_divs()))
        return found
