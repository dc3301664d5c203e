"""What the rest of polyloop asks of a language. No language sees a `Nest`."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from polyloop.errors import Internal
from polyloop.languages.entry import Entry
from polyloop.tree.program import Program
from polyloop.tree.stmt import Block, Loop, Scop

if TYPE_CHECKING:
    from polyloop.languages.builder import Builder
    from polyloop.languages.graphs import Graphs

Replacements = Mapping[Loop | Scop, Block]

NOT_COMPILED = "(not compiled)"
"""The function that holds the loops of which a compiler made no code. It cannot be run."""


class Misprinted(Internal):
    """Read back, the new code for this `region` is not what was meant."""

    remark = "ReadBack"

    def __init__(self, problem: str, region: Loop | Scop | None = None) -> None:
        super().__init__(f"the new code did not read back as it was meant: {problem}")
        self.problem, self.region = problem, region


class Language(Protocol):
    title: str
    graphs: Graphs | None
    """Its control-flow graphs, if it has any."""
    has_threads: bool
    """Whether a loop can be given to OpenMP."""

    @property
    def builder(self) -> Builder: ...

    def read(self, path: Path, flags: Sequence[str], source: bytes | None) -> Program: ...

    def read_entry(self, entry: Entry, flags: Sequence[str], others: Sequence[Entry]) -> Program:
        """The file as a build compiles it, with more `flags`. `others` may give it modules."""
        return self.read(entry.file, (*entry.flags, *flags), None)

    def joined(self, program: Program) -> Program:
        """With loops that directly follow each other as one region, where that can be."""

    def other_names(self, loop: Loop, counters: Collection[str]) -> list[str]:
        """What the loop answers to besides its counter."""
        return []

    def require_expressible(self, program: Program, region: Loop | Scop, block: Block) -> None:
        """Raise `Unknown` if the language, or this file, cannot have the code."""
        return

    def spliced(self, program: Program, replacements: Replacements) -> bytes:
        """The new file, which has been read back. Raises `Misprinted` for a nest that failed."""

    def with_source_lines(self, program: Program, code: bytes) -> bytes:
        """The new file, such that a compiler numbers the user's lines as it did before."""
        return code

    def unmarked(self, source: bytes) -> bytes:
        """Without the marks by which generated code is known."""

    def encoded(self, source: bytes, path: Path) -> bytes:
        """As a file of that name should hold it."""
        return source

    def as_c(self, source: bytes) -> str | None:
        """The whole file for reading as C, if it can be read so."""

    def excerpt(self, block: Block) -> str:
        """Generated code on its own, for reading."""

    def flags_of(self, command: Sequence[str], folder: Path, file: Path) -> tuple[str, ...] | None:
        """Those that bear on `file`, of a build's command in `folder`. None if it is no source."""

    def build_command(self, program: Program) -> Sequence[str]:
        """What builds the output, if the source's own command cannot.

        Raises `InputError` if the output may not fit the rest of the build.
        """
        return ()
