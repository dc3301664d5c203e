"""What changes between two builds of `opt`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from polyloop.api import inputs
from polyloop.api.program import Program
from polyloop.auditing.answers import meaning
from polyloop.auditing.any_pass import given_to
from polyloop.auditing.changes import Change, Changes
from polyloop.auditing.entry import Asking
from polyloop.auditing.function import Asked
from polyloop.auditing.gains import of_versions
from polyloop.auditing.nests import Audit
from polyloop.auditing.passes.judging import audited
from polyloop.auditing.passes.pipeline import Failure, Pipeline
from polyloop.auditing.results import Audited, AuditedLoop, AuditedPair
from polyloop.auditing.rewritten import Rewritten, code_of
from polyloop.progress import tracked

if TYPE_CHECKING:
    from polyloop.api.inputs import MachineSpec, Options, Sizes
    from polyloop.cost.loading import Spec

_T = TypeVar("_T")
_DONE = {"unchanged": "leaves it alone", "crash": "crashes"}


def compare_builds(
    program: Program,
    old: str,
    new: str,
    *,
    passes: str | None = None,
    function: str | None = None,
    model: Spec = "locality",
    sizes: Sizes = None,
    machine: MachineSpec = None,
    options: Options = None,
    canonical: bool = False,
    time: bool = False,
    progress: bool = False,
) -> Changes:
    """What `audit` finds differently with two builds of `opt`, or what `passes` do differently."""
    asking = Asking(function, model, sizes, machine, options, canonical, time, progress)
    return Changes(changes_between(program, old, new, passes, asking), old, new)


def changes_between(
    program: Program, old: str, new: str, passes: str | None, asking: Asking
) -> Iterator[Change]:
    """As `compare_builds`, one at a time."""
    if passes is None:
        return _of_audits(program, old, new, asking)
    return _of_passes(program, old, new, passes, asking)


def _of_passes(
    program: Program, old: str, new: str, passes: str, asking: Asking
) -> Iterator[Change]:
    """Only a function of which the two builds make different code is judged."""
    sides = [given_to(program, passes, opt, asking.function) for opt in (old, new)]
    made = [_made(pipeline, text, list(names)) for pipeline, text, names in sides]
    shared = [symbol for symbol in made[0] if symbol in made[1]]
    changed = [symbol for symbol in shared if made[0][symbol][0] != made[1][symbol][0]]
    for symbol in tracked(asking.progress, "functions", changed, len(changed)):
        before, after = (
            next(audited(own, program.path, own.only(text, [symbol]), {symbol: names[symbol]}))
            for own, text, names in sides
        )
        if before.outcome == after.outcome == "unchanged":
            continue
        was, now = (_DONE.get(side.outcome, "changes it") for side in (before, after))
        now = "changes it otherwise" if was == now == "changes it" else now
        faults = (
            f"in the {w} build, {s.note}"
            for w, s in (("new", after), ("old", before))
            if not s.sound
        )
        measured = None
        if asking.time and before.sound and after.sound:
            first, second = (
                s[0].ir(m[symbol][1], program.path) for s, m in zip(sides, made, strict=True)
            )
            measured = of_versions(first, second, symbol, inputs.checked_sizes(asking.sizes))
        subject, note = after.culprit or before.culprit or passes, next(faults, after.note)
        said = was, now, before.outcome, after.outcome
        yield Change(after.file, after.function, 0, "passes", subject, *said, note, None, measured)


def _made(pipeline: Pipeline, text: str, symbols: list[str]) -> dict[str, tuple[object, str]]:
    """What becomes of each function, and the module that then has it."""
    found: dict[str, tuple[object, str]] = {}
    for part in pipeline.parts(text, symbols) if symbols else ():
        if isinstance(part.after, Failure):
            found |= dict.fromkeys(part.names, (Failure, ""))
        else:
            meanings = pipeline.meanings(part.after)
            found |= {symbol: (meanings.get(symbol), part.after) for symbol in part.names}
    return found


def _of_audits(program: Program, old: str, new: str, asking: Asking) -> Iterator[Change]:
    """A function of which both builds say and make the same is not analysed at all."""
    audits = [asking.audit_of(program, opt) for opt in (old, new)]
    names = list(audits[0].functions | audits[1].functions)
    for name in tracked(asking.progress, "functions", names, len(names)):
        asked = {own: own.asked(name, vectors=True) for own in audits if name in own.functions}
        first, *second = (_account(own, name, said) for own, said in asked.items())
        if second == [first]:
            continue
        before, after = (
            [nest for _, nest in own.of_function(name, asked[own])] if own in asked else []
            for own in audits
        )
        nests = _matched(before, after, lambda nest: (nest.function, nest.line))
        found = [change for pair in nests for change in _of_nest(str(program.path), *pair)]
        runs = [said.run for said in asked.values() if isinstance(said.run, Rewritten)]
        swaps = [change for change in found if change.kind == "interchange"]
        # A function with a wrong swap in it does other work, or never ends.
        is_fair = all(nest.interchange != "wrong" for nest in (*before, *after))
        if asking.time and swaps and is_fair and len(runs) == 2:
            symbol, sizes = audits[1].tree.symbols[name], inputs.checked_sizes(asking.sizes)
            measured = of_versions(runs[0].after.written(), runs[1].after.written(), symbol, sizes)
            found = [replace(c, measured=measured) if c in swaps else c for c in found]
        yield from dict.fromkeys(found)


def _account(audit: Audit, name: str, asked: Asked) -> object:
    routine, run = audit.tree.routine(name), asked.run
    made = code_of(run.after.defined[routine.name]) if isinstance(run, Rewritten) else type(run)
    return code_of(routine), asked.answers, made, asked.claims


def _matched(
    old: Iterable[_T], new: Iterable[_T], key: Callable[[_T], Hashable]
) -> Iterator[tuple[_T | None, _T | None]]:
    """Those with one key are paired in their order."""

    def numbered(items: Iterable[_T]) -> dict[Hashable, _T]:
        counts, found = Counter[Hashable](), dict[Hashable, _T]()
        for item in items:
            counts[key(item)] += 1
            found[key(item), counts[key(item)]] = item
        return found

    first, second = numbered(old), numbered(new)
    return ((first.get(own), second.get(own)) for own in first | second)


def _decision(nest: Audited | None) -> tuple[str, str]:
    if nest is None:
        return "does not reach the pass", "none"
    if nest.interchange == "crash":
        return "crashes", "crash"
    said = "keeps the order" if nest.order == nest.loops else f"gives {', '.join(nest.order)}"
    return said, nest.interchange


def _effect(nest: Audited | None) -> object:
    """What the pass did. Two builds may have unrolled or named the loops differently."""
    if nest is None or (nest.order == nest.loops and nest.interchange not in ("wrong", "crash")):
        return None
    places = [nest.loops.index(loop) for loop in nest.order]
    return places, nest.interchange if nest.interchange in ("wrong", "crash") else ""


def _note(*sides: Audited | AuditedPair | AuditedLoop | None) -> str:
    """The witness of a fault, or else what there is to say of the new build."""
    for word, side in zip(("new", "old"), sides[::-1], strict=True):
        verdict = side and (side.interchange if isinstance(side, Audited) else side.verdict)
        if side and verdict in ("wrong", "crash", "unsound"):
            return f"in the {word} build, {side.note}"
    return sides[1].note if sides[1] else ""


def _of_nest(file: str, old: Audited | None, new: Audited | None) -> Iterator[Change]:
    nest = new or old
    assert nest
    change = partial(Change, file, nest.function)
    if _effect(old) != _effect(new):
        (was, before), (now, after) = _decision(old), _decision(new)
        gain = new.speedup / old.speedup if old and new and old.speedup and new.speedup else None
        loops = ", ".join(nest.loops)
        yield change(
            nest.line, "interchange", loops, was, now, before, after, _note(old, new), gain
        )
    if not (old and new):
        return

    def place(pair: AuditedPair) -> Hashable:
        return pair.source_line, pair.source_name, pair.sink_line, pair.sink_name

    # If the builds have other accesses in one place, there is no telling which is which.
    counts = [Counter(map(place, own.pairs)) for own in (old, new)]
    for a, b in _matched(old.pairs, new.pairs, place):
        is_same = a and b and counts[0][place(a)] == counts[1][place(a)]
        if a and b and is_same and a.llvm and b.llvm and meaning(a.llvm) != meaning(b.llvm):
            both = f"the {b.source_name} and the {b.sink_name} on line {b.sink_line}"
            yield change(
                b.source_line, "dependence", both, a.llvm, b.llvm, a.verdict, b.verdict, _note(a, b)
            )
    for c, d in _matched(old.vectors, new.vectors, lambda loop: loop.line):
        if (
            c
            and d
            and (c.llvm.partition(":")[0], c.verdict == "unsound")
            != (d.llvm.partition(":")[0], d.verdict == "unsound")
        ):
            yield change(
                d.line, "vectors", d.loop, c.llvm, d.llvm, c.verdict, d.verdict, _note(c, d)
            )
