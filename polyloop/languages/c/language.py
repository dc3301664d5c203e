"""C, as a `Language`."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from polyloop.languages.builder import Builder, Driven, Preprocess, Version
from polyloop.languages.c.check.file import read_back
from polyloop.languages.c.emit.splice import excerpt, splice
from polyloop.languages.c.join import with_neighbours_joined
from polyloop.languages.c.lines import with_source_lines
from polyloop.languages.c.read.flags import flags_of_command
from polyloop.languages.c.read.reader import read_c
from polyloop.languages.c.read.text import Text
from polyloop.languages.c.run.together import OUTSIDE, together
from polyloop.languages.entry import Entry
from polyloop.languages.language import Language, Replacements
from polyloop.tree.program import BEGIN_MARK, END_MARK, Function, Program
from polyloop.tree.stmt import Block

if TYPE_CHECKING:
    from polyloop.languages.probes import Probed


def _is_inert(block: bytes) -> bool:
    """Whether it means nothing to code that names none of polyloop's macros."""
    text = Text(block)
    restored = {d.words[3].strip('"') for d in text.directives if d.words[1:2] == ("pop_macro",)}
    return not text.code and all(
        directive.name.startswith(("if", "el", "endif"))
        or re.match(r"(define|undef) POLYLOOP_|pragma (GCC diagnostic|p\w+_macro)", line)
        or line.removeprefix("undef ") in restored
        for directive in text.directives
        for line in [" ".join(directive.words)]
    )


class _Builder(Builder):
    is_picky = False
    # Past a tile of 512, three loops deep.
    iterations = 200_000_000
    checking_flags = probing_flags = ()

    @property
    def compilers(self) -> Sequence[str]:
        return [os.environ["CC"]] if os.environ.get("CC") else ["cc", "gcc", "clang"]

    def text_of(self, program: Program, function: Function) -> bytes:
        text = program.source[function.origin.start : function.origin.end]
        return b"".join([text, *OUTSIDE.findall(program.source)]) if b"POLYLOOP_" in text else text

    def surroundings(self, program: Program) -> bytes:
        rest = program.source
        for function in program.functions:
            text = program.source[function.origin.start : function.origin.end]
            if not re.search(rb"#\s*(define|undef|include)", text):
                rest = rest.replace(text, b"", 1)
        rest = OUTSIDE.sub(lambda found: b"" if _is_inert(found[0]) else found[0], rest)
        headers = (os.fsdecode(name) for name in re.findall(rb'#\s*include\s*"(.*?)"', rest))
        has_own = any((program.path.parent / name).exists() for name in headers)
        return repr((program.flags, has_own and program.path.parent)).encode() + rest

    def probed(
        self,
        program: Program,
        functions: Collection[str],
        known: Collection[Hashable],
        preprocess: Preprocess,
        target: Path,
    ) -> Probed:
        from polyloop.languages.c.run.driver import written
        from polyloop.languages.c.run.probes import probe_c, with_visible_marks

        text = preprocess(written(with_visible_marks(program), "", target))
        return probe_c(text, functions, known)

    def sources(self, program: Program, driven: Driven, target: Path) -> list[str]:
        from polyloop.languages.c.run.driver import with_driver

        return with_driver(program, driven, target)

    def together(
        self, program: Program, function: Function, versions: Sequence[Version]
    ) -> bytes | None:
        return together(program, function, versions)

    def to_llvm(self, program: Program) -> list[str]:
        return ["-iquote", str(program.path.parent), *program.flags]


class _C(Language):
    title = "C"
    graphs = None
    has_threads = True
    builder = _Builder()

    def read(self, path: Path, flags: Sequence[str], source: bytes | None) -> Program:
        return read_c(path, flags, source)

    def read_entry(self, entry: Entry, flags: Sequence[str], others: Sequence[Entry]) -> Program:
        return read_c(entry.file, (*entry.flags, *flags), None, entry.lines)

    def joined(self, program: Program) -> Program:
        return with_neighbours_joined(program)

    def spliced(self, program: Program, replacements: Replacements) -> bytes:
        source, pieces = splice(program, replacements)
        read_back(program, source, pieces)
        return source

    def with_source_lines(self, program: Program, code: bytes) -> bytes:
        return with_source_lines(program, code)

    def unmarked(self, source: bytes) -> bytes:
        for mark in (BEGIN_MARK, END_MARK):
            source = source.replace(mark.encode(), mark.upper().encode())
        return source

    def as_c(self, source: bytes) -> str:
        return source.decode(errors="replace")

    def excerpt(self, block: Block) -> str:
        return excerpt(block)

    def flags_of(self, command: Sequence[str], folder: Path, file: Path) -> tuple[str, ...] | None:
        return flags_of_command(command, folder, file) if file.suffix == ".c" else None


LANGUAGE = _C()
