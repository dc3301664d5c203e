"""The earlier spellings of what `ops` has."""

from __future__ import annotations

from polyloop.languages.llvm.text import ops
from polyloop.languages.llvm.text.code import Instruction
from polyloop.languages.llvm.text.ops import BINARY, CASTS, PURE, Operand, integer_value, typed
from polyloop.languages.llvm.text.ops import Access as MemoryAccess

__all__ = ["BINARY", "CASTS", "PURE", "MemoryAccess", "Operand", "integer_value", "typed"]


def operation(text: str) -> tuple[frozenset[str], tuple[Operand, ...]]:
    opcode = text.split()[0]
    is_constant = (
        opcode == "getelementptr"
        and text.endswith(")")
        and "%" not in text.split("(")[0]
        and "," not in text.split("(")[0]
    )
    op = ops.constant(text) if is_constant else ops.parse(opcode, text)
    match op:
        case ops.Compare(_, predicate):
            return op.flags | {opcode, predicate}, op.operands
        case ops.Address(element):
            return op.flags | {opcode}, (Operand(element, ""), *op.operands)
        case ops.Branch(tested):
            return op.flags, (tested,)
    return op.flags | {opcode}, op.operands or (Operand("void", ""),)


def access(instruction: Instruction) -> MemoryAccess | None:
    return instruction.access


def is_plain_load(instruction: Instruction) -> bool:
    return instruction.is_plain_load


def allocated(instruction: Instruction) -> tuple[str, Operand | None]:
    op = instruction.op
    assert isinstance(op, ops.Allocation)
    return op.type, op.count


def arguments(instruction: Instruction) -> list[Operand]:
    return list(instruction.op.operands)


def cases(terminator: Instruction) -> tuple[Operand, list[tuple[str, str]], str]:
    op = terminator.op
    assert isinstance(op, ops.Branch)
    return op.tested, list(op.table), op.default
