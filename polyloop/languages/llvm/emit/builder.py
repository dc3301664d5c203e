"""New basic blocks, written one instruction at a time."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from polyloop.languages.llvm.text.binding import BLOCK_PREFIX
from polyloop.languages.llvm.text.code import BasicBlock, Instruction, Namer, jump


class Builder:
    """`slots` are `alloca`s for the function's entry. `location` is the current `!dbg`, if any.
    `lines` gives, for the header of a new loop, the line of the loop that it stands for.

    The first block runs once, before all others, and holds what is `hoisted`.
    """

    def __init__(self, namer: Namer) -> None:
        self.namer = namer
        self.slots: list[Instruction] = []
        self.lines: dict[str, int] = {}
        self.location: tuple[str, ...] = ()
        self.entry, self.block = self.label("entry"), self.label("start")
        self._start = self.block
        self._code: dict[str, list[Instruction]] = {self.entry: [], self.block: []}

    def label(self, role: str) -> str:
        return self.namer.fresh(BLOCK_PREFIX + role)

    def add(self, instruction: Instruction) -> None:
        self._code[self.block].append(instruction)

    def compute(self, text: str, kind: str = "void", *attachments: str) -> str:
        """Add an instruction, and give the name of its result."""
        result = None if kind == "void" else self.namer.fresh()
        self.add(Instruction(result, text.split()[0], text, kind, self.location + attachments))
        return result or ""

    def allocate(self, name: str, kind: str) -> str:
        slot = self.namer.fresh(f"%{name}")
        self.slots.append(Instruction(slot, "alloca", f"alloca {kind}, align 16", "ptr"))
        return slot

    def end(self, terminator: Instruction, following: str | None = None) -> None:
        """End this block and go on in `following`, or else in one that nothing reaches."""
        self.compute(terminator.text, "void", *terminator.attachments)
        self.block = following or self.label("unreached")
        self._code[self.block] = []

    def fall_into(self, label: str) -> None:
        self.end(jump(label), label)

    @contextmanager
    def hoisted(self) -> Iterator[None]:
        """Write straight-line code into the first block."""
        resumed, self.block = self.block, self.entry
        yield
        self.block = resumed

    def blocks(self) -> dict[str, BasicBlock]:
        """All blocks that have been ended."""
        code = {**self._code, self.entry: [*self._code[self.entry], jump(self._start)]}
        del code[self.block]
        return {name: BasicBlock((), tuple(c), self.lines.get(name, 0)) for name, c in code.items()}
