"""How a loop tree that was read from IR refers back to it: what the reader tells the emitter."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.tree.expr import Binary, Call, Expr, Symbol, Unary
from polyloop.tree.program import Program
from polyloop.tree.stmt import Label, Loop

BLOCK_PREFIX = "%polyloop."
"""The name of every block that the emitter makes starts with this."""

FAST_MATH = frozenset({"fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"})


@dataclass(frozen=True, kw_only=True)
class Foreign(Call):
    """An instruction that the tree has no operator for, calls included.

    Each argument stands for the operand of `template` that is at the same place in `holes`.
    """

    template: Instruction = field(repr=False)
    holes: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class FloatBinary(Binary):
    """Arithmetic or a comparison with the fast-math flags of the instruction that it was."""

    flags: frozenset[str]


@dataclass(frozen=True, kw_only=True)
class FloatNegation(Unary):
    flags: frozenset[str]


@dataclass(frozen=True, kw_only=True)
class Fused(FloatBinary):
    """`left + right`, where `right` is a product that need not be rounded: `llvm.fmuladd`."""


@dataclass(frozen=True)
class ExitEdge:
    """An exit block, and the values that it and later blocks need from the loop."""

    block: str
    phis: Mapping[str, Expr]
    values: Mapping[str, Expr]


@dataclass(frozen=True, eq=False)
class LoopSite:
    """Where a `Loop` lies in `routine`.

    At the end of its preheader each scalar is in the SSA value that `entering` gives, and each
    variable in memory is at the address that `addresses` gives.
    """

    module: Module
    routine: Routine
    header: str
    entering: Mapping[Symbol, str]
    addresses: Mapping[Symbol, str]
    exits: Mapping[Label, ExitEdge]


@dataclass(frozen=True, eq=False, kw_only=True)
class IRProgram(Program):
    """Each loop's site is worked out only if the loop is to be replaced."""

    module: Module
    sites: Mapping[Loop, Callable[[], LoopSite]]
