"""The public functions that audit any pipeline. They import the rest only when called."""

from __future__ import annotations

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from polyloop.api.converge import SEARCHED_NESTS
from polyloop.api.program import Program
from polyloop.api.table import Table
from polyloop.auditing.entry import SECONDS, installed_opt
from polyloop.auditing.passes.results import Hunt, Repeated, Transformed
from polyloop.errors import InputError

if TYPE_CHECKING:
    from polyloop.auditing.passes.pipeline import Pipeline


@cache
def is_mlir(opt: str | None) -> bool:
    """Projects that build on MLIR give the tool names of their own, so it is asked."""
    if not (opt and shutil.which(opt)):
        return "mlir" in Path(opt or "").name
    with suppress(OSError, subprocess.TimeoutExpired):
        done = subprocess.run([opt, "--help"], input=b"", capture_output=True, timeout=60)
        return b"--pass-pipeline" in done.stdout
    return False


def pipeline_of(passes: str, opt: str | None, flags: Sequence[str], mlir: bool) -> Pipeline:
    """By default the newest tool that is installed. Refuses what that tool refuses."""
    from polyloop.auditing.passes.llvm import LLVMPipeline
    from polyloop.auditing.passes.mlir import MLIRPipeline

    if isinstance(flags, str):
        raise InputError(f"give the flags as a list, such as {flags.split()}")
    pipeline: Pipeline
    if mlir:
        names = [opt] if opt else [*(f"mlir-opt-{n}" for n in range(30, 14, -1)), "mlir-opt"]
        if not (found := next(filter(shutil.which, names), None)):
            raise InputError(f"cannot find {names[-1]}; on Debian, it is in mlir-22-tools")
        pipeline = MLIRPipeline(found, passes, tuple(flags))
    else:
        pipeline = LLVMPipeline(installed_opt(opt).program, passes, tuple(flags))
    pipeline.check()
    return pipeline


def given_to(
    program: Program, passes: str, opt: str | None, function: str | None
) -> tuple[Pipeline, str, dict[str, str]]:
    """The pipeline, the module that it is to get, and the name of each function by its symbol."""
    from polyloop.auditing.passes.pipeline import Failure
    from polyloop.languages.llvm.text.binding import IRProgram
    from polyloop.languages.llvm.text.syntax import unescaped

    tree, path = program._tree, program.path
    mlir, source, flags = tree.language == "mlir", tree.source, tree.flags
    if opt and mlir != is_mlir(opt):
        raise InputError(f"{path}: {opt} cannot read it; it needs {'mlir-opt' if mlir else 'opt'}")
    if function is not None:
        program.nests(function)  # Refuses a name that the file does not define.
    if tree.language not in ("llvm", "mlir"):
        flags = tuple(flag for before, flag in pairwise(flags) if before == "-mllvm")
        # At -O1, clang would mark each loop as one that is not to be unrolled or jammed.
        tool, kept = installed_opt(opt), ("-femit-all-decls", "-fno-discard-value-names")
        source = tool.unoptimized(tree, "-O2", *kept)
        source = source if "default<" in passes else tool.in_loop_form(source)
    pipeline = pipeline_of(passes, opt, flags, mlir)
    names = {name: name for name in program.functions}
    if isinstance(tree, IRProgram):
        source = tree.original or source
        names = {unescaped(symbol): name for name, symbol in tree.symbols.items()}
    try:
        text = pipeline.printed(source)
    except Failure as failure:
        raise InputError(f"{path}: {pipeline.program} cannot read it, and {failure}") from None
    own = {symbol: names.get(unescaped(symbol)) for symbol in pipeline.functions(text)}
    return pipeline, text, {s: n for s, n in own.items() if n and function in (None, n)}


def transformed(
    program: Program, passes: str, opt: str | None = None, function: str | None = None
) -> Iterator[Transformed]:
    """As `audit_passes`, one function at a time."""
    from polyloop.auditing.passes.judging import audited

    pipeline, text, names = given_to(program, passes, opt, function)
    return audited(pipeline, program.path, text, names) if names else iter(())


def audit_passes(
    program: Program, passes: str, opt: str | None = None, *, function: str | None = None
) -> Table[Transformed]:
    """Run a pipeline of an installed `opt` or `mlir-opt`, and judge what it does to each function.

    The tool gets the flags that IR or MLIR was read with; for C, those behind `-mllvm`.
    """
    found = list(transformed(program, passes, opt, function))
    places = {name: at for at, name in enumerate(program.functions)}
    return Table(
        sorted(found, key=lambda one: places.get(one.function, len(places))),
        {
            "function": lambda one: one.function,
            "outcome": lambda one: one.outcome,
            "pass": lambda one: one.culprit,
            "note": lambda one: one.note,
        },
        empty="no functions",
    )


def hunting(
    passes: str, opt: str | None, flags: Sequence[str], seed: int, nests: int | None, seconds: float
) -> Iterator[Hunt]:
    """As `find_faults`, with the result so far after each step."""
    from polyloop.auditing.passes.search import Search

    if not ((nests is None or nests > 0) and seconds > 0):
        raise InputError("a search needs at least one nest, and some time")
    return Search(pipeline_of(passes, opt, flags, is_mlir(opt)), seed, seconds).run(nests)


def find_faults(
    passes: str,
    opt: str | None = None,
    flags: Sequence[str] = (),
    *,
    seed: int = 0,
    nests: int | None = None,
    seconds: float = SECONDS,
) -> Hunt:
    """Try a pipeline on generated functions, and shrink one of each cause of a fault to a test.

    The search ends after that many `nests`, or when the time is up.
    """
    return [Hunt(), *hunting(passes, opt, flags, seed, nests, seconds)][-1]


def repetitions(
    program: Program, passes: str, opt: str | None = None, function: str | None = None
) -> Iterator[Repeated]:
    """As `converge_passes`, one function at a time."""
    from polyloop.auditing.passes.repeating import repeated

    pipeline, text, names = given_to(program, passes, opt, function)
    return repeated(pipeline, program.path, text, names)


def converge_passes(
    program: Program, passes: str, opt: str | None = None, *, function: str | None = None
) -> Table[Repeated]:
    """Repeat a pipeline of an installed `opt` or `mlir-opt` until each function recurs."""
    found = repetitions(program, passes, opt, function)
    return Table(
        sorted(found, key=lambda one: program.functions.index(one.function)),
        {"function": lambda one: one.function, "outcome": lambda one: one.account},
        empty="no functions",
    )


def find_endless(
    passes: str,
    opt: str | None = None,
    flags: Sequence[str] = (),
    *,
    seed: int = 0,
    nests: int = SEARCHED_NESTS,
) -> str | None:
    """A small module on which the pipeline cycles or grows, or None if `nests` show none."""
    from polyloop.auditing.passes.repeating import endless
    from polyloop.auditing.passes.reporting import commented

    pipeline = pipeline_of(passes, opt, flags, is_mlir(opt))
    sketch = endless(pipeline, seed, nests)
    return commented(pipeline, sketch) if sketch else None
