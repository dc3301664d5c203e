"""What a value is at each point of the space, for all data at once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Literal

import islpy as isl

from polyloop.proof.model.polynomial import Factor, Polynomial

_serials = count()


@dataclass(frozen=True, eq=False)
class Site:
    """Where a term is computed: at the points of `domain`, inside the loops with these headers.

    While the bounds of a loop are guessed, `starts` lead from each point to its first iteration.
    """

    domain: isl.Set
    loops: tuple[str, ...] = ()
    lanes: int = 0
    line: str = ""
    starts: tuple[isl.PwMultiAff, ...] = ()


@dataclass(eq=False, kw_only=True)
class Term:
    site: Site | None = None
    serial: int = field(default_factory=lambda: next(_serials))


@dataclass(eq=False)
class Integer(Term):
    """The `value` modulo `2 ** bits`, which lies between `low` and `high`. So is a real constant.

    If it is `signed`, or `unsigned`, then `value` is the very number that the bits mean that way.
    """

    bits: int
    value: Polynomial
    low: int
    high: int
    signed: bool = False
    unsigned: bool = False

    @property
    def constant(self) -> int | None:
        return self.low if self.low == self.high else None


@dataclass(eq=False)
class Object:
    """What pointers point into. Two objects may be the same memory, unless they are shown apart.

    An argument has a `position`. A `local` one has a `size`, and may have a `failure` of its
    allocation. `definition` is how a pointer to it was loaded. A constant has `contents`, for cells
    of a given size. Only its name leads to a global that `is_hidden`.
    """

    name: str
    kind: Literal["argument", "global", "local", "other", "null"]
    size: Polynomial | None = None
    position: int | None = None
    align: int = 1
    is_constant: bool = False
    is_hidden: bool = False
    contents: Callable[[int], Sequence[int | None]] = lambda _: ()
    failure: Term | None = None
    definition: Term | None = None
    address: Factor = field(default_factory=lambda: Factor(None))


@dataclass(eq=False)
class Pointer(Term):
    base: Object
    offset: Polynomial


@dataclass(eq=False)
class Truth(Term):
    """True at the points of `yes`. If `no` is known, it has the others."""

    yes: isl.Set
    no: isl.Set | None = None

    @cached_property
    def otherwise(self) -> isl.Set:
        return self.yes.complement() if self.no is None else self.no


@dataclass(eq=False)
class Input(Term):
    """A value of which nothing is known. It is equal only to itself."""

    name: str


UNDEFINED = Input("an undefined value")
"""In the first version, it allows anything."""
NOTHING = Input("nothing")
"""In the second version, it asks for nothing."""


@dataclass(eq=False)
class Op(Term):
    """An operation whose meaning does not matter. Its `flags` make it less defined."""

    name: str
    operands: tuple[Term, ...]
    flags: frozenset[str] = frozenset()


@dataclass(eq=False)
class Choice(Term):
    """It depends on data which of two terms it is."""

    test: Term
    then: Term
    otherwise: Term


@dataclass(frozen=True)
class Source:
    """At the points of `where`, a value is that of `term`: at the same point, or where `move`
    leads.
    """

    term: Term
    where: isl.Set
    move: isl.Map | None = None


@dataclass(eq=False)
class Flow(Term):
    """A value that is only passed on. Its sources are disjoint, and cover its site.

    They are found late, since a load may read a store that stands after it.
    """

    find: Callable[[], Sequence[Source]]

    @cached_property
    def sources(self) -> Sequence[Source]:
        return self.find()


class Cases(Flow):
    """One whose sources are known at once, and are all at the same point."""


def parts(term: Term) -> Iterator[Term]:
    """Those that it is directly made of."""
    match term:
        case Op(operands=operands):
            yield from operands
        case Choice(test, then, otherwise):
            yield from (test, then, otherwise)
        case Flow():
            yield from (source.term for source in term.sources)
