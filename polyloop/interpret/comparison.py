"""Running a function before and after a pass, and comparing all that it does."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import zip_longest
from typing import Any

from polyloop.cfg.loops import NaturalLoop
from polyloop.interpret import interpreter
from polyloop.interpret.arithmetic import REALS, Undefined, Unsure, signed
from polyloop.interpret.interpreter import Endless, Inputs, Outcome, TooLong
from polyloop.interpret.memory import ABSENT, Address, Byte, Contents
from polyloop.interpret.trials import Trial, trials
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.syntax import bits_of
from polyloop.processes import renew

STEPS = 200_000
"""Of one run of the function as it was."""

ALL_STEPS = 1_500_000
"""No further run starts after so many."""

ENDLESS = 1 << 30
"""A loop that goes round so often, where the whole function took a moment before, is a hang."""

_BRIEF = 25_000
"""Long runs are cut off here once one has gone round every loop, or two have been cut off."""

_SHOWN_CELLS = 4
_WHOLE = {"after": "after the pass"}


@dataclass(frozen=True)
class Manner:
    """What the two runs are called, and by what share two reals in memory may differ.

    Unless `calls_look`, memory is compared only at the end, and not at calls of unknown functions.
    """

    before: str = "before the pass"
    after: str = "after"
    tolerance: float = 0
    calls_look: bool = True


OF_A_PASS = Manner()


@dataclass
class Compared:
    """`difference` is how the input `witness` ends otherwise after the pass.

    `doubt` tells of a run that was defined before, and cannot be compared with that after. The
    `agreeing` runs left nothing open, and `excuse` tells of the first other run.
    """

    difference: str = ""
    witness: Trial | None = None
    doubt: str = ""
    excuse: str = ""
    was_cut: bool = False
    agreeing: list[tuple[set[str], set[str]]] = field(default_factory=list)
    """The blocks that ran in each, and the headers of the loops that went round."""

    def exercised(self, loops: Sequence[NaturalLoop]) -> bool:
        """Each of their blocks ran, and each loop went round in a run with all those around it."""
        ran = set[str]().union(*(blocks for blocks, _ in self.agreeing))
        chains = ({outer.header for outer in loop.outwards()} for loop in loops)
        return all(ran.issuperset(loop.blocks) for loop in loops) and all(
            any(chain <= turned for _, turned in self.agreeing) for chain in chains
        )


def compare(
    before: Module,
    after: Module,
    name: str,
    proposed: Sequence[Inputs] = (),
    steps: int = STEPS,
    *,
    inputs: Iterable[Trial] | None = None,
    manner: Manner = OF_A_PASS,
) -> Compared:
    """On these `inputs`, or else on the `proposed` ones among those that `trials` makes."""
    chosen = trials(before, before.defined[name], proposed) if inputs is None else inputs
    run = partial(interpreter.run, after, after.defined[name], like=before.defined[name])
    found, spent, settled = Compared(), 0, list[object]()
    most, longest = steps, 0
    for given, contents in chosen:
        if spent > ALL_STEPS:
            break
        if given in settled or (given, contents.data) in settled:
            continue
        renew()
        try:
            old = interpreter.run(before, before.defined[name], given, (), most, contents=contents)
        except Unsure as unsure:
            found.excuse = found.excuse or f"the run {unsure}"
            spent += unsure.steps
            if isinstance(unsure, TooLong):
                most = min(most, _BRIEF) if found.was_cut and steps == STEPS else most
                found.was_cut = True
                settled += [] if contents.told else [given]
            continue
        spent += 2 * old.steps
        if not contents.told:
            # Other sizes in memory would make no difference, nor other data if none were read.
            settled.append((given, contents.data) if contents.bytes else given)
        start = described(given, contents)
        try:
            difference = _after(old, partial(run, given, contents=contents), manner)
        except Unsure as unsure:
            found.doubt = found.doubt or f"{start}the run after the pass {unsure}"
            spent += unsure.steps
            continue
        if difference:
            found.difference, found.witness = start + difference, (given, contents)
            break
        seen = [value for s in old.sights for value in (*s.values, *s.written.values())]
        if seen and None not in seen:
            found.agreeing.append((old.blocks, old.turned))
            if old.turned == {loop.header for loop in before.defined[name].graph.loops}:
                longest = max(longest, old.steps)
                most = min(steps, max(_BRIEF, 4 * longest))
        else:
            found.excuse = (
                found.excuse or f"the run leaves {'a value open' if seen else 'no trace'}"
            )
    return found


def _after(old: Outcome, run: Callable[..., Outcome], manner: Manner) -> str:
    """How the new function differs. Raises `Unsure` if it is neither seen to, nor seen not to.

    Poison alone is no difference: what a processor would compute in its place must be one.
    """
    patience = 20 * old.steps + 10_000
    try:
        return contrast(old, run(steps=patience), manner)
    except TooLong:
        is_long, unsure = True, None
    except Unsure as error:
        is_long, unsure = False, error
    try:
        if not is_long:
            with suppress(TooLong):
                if difference := contrast(old, run(steps=patience, lenient=True), manner):
                    return difference
                raise unsure or Unsure()
        run(steps=patience + STEPS, lenient=True, leaps=ENDLESS)
    except Endless as endless:
        return (
            f"it ends within {old.steps:,} steps {manner.before}, and {manner.after} it {endless}"
        )
    except Undefined as undefined:
        return f"the run is defined {manner.before}, and {manner.after} it {undefined}"
    except Unsure:
        pass
    if unsure:
        raise unsure
    return contrast(old, run(steps=patience + interpreter.STEPS), manner)


def contrast(old: Outcome, new: Outcome, manner: Manner) -> str:
    """How they differ. Raises `Unsure` if only in a value which the new run leaves open."""
    is_open = False
    for text, first, second in _observations(old, new, manner):
        if first is not None and first != second:
            if second is not None and (difference := text()):
                return difference
            is_open |= second is None
    if is_open:
        raise Unsure("leaves poison where there was a value")
    return ""


def _observations(
    old: Outcome, new: Outcome, manner: Manner
) -> Iterator[tuple[Callable[[], str], Any, Any]]:
    """Each value of both runs, after a function that says how the two differ, if that counts."""
    known: list[dict[Address, Byte]] = [{}, {}]
    for one, other in zip_longest(old.sights, new.sights):
        text = f"{one.moment} {manner.before} has {other.moment} in its place {manner.after}"
        yield partial(str, text), one.moment, other.moment
        is_end = one is old.sights[-1]
        verb = "ends as" if is_end else f"at {one.moment} is"
        known[0] |= one.written
        known[1] |= other.written
        if manner.calls_look:
            seen = one.written.keys() | other.written.keys()
        else:
            seen = known[0].keys() | known[1].keys() if is_end else set()
        for at in sorted(seen):
            start = old.memory.blank.get(at[0], old.memory.contents.bytes.get(at, ABSENT))
            first, second = (own.get(at, start) for own in known)
            if first != second:
                yield partial(_cell, old, new, known, at, verb, manner), first, second
        for first, second in zip(one.values, other.values, strict=False):
            what = "the result" if is_end else "an argument"
            yield partial(_told, what, verb, manner, first, second), first, second


def _cell(
    old: Outcome,
    new: Outcome,
    known: list[dict[Address, Byte]],
    at: Address,
    verb: str,
    manner: Manner,
) -> str:
    """In the type with which the byte was stored."""
    memory, cells = old.memory, new.memory.cells | old.memory.cells
    around = (((at[0], at[1] - back), back) for back in range(16))
    start = next((a for a, back in around if a in cells and cells[a][1] > back), None)
    start, (kind, size) = (start, cells[start]) if start else (at, ("i8", 1))
    values = []
    for own in known:
        places = [(start[0], start[1] + offset) for offset in range(size)]
        if not any(place in own for place in places):
            when = manner.before if own is known[1] else manner.after
            return f"byte {start[1]} of {start[0]} is written only {_WHOLE.get(when, when)}"
        value = memory.decoded([own.get(a, memory.contents.bytes.get(a)) for a in places], kind)
        values.append(signed(value, bits_of(kind)) if isinstance(value, int) else value)
    if None in values or values[0] == values[1]:
        if manner.tolerance and kind in REALS:
            return ""
        start, values = at, [own.get(at, "it was") for own in known]
    return _told(f"byte {start[1]} of {start[0]}", verb, manner, *values)


def _told(what: str, verb: str, manner: Manner, first: Any, second: Any) -> str:
    are_real = isinstance(first, float) and isinstance(second, float)
    if are_real and abs(first - second) <= manner.tolerance * max(abs(first), 1):
        return ""
    return f"{what} {verb} {_shown(first)} {manner.before}, and {_shown(second)} {manner.after}"


def _shown(value: Any) -> str:
    return f"{value[0]} + {value[1]} bytes" if isinstance(value, tuple) else str(value)


def described(inputs: Inputs, contents: Contents | None = None) -> str:
    """The start of a sentence."""
    cells = list(contents.told.items())[:_SHOWN_CELLS] if contents else []
    listed = ", ".join(f"{name} = {_shown(value)}" for name, value in [*inputs.items(), *cells])
    return f"with {listed}, " if listed else ""
