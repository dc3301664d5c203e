"""What a program leaves to its compiler and its callers, so that one run is one of several."""

from __future__ import annotations

import re
from collections.abc import Iterator

from polyloop.equivalence.stepped import reached
from polyloop.languages.llvm.text.binding import FAST_MATH, SOURCE_MARK, IRProgram
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.layout import Layout
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.signature import Signature
from polyloop.measure.signature import find_function
from polyloop.proof.failure import NoProof
from polyloop.proof.read.source import source_of
from polyloop.tree.program import Program
from polyloop.tree.types import ArrayOf, Float, Int, Pointer

_ROUNDING = FAST_MATH - {"nnan", "ninf"}
# These start from an open value as a matter of course, and then fill it in.
_FILLING = ("insertelement", "shufflevector", "insertvalue", "debug")
_READS_BITS = re.compile(r"@(llvm\.)?copysign|bitcast (<\d+ x )?(half|float|double)\b")
_FAST_FLAG = re.compile(r"-Ofast|-f(no-)?(fast-math|associative-math|unsafe-math-optimizations)")
_REORDERING = re.compile(r"\breduction\b|reassociate\s*\(\s*on|fast-math|Ofast|precise\s*,\s*off")
_INDEPENDENT = re.compile(r"\b(ivdep|simd|omp|acc|assume_safety)\b")


def runs_natively(program: Program) -> bool:
    """Whether its pointers and its bytes are laid out as those of the tests' driver are."""
    if not isinstance(program, IRProgram):
        return True
    layout, is_big = Layout(program.module), "E" in program.module.data_layout.split("-")
    return not (layout.is_narrow or layout.obstacle or is_big)


def may_round_otherwise(program: Program, name: str) -> bool:
    """By fast-math flags, by a pragma, or by products that its target may fuse."""
    if not isinstance(program, IRProgram):
        flags = list(filter(_FAST_FLAG.fullmatch, program.flags))
        is_fast = bool(flags) and not flags[-1].startswith("-fno-")
        return is_fast or any(map(_REORDERING.search, _pragmas(program, name)))
    words = {word for routine in _routines(program, name) for word in routine.words()}
    may_fuse = b"+fma" in program.source and any("llvm.fmuladd" in word for word in words)
    return may_fuse or not _ROUNDING.isdisjoint(words)


def promises_independence(program: Program, name: str) -> bool:
    """Whether a pragma says so of a loop's iterations, which an overlap could make false."""
    return any(map(_INDEPENDENT.search, _pragmas(program, name)))


def leaves_values_open(program: Program, name: str) -> bool:
    """Whether it has `undef`, freezes what may be poison, or reads the bits of what may be a NaN.

    The native checks see none of these.
    """
    return any(
        "undef" in routine.merged or any(map(_is_open, routine.instructions()))
        for routine in _routines(program, name)
    )


def _is_open(instruction: Instruction) -> bool:
    if instruction.opcode not in _FILLING and "undef" in instruction.op.values:
        return True
    return instruction.opcode == "freeze" or bool(_READS_BITS.search(instruction.text))


def recast_variable(first: Module, second: Module, symbol: str) -> str:
    """One that only the file can see, and that the second has dropped, retyped or made constant.

    That is right if the rest of the file allows it, so no run may give it contents at will.
    """
    words = {word for routine in reached(first, symbol) for word in routine.words()}
    for name, old in first.globals.items():
        is_own = first.definitions[name].startswith(("internal ", "private "))
        if is_own and name in words and not old.constant:
            new = second.globals.get(name)
            if not new or new.constant or new.type != old.type:
                return name
    return ""


def redeclared(signature: Signature, second: Program) -> str:
    """As `recast_variable`, for C that has no IR. Any variable may be the file's own."""
    declared = {symbol.name: symbol for f in second.functions for symbol in f.globals}
    for old in signature.globals:
        new = declared.get(old.name, old)
        if old.name not in second.lasting or new.const or new.type != old.type:
            return old.name
    return ""


def unsized_pointers(program: Program, name: str) -> list[int]:
    """The positions of the parameters whose declarations say nothing of how far they reach."""
    if isinstance(program, IRProgram):
        is_fortran = "Fortran" in program.module.debug.unit.get("language", "")
        if is_fortran or SOURCE_MARK not in program.module.metadata:
            return [] if is_fortran else list(range(len(program.routine(name).parameters)))
    return [
        at
        for at, symbol in enumerate(find_function(program, name).parameters)
        if isinstance(symbol.type, Pointer) and isinstance(symbol.type.target, Int | Float)
        if not isinstance(symbol.declared, ArrayOf)
    ]


def _pragmas(program: Program, name: str) -> list[str]:
    """Those of a C function and its callees, and those outside all functions."""
    try:
        source = source_of(program)
    except NoProof:
        source = None
    if source and not source.pragmas:
        return []
    if not source or name not in source.module.defined:
        return re.findall(r"#\s*pragma(.*)", program.source.decode(errors="replace"))
    inner = (p for routine in reached(source.module, name) for p in source.pragmas_of(routine))
    return [*(p.promise.text for p in inner), *(text for text, _ in source.outer_pragmas)]


def _routines(program: Program, name: str) -> Iterator[Routine]:
    if isinstance(program, IRProgram):
        yield from reached(program.module, program.symbols[name])
