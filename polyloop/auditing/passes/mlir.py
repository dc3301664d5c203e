"""A pipeline of `mlir-opt`, on each function."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from polyloop.auditing.passes.pipeline import Pipeline, symbols
from polyloop.languages.llvm.text.syntax import fields
from polyloop.languages.mlir.lowering import lowered
from polyloop.sketch import mlir
from polyloop.sketch.nests import Sketch

_FUNCTION = re.compile(r"(?m)^  func\.func [^\n]*\{\n(?:   [^\n]*\n|  \^[^\n]*\n|\n)*  \}\n")
_DECLARATION = re.compile(r"(?m)^  func\.func private (@[\w$.]+)\(([^(){}\n]*)\)$")
_ARRAY = re.compile(r"memref<((?:(?:\d+|\?)x)*)([if])(\d+)>")
_PRINT = ("--mlir-print-local-scope", "--mlir-disable-threading")


@dataclass(frozen=True)
class MLIRPipeline(Pipeline):
    """Text that starts with `builtin.module(` is the whole pipeline."""

    suffix = ".mlir"
    comment = "//"

    def arguments(self) -> list[str]:
        is_whole = self.passes.lstrip().startswith("builtin.module(")
        whole = self.passes if is_whole else f"builtin.module(func.func({self.passes}))"
        return [f"--pass-pipeline={whole}", *_PRINT, *self.flags]

    def printed(self, source: bytes) -> str:
        return self._invoke([*_PRINT, *self.flags], source)[0]

    def functions(self, text: str) -> dict[str, str]:
        return {symbols(own[: own.index("\n")])[0]: own for own in _FUNCTION.findall(text)}

    def meanings(self, text: str) -> Mapping[str, object]:
        return self.functions(text)

    def emptied(self, function: str) -> str:
        return function

    def exposed(self, text: str) -> str:
        return re.sub(r"(?m)^(  func\.func )private (?=.*\{$)", r"\1", text)

    def meddling(self, text: str) -> str:
        return _DECLARATION.sub(_meddler, text)

    def ir(self, text: str, path: Path) -> bytes:
        """MLIR's loop passes take it that two memrefs do not overlap."""
        return lowered(path, text.encode(), distinct=True)

    def steps(self, text: str) -> list[tuple[str, Self]]:
        """The text is cut after each pass, and its open brackets are closed."""
        found = []
        for own in re.finditer(r"([\w.-]+)\s*(\{(?:[^{}]|\{[^{}]*\})*\}|\()?", self.passes):
            if own[2] != "(":
                start = self.passes[: own.end()]
                closed = start + ")" * (start.count("(") - start.count(")"))
                found.append((own[1], replace(self, passes=closed)))
        return found

    def function_of(self, sketch: Sketch, name: str) -> str | None:
        return mlir.to_mlir(sketch, name)

    def can_say(self, sketch: Sketch) -> bool:
        return self.function_of(sketch, "f") is not None

    def module_of(self, functions: Sequence[str]) -> str:
        return self.printed(mlir.module(functions).encode())


def _meddler(declaration: re.Match[str]) -> str:
    """It adds 1 to the first element of its first array."""
    kinds = fields(declaration[2]) if declaration[2] else []
    for at, array in enumerate(map(_ARRAY.fullmatch, kinds)):
        if array:
            kind, given = array[2] + array[3], ", ".join(f"%a{n}: {k}" for n, k in enumerate(kinds))
            cell = f"%a{at}[{', '.join(['%zero'] * array[1].count('x'))}] : {array[0]}"
            lines = [
                f"  func.func {declaration[1]}({given}) {{",
                "%zero = arith.constant 0 : index",
                f"%one = arith.constant {'1.0' if array[2] == 'f' else 1} : {kind}",
                f"%old = memref.load {cell}",
                f"%new = arith.add{array[2]} %old, %one : {kind}",
                f"memref.store %new, {cell}",
                "return\n  }",
            ]
            return "\n    ".join(lines)
    return declaration[0]
