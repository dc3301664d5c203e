"""What running a function shows of each nest that a pass has changed."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from polyloop.auditing.rewritten import Order, Rewritten
from polyloop.cfg.loops import NaturalLoop
from polyloop.equivalence.judge import judged
from polyloop.errors import PolyloopError
from polyloop.interpret import interpreter
from polyloop.interpret.comparison import compare
from polyloop.interpret.interpreter import Inputs
from polyloop.languages.llvm.read.reader import read_llvm
from polyloop.languages.llvm.text.binding import FAST_MATH
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.layout import Layout
from polyloop.measure.verify import verify
from polyloop.processes import renew

_SECONDS = 0.5
"""For one input of the compiled function."""


@dataclass(frozen=True)
class Evidence:
    """Runs `agree` only if they have exercised the nest. `note` is the difference, or the doubt."""

    outcome: Literal["agree", "differ", "unknown"]
    note: str = ""


def evidence(
    run: Rewritten, routine: Routine, proposed: Mapping[NaturalLoop, Sequence[Inputs]]
) -> dict[NaturalLoop, Evidence]:
    """For these outermost loops, with inputs on which each may go wrong.

    If the function goes wrong and other nests may be the cause, the pass runs again on each alone.
    """
    found = _of_function(run, routine, proposed)
    calls = any(i.callee in run.before.defined for i in routine.instructions())
    if (len(found) == 1 and not calls) or all(e.outcome != "differ" for e in found.values()):
        return found
    alone = {}
    for loop, inputs in proposed.items():
        alone[loop] = Evidence("unknown", f"it or another nest goes wrong: {found[loop].note}")
        with suppress(PolyloopError):
            if loop in (confined := run.confined(routine, loop)).changed(routine):
                alone |= _of_function(confined, routine, {loop: inputs})
    is_placed = calls or any(e.outcome == "differ" for e in alone.values())
    return alone if is_placed else found


def _of_function(
    run: Rewritten, routine: Routine, proposed: Mapping[NaturalLoop, Sequence[Inputs]]
) -> dict[NaturalLoop, Evidence]:
    """What the interpreter does not exercise is compiled, or else given more time."""
    names = run.names(routine)
    given = [_renamed(inputs, names) for own in proposed.values() for inputs in own]
    nests = {
        outermost: run.twins(routine, [o for o in routine.graph.loops if o.header in outermost])
        for outermost in proposed
    }
    compared = compare(run.before, run.after, routine.name, given)
    idle = [loop for loop, loops in nests.items() if not compared.exercised(loops)]
    if idle and not (compared.difference or compared.doubt):
        compiled = _compiled(run, routine, {loop: nests[loop] for loop in idle})
        if isinstance(compiled, str):
            compared.difference = compiled
        elif compiled is not None:
            idle = compiled
        elif compared.was_cut:
            compared = compare(run.before, run.after, routine.name, given, interpreter.STEPS)
            idle = [loop for loop in idle if not compared.exercised(nests[loop])]
    if note := compared.difference or compared.doubt:
        own = {names[p.name]: p.name for p in routine.parameters}
        note = re.sub(r"%[-\w.$]*\w", lambda name: own.get(name[0], name[0]), note)
        return dict.fromkeys(nests, Evidence("differ" if compared.difference else "unknown", note))
    why = "no run exercises all of it" + (f": {compared.excuse}" if compared.excuse else "")
    return {loop: Evidence("unknown", why) if loop in idle else Evidence("agree") for loop in nests}


def _renamed(inputs: Inputs, names: Mapping[str, str]) -> Inputs:
    return {
        names[name]: value if isinstance(value, int) else (names.get(value[0], value[0]), value[1])
        for name, value in inputs.items()
    }


def _compiled(
    run: Rewritten, routine: Routine, nests: Mapping[NaturalLoop, Order]
) -> str | list[NaturalLoop] | None:
    """By a proof, or by `verify`: the difference, the nests with an untaken branch, or no answer.

    `verify` compares bits, which fast-math flags and undefined operands allow to change.
    """
    if Layout(run.before).is_narrow:
        return None
    with suppress(PolyloopError):
        path = Path(f"{routine.name}.ll")
        old, new = (read_llvm(path, (), module.written()) for module in (run.before, run.after))
        [name] = (name for name, symbol in new.symbols.items() if symbol == routine.name)
        if judged(old, new, [name], run=False)[0].outcome == "proved":
            return []
        renew()
        verdict = verify(old, new, name, timeout=_SECONDS, explore=False)
        is_fixed = {*FAST_MATH, "undef", "poison"}.isdisjoint(routine.words())
        if verdict.outcome == "different" and is_fixed:
            return verdict.message
        if verdict:
            after, missed = new.routine(name), {branch.line for branch in verdict.unreached}

            def is_idle(loops: Order) -> bool:
                headers = {loop.header for loop in loops}
                blocks = {b for o in after.graph.loops if o.header in headers for b in o.blocks}
                lines = {new.origin(i.line).line for i in after.instructions(blocks)}
                return not lines or not lines.isdisjoint(missed)

            return [outermost for outermost, loops in nests.items() if is_idle(loops)]
    return None
