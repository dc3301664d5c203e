"""LLVM's integers have no sign, and the tree's do.

Either choice is right, since each operation converts its operands. The one that the operations
agree on needs no conversions, and so no assumptions in the run-time guard.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable

from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.ops import Compare
from polyloop.tree.expr import Cast, Const, Expr, converted
from polyloop.tree.types import Int, integer

_SIGNED = frozenset(
    {"nsw", "slt", "sle", "sgt", "sge", "sext", "sdiv", "srem", "ashr", "sitofp", "nneg"}
    | {"samesign", "@llvm.smin", "@llvm.smax"}
)
_UNSIGNED = frozenset(
    {"nuw", "ult", "ule", "ugt", "uge", "zext", "udiv", "urem", "lshr", "uitofp"}
    | {"@llvm.umin", "@llvm.umax"}
)


class Signs:
    def __init__(self, routine: Routine) -> None:
        self._words: dict[str, set[str]] = defaultdict(set)
        for instruction in reversed(list(routine.instructions(routine.graph.order))):
            if instruction.opcode in ("debug", "getelementptr"):
                continue
            op, called = instruction.op, (instruction.callee or "").rpartition(".")[0]
            words = {op.predicate if isinstance(op, Compare) else instruction.opcode, *op.flags}
            words.add(f"@{called}")
            if instruction.opcode in ("add", "sub") and instruction.result:
                words |= self._words[instruction.result]
            for value in instruction.uses:
                self._words[value] |= words & (_SIGNED | _UNSIGNED)

        for phi in routine.phis.values():
            for value in phi.incoming.values():
                if value not in routine.homes and not self._words[value]:
                    self._words[value] = self._words[phi.result]

    def is_signed(self, values: Iterable[str]) -> bool:
        words = set().union(*(self._words[value] for value in values))
        if "nuw" in words:
            return not words.isdisjoint({"nsw", "nneg", "samesign"})
        return not words or not words.isdisjoint(_SIGNED)


def with_sign(expr: Expr, signed: bool) -> Expr:
    """The same bits as a signed or an unsigned number."""
    assert isinstance(expr.type, Int)
    kind = integer(expr.type.bits, signed)
    match expr:
        case Const(value):
            return Const(kind.wrap(int(value)), kind)
        case Cast(operand) if isinstance(operand.type, Int):
            return converted(operand, kind)
    return converted(expr, kind)


def is_unsigned(expr: Expr) -> bool:
    return isinstance(expr.type, Int) and not expr.type.signed
