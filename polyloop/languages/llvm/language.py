"""LLVM IR, as a `Language`."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Hashable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from polyloop.errors import InputError
from polyloop.languages.builder import Builder, Driven, Preprocess
from polyloop.languages.c.emit.splice import excerpt
from polyloop.languages.graphs import Graphs
from polyloop.languages.language import Language, Replacements
from polyloop.languages.llvm.emit.expressions import PAYS
from polyloop.languages.llvm.emit.kernels import kernels_of
from polyloop.languages.llvm.emit.splice import require_expressible, splice
from polyloop.languages.llvm.join import with_neighbours_joined
from polyloop.languages.llvm.read.reader import read_llvm
from polyloop.languages.llvm.rewire import ControlFlow
from polyloop.languages.llvm.run.driver import as_ir, with_driver
from polyloop.languages.llvm.text.binding import BLOCK_PREFIX
from polyloop.languages.llvm.text.check import check
from polyloop.languages.suffixes import HEADERS, IR, OTHERS, SOURCES
from polyloop.tree.program import AS_WRITTEN, Function, Program
from polyloop.tree.stmt import Block, Loop, Scop

if TYPE_CHECKING:
    from polyloop.languages.probes import Probed

_PROMISES = rb"!noalias|!invariant\.load|!llvm\.access\.group|separate_storage"
_SOURCE_SUFFIXES = {*SOURCES, *HEADERS, *OTHERS, ".h", ".i", ".inc"} - IR
_RUNTIMES = {"C_plus_plus": "-lstdc++", "Fortran": "-lflang_rt.runtime"}


class LLVM(Language):
    title = "LLVM IR"
    graphs: Graphs | None = ControlFlow()
    has_threads = False

    @property
    def builder(self) -> Builder:
        return _Builder()

    def read(self, path: Path, flags: Sequence[str], source: bytes | None) -> Program:
        return read_llvm(path, flags, source)

    def joined(self, program: Program) -> Program:
        return with_neighbours_joined(as_ir(program))

    def other_names(self, loop: Loop, counters: Collection[str]) -> list[str]:
        """Its header block's."""
        is_clear = loop.name not in counters and not loop.name.isdigit()
        return [f"%{loop.name}", *[loop.name] * is_clear]

    def require_expressible(self, program: Program, region: Loop | Scop, block: Block) -> None:
        require_expressible(program, region, block)

    def spliced(self, program: Program, replacements: Replacements) -> bytes:
        return splice(program, replacements)

    def unmarked(self, source: bytes) -> bytes:
        return source.replace(BLOCK_PREFIX.encode(), BLOCK_PREFIX.upper().encode())

    def encoded(self, source: bytes, path: Path) -> bytes:
        # A link may lead to the source, whatever its own name.
        if not _SOURCE_SUFFIXES.isdisjoint({path.suffix, Path(os.path.realpath(path)).suffix}):
            raise InputError(f"{path}: the output is LLVM IR, so name it .ll or .bc")
        return check(source, str(path)).bitcode if path.suffix == ".bc" else source

    def as_c(self, source: bytes) -> None:
        return None

    def excerpt(self, block: Block) -> str:
        """C is easier to read."""
        return excerpt(block)

    def flags_of(self, command: Sequence[str], folder: Path, file: Path) -> tuple[str, ...] | None:
        return None


class _Builder(Builder):
    is_picky = True
    iterations = 20_000_000
    # IR does not tell whether the original had an array of no length too.
    checking_flags = ("-fno-sanitize=vla-bound",)
    # An optimiser would act on the very promises that are being checked.
    probing_flags = ("-O0",)

    @property
    def compilers(self) -> Sequence[str]:
        return [*(f"clang-{version}" for version in range(30, 14, -1)), "clang"]

    def text_of(self, program: Program, function: Function) -> bytes:
        ir = as_ir(program)
        own = [ir.routine(function.name)] if function.name in ir.symbols else []
        own += [kernel for routine in own for kernel in kernels_of(ir.module, routine)]
        lines = (ir.module.lines[at] for routine in own for at in routine.span)
        return "\n".join(lines).encode(errors="surrogateescape")

    def surroundings(self, program: Program) -> None:
        return None

    def promises(self, program: Program, function: Function) -> bool:
        return bool(re.search(_PROMISES, self.text_of(program, function)))

    def extern_variables(self, program: Program) -> list[str]:
        return list(as_ir(program).variables.values())

    def probed(
        self,
        program: Program,
        functions: Collection[str],
        known: Collection[Hashable],
        preprocess: Preprocess,
        target: Path,
    ) -> Probed:
        from polyloop.languages.llvm.run.probes import probe_ir

        return probe_ir(as_ir(program), functions, known)

    def sources(self, program: Program, driven: Driven, target: Path) -> list[str]:
        signatures, undefined, probed = driven
        probes = len(probed.probes) if probed else 0
        text = with_driver(
            as_ir(program), probed.text if probed else None, signatures, undefined, probes
        )
        if AS_WRITTEN not in program.flags:
            text = re.sub(rf"({re.escape(PAYS)}[.\d]* = or i1) false", r"\1 true", text)
        unit = target.with_name(f"{target.name}.ll")
        unit.write_bytes(text.encode(errors="surrogateescape"))
        language = as_ir(program).module.debug.unit.get("language", "")
        return [str(unit), *(flag for name, flag in _RUNTIMES.items() if name in language)]

    def to_llvm(self, program: Program) -> None:
        return None


LANGUAGE = LLVM()
