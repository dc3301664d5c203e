"""A whole source file, as a reader hands it on."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from polyloop.tree.expr import Symbol
from polyloop.tree.stmt import Block, Origin
from polyloop.tree.types import Type


@dataclass(frozen=True, eq=False)
class Function:
    """A function defined in the file.

    `escaping` holds the parameters and locals whose address is taken. `globals` holds the
    file-scope variables that the function mentions, and `callees` the functions that it names.

    Two fields describe what other preprocessor settings could change, by byte offset. `pins` are
    C conditions which hold as long as the code at that offset means what it means in this build.
    `hidden` are identifiers that this build drops but another might compile.
    """

    name: str
    parameters: tuple[Symbol, ...]
    result: Type
    body: Block
    origin: Origin
    escaping: frozenset[Symbol] = frozenset()
    globals: tuple[Symbol, ...] = ()
    callees: frozenset[str] = frozenset()
    pins: tuple[tuple[int, str], ...] = ()
    hidden: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True, eq=False)
class Program:
    """`names` are the identifiers that generated code must not declare."""

    path: Path
    source: bytes
    language: Literal["c", "llvm"]
    functions: tuple[Function, ...]
    flags: tuple[str, ...] = ()
    names: frozenset[str] = frozenset()
    comments: tuple[Origin, ...] = ()

    def where(self, origin: Origin) -> str:
        return f"{self.path}:{origin.line}:{origin.column}"
