"""From a source with promising loops to an object with the new code."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from polyloop.api.program import Optimized, Program
from polyloop.errors import InputError, PolyloopError, contained
from polyloop.languages.entry import Entry
from polyloop.languages.known import language_named, language_of
from polyloop.launcher import cache
from polyloop.launcher.beside import standing_in
from polyloop.launcher.command import Step
from polyloop.launcher.preprocessed import Preprocessed
from polyloop.launcher.records import Record, outcome
from polyloop.launcher.running import run
from polyloop.launcher.screen import Screened
from polyloop.locality.host import Observed, completed, host
from polyloop.locality.machine import Machine
from polyloop.processes import Crash, each
from polyloop.rewriting.focus import Focus
from polyloop.rewriting.unit import Unit
from polyloop.tree.program import KERNEL

_FEATURES = {
    "avx": "__AVX__",
    "avx2": "__AVX2__",
    "avx512f": "__AVX512F__",
    "avx512vl": "__AVX512VL__",
}
_FOR_THE_OPTIMIZER = r"-(mllvm|f(no-)?(fat-)?lto.*)"
_NEVER_CALLED = (
    "nothing calls its function, or its guard cannot pass, as when the compiler reads a macro "
    "otherwise than clang does"
)
_CONTRACTS = (
    "the flags let the compiler fuse multiplications with additions, which it may do in other "
    "places of the new code; with -ffp-contract=off the bits are the same"
)


@dataclass(frozen=True)
class Options:
    """Those of `opt`. `search` has the arguments of `Program.optimize`."""

    search: Mapping[str, Any]
    described: Callable[[Optimized], list[Record]]
    no_alias: bool = False
    reassociate: bool = False
    touches: Mapping[str, Sequence[str]] = field(default_factory=dict)
    verify: bool = False


def improved(
    step: Step,
    text: Preprocessed,
    language: str,
    loops: Screened | None,
    options: Options,
    scratch: str,
) -> Record:
    """Replace the step's object, if one of the promising `loops` gains, or else any loop."""
    job = _Rewrite(step, text, language, options, Path(scratch))
    [(_, result)] = each(job.searched, [loops], 1)
    if isinstance(result, Crash):
        raise PolyloopError(str(result))
    record, words, kernels = result
    if words:
        done = run([*words, "-w", "-c", "-o", new := os.path.join(scratch, "polyloop.new.o")])
        if done.status:
            said = re.findall(r"(?m)error: (.*)", done.messages.decode(errors="replace"))
            cause = said[0] if said else f"it ended with status {done.status}"
            raise PolyloopError(f"{words[0]} cannot compile the new code: {cause}")
        cache.replace_file(step.output, made := cache.contents(new))
        # Under -flto the names are compressed.
        absent = [name for name in kernels if name.encode() not in made]
        if absent and not step.command.named("-flto.*"):
            record["notes"].append(f"{words[0]} left out {', '.join(absent)}: {_NEVER_CALLED}")
    return record


