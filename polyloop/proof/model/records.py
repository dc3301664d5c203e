"""What running a stretch of code symbolically leaves to be checked."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from polyloop.proof.code import Tags, Value
from polyloop.proof.model.polynomial import Polynomial
from polyloop.proof.model.terms import Object, Op, Site, Term
from polyloop.proof.origins import Origin, origin


@dataclass(eq=False)
class Access:
    """A load, or a store of `stored`, of `size` bytes. It happens where `condition` holds.

    `offset` is None if the address depends on data. A `size` of zero stands for the whole object.
    `steady` is the key of a cell that a load was taken to see as it was at the start. `order` has
    the position in the code of each loop around it, and then its own.
    """

    value: Value
    site: Site
    condition: Term
    order: tuple[int, ...]
    pointer: Term
    base: Object
    offset: Polynomial | None
    size: int
    stored: Term | None = None
    steady: Hashable = None

    @cached_property
    def origin(self) -> Origin:
        value = self.value
        found = origin(
            value.address
            if self.size
            else value
            if value.opcode == "allocate"
            else value.operands[0]
        )
        roots = frozenset(
            r for r in found.roots if r.opcode == "argument" and r.detail == self.base.position
        )
        if (
            self.base.kind != "argument"
            or len(roots) != 1
            or roots == found.roots
            or any(r.opcode != "argument" for r in found.roots)
        ):
            return found
        # Of pointers that change places, it is known which this one is.
        marks = frozenset(mark for mark in found.marks if roots & origin(mark).roots)
        own = (
            mark
            for mark in marks
            if mark.operands[0] in roots
            and mark.detail.parent is None
            and "restrict" not in mark.flags
        )
        return Origin(roots, marks, found.sure | frozenset(own))

    @property
    def tags(self) -> Tags:
        return self.value.detail if self.size else Tags()


@dataclass(eq=False)
class Risk:
    """An operation on data that may be undefined. It is safe if the first version does it too."""

    value: Value
    op: Op
    site: Site


class Again(Exception):
    """A guess was wrong, and `Lessons` now says so."""


class Split(Exception):
    """The proof needs two cases: with this condition on the inputs, and without."""

    def __init__(self, condition: Term) -> None:
        self.condition = condition


class Irregular(Exception):
    """How often this outermost loop, or one inside it, runs is not an affine function."""

    def __init__(self, side: int, header: str, line: str) -> None:
        self.side, self.header, self.line = side, header, line
