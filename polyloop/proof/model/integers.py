"""Machine integers whose values follow from the counters and the parameters.

A result is first kept as a plain number, which is right modulo `2 ** bits`. It is brought into
range only where that matters: when it is compared, widened or divided.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import islpy as isl

from polyloop.proof.model.polynomial import (
    Algebra,
    Polynomial,
    has_address,
    is_affine,
    plus,
    summed,
    times,
)
from polyloop.proof.model.space import Space, content, divided, fixed, less, number, scaled
from polyloop.proof.model.terms import Integer, Site, Truth

HUGE = 1 << 200
_FLAGS = {"nsw": True, "nuw": False}


def limits(bits: int, signed: bool) -> tuple[int, int]:
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)


def integer(
    bits: int, value: Polynomial, low: int, high: int, signed: bool | None = None
) -> Integer:
    """If `signed` is given, the value is known to be in that range."""
    if is_affine(value) and (known := fixed(value[()])) is not None:
        low = high = known
    elif signed is not None:
        least, most = limits(bits, signed)
        low, high = min(max(low, least), most - 1), max(min(high, most), least + 1)
    fits = [
        signed is way or limits(bits, way)[0] <= low <= high <= limits(bits, way)[1]
        for way in (True, False)
    ]
    return Integer(bits, value, low, high, *fits)


class Integers:
    """`named` gives a parameter for a product of parameters, which isl cannot hold."""

    def __init__(self, algebra: Algebra, named: Callable[[Integer], Integer]) -> None:
        self.algebra, self._named = algebra, named
        self.space: Space = algebra.space
        self.fits: Callable[[Integer, bool, Site], bool] = lambda *_: False

    def constant(self, bits: int, value: int) -> Integer:
        low = limits(bits, True)[0]
        value = (value - low) % (1 << bits) + low
        return integer(bits, self.algebra.constant(value), value, value)

    def out_of_range(self, term: Integer, signed: bool, domain: isl.Set) -> isl.Set:
        """The points at which an affine value is no number of that kind."""
        low, high = limits(term.bits, signed)
        value, space = term.value[()], self.space
        below = domain & value.lt_set(space.constant(low)) if term.low < low else space.nowhere
        return below | (
            domain & value.gt_set(space.constant(high)) if term.high > high else space.nowhere
        )

    def view(self, term: Integer, signed: bool, site: Site) -> Integer | None:
        """With the number that its bits mean. None if no polynomial is that number."""
        if term.signed if signed else term.unsigned:
            return term
        bits, space = term.bits, self.space
        if not is_affine(term.value):
            if not has_address(term.value) and self.fits(term, signed, site):
                return integer(bits, term.value, term.low, term.high, signed)
            is_named = not (has_address(term.value) or self.algebra.varies(term.value))
            return self.view(self._named(term), signed, site) if is_named else None
        low, high = limits(bits, signed)
        # A guess of a loop's bounds takes it that nothing wraps after the first iteration.
        first = reduce(isl.PwAff.pullback_pw_multi_aff, site.starts, term.value[()])
        probe = replace(term, value={(): first})
        if not space.matters(self.out_of_range(probe, signed, site.domain)):
            return integer(bits, term.value, term.low, term.high, signed)
        turns = divided(first.sub(space.constant(low)), 1 << bits)
        near = [
            (self._between(first, low + (turn << bits), high + (turn << bits)), turn)
            for turn in (0, -1, 1)
        ]
        if not space.matters(
            site.domain.subtract(self._between(first, low - (1 << bits), high + (1 << bits)))
        ):
            parts = [
                (where, space.constant(turn))
                for where, turn in near
                if space.matters(where & site.domain)
            ]
            turns = space.cases(parts, site.domain)
        return integer(bits, {(): term.value[()].sub(scaled(turns, 1 << bits))}, low, high, signed)

    def _between(self, value: isl.PwAff, low: int, high: int) -> isl.Set:
        return value.ge_set(self.space.constant(low)) & value.le_set(self.space.constant(high))

    def affine(self, term: Integer | None, signed: bool, site: Site) -> Integer | None:
        """As `view`, but with no product."""
        term = term and self.view(term, signed, site)
        if term is None or is_affine(term.value):
            return term
        return (
            None if self.algebra.varies(term.value) else self.view(self._named(term), signed, site)
        )

    def exact(self, opcode: str, first: Integer, second: Integer, site: Site) -> Integer | None:
        """The result of `add`, `sub`, `mul` or `shl` on plain numbers."""
        bits = first.bits
        if opcode == "shl":
            if second.constant is None or not 0 <= second.constant < bits:
                return None
            opcode, second = "mul", integer(bits, self.algebra.constant(1 << second.constant), 0, 0)
        if opcode == "add":
            return integer(
                bits,
                plus(first.value, second.value),
                first.low + second.low,
                first.high + second.high,
            )
        if opcode == "sub":
            return integer(
                bits,
                plus(first.value, second.value, -1),
                first.low - second.high,
                first.high - second.low,
            )
        corners = [a * b for a in (first.low, first.high) for b in (second.low, second.high)]
        for one, other in ((first, second), (second, first)):
            if other.constant is not None:
                return integer(bits, times(one.value, other.constant), min(corners), max(corners))
        if has_address(first.value) or has_address(second.value):
            return None
        value = self.algebra.product(first.value, second.value, site.domain)
        return (value and integer(bits, value, min(corners), max(corners))) or None

    def flagged(
        self, opcode: str, flag: str, first: Integer, second: Integer, site: Site
    ) -> Integer | None:
        """The number that must be in range if the operation has this flag."""
        one, other = (self.view(term, _FLAGS[flag], site) for term in (first, second))
        return one and other and self.exact(opcode, one, other, site)

    def arithmetic(
        self, opcode: str, flags: frozenset[str], first: Integer, second: Integer, site: Site
    ) -> Integer | None:
        """It takes the flags at their word, so someone else must check them."""
        if opcode in ("add", "sub", "mul", "shl"):
            for flag in sorted(flags & _FLAGS.keys()):
                if found := self.flagged(opcode, flag, first, second, site):
                    return integer(found.bits, found.value, found.low, found.high, _FLAGS[flag])
            return None if flags else self.exact(opcode, first, second, site)
        if first.constant is not None and opcode in ("and", "or", "xor"):
            first, second = second, first
        if (known := second.constant) is None:
            return (
                self._by_size(opcode, first, second, site)
                if opcode.endswith(("div", "rem"))
                else None
            )
        bits, signed = first.bits, opcode in ("sdiv", "srem", "ashr")
        known = self.constant(bits, known).low if signed else known % (1 << bits)
        if opcode in ("and", "or", "xor"):
            return self._masked(opcode, first, known, site)
        if opcode in ("ashr", "lshr"):
            known = 1 << known if 0 <= known < bits else 0
        if "whole" in flags and all(content(part) % known == 0 for part in first.value.values()):
            # The length of a block of memory, which is taken to fit.
            whole = summed((m, divided(c, known)) for m, c in first.value.items())
            if not is_affine(whole):
                return integer(bits, whole, first.low // known, first.high // known, True)
        dividend = self.affine(first, signed or "whole" in flags, site)
        return self._divided(opcode, dividend, known, site) if dividend and known else None

    def _by_size(self, opcode: str, first: Integer, second: Integer, site: Site) -> Integer | None:
        """A division by a size, of what is a few times that, or is written as a multiple plus a
        rest.
        """
        space, algebra, signed = self.space, self.algebra, opcode[0] == "s"
        dividend, divisor = self.view(first, signed, site), self.affine(second, signed, site)
        if not (dividend and divisor and algebra.varies(dividend.value)) or site.starts:
            return None
        size, rest = divisor.value[()], dividend.value[()]
        multiples = {m: c for m, c in dividend.value.items() if m}
        quotient = algebra.quotient(multiples, size, site.domain)
        parts = [
            (rest.ge_set(scaled(size, q)) & rest.lt_set(scaled(size, q + 1)), q)
            for q in (0, 1, 2, -1)
        ]
        parts = [(where, q) for where, q in parts if space.matters(where & site.domain)]
        left = site.domain.subtract(space.union(where for where, _ in parts))
        if (
            quotient is None
            or not parts
            or space.matters(left | algebra.maybe_negative(dividend.value, site.domain))
        ):
            return None
        if opcode.endswith("rem"):
            value = space.cases(
                ((where, rest.sub(scaled(size, q))) for where, q in parts), site.domain
            )
            return integer(first.bits, {(): value}, 0, max(divisor.high, 1), signed)
        more = space.cases(((where, space.constant(q)) for where, q in parts), site.domain)
        return integer(first.bits, plus(quotient, {(): more}), 0, max(dividend.high, 1), signed)

    def _divided(self, opcode: str, dividend: Integer, divisor: int, site: Site) -> Integer:
        space, value, size = self.space, dividend.value[()], abs(divisor)
        quotient = divided(value, size)
        if opcode in ("sdiv", "srem") and dividend.low < 0:
            negative = value.lt_set(space.constant(0))
            if space.matters(negative & site.domain):
                parts = [
                    (negative, divided(value.neg(), size).neg()),
                    (value.nonneg_set(), quotient),
                ]
                quotient = space.cases(parts, site.domain)
        signed = opcode in ("sdiv", "srem", "ashr")
        if opcode.endswith("rem"):
            rest = value.sub(scaled(quotient, size))
            return integer(
                dividend.bits, {(): rest}, 1 - size if dividend.low < 0 else 0, size - 1, signed
            )
        ends = [end * size // divisor for end in (dividend.low // size, -(-dividend.high // size))]
        return integer(
            dividend.bits, {(): scaled(quotient, divisor // size)}, min(ends), max(ends), signed
        )

    def _masked(self, opcode: str, term: Integer, mask: int, site: Site) -> Integer | None:
        bits, whole = term.bits, (1 << term.bits) - 1
        if opcode == "xor" and mask == whole:
            return self.exact("sub", self.constant(bits, -1), term, site)
        if opcode != "and":
            # x | m = x + m - (x & m), and x ^ m = x + m - 2 (x & m).
            common = self._masked("and", term, mask, site)
            total = self.exact("add", term, self.constant(bits, mask), site)
            for _ in range(1 if opcode == "or" else 2):
                total = total and common and self.exact("sub", total, common, site)
            return total
        if term.constant is not None or not mask:
            return self.constant(bits, (term.constant or 0) & mask)
        lowest, top = mask & -mask, 1 << mask.bit_length()
        if all(content(part) % top == 0 for part in term.value.values()) and not has_address(
            term.value
        ):
            return self.constant(bits, 0)
        plain = term if is_affine(term.value) else self.affine(term, True, site)
        if mask + lowest != top or plain is None:
            return None
        value = scaled(divided(plain.value[()], lowest), lowest)
        if top > whole:
            return integer(bits, {(): value}, plain.low // lowest * lowest, plain.high)
        if top <= 2 * lowest or (
            self.space.matters(site.domain.subtract(self._between(plain.value[()], 0, top - 1)))
            and not (site.starts and top > 1 << 30)
        ):
            value = value.sub(scaled(divided(plain.value[()], top), top))
        return integer(bits, {(): value}, 0, mask)

    def resized(
        self, opcode: str, flags: frozenset[str], term: Integer, bits: int, site: Site
    ) -> Integer | None:
        if opcode == "trunc":
            return integer(bits, term.value, term.low, term.high)
        found = self.view(term, opcode == "sext" or "nneg" in flags, site)
        return found and integer(bits, found.value, found.low, found.high, True)

    def compared(self, predicate: str, first: Integer, second: Integer, site: Site) -> Truth | None:
        if predicate in ("eq", "ne"):
            same = self._equal(first, second, site)
            return same if same is None or predicate == "eq" else Truth(same.otherwise, same.yes)
        if has_address(first.value) or has_address(second.value):
            return None
        if predicate[1:] in ("gt", "le"):
            first, second = second, first
        truth = self._less(first, second, predicate[0] == "s", site)
        return truth if truth is None or predicate[2] == "t" else Truth(truth.otherwise, truth.yes)

    def _less(self, first: Integer, second: Integer, signed: bool, site: Site) -> Truth | None:
        """Products are compared as far as their signs tell, and beyond that as parameters."""
        space, algebra, domain = self.space, self.algebra, site.domain
        one, other = (self.view(term, signed, site) for term in (first, second))
        if not (one and other):
            return None
        if one.high < other.low or one.low >= other.high:
            return Truth(*self._plainly(one.high < other.low))
        if is_affine(one.value) and is_affine(other.value):
            low, high = one.value[()], other.value[()]
            return Truth(less(low, high), less(high, low.add(space.constant(1))))
        gap = plus(other.value, one.value, -1)
        yes = no = space.nowhere
        if not site.starts and not (is_affine(one.value) and algebra.varies(one.value)):
            yes = domain.subtract(algebra.maybe_negative(plus(gap, algebra.constant(-1)), domain))
            no = domain.subtract(algebra.maybe_negative(times(gap, -1), domain))
        if not space.matters(rest := domain.subtract(yes | no)):
            return Truth(yes.coalesce(), no.coalesce())
        one, other = (self.affine(term, signed, site) for term in (one, other))
        if not (one and other and (named := self._less(one, other, signed, site))):
            return None
        return (
            named
            if (yes | no).is_empty()
            else Truth(yes | (rest & named.yes), no | (rest & named.otherwise))
        )

    def _plainly(self, holds: bool) -> tuple[isl.Set, isl.Set]:
        everywhere, nowhere = self.space.everywhere, self.space.nowhere
        return (everywhere, nowhere) if holds else (nowhere, everywhere)

    def _equal(self, first: Integer, second: Integer, site: Site) -> Truth | None:
        space, size = self.space, 1 << first.bits
        gap = self.exact("sub", first, second, site)
        if (
            gap
            and not is_affine(gap.value)
            and self.algebra.varies({m: c for m, c in gap.value.items() if m})
        ):
            sides = [
                self._less(*pair, True, site)
                for pair in ((first, second), (second, first))
                if not has_address(gap.value)
            ]
            if not (sides and sides[0] and sides[1]):
                return None
            return Truth(sides[0].otherwise & sides[1].otherwise, sides[0].yes | sides[1].yes)
        if gap and not is_affine(gap.value):
            one, other = (
                None if has_address(t.value) else self.affine(t, True, site)
                for t in (first, second)
            )
            gap = one and other and self.exact("sub", one, other, site)
        if not gap:
            return None
        if gap.constant is not None:
            return Truth(*self._plainly(gap.constant % size == 0))
        value, zero = gap.value[()], space.constant(0)
        is_near = (first.signed and second.signed) or (first.unsigned and second.unsigned)
        if not is_near and not -size < gap.low <= gap.high < size:
            start = reduce(isl.PwAff.pullback_pw_multi_aff, site.starts, value)
            if space.matters(site.domain.subtract(self._between(start, 1 - size, size - 1))):
                value = value.mod_val(number(size))
        return Truth(value.eq_set(zero), value.ne_set(zero))
