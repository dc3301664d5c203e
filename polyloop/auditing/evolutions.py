"""The values of the expressions that LLVM's scalar evolution prints, as functions for isl."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import islpy as isl

from polyloop.languages.llvm.text.syntax import NAME
from polyloop.nest import sets

_FLAG = re.compile(r"<n[us]?w>")
_WORD = re.compile(rf"[%@]{NAME}|-?\d+|,\+,|/u|\w+|\S")


class Unreadable(Exception):
    """The expression is not affine in the inputs and the iterations."""


@dataclass(frozen=True)
class Value:
    """A number, or so many bytes behind the pointer `root`. A constant has no `bits` of its own."""

    number: isl.PwAff
    bits: int = 0
    root: str | None = None


class Reader:
    """Only the remainder of a number modulo 2**bits counts, until it is extended or compared.

    `named` gives the value of a name, and `iteration` that of a loop by its header.
    """

    def __init__(
        self, domain: isl.Set, named: Callable[[str], Value], iteration: Callable[[str], isl.PwAff]
    ) -> None:
        self._domain, self._named, self._iteration = domain, named, iteration
        self._words: list[str] = []

    def value(self, text: str) -> Value:
        self._words = _WORD.findall(_FLAG.sub("", text))[::-1]
        try:
            return self._term()
        except (IndexError, ValueError):
            raise Unreadable from None

    def _take(self, *expected: str) -> None:
        if any(self._words.pop() != word for word in expected):
            raise Unreadable

    def _term(self) -> Value:
        word = self._words.pop()
        if word[0] in "%@":
            return self._named(word)
        if word == "{":
            start = self._term()
            self._take(",+,")
            step = self._term()
            self._take("}", "<")
            turns = Value(self._iteration(self._words.pop()))
            self._take(">")
            return self._combined("+", start, self._combined("*", step, turns))
        if word != "(":
            return Value(sets.constant(int(word), self._domain))
        if self._words[-1] in ("zext", "sext", "trunc"):
            cast, old, inner = self._words.pop(), int(self._words.pop()[1:]), self._term()
            self._take("to")
            new = int(self._words.pop()[1:])
            self._take(")")
            is_signed = cast == "sext"
            return Value(
                inner.number if cast == "trunc" else self._read(inner, old, is_signed), new
            )
        terms, operator = [self._term()], ""
        while (word := self._words.pop()) != ")":
            operator, terms = word, [*terms, self._term()]
        bits = max(term.bits for term in terms)
        sized = (Value(term.number, bits, term.root) for term in terms)
        return reduce(lambda left, right: self._combined(operator, left, right), sized)

    def _read(self, value: Value, bits: int, is_signed: bool) -> isl.PwAff:
        if value.root or not bits:
            raise Unreadable
        low = -(1 << bits - 1) if is_signed else 0
        if self._domain.is_subset(sets.between(value.number, low, low + (1 << bits) - 1)):
            return value.number
        return sets.shifted(sets.shifted(value.number, -low).mod_val(sets.val(1 << bits)), low)

    def _combined(self, operator: str, left: Value, right: Value) -> Value:
        bits, a, b = max(left.bits, right.bits), left.number, right.number
        if operator == "+" and not (left.root and right.root):
            return Value(a.add(b), bits, left.root or right.root)
        if operator == "*" and not (left.root or right.root) and (a.is_cst() or b.is_cst()):
            return Value(a.mul(b), bits)
        if operator == "/u" and (divisor := sets.as_constant(b) or 0) > 0:
            return Value(sets.floor_divided(self._read(left, bits, False), divisor), bits)
        if operator in ("umin", "umax", "smin", "smax") and left.root == right.root:
            if not left.root:
                a, b = (self._read(side, bits, operator[0] == "s") for side in (left, right))
            return Value(a.min(b) if operator[1:] == "min" else a.max(b), bits, left.root)
        raise Unreadable
