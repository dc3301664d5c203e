"""Repeating a pipeline until each function recurs."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

from polyloop.auditing.passes.pipeline import Failure, Pipeline
from polyloop.auditing.passes.results import Repeated
from polyloop.errors import PolyloopError
from polyloop.languages.llvm.text.parse import parse_module
from polyloop.sketch.nests import Loop, Sketch, mapped
from polyloop.sketch.regular import generate
from polyloop.sketch.shrinking import shrunk
from polyloop.sketch.steering import Steering

RUNS = 24
_SWELLING = 100
"""A function that has grown by this factor is given to the pipeline no more."""

_BATCH = 120
_MOST_STEPS = 40


def repeated(
    pipeline: Pipeline, path: Path, text: str, names: Mapping[str, str]
) -> Iterator[Repeated]:
    """For each function, as soon as it is known. `names` has what to call it, by its symbol."""
    for symbol, found, last in _followed(pipeline, text, list(names)):
        if found.converges is not None:
            text = pipeline.only(last, [symbol])
            found = replace(found, passes=_changing(pipeline, path, text, symbol, found.converges))
        yield replace(found, file=str(path), function=names[symbol])


def _followed(
    pipeline: Pipeline, text: str, names: Sequence[str]
) -> Iterator[tuple[str, Repeated, str]]:
    """Each function, its verdict, and a module that has it as it was last seen."""
    states: dict[str, list[object]] = {name: [] for name in names}
    sizes: dict[str, list[int]] = {name: [] for name in names}
    modules = [(text, names)]
    for text, names in modules:
        forms, functions, pending = pipeline.forms(text), pipeline.functions(text), []
        for name in names:
            if name not in functions:
                yield (
                    name,
                    Repeated("unknown", (*sizes[name],), note="the pipeline removes it"),
                    text,
                )
                continue
            states[name].append([forms[own] for own in pipeline.used(functions, [name])])
            sizes[name].append(pipeline.size(functions[name]))
            if found := _verdict(states[name], tuple(sizes[name])):
                yield name, found, text
            else:
                pending.append(name)
        for part in pipeline.parts(pipeline.only(text, pending), pending) if pending else ():
            if not isinstance(part.after, Failure):
                modules.append((part.after, part.names))
                continue
            for name in part.names:
                note = f"in run {len(sizes[name])}, {Path(pipeline.program).name} {part.after}"
                yield name, Repeated("crash", (*sizes[name],), note=note), part.before


def _verdict(states: Sequence[object], sizes: tuple[int, ...]) -> Repeated | None:
    if (entry := states.index(states[-1])) < len(states) - 1:
        period = len(states) - 1 - entry
        return Repeated("settles" if period == 1 else "cycle", sizes, entry, period)
    if len(sizes) <= RUNS and sizes[-1] < _SWELLING * sizes[0]:
        return None
    # Every fourth is compared, since growth may ride on a cycle of two or four runs.
    later = sizes[len(sizes) // 2 :: 4] if len(sizes) > RUNS else sizes[-3:]
    if len(later) > 2 and all(old < new for old, new in pairwise(later)):
        return Repeated("grows", sizes)
    return Repeated("unknown", sizes, note=f"it has not recurred in {len(sizes) - 1} runs")


def _changing(
    pipeline: Pipeline, path: Path, text: str, name: str, is_settled: bool
) -> tuple[str, ...]:
    """The passes that change it in one more run, unless there are very many to try.

    If it has settled, they undo each other, and only those that add or remove a loop count.
    """

    @cache
    def seen(text: str) -> object:
        if not is_settled:
            return pipeline.forms(text).get(name)
        module = parse_module(pipeline.ir(text, path), str(path))
        return sum(len(routine.graph.loops) for routine in module.routines if not routine.obstacle)

    if is_settled and "," not in pipeline.passes:
        return ()
    steps = pipeline.steps(text)
    with suppress(PolyloopError):
        if len(steps) <= _MOST_STEPS:
            texts = pairwise([text, *(own.run(text) for _, own in steps)])
            pairs = zip(steps, texts, strict=True)
            found = (
                step for (step, _), (old, new) in pairs if old != new and seen(old) != seen(new)
            )
            return tuple(dict.fromkeys(found))
    return ()


def endless(pipeline: Pipeline, seed: int, nests: int) -> Sketch | None:
    """A generated function that cycles or grows, shrunk for as long as it does the same."""

    def outcomes(sketches: Sequence[Sketch]) -> dict[int, Repeated]:
        names, text = pipeline.generated(sketches)
        return {names[name]: own for name, own, _ in _followed(pipeline, text, list(names))}

    def first(sketches: Sequence[Sketch]) -> Sketch | None:
        alike = (at for at, own in outcomes(sketches).items() if own.outcome == outcome)
        return None if (at := min(alike, default=None)) is None else sketches[at]

    steering = Steering()
    for start in range(0, nests, _BATCH):
        numbers = range(start, min(start + _BATCH, nests))
        dice, sketches = pipeline.drawn(seed, numbers, steering)
        # Cycles come from cost models, so every other nest is one on which those tend to tie.
        sketches[1::2] = (_rotated(generate(seed, at, even=True)) for at in numbers[1::2])
        found = outcomes(sketches)
        for outcome in ("cycle", "grows"):
            if places := [at for at, own in found.items() if own.outcome == outcome]:
                smallest = min(places, key=lambda at: found[at].sizes[0])
                return shrunk(sketches[smallest], first, (2, 4, 8, 64), together=40)
        # One that a first run only tidies is of no interest.
        paid = {at for at, own in found.items() if (own.entry or 0) > 1}
        steering.learn([(own.choices, at in paid) for at, own in enumerate(dice)][::2])
    return None


def _rotated(sketch: Sketch) -> Sketch:
    """A regular nest in the form that loop passes expect, with rows that hold its subscripts."""
    loops = mapped(
        sketch, lambda own: replace(own, form="bottom") if isinstance(own, Loop) else own
    )
    return replace(loops, row=256)
