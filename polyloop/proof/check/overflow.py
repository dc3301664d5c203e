"""What can be undefined in arithmetic on counters and parameters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import islpy as isl

from polyloop.proof.code import Value
from polyloop.proof.model.integers import integer, limits
from polyloop.proof.model.polynomial import Polynomial, is_affine, without
from polyloop.proof.model.run import Run
from polyloop.proof.model.space import content
from polyloop.proof.model.terms import Integer, Site, Term, Truth
from polyloop.proof.model.world import World


@dataclass(frozen=True)
class Hazard:
    """The value is undefined at the points of `bad`, or else where `number` is out of range."""

    value: Value
    site: Site
    bad: isl.Set | None = None
    number: Integer | None = None
    signed: bool = True
    is_sure: bool = True
    traps: bool = False


def hazards(run: Run) -> Iterator[Hazard]:
    seen: set[Term] = set()
    risky = {risk.value for risk in run.risks}
    for value, (frame, operands) in list(run.computed.items()):
        is_suspect = value.flags or value.opcode in ("sdiv", "srem")
        numbers = [operand for operand in operands if isinstance(operand, Integer)]
        if (
            not is_suspect
            or value.opcode in ("allocate", "pure")
            or value.element in ("float", "double")
            or not 0 < len(numbers) == len(operands)
        ):
            continue
        term, site = frame.value(value), frame.site_of(value)
        if isinstance(term, Truth) and value.opcode == "icmp":
            signs = [
                run.world.integers.compared(
                    "slt", own, run.world.integers.constant(own.bits, 0), site
                )
                for own in numbers
            ]
            one, other = signs
            mixed = (
                (one.yes & other.otherwise) | (one.otherwise & other.yes)
                if one and other
                else site.domain
            )
            yield Hazard(value, site, mixed & site.domain, is_sure=bool(one and other))
        elif isinstance(term, Truth):
            yield Hazard(value, site, site.domain, is_sure=False)
        elif isinstance(term, Integer) and not (run.function.is_c and term in seen):
            seen.add(term)
            # One that became an operation on data is checked as that.
            yield from () if value in risky else _hazards(run.world, value, numbers, term, site)


def _hazards(
    world: World, value: Value, operands: list[Integer], result: Integer, site: Site
) -> Iterator[Hazard]:
    integers, opcode, first = world.integers, value.opcode, operands[0]

    def in_range(number: Integer | None, signed: bool) -> Hazard:
        if number is None:
            return Hazard(value, site, site.domain, is_sure=False)
        if is_affine(number.value):
            return Hazard(value, site, integers.out_of_range(number, signed, site.domain))
        return Hazard(value, site, None, number, signed)

    def zero(number: Integer | None) -> Hazard:
        test = number and integers.compared("ne", number, integers.constant(number.bits, 0), site)
        return (
            Hazard(value, site, test.yes & site.domain)
            if isinstance(test, Truth)
            else in_range(None, True)
        )

    if (
        opcode in ("sdiv", "srem")
        and operands[1].constant is not None
        and integers.constant(first.bits, operands[1].constant).low == -1
    ):
        negative = integers.flagged("sub", "nsw", integers.constant(first.bits, 0), first, site)
        yield replace(in_range(negative, True), traps=True)
    for flag in sorted(value.flags - {"whole"}):
        if flag in ("nsw", "nuw") and opcode == "trunc":
            own = integers.view(first, flag == "nsw", site)
            yield in_range(
                own and integer(result.bits, own.value, own.low, own.high), flag == "nsw"
            )
        elif flag in ("nsw", "nuw"):
            yield in_range(integers.flagged(opcode, flag, first, operands[1], site), flag == "nsw")
        elif flag == "nneg":
            own = integers.view(first, True, site)
            yield in_range(own and integer(first.bits, own.value, own.low, own.high), False)
        elif flag == "disjoint":
            yield zero(integers.arithmetic("and", frozenset(), first, operands[1], site))
        elif flag == "exact" and (by := operands[1].constant) is not None:
            rest = "srem" if opcode == "sdiv" else "urem"
            divisor = integers.constant(first.bits, 1 << by if opcode.endswith("shr") else by)
            yield zero(integers.arithmetic(rest, frozenset(), first, divisor, site))
        else:
            yield in_range(None, True)


def surely_over(world: World, value: Polynomial, limit: int, domain: isl.Set) -> Iterator[isl.Set]:
    """Points at which a polynomial is over the limit, since all factors of one product are
    large.
    """
    space = world.space
    for monomial, coefficient in value.items():
        domain &= coefficient.nonneg_set()
        for factor, _ in without(monomial):
            domain &= factor.nonneg_set()
    for monomial, coefficient in value.items():
        unit, is_fixed = content(coefficient) or 1, coefficient.is_cst()
        degree = len(monomial) + (not is_fixed)
        if monomial:
            root = max(int((limit / unit) ** (1 / degree)) - 2, 1)
            while unit * root**degree <= limit:
                root += 1
            large = domain & coefficient.ge_set(space.constant(unit * (1 if is_fixed else root)))
            for factor, _ in without(monomial):
                large &= factor.ge_set(space.constant(root))
            yield large


def top_of(hazard: Hazard) -> int:
    assert hazard.number
    return limits(hazard.number.bits, hazard.signed)[1]
