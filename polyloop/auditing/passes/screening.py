"""Trying a pipeline on many sketches at once, with a few short runs of each that it changes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from pathlib import Path
from typing import Literal

from polyloop.auditing.passes.pipeline import Failure, Pipeline
from polyloop.auditing.passes.poison import poisoned
from polyloop.errors import PolyloopError
from polyloop.interpret.comparison import compare
from polyloop.interpret.memory import Contents
from polyloop.interpret.trials import Trial
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.parse import parse_module
from polyloop.sketch.nests import Sketch

PATH = Path("generated")
_SIZES = ((3, 4), (9, 2), (0, 1), (1, 0), (2, -1))
"""For the first number that a function takes, and for any other."""

_SHIFTS = (0, 8, -8)
_STEPS = 5_000


@dataclass(frozen=True)
class Screened:
    """`note` is the difference, or how the tool failed."""

    outcome: Literal["unchanged", "changed", "wrong", "crash"]
    note: str = ""


def screened(
    pipeline: Pipeline, sketches: Sequence[Sketch], runs: bool = True
) -> Iterator[tuple[int, Screened]]:
    """Each by its position, but for those that the language cannot say.

    Without `runs`, none is found wrong.
    """
    places, text = pipeline.generated(sketches)
    for part in pipeline.parts(text, list(places)) if places else ():
        if isinstance(part.after, Failure):
            yield from ((places[name], Screened("crash", str(part.after))) for name in part.names)
            continue
        old, new = pipeline.meanings(part.before), pipeline.meanings(part.after)
        changed = [name for name in part.names if new.get(name, old[name]) != old[name]]
        yield from ((places[n], Screened("unchanged")) for n in part.names if n not in changed)
        notes = differences(pipeline, part.before, part.after, changed)
        for name, note in notes if runs else ((name, "") for name in changed):
            yield places[name], Screened("wrong" if note else "changed", note)


def differences(
    pipeline: Pipeline, before: str, after: str, names: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Each function, with how it differs on some input, or nothing."""
    if not names:
        return
    try:
        texts = (pipeline.ir(pipeline.only(text, names), PATH) for text in (before, after))
        old, new = (parse_module(text, str(PATH)) for text in texts)
    except PolyloopError:
        middle = len(names) // 2
        for half in (names[:middle], names[middle:]) if middle else ():
            yield from differences(pipeline, before, after, half)
        yield from () if middle else [(names[0], "")]
        return
    for name in names:
        found = compare(old, new, name, steps=_STEPS, inputs=_trials(old.defined[name]))
        if "poison" in found.doubt and not found.difference:
            found.difference = poisoned(old, new, name, _trials(old.defined[name]))
        yield name, found.difference


def _trials(routine: Routine) -> Iterator[Trial]:
    """Data is small where it is tested, so that both ways are taken, and else tells cells apart."""
    numbers = [p.name for p in routine.parameters if p.type != "ptr"]
    free = [p.name for p in routine.parameters if p.type == "ptr" and "noalias" not in p.attributes]
    sizes = [dict(zip(numbers, chain([one], repeat(other)), strict=False)) for one, other in _SIZES]
    yield sizes[0], Contents(data=())
    for seed, inputs in enumerate(sizes, 1):
        yield inputs, Contents(data=range(11), seed=seed)
    for shift in _SHIFTS if free[1:] else ():
        yield {**sizes[shift != 0], **dict.fromkeys(free[1:], (free[0], shift))}, Contents()
