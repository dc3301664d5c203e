"""Bounds on data that was widened, which show that sums of it do not overflow."""

from __future__ import annotations

import operator

from polyloop.languages.llvm.text.syntax import bits_of
from polyloop.proof.model.integers import limits
from polyloop.proof.model.terms import Integer, Op, Term

_OPERATIONS = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_DEPTH = 12


def true_flags(op: Op) -> frozenset[str]:
    """Those of `nsw` and `nuw` that hold of a sum, difference or product for all data."""
    bits = bits_of(op.name.rpartition(" ")[2])
    if (span := _exact(op, bits, _DEPTH)) is None:
        return frozenset()
    lows = [span[0], *(_span(operand, bits, _DEPTH)[0] for operand in op.operands)]
    return frozenset({"nsw", "nuw"} if min(lows) >= 0 else {"nsw"})


def _exact(op: Op, bits: int, depth: int) -> tuple[int, int] | None:
    """None if it may overflow."""
    low, high = limits(bits, True)
    first, second = (_span(operand, bits, depth - 1) for operand in op.operands)
    ends = [_OPERATIONS[op.name.partition(" ")[0]](one, other) for one in first for other in second]
    return (min(ends), max(ends)) if low <= min(ends) and max(ends) <= high else None


def _span(term: Term, bits: int, depth: int) -> tuple[int, int]:
    """As a signed number."""
    if isinstance(term, Integer) and term.signed and term.constant is not None:
        return term.low, term.high
    name, *types = term.name.split() if isinstance(term, Op) and depth > 0 else ("",)
    if name in ("sext", "zext"):
        return limits(bits_of(types[0]), name == "sext")
    found = _exact(term, bits, depth) if isinstance(term, Op) and name in _OPERATIONS else None
    return found or limits(bits, True)
