"""How a loop tree that was read from IR refers back to it: what the reader tells the emitter."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.tree.expr import Binary, Call, Expr, Member, Symbol, Unary
from polyloop.tree.program import Program
from polyloop.tree.stmt import Label, Loop, Origin

BLOCK_PREFIX = "%polyloop."
"""The name of every block that the emitter makes starts with this."""

INLINED_PREFIX = "%inlined."
"""And that of every block that is copied from a callee, with this."""

NAMED_PREFIX, FIXED_PREFIX, SHAPE_PREFIX = "%source.", "%fixed.", "%shape."
"""These start a value that is `named`. A fixed one is loaded from a cell that stays the same in
the loop behind its block, and a shape from one that does so throughout the function."""

SOURCE_MARK = "!polyloop.source"
"""The metadata of a module that polyloop had a compiler make. It lists loops that have no code."""

FAST_MATH = frozenset({"fast", "reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"})


def named(name: str, prefix: str = NAMED_PREFIX) -> str:
    """A name for a value without a debug record, from which `source_name` gives this one back."""
    return prefix + name.replace(".", "$")


def source_name(value: str) -> str | None:
    is_named = value.startswith((NAMED_PREFIX, FIXED_PREFIX, SHAPE_PREFIX))
    return value.split(".")[1].replace("$", ".") if is_named else None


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


@dataclass(frozen=True, kw_only=True)
class Length(Member):
    """The number of elements from a `Handle`'s own pointer to the one in this field."""

    element_bytes: int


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
    variable in memory is at the address that `addresses` gives. `pins` has the condition that each
    of the function's pins stands for.
    """

    module: Module
    routine: Routine
    header: str
    entering: Mapping[Symbol, str]
    addresses: Mapping[Symbol, str]
    exits: Mapping[Label, ExitEdge]
    pins: Mapping[str, Expr]


@dataclass(frozen=True, eq=False, kw_only=True)
class IRProgram(Program):
    """Each loop's site is worked out only if the loop is to be replaced.

    `symbols` has the module's name for each function, and `variables` that for each global.
    `origin` tells where in the file at `path` a line of the module came from.
    """

    module: Module
    sites: Mapping[Loop, Callable[[], LoopSite]]
    symbols: Mapping[str, str]
    variables: Mapping[str, str]
    origin: Callable[[int], Origin]
    original: bytes = b""
    """The MLIR that was lowered to this IR."""

    def routine(self, name: str) -> Routine:
        return self.module.defined[self.symbols[name]]
