"""Polynomials with whole coefficients, over any kind of atom."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from math import prod
from typing import Generic, TypeVar

_A = TypeVar("_A", bound=Hashable)


@dataclass(frozen=True, eq=False)
class Polynomial(Generic[_A]):
    """The sum of `constant` and of each term's atoms times its coefficient, which is never 0.

    The terms stay in the order in which they were added, but that does not tell two apart.
    """

    terms: tuple[tuple[tuple[_A, ...], int], ...] = ()
    constant: int = 0

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Polynomial):
            return False
        return self.constant == other.constant and dict(self.terms) == dict(other.terms)

    def __hash__(self) -> int:
        return hash((frozenset(self.terms), self.constant))

    def __add__(self, other: Polynomial[_A] | int) -> Polynomial[_A]:
        if isinstance(other, int):
            return Polynomial(self.terms, self.constant + other)
        return polynomial([*self.all_terms, *other.all_terms])

    def __sub__(self, other: Polynomial[_A] | int) -> Polynomial[_A]:
        return self + other * -1

    def __mul__(self, other: Polynomial[_A] | int) -> Polynomial[_A]:
        if isinstance(other, int):
            terms = tuple((atoms, factor * other) for atoms, factor in self.terms if other)
            return Polynomial(terms, self.constant * other)
        return polynomial((m + n, a * b) for m, a in self.all_terms for n, b in other.all_terms)

    @property
    def all_terms(self) -> tuple[tuple[tuple[_A, ...], int], ...]:
        """With the constant as a term without atoms."""
        return (*self.terms, ((), self.constant)) if self.constant else self.terms

    @property
    def atoms(self) -> set[_A]:
        return {own for atoms, _ in self.terms for own in atoms}

    @property
    def number(self) -> int | None:
        return None if self.terms else self.constant

    def at(self, values: Mapping[_A, Polynomial[_A]]) -> Polynomial[_A]:
        """With these values for some of the atoms."""
        products = (
            prod((values.get(own, atom(own)) for own in atoms), start=Polynomial[_A]((), factor))
            for atoms, factor in self.terms
        )
        return sum(products, Polynomial((), self.constant))


def polynomial(terms: Iterable[tuple[tuple[_A, ...], int]]) -> Polynomial[_A]:
    """The sum of any terms."""
    sums: dict[tuple[_A, ...], int] = {}
    for atoms, factor in terms:
        key = tuple(sorted(atoms, key=str)) if atoms[1:] else atoms
        sums[key] = sums.get(key, 0) + factor
    constant = sums.pop((), 0)
    return Polynomial(tuple(term for term in sums.items() if term[1]), constant)


def atom(value: _A) -> Polynomial[_A]:
    return Polynomial((((value,), 1),))
