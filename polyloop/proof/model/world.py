"""What the two versions have in common: their inputs, and the terms that are made of those
alone.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace

import islpy as isl

from polyloop.languages.llvm.text.syntax import bits_of
from polyloop.proof.model.conditions import exceptions, may, negated
from polyloop.proof.model.integers import HUGE, Integers, integer, limits
from polyloop.proof.model.polynomial import Algebra, Factor, Polynomial, is_affine, spelling
from polyloop.proof.model.space import SET, Space
from polyloop.proof.model.terms import (
    UNDEFINED,
    Choice,
    Input,
    Integer,
    Object,
    Op,
    Pointer,
    Site,
    Term,
    Truth,
)

MEMORY = Input("memory")
"""As it is at the start."""


@dataclass
class Lessons:
    """What earlier attempts found. A `changing` cell is written, so it can be no parameter.

    An `irregular` phi is no counter. If it `orders_errno`, each call that may set that is a store.
    If it `flattens`, rows of a fixed length are not told apart. If it `unflattens`, a loop over a
    product gets a counter for each factor, the innermost for the one that is in most `strides`.
    """

    changing: set[Hashable] = field(default_factory=set)
    irregular: set[Hashable] = field(default_factory=set)
    orders_errno: bool = False
    flattens: bool = False
    unflattens: bool = False
    strides: Counter[Factor] = field(default_factory=Counter)

    def copy(self) -> Lessons:
        return replace(self, changing=set(self.changing), irregular=set(self.irregular))


class World:
    """`facts` is a condition on the inputs that holds in the case which is being proved."""

    def __init__(self, depth: int, pointer_bits: int) -> None:
        self.space, self.pointer_bits = Space(depth), pointer_bits
        self.algebra = Algebra(self.space)
        self.integers = Integers(self.algebra, self._named)
        everywhere, nowhere = self.space.everywhere, self.space.nowhere
        self.true, self.false = Truth(everywhere, nowhere), Truth(nowhere, everywhere)
        self.facts: Term = self.true
        self.lessons = Lessons()
        self.objects: dict[Hashable, Object] = {None: Object("null", "null")}
        self.products: list[tuple[Integer, Integer]] = []
        self.touched: Callable[[Object], isl.Set] = lambda _: nowhere
        """The inputs for which the first version surely reads or writes through a pointer."""
        self._nulls: dict[Object, Truth] = {}
        self._ops: dict[Hashable, Op] = {}
        self._results: dict[Hashable, Term] = {}
        self._definitions: dict[Hashable, Term] = {}

    def begin(self, facts: Term, lessons: Lessons) -> None:
        """Start an attempt at one case."""
        self.facts, self.lessons, self.products = facts, lessons, []
        self.touched = lambda _: self.space.nowhere
        self.algebra.fixing = isl.Set.from_basic_set(may(facts).affine_hull().remove_divs())
        self.space.undefined, self.integers.fits = self.space.nowhere, lambda *_: False

    def key(self, term: Term) -> Hashable | None:
        """The same for two terms only if they are equal. None for one that varies."""
        match term:
            case Integer(bits, value) if not self.algebra.varies(value):
                return bits, spelling(value)
            case Pointer(base, offset) if not self.algebra.varies(offset):
                return base, spelling(offset)
            case Truth(yes) if not yes.involves_dims(SET, 0, self.space.size):
                return str(yes)
            case Input() if term is not UNDEFINED:
                return term
            case Op() if not term.site:
                return term
            case Choice(test, then, otherwise) if self.key(test) is not None:
                if term not in self._results:
                    self._results[term] = (
                        term if None not in map(self.key, (then, otherwise)) else UNDEFINED
                    )
                return None if self._results[term] is UNDEFINED else term
        return None

    def op(
        self, name: str, operands: Sequence[Term], site: Site, flags: frozenset[str] = frozenset()
    ) -> Op:
        """One that never varies has no site and no flags, and is made only once."""
        operands = tuple(self.data(operand, site) for operand in operands)
        keys = tuple(map(self.key, operands))
        if None in keys:
            return Op(name, operands, flags, site=site)
        return self._ops.setdefault((name, keys), Op(name, operands))

    def data(self, term: Term, site: Site) -> Term:
        """Integers are compared as signed numbers."""
        if isinstance(term, Integer) and is_affine(term.value):
            return self.integers.view(term, True, site) or term
        if (
            isinstance(term, Integer)
            and (value := self.algebra.refactored(term.value, site.domain)) is not term.value
        ):
            return replace(term, value=value)
        return term

    def result(self, term: Term, element: str, title: str = "", signed: bool = True) -> Term:
        """A term of this type as the code uses it. An integer that never varies is a parameter."""
        if element == "i1":
            return term if isinstance(term, Truth | Choice) else self.test(term)
        if not isinstance(term, Op | Input) or self.key(term) is None:
            return term
        if (term, element) not in self._results:
            made: Term = term
            if element == "ptr":
                made = self.pointer(Object(title or "a loaded pointer", "other", definition=term))
            elif bits := bits_of(element):
                made = self.parameter(bits, signed, title)
                self._definitions[self.key(self.data(made, Site(self.space.everywhere)))] = term
            self._results[term, element] = made
        return self._results[term, element]

    def definition(self, term: Term) -> Term | None:
        """What a parameter, or a pointer to an object, stands for."""
        if isinstance(term, Pointer):
            return (
                term.base.definition
                if self.key(term) == self.key(self.pointer(term.base))
                else None
            )
        return self._definitions.get(self.key(term)) if isinstance(term, Integer) else None

    def parameter(self, bits: int, signed: bool, title: str = "") -> Integer:
        low, high = limits(bits, signed)
        return integer(bits, {(): self.space.parameter(low, high, title)}, low, high)

    def _named(self, product: Integer) -> Integer:
        key = "product", self.key(product)
        if key not in self._results:
            self._results[key] = self.parameter(product.bits, True)
        found = self._results[key]
        assert isinstance(found, Integer)
        self.products.append((product, found))
        return found

    def pointer(self, base: Object) -> Pointer:
        return Pointer(base, self.algebra.constant(0))

    def is_null(self, base: Object) -> Term:
        if base.kind in ("local", "global"):
            return self.test(base.failure) if base.failure else self.false
        if base not in self._nulls:
            flag = self.space.parameter(0, 1)
            self._nulls[base] = Truth(flag.pos_set(), flag.neg().nonneg_set())
        self.space.excuse(self._nulls[base].yes & self.touched(base))
        return self._nulls[base]

    def index(self, value: Polynomial) -> Integer:
        return integer(self.pointer_bits, value, -HUGE, HUGE)

    def test(self, term: Term) -> Term:
        """The condition that a term of data is true."""
        condition = Choice(term, self.true, self.false)
        if isinstance(self.facts, Choice) and self.key(term) is not None:
            for outcome, known in ((condition, self.true), (negated(condition), self.false)):
                if exceptions(self.facts, outcome).is_empty():
                    return known
        return condition
