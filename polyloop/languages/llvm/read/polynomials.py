"""Integers and addresses as polynomials in SSA values, to tell when two are equal."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import reduce

from polyloop.languages.llvm.read.addresses import Addresses
from polyloop.languages.llvm.text.code import Phi, Routine
from polyloop.languages.llvm.text.operands import integer_value, operation

_MOST_TERMS = 40

_Monomial = tuple[str, ...]


@dataclass(frozen=True)
class ValuePolynomial:
    terms: frozenset[tuple[_Monomial, int]]

    @staticmethod
    def of(terms: Iterable[tuple[_Monomial, int]]) -> ValuePolynomial:
        sums: Counter[_Monomial] = Counter()
        for monomial, factor in terms:
            sums[tuple(sorted(monomial))] += factor
        return ValuePolynomial(frozenset(term for term in sums.items() if term[1]))

    def __add__(self, other: ValuePolynomial) -> ValuePolynomial:
        return ValuePolynomial.of([*self.terms, *other.terms])

    def __sub__(self, other: ValuePolynomial) -> ValuePolynomial:
        return self + other * number(-1)

    def __mul__(self, other: ValuePolynomial) -> ValuePolynomial:
        return ValuePolynomial.of((m + n, a * b) for m, a in self.terms for n, b in other.terms)

    @property
    def atoms(self) -> set[str]:
        return {name for monomial, _ in self.terms for name in monomial}

    @property
    def constant(self) -> int | None:
        return None if self.atoms else sum(factor for _, factor in self.terms)

    def at(self, values: Mapping[str, ValuePolynomial]) -> ValuePolynomial:
        products = (
            reduce(
                ValuePolynomial.__mul__, (values.get(n, atom(n)) for n in monomial), number(factor)
            )
            for monomial, factor in self.terms
        )
        return sum(products, number(0))


def number(value: int) -> ValuePolynomial:
    return ValuePolynomial.of([((), value)])


def atom(name: str) -> ValuePolynomial:
    return ValuePolynomial.of([((name,), 1)])


class Polynomials:
    """Each polynomial is congruent to its value, read as signed, modulo 2**64."""

    def __init__(self, routine: Routine, addresses: Addresses) -> None:
        self._routine, self._addresses = routine, addresses
        self._headers = {loop.header: loop for loop in routine.graph.loops if loop.is_simplified}
        self._known: dict[str, ValuePolynomial] = {}

    def of(self, value: str) -> ValuePolynomial:
        if value not in self._known:
            self._known[value] = atom(value)  # where a phi leads back to itself
            found = self._opened(value)
            if found and len(found.terms) <= _MOST_TERMS:
                self._known[value] = found
        return self._known[value]

    def _opened(self, value: str) -> ValuePolynomial | None:
        routine = self._routine
        if (constant := integer_value(value)) is not None:
            return number(constant)
        if address := self._addresses.computed(value):
            terms = (self.of(index.value) * number(stride) for index, stride in address.terms)
            return sum(terms, self.of(address.base) + number(address.offset))
        if phi := routine.phis.get(value):
            loop = routine.graph.innermost.get(routine.homes[value])
            if loop and loop.header == routine.homes[value]:
                return None
            first, *others = {self.of(incoming) for incoming in phi.incoming.values()}
            return None if others else first
        made = routine.defining.get(value)
        if made is None or made.opcode not in ("add", "sub", "mul", "shl", "or", "sext", "zext"):
            return None
        words, operands = operation(made.text)
        if made.type not in ("i32", "i64") or operands[0].type not in ("i32", "i64"):
            return None
        exact = "nsw" in words or made.type == "i64"
        match made.opcode, [self.of(operand.value) for operand in operands]:
            case opcode, [only] if opcode == "sext" or "nneg" in words:
                return only
            case "or", [left, right] if "disjoint" in words:
                return left + right
            case "add", [left, right] if exact:
                return left + right
            case "sub", [left, right] if exact:
                return left - right
            case "mul", [left, right] if exact:
                return left * right
            case "shl", [left, ValuePolynomial(constant=int(bits))] if exact and 0 <= bits < 31:
                return left * number(1 << bits)
        return None

    def step(self, phi: Phi) -> int | None:
        """What each iteration adds to a loop header's phi, if that is a constant."""
        loop = self._headers.get(self._routine.homes[phi.result])
        if loop is None or phi.type not in ("i32", "i64", "ptr"):
            return None
        return (self.of(phi.incoming[loop.latches[0]]) - atom(phi.result)).constant

    def canonical(self, polynomial: ValuePolynomial) -> ValuePolynomial:
        """With counters in terms of iteration numbers, which relates the counters of one loop."""
        values = {}
        for name in polynomial.atoms & self._routine.phis.keys():
            phi, header = self._routine.phis[name], self._routine.homes[name]
            if step := self.step(phi):
                start = self.of(phi.incoming[self._headers[header].entering[0]])
                values[name] = self.canonical(start) + atom(header) * number(step)
        return polynomial.at(values)
