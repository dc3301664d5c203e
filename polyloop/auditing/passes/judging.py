"""Judging what a pipeline does to each function: by a proof, or else by running both versions."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from polyloop.auditing.passes.pipeline import Failure, Part, Pipeline
from polyloop.auditing.passes.poison import poisoned
from polyloop.auditing.passes.results import Outcome, Transformed
from polyloop.auditing.passes.rounding import open_call
from polyloop.equivalence.judge import judged
from polyloop.errors import PolyloopError
from polyloop.languages.llvm.read.reader import read_llvm
from polyloop.languages.llvm.text import syntax

Verdict = tuple[Outcome, str]

_TOGETHER = 6
"""So many functions share a build. More would keep a finding waiting."""

_ONE_BY_ONE = 8
_MEDDLING = "if what it calls adds 1 to the first element of an array, then "
_OUTCOMES: dict[str, Outcome] = {"proved": "proved", "tested": "tested", "different": "wrong"}


def audited(
    pipeline: Pipeline, path: Path, text: str, names: Mapping[str, str]
) -> Iterator[Transformed]:
    """For each function, as soon as it is judged. `names` has what to call it, by its symbol."""
    for part in pipeline.parts(text, list(names)):
        for symbol, (outcome, note) in _verdicts(pipeline, path, part):
            found = Transformed(str(path), names.get(symbol, ""), outcome, note)
            if symbol and not found.sound:
                found = _blamed(pipeline, path, pipeline.only(text, [symbol]), symbol, found)
            yield found


def _verdicts(pipeline: Pipeline, path: Path, part: Part) -> Iterator[tuple[str, Verdict]]:
    if isinstance(part.after, Failure):
        yield next(iter(part.names), ""), ("crash", f"{Path(pipeline.program).name} {part.after}")
        return
    old, new, changed = pipeline.meanings(part.before), pipeline.meanings(part.after), []
    for name in part.names:
        if name not in new:
            yield name, ("unknown", "the pipeline removes it, so only its callers can be judged")
        elif old[name] == new[name]:
            yield name, ("unchanged", "")
        else:
            changed.append(name)
    for at in range(0, len(changed), _TOGETHER):
        some = changed[at : at + _TOGETHER]
        yield from compared(pipeline, path, part.before, part.after, some).items()


def compared(
    pipeline: Pipeline, path: Path, before: str, after: str, names: Sequence[str]
) -> dict[str, Verdict]:
    """These functions of two modules. A run takes an unknown function to write nothing."""
    found = _compared(pipeline, path, before, after, names)
    rest = [name for name, (outcome, _) in found.items() if outcome in ("tested", "unknown")]
    if rest and (defined := pipeline.meddling(before)) != before:
        again = _compared(pipeline, path, defined, pipeline.meddling(after), rest)
        found |= {n: (o, _MEDDLING + note) for n, (o, note) in again.items() if o == "wrong"}
    return found


def _compared(
    pipeline: Pipeline, path: Path, before: str, after: str, names: Sequence[str]
) -> dict[str, Verdict]:
    try:
        texts = (pipeline.ir(pipeline.only(text, names), path) for text in (before, after))
        old, new = map(read_llvm, map(Path, ("before.ll", "after.ll")), ((), ()), texts)
    except PolyloopError as error:
        if names[1:]:
            return {n: _compared(pipeline, path, before, after, [n])[n] for n in names}
        return {names[0]: ("unknown", f"it cannot be read: {str(error).splitlines()[0]}")}
    known = {syntax.unescaped(symbol): name for name, symbol in old.symbols.items()}
    own = {known[key]: name for name in names if (key := syntax.unescaped(name)) in known}
    found: dict[str, Verdict] = dict.fromkeys(names, ("unknown", "only its callers are judged"))
    for one in judged(old, new, list(own)):
        outcome, symbol = _OUTCOMES.get(one.outcome, "unknown"), old.symbols[one.function]
        if outcome == "wrong" and (call := open_call(old.module, new.module, symbol)):
            [loose] = judged(old, new, [one.function], reassociate=True)
            if loose.outcome == "different":
                one = loose
            else:
                note = f"it differs only by rounding, which {call} may account for: {one.note}"
                outcome, one = "unknown", replace(one, note=note)
        is_open = outcome != "wrong" and one.cause != "no counterpart"
        witness = is_open and poisoned(old.module, new.module, symbol)
        found[own[one.function]] = ("wrong", witness) if witness else (outcome, _reworded(one.note))
    return found


def _reworded(note: str) -> str:
    return note.replace("in the first", "before the pass").replace("in the second", "after it")


def verdict(pipeline: Pipeline, path: Path, text: str, name: str) -> Verdict:
    """Of one function, with no more than what it uses in the module."""
    try:
        part = Part([name], text, pipeline.run(text))
    except Failure as failure:
        part = Part([name], text, failure)
    return next(_verdicts(pipeline, path, part))[1]


def _blamed(
    pipeline: Pipeline, path: Path, text: str, name: str, found: Transformed
) -> Transformed:
    if found.outcome == "crash":
        for callee in pipeline.functions(text):
            rest = pipeline.only(text, [callee])
            if name not in pipeline.functions(rest) and fails(pipeline, rest):
                return replace(found, outcome="unknown", note=f"on {callee}, {found.note}")
        return replace(found, culprit=first_step(pipeline, text, lambda p: fails(p, text))[0])
    # A pass that sees every call of a function, or every use of a variable, may rely on them.
    if (exposed := pipeline.exposed(text)) != text:
        text, (outcome, note) = exposed, verdict(pipeline, path, exposed, name)
        if outcome != "wrong":
            note = "it differs only while the pipeline can see all uses of the module's own symbols"
            return replace(found, outcome="unknown", note=note)
        found = replace(found, note=note)
    known: dict[str, bool] = {text: False, pipeline.run(text): True}

    def is_wrong(start: Pipeline) -> bool:
        try:
            after = start.run(text)
        except Failure:
            return False
        if after not in known:
            known[after] = compared(start, path, text, after, [name])[name][0] == "wrong"
        return known[after]

    return replace(found, culprit=first_step(pipeline, text, is_wrong)[0])


def fails(pipeline: Pipeline, text: str) -> bool:
    try:
        pipeline.run(text)
    except Failure:
        return True
    return False


def first_step(
    pipeline: Pipeline, text: str, is_faulty: Callable[[Pipeline], bool]
) -> tuple[str, Pipeline, Pipeline | None]:
    """The first pass at fault, the pipeline up to it, and that up to the pass before it.

    A long pipeline is bisected, so a fault that a later pass hides again may be passed over.
    """
    steps = pipeline.steps(text)
    if len(steps) <= _ONE_BY_ONE:
        at = next((at for at, (_, own) in enumerate(steps) if is_faulty(own)), len(steps))
    else:
        at = bisect_left(steps, True, key=lambda step: is_faulty(step[1]))
    if at == len(steps):
        return "", pipeline, None
    return *steps[at], steps[at - 1][1] if at else None
