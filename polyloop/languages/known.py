"""The reader and the emitter for each language. LLVM's are imported only for IR."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from polyloop.tree.program import Program
from polyloop.tree.stmt import Block, Loop, Scop

IR_SUFFIXES = (".ll", ".bc")


def read_program(path: Path, flags: Sequence[str] = (), source: bytes | None = None) -> Program:
    if path.suffix in IR_SUFFIXES:
        from polyloop.languages.llvm.read.reader import read_llvm

        return read_llvm(path, flags, source)
    from polyloop.languages.c.read.reader import read_c

    return read_c(path, flags, source)


def spliced(program: Program, replacements: Mapping[Loop | Scop, Block]) -> bytes:
    if program.language == "llvm":
        from polyloop.languages.llvm.emit.splice import splice
    else:
        from polyloop.languages.c.emit.splice import splice
    return splice(program, replacements)


def require_expressible(program: Program, region: Loop | Scop, replacement: Block) -> None:
    """Raise `Unknown` if the language, or this file, cannot have the code."""
    if program.language == "llvm":
        from polyloop.languages.llvm.emit import splice

        splice.require_expressible(program, region, replacement)
