"""The language of each file. One is imported only when a file needs it."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.builder import Builder
from polyloop.languages.language import Language
from polyloop.languages.suffixes import CXX, FORTRAN, HEADERS, IR, MLIR, OTHERS, SOURCES
from polyloop.tree.program import Program


def language_named(name: str) -> Language:
    language: Language = import_module(f"polyloop.languages.{name}.language").LANGUAGE
    return language


def language_for(path: Path) -> Language:
    """A file whose suffix is of no known language is read as C."""
    if other := OTHERS.get(path.suffix):
        raise InputError(
            f"{path}: this is {other}, and polyloop reads only C, C++, Fortran, LLVM IR and MLIR\n"
            "  help: if its compiler can write LLVM IR, give that as a .ll or .bc file"
        )
    if path.suffix not in SOURCES and (usual := path.suffix.lower()) in SOURCES:
        raise InputError(f"{path}: the suffix {path.suffix} is not known; rename it to {usual}")
    if path.suffix in MLIR:
        return language_named("mlir")
    if is_compiled(path):
        return language_named("compiled")
    return language_named("llvm" if path.suffix in IR else "c")


def is_compiled(path: Path) -> bool:
    """Whether the file is read through a compiler's IR, and so is rewritten as IR."""
    return path.suffix in CXX | HEADERS | FORTRAN


def language_of(program: Program) -> Language:
    return language_named(program.language)


def builder_of(program: Program) -> Builder:
    return language_of(program).builder


def read_program(path: Path, flags: Sequence[str] = (), source: bytes | None = None) -> Program:
    return language_for(path).read(path, flags, source)


def reread(program: Program, code: bytes) -> Program:
    """With other text in the file."""
    return read_program(program.path, program.flags, code)
