"""C++ and Fortran, as a `Language`. A program's text is the IR that they were turned into."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from polyloop import limits
from polyloop.errors import InputError
from polyloop.languages.c.read.flags import flags_of_command
from polyloop.languages.compiled.cxx import compile_cxx
from polyloop.languages.compiled.fortran import compile_fortran
from polyloop.languages.compiled.record import record_in
from polyloop.languages.compiled.strides import with_contiguous_loops
from polyloop.languages.entry import Entry
from polyloop.languages.file import read_source
from polyloop.languages.language import Replacements
from polyloop.languages.llvm.language import LLVM
from polyloop.languages.llvm.read.reader import read_llvm
from polyloop.languages.llvm.text.binding import SOURCE_MARK
from polyloop.languages.suffixes import FORTRAN, HEADERS
from polyloop.tree.program import Program
from polyloop.tree.stmt import Loop


class _Compiled(LLVM):
    title = "C++ or Fortran"
    graphs = None

    def read(self, path: Path, flags: Sequence[str], source: bytes | None) -> Program:
        """`source` may also be the IR that an earlier reading gave, or a rewritten version."""
        if source is None:
            return self.read_entry(Entry(path), flags, ())
        if f"\n{SOURCE_MARK} = ".encode() not in source:
            with tempfile.TemporaryDirectory(prefix="polyloop-") as folder:
                (file := Path(folder, path.name)).write_bytes(source)
                source = _compiled(Entry(path), file, flags, ())
        return replace(read_llvm(path, flags, source, located=True), language="compiled")

    def read_entry(self, entry: Entry, flags: Sequence[str], others: Sequence[Entry]) -> Program:
        read_source(entry.file)
        ir = _compiled(entry, entry.file, flags, others)
        return self.read(entry.file, (*entry.flags, *flags), ir)

    def build_command(self, program: Program) -> Sequence[str]:
        return _sure(program.source, program.path)

    def spliced(self, program: Program, replacements: Replacements) -> bytes:
        return with_contiguous_loops(super().spliced(program, replacements))

    def encoded(self, source: bytes, path: Path) -> bytes:
        _sure(source, path)
        return super().encoded(with_contiguous_loops(source), path)

    def other_names(self, loop: Loop, counters: Collection[str]) -> list[str]:
        return []

    def flags_of(self, command: Sequence[str], folder: Path, file: Path) -> tuple[str, ...] | None:
        return None if file.suffix in HEADERS else flags_of_command(command, folder, file)


def _compiled(entry: Entry, file: Path, flags: Sequence[str], others: Sequence[Entry]) -> bytes:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.RECURSION))
    if entry.file.suffix in FORTRAN:
        return compile_fortran(entry, file, flags, others)
    return compile_cxx(entry, file, flags)


def _sure(ir: bytes, path: Path) -> Sequence[str]:
    """The command that builds the IR, unless there is a doubt."""
    record = record_in(ir)
    if record and record.doubt:
        raise InputError(f"{path}: no code is written, since {record.doubt}")
    return record.command if record else ()


LANGUAGE = _Compiled()
