"""A shrunk sketch as a test for `lit`, which fails for as long as the fault is there."""

from __future__ import annotations

import re
import shlex
import textwrap
from collections.abc import Callable

from polyloop.auditing.passes.judging import fails, first_step, verdict
from polyloop.auditing.passes.pipeline import Failure, Pipeline
from polyloop.auditing.passes.results import Fault
from polyloop.auditing.passes.screening import PATH, Screened, differences
from polyloop.sketch.c import outline, setting
from polyloop.sketch.nests import Sketch
from polyloop.sketch.traits import traits

_NOISE = re.compile(r"(?m)^(; (ModuleID|Function Attrs)|source_filename).*\n| +; preds.*")


def reported(
    pipeline: Pipeline,
    sketch: Sketch,
    seen: Screened,
    number: int,
    is_wanted: Callable[[str], bool],
) -> Fault | None:
    """None if the pass at fault is not wanted, or if the full comparison finds no difference."""
    text = pipeline.module_of([pipeline.function_of(sketch, "f") or ""])

    def is_faulty(own: Pipeline) -> bool:
        if seen.outcome == "crash":
            return fails(own, text)
        try:
            return any(note for _, note in differences(own, text, own.run(text), ["f"]))
        except Failure:
            return False

    culprit, stopped, earlier = first_step(pipeline, text, is_faulty)
    if not is_wanted(culprit):
        return None
    outcome, note = verdict(pipeline, PATH.with_suffix(pipeline.suffix), text, "f")
    if outcome != seen.outcome or outcome not in ("wrong", "crash"):
        return None
    expected = earlier.run(text) if earlier else text
    is_first = pipeline.meanings(expected) == pipeline.meanings(text)
    if outcome == "crash" or (is_first and stopped.run(text) == pipeline.run(text)):
        stopped = pipeline
    needs, blamed = tuple(sorted(traits(sketch))), f"`{culprit or pipeline.passes}`"
    if outcome == "crash":
        sentences = [f"{pipeline.title} {seen.note.rstrip('.!')}, in {blamed}, on this function."]
    else:
        sentences = [f"In {pipeline.title}, {blamed} changes what this function does."]
        sentences.append(f"{note[0].upper()}{note[1:]}.")
    if needs:
        sentences.append(f"No simpler function was found without: {'; '.join(needs)}.")
    if pipeline.flags:
        sentences.append(f"Default flags do not reach it: it needs {' '.join(pipeline.flags)}.")
    else:
        sentences.append("Default flags reach it.")
    if usual := pipeline.usual():
        sentences.append(
            f"`{usual.passes}` {'fails too' if is_faulty(usual) else 'is not seen to fail'}."
        )
    if outcome == "wrong":
        sentences.append("The checks expect that the pass leaves the function alone.")
    checked = None if outcome == "crash" else pipeline.functions(expected)["f"]
    source = _test(stopped, " ".join(sentences), _code(pipeline, sketch), checked, text)
    return Fault(outcome, culprit, needs, pipeline.flags, note, number, pipeline.suffix, source)


def commented(pipeline: Pipeline, sketch: Sketch) -> str:
    """Its module, under its statements in the manner of C."""
    text = pipeline.module_of([pipeline.function_of(sketch, "f") or ""])
    return _under(pipeline, _code(pipeline, sketch), text)


def _code(pipeline: Pipeline, sketch: Sketch) -> list[str]:
    clauses = setting(sketch) if pipeline.suffix == ".ll" else []
    return [*outline(sketch), *([f"/* {'; '.join(clauses)} */"] if clauses else [])]


def _test(pipeline: Pipeline, story: str, code: list[str], checked: str | None, text: str) -> str:
    tool = "mlir-opt" if pipeline.suffix == ".mlir" else "opt"
    arguments = shlex.join(pipeline.arguments())
    lines = [f"RUN: {tool} < %s {arguments} | FileCheck %s", ""]
    lines += [*textwrap.wrap(story, 96, break_on_hyphens=False), "", *(f"  {x}" for x in code), ""]
    is_next = False
    for at, line in enumerate(_NOISE.sub("", checked or "@f(").splitlines()):
        if line.strip():
            kind = "-LABEL" if not at else "-NEXT" if is_next else ""
            lines.append(f"CHECK{kind}: {line.strip() if at else '@f('}")
        is_next = bool(line.strip())
    return _under(pipeline, lines, text)


def _under(pipeline: Pipeline, lines: list[str], text: str) -> str:
    head = "".join(f"{pipeline.comment} {line}".rstrip() + "\n" for line in lines)
    return f"{head}\n{_NOISE.sub('', text).strip()}\n"
