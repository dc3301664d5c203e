"""The language of each file. One is imported only when a file needs it."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from polyloop.languages.language import Language
from polyloop.tree.program import Program

SUFFIXES = {".c": "c", ".ll": "llvm", ".bc": "llvm"}
"""The folder of each suffix's language. Any other file is read as C."""


def _named(name: str) -> Language:
    language: Language = import_module(f"polyloop.languages.{name}.language").LANGUAGE
    return language


def language_for(path: Path) -> Language:
    return _named(SUFFIXES.get(path.suffix, "c"))


def language_of(program: Program) -> Language:
    return _named(program.language)


def read_program(path: Path, flags: Sequence[str] = (), source: bytes | None = None) -> Program:
    return language_for(path).read(path, flags, source)