@dataclass(frozen=True)
class _Rewrite:
    step: Step
    text: Preprocessed
    language: str
    options: Options
    scratch: Path

    def searched(self, loops: Screened | None) -> tuple[Record, list[str], list[str]]:
        """The record, the command that compiles the new code, and the names of its kernels.

        This runs in a process of its own.
        """
        os.environ["TMPDIR"] = str(self.scratch)
        silence = os.open(os.devnull, os.O_RDWR)
        for descriptor in range(3):
            os.dup2(silence, descriptor)
        with contained():
            if reason := self._obstacle():
                return outcome("skipped", reason), [], []
            program = self._read(loops and loops.promising)
            try:
                builder = language_of(program._tree).build_command(program._tree)
            except InputError as doubt:
                return outcome("skipped", str(doubt).partition(", since ")[2] or str(doubt)), [], []
            result = self._optimized(program)
            if result is None:
                return outcome("skipped", "it lacks the function that --function names"), [], []
            nests = self.options.described(result)
            notes = list(result.notes)
            if loops and (others := sorted(set(loops.others) - {n.line for n in result.nests})):
                notes.append(
                    f"not promising, and so not searched: line {', '.join(map(str, others))}"
                )
            if not result.changed:
                return outcome("unchanged", nests=nests, notes=notes), [], []
            if self.options.verify and not (verdict := result.check()):
                raise InputError(f"the verdict on the new code is {verdict}")
            kernels = re.findall(rf"\nPOLYLOOP_KERNEL .*?({KERNEL}\w+)", os.fsdecode(result.code))
            words = self._for_ir(result, builder) if builder else self._for_c(result)
            return (
                outcome("changed", nests=nests, notes=[*notes, *self._notes(result.code)]),
                words,
                kernels,
            )

    @property
    def _is_llvm(self) -> bool:
        return self.language == "Fortran" or self.text.defines("__clang__")

    def _obstacle(self) -> str | None:
        if self.language == "C++" and not self._is_llvm:
            if self.text.defines("_OPENMP"):
                return "g++ and clang have other run-time libraries for OpenMP"
            if self.step.command.named("-flto.*"):
                return "clang's code cannot take part in gcc's link-time optimization"
        return None

    def _read(self, lines: frozenset[int] | None) -> Program:
        step, file = self.step, Path(self.step.source.name)
        words = (*step.start, str(file))
        reader = language_named("c" if self.language == "C" else "compiled")
        flags = reader.flags_of(step.start, Path(), file.with_suffix(".c")) or ()
        if self.language == "C":
            # A driver for C++ was told that this is C.
            flags = flags[2:] if flags[:2] == ("-x", "c++") else flags
            flags = (*flags, *self._search_path())
        entry = Entry(file, Path(), words, flags, is_final=True)
        entry = entry if self.options.verify else replace(entry, lines=lines)
        tree = reader.read_entry(entry, (), ())
        reassociate = self.options.reassociate or step.command.reassociates
        unit = Unit(tree, self.options.no_alias, reassociate, touches=self.options.touches)
        return Program(replace(unit, focus=Focus(lines)))

    def _search_path(self) -> list[str]:
        """Where the compiler finds headers that libclang would not, as a wrapper for MPI does."""
        said = os.fsdecode(run([*self.step.start, "-E", "-v", "-x", "c", os.devnull]).messages)
        listed = said.partition("#include <...>")[2].partition("\nEnd of")[0].splitlines()[1:]
        return [
            word
            for line in listed
            if os.path.isdir(line.strip())
            for word in ("-idirafter", line.strip())
        ]

    def _optimized(self, program: Program) -> Optimized | None:
        search = dict(self.options.search)
        if search.get("function") not in (None, *program.functions):
            return None
        search["machine"] = search.get("machine") or self._machine(program)
        search["parallel"] = (
            search.get("parallel") and self.language == "C" and self.text.defines("_OPENMP")
        )
        return program.optimize(**search)

    def _machine(self, program: Program) -> Machine:
        """The usual one, with the vectors that the flags allow."""
        if self.language == "Fortran":
            has = partial(re.search, string=program._tree.source)
            features = {
                name for name in _FEATURES if has(rf'"target-features"="[^"]*\+{name}\b'.encode())
            }
            is_arm = bool(has(rb'target triple = "(aarch|arm)64'))
        else:
            features = {name for name, macro in _FEATURES.items() if self.text.defines(macro)}
            is_arm = self.text.defines("__aarch64__")
        target = completed(Observed({}, 0, frozenset(features)), "aarch64" if is_arm else "", 4096)
        return replace(
            host(), vector_bytes=target.vector_bytes, vector_registers=target.vector_registers
        )

    def _for_c(self, result: Optimized) -> list[str]:
        tree = result._before._tree
        code = language_of(tree).with_source_lines(tree, result.code)
        return [*self.step.start, *standing_in(self.step, self.text, code, self.scratch)]

    def _for_ir(self, result: Optimized, builder: Sequence[str]) -> list[str]:
        command, code = self.step.command, result.code
        if not command.has_debug_information:
            # LLVM drops debug information of a version that it does not know.
            code = re.sub(rb'(!"Debug Info Version", i32 )\d+', rb"\g<1>0", code)
        (file := self.scratch / "new.ll").write_bytes(code)
        is_own = os.path.basename(builder[0]) == os.path.basename(command.compiler)
        if not is_own and command.named("-flto.*"):
            raise InputError(f"{command.compiler} cannot link the bitcode that {builder[0]} makes")
        kept = command.named(_FOR_THE_OPTIMIZER) if self._is_llvm else []
        quiet = [] if self.language == "Fortran" else ["-Qunused-arguments"]
        return [
            *builder,
            command.level.replace("fast", "3"),
            *(w for f in kept for w in f),
            *quiet,
            str(file),
        ]

    def _notes(self, code: bytes) -> list[str]:
        notes = []
        said = self.step.command.values("-ffp-contract=")
        has_fma = any(map(self.text.defines, ("__FMA__", "__ARM_FEATURE_FMA")))
        has_fma |= bool(re.search(rb'\+fma\b|target triple = "(aarch|arm)64', code))
        if self.step.command.reassociates:
            notes.append("the flags allow floating-point sums to be reordered")
        elif has_fma and said[-1:] != ["off"]:
            notes.append(_CONTRACTS)
        return notes
