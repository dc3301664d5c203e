"""MLIR, as a `Language`. A program's text is the IR that it was lowered to."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.file import read_source
from polyloop.languages.llvm.language import LLVM
from polyloop.languages.llvm.read.reader import read_llvm
from polyloop.languages.llvm.text.binding import SOURCE_MARK
from polyloop.languages.mlir.lowering import lowered
from polyloop.tree.program import Program
from polyloop.tree.stmt import Loop


class _MLIR(LLVM):
    title = "MLIR"
    graphs = None

    def read(self, path: Path, flags: Sequence[str], source: bytes | None) -> Program:
        """`source` may also be the IR that an earlier reading gave."""
        source = read_source(path) if source is None else source
        original = b""
        if f"\n{SOURCE_MARK} = ".encode() not in source:
            original, source = source, lowered(path, source)
        program = read_llvm(path, flags, source, located=True)
        return replace(program, language="mlir", flags=tuple(flags), original=original)

    def other_names(self, loop: Loop, counters: Collection[str]) -> list[str]:
        return []

    def build_command(self, program: Program) -> Sequence[str]:
        raise _unwritable(program.path)

    def encoded(self, source: bytes, path: Path) -> bytes:
        raise _unwritable(path)


def _unwritable(path: Path) -> InputError:
    return InputError(
        f"{path}: polyloop reads MLIR, but does not write it\n"
        "  help: `opt --emit c` prints the new loops as C"
    )


LANGUAGE = _MLIR()
