"""MLIR to LLVM IR, with what MLIR leaves undefined stated as `llvm.assume`."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import tempfile
from pathlib import Path

from polyloop.errors import InputError
from polyloop.languages.compiled.compiler import Compiler, FrontEnd
from polyloop.languages.mlir.memrefs import arguments_in
from polyloop.languages.mlir.restating import restated
from polyloop.languages.mlir.text import FILE, Text

_MLIR = FrontEnd("MLIR", ("mlir-opt",), "MLIR_OPT", "mlir-22-tools")
_PRINT = ("--mlir-print-debuginfo", "--mlir-print-local-scope", "--mlir-disable-threading")
_TO_SCF = (
    "convert-linalg-to-loops,func.func(affine-expand-index-ops),convert-vector-to-scf,"
    "lower-affine,generate-runtime-verification{verbose-level=0}"
)
# The last `canonicalize` sees only the LLVM dialect, and takes the memrefs' descriptors apart.
_TO_LLVM = (
    "expand-strided-metadata,lower-affine,arith-expand,convert-scf-to-cf,convert-vector-to-llvm,"
    "convert-math-to-llvm,convert-math-to-libm,convert-to-llvm,reconcile-unrealized-casts,"
    "canonicalize{region-simplify=disabled},ensure-debug-info-scope-on-llvm-func"
)
_CHECK = re.compile(
    r'"cf\.assert"(\(%\S+\)) <\{msg = "ERROR: Runtime op verification failed[^"]*"\}>'
)
_ASSUME = r'"llvm.intr.assume"\1 <{op_bundle_sizes = array<i32>}>'
_ALIGNMENT = re.compile(r'(?<="memref\.alloc")(\([^)]*\) <\{)alignment = \d+ : i64, ')


def lowered(path: Path, source: bytes, distinct: bool = False) -> bytes:
    """The IR of a file with this text. `distinct` makes every memref argument `noalias`."""
    text, opt = Text(source.decode(errors="replace")), _installed(path)
    with tempfile.TemporaryDirectory(prefix="polyloop-") as name:
        folder = Path(name)

        def run(tool: Compiler, given: str, file: str, *options: str) -> str:
            (folder / file).write_text(given, encoding="utf-8")
            return tool.run(path, [*options, file], folder).decode(errors="replace")

        generic = run(opt, text.plain, FILE, _pipeline(_TO_SCF), "--mlir-print-op-generic", *_PRINT)
        arguments = arguments_in(generic, text, path)
        try:
            dialect = run(opt, _prepared(generic), "scf.mlir", _pipeline(_TO_LLVM), *_PRINT)
            ir = run(_translator(opt, path), dialect, "llvm.mlir", "--mlir-to-llvmir")
        except InputError as error:
            raise _not_lowered(path, str(error)) from None
    return restated(ir, arguments, text, path, distinct).encode()


def _installed(path: Path) -> Compiler:
    try:
        named = shlex.split(os.environ.get(_MLIR.variable, ""))
    except ValueError as error:
        raise InputError(f"${_MLIR.variable}: {error}") from None
    return Compiler(tuple(named)) if named else _MLIR.installed(path)


def _translator(opt: Compiler, path: Path) -> Compiler:
    """That of the same build."""
    beside = re.sub(r"mlir-opt(?=[^/]*$)", "mlir-translate", opt.words[0])
    if beside == opt.words[0] or not shutil.which(beside):
        raise InputError(f"{path}: reading MLIR needs mlir-translate beside {opt.words[0]}")
    return Compiler((beside,))


def _pipeline(passes: str) -> str:
    return f"--pass-pipeline=builtin.module({passes})"


def _prepared(generic: str) -> str:
    """MLIR's own checks become assumptions, and what only serves a caller in C is dropped."""
    generic = _CHECK.sub(_ASSUME, generic)
    generic = re.sub(r"llvm\.emit_c_interface(, )?|, llvm\.emit_c_interface", "", generic)
    # An aligned allocation computes its address as an integer, which hides the object.
    return generic if "assume_alignment" in generic else _ALIGNMENT.sub(r"\1", generic)


def _not_lowered(path: Path, said: str) -> InputError:
    """The tools' own positions are in a lowered text, which quotes those of the file."""
    where = re.search(rf'{re.escape(FILE)}"?(:\d+:\d+)', said)
    if not (found := re.search("error: (.*)", said)):
        return InputError(said)
    op = re.search(r"for op: (\S+)|custom op '([^']+)'", said)
    problem = f"`{op[1] or op[2]}` has no lowering to LLVM IR" if op else found[1]
    return InputError(
        f"{path}{where[1] if where else ''}: {problem}\n"
        "  help: polyloop reads affine, scf, memref, arith and math; bufferize tensors first"
    )
