"""Where a nest's new code starts and ends in a function, and which values cross there.

The marks are debug records, which follow the renaming of values and keep none of them alive.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from polyloop.languages.llvm.text.binding import LoopSite
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.ops import Operand
from polyloop.tree.expr import Symbol
from polyloop.tree.stmt import Block, Label, Loop, Scop


@dataclass(frozen=True)
class Planned:
    """`block` is to replace the `region`, and ends at the exit for `after`.

    `slots` has the variable that each new `alloca` holds.
    """

    region: Loop | Scop
    after: Label
    site: LoopSite
    block: Block
    slots: Mapping[str, Symbol]


@dataclass(frozen=True, eq=False)
class Mark:
    """It stands before the instruction that is `at` this position of the block."""

    block: str
    at: int
    operands: Sequence[Operand]


@dataclass(frozen=True)
class Marks:
    start: Mark
    ends: Mapping[Label, Mark]


@dataclass(frozen=True, kw_only=True)
class _Record(Instruction):
    site: LoopSite
    label: Label | None
    types: tuple[str, ...]


def record(site: LoopSite, label: Label | None, operands: Iterable[Operand] = ()) -> Instruction:
    """That of the start, or else of the end that leads to `label`."""
    pairs = list(operands)
    text, types = "\0".join(o.value for o in pairs), tuple(o.type for o in pairs)
    return _Record(None, "debug", text, site=site, label=label, types=types)


def taken_out(routine: Routine) -> tuple[Routine, dict[LoopSite, Marks]]:
    """The function without the records, and the marks of each nest that can be reached."""
    found: dict[LoopSite, dict[Label | None, Mark]] = {}
    blocks = {}
    for name, block in routine.blocks.items():
        kept: list[Instruction] = []
        for made in block.instructions:
            if isinstance(made, _Record):
                operands = list(map(Operand, made.types, made.text.split("\0")))
                found.setdefault(made.site, {})[made.label] = Mark(name, len(kept), operands)
            else:
                kept.append(made)
        blocks[name] = replace(block, instructions=tuple(kept))
    marks = {
        site: Marks(own[None], {label: mark for label, mark in own.items() if label})
        for site, own in found.items()
    }
    return routine.with_blocks(blocks), marks
