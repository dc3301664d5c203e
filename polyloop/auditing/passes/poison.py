"""A pass that promises too much, with a flag such as `nsw`, is wrong even if no processor shows it.

A later pass may rely on the promise. The interpreter tracks poison, so a run of it can show that.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from polyloop.equivalence.stepped import reached
from polyloop.interpret.arithmetic import Unsure
from polyloop.interpret.comparison import Manner, contrast, described
from polyloop.interpret.interpreter import TooLong, run
from polyloop.interpret.memory import Contents
from polyloop.interpret.trials import Trial, trials
from polyloop.languages.llvm.text.code import Instruction, Routine
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.syntax import bits_of

_FLAGS = re.compile(r" (?:nsw|nuw|exact|disjoint|nneg|samesign)(?= )")
_MANNER = Manner(calls_look=False)
_STEPS, _ALL_STEPS = 10_000, 100_000
_USUAL, _EXTREME = 24, 40


def poisoned(before: Module, after: Module, name: str, tried: Iterable[Trial] | None = None) -> str:
    """An input on which a flag of the new function makes poison of what had a value, or nothing."""
    old, new, spent = before.defined[name], after.defined[name], 0
    # The interpreter does not tell a frozen value from poison.
    if any(
        i.opcode == "freeze" for routine in reached(after, name) for i in routine.instructions()
    ):
        return ""
    plain = replace(
        after, routines=(new.rewritten(_unflagged), *(r for r in after.routines if r is not new))
    )
    for inputs, contents in _trials(before, old) if tried is None else tried:
        if spent > _ALL_STEPS:
            break
        try:
            first = run(before, old, inputs, (), _STEPS, contents=contents)
        except Unsure as unsure:
            spent += unsure.steps
            continue
        again = partial(run, inputs=inputs, steps=20 * _STEPS, contents=contents, like=old)
        spent += 2 * first.steps
        try:
            contrast(first, again(after, new), _MANNER)
        except TooLong:
            break
        except Unsure as unsure:
            # If all is well without the flags, then one of them is what makes the poison.
            with suppress(Unsure):
                if not contrast(first, again(plain, plain.defined[name]), _MANNER):
                    return (
                        f"{described(inputs, contents)}{_data(contents)}the run is defined before "
                        f"the pass, and after it {unsure}, by a flag such as `nsw` (interpreted)"
                    )
    return ""


def _unflagged(instruction: Instruction) -> list[Instruction]:
    if instruction.opcode == "getelementptr":
        return [instruction]
    return [replace(instruction, text=_FLAGS.sub("", instruction.text))]


def _data(contents: Contents) -> str:
    numbers = list(contents.data)
    if not (numbers and contents.bytes):
        return ""
    return f"with data from {min(numbers)} to {max(numbers)}, "


def _trials(module: Module, routine: Routine) -> Iterator[Trial]:
    """Also with data so large that two alike overflow, and two unlike cancel."""
    usual = list(islice(trials(module, routine), _USUAL))
    yield from usual
    loads = (i.access.type for i in routine.instructions() if i.access and not i.access.value)
    widths = sorted({bits for kind in loads if (bits := bits_of(kind)) >= 8})
    for seed in range(_EXTREME if widths else 0):
        large = 3 << widths[seed % len(widths)] - 3
        yield usual[0][0], Contents(data=(large, -large, 0), seed=seed)
