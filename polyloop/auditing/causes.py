"""Why LLVM's interchange did not make an order that is legal and better."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations_with_replacement

from polyloop.auditing.answers import Answer
from polyloop.auditing.pairs import Site
from polyloop.auditing.places import Places
from polyloop.auditing.results import Cause
from polyloop.auditing.rewritten import REFUSED, UNDECIDED, Order, Rewritten
from polyloop.auditing.swaps import Subject, reversed_by

Said = Mapping[tuple[Site, Site], Answer | None]
_Found = tuple[Cause, str]
_FIRST: tuple[Cause, ...] = ("aliasing", "subscripts", "analysis")


def cause_of(subject: Subject, better: Order, run: Rewritten, said: Said, places: Places) -> _Found:
    """The first obstacle that the pass met, behind which there may be others."""
    routine = subject.accesses.routine
    moved = [old for old, new in zip(subject.loops, better, strict=True) if old is not new]
    parents = [loop.parent for loop in subject.loops]
    if crowded := next((o for o in subject.loops if parents.count(o) > 1), None):
        line = places.loop_line(crowded)
        return "siblings", f"the pass takes no nest in which a loop holds two, as on line {line}"
    remarks = []
    for loop, text in run.remarks(routine, subject.loops[0]):
        # Most remarks stand at the inner loop of their pair.
        is_above = loop.parent and loop is moved[0] and ("dependen" in text or REFUSED in text)
        if not loop.parent or (loop in moved and not is_above):
            remarks.append(text)
    if any("dependen" in text for text in remarks):
        return _dependence(subject, better, said, places)
    if forms := [text for text in remarks if REFUSED not in text and UNDECIDED not in text]:
        return "form", f"the pass refuses this form: {forms[0][0].lower()}{forms[0][1:]}"
    if any(REFUSED in text for text in remarks):
        rule = run.refusing_rule(routine, subject.loops[0])
        return "profit", f"its rule `{rule}` said no" if rule else "its cost model said no"
    if remarks:
        return "profit", "none of its rules could decide"
    if run.order(routine, subject.loops) != subject.loops:
        return "profit", "its rules chose another order"
    if open_ := next((loop for loop in subject.loops if len(loop.exiting) != 1), None):
        return "form", f"the loop on line {places.loop_line(open_)} has not just one exit"
    return "form", "the pass gave up without a remark, as when it cannot count the trips"


def _dependence(subject: Subject, better: Order, said: Said, places: Places) -> _Found:
    """A pair whose answer, as LLVM has it, forbids the order."""
    if not any(said.values()):
        return "dependence", "the pass sees a dependence; with --function, the pair is named"
    found: dict[Cause, str] = {}
    bases = subject.accesses.bases
    for first, second in combinations_with_replacement(subject.sites, 2):
        answer = said.get((first, second))
        if not (answer and (first.writes or second.writes)):
            continue
        if answer.conditional:
            one = places.told(first.instruction, first.block)
            found.setdefault("subscripts", f"LLVM's answer for {one} needs a test at run time")
        if answer.levels is None:
            continue
        common = [a for a, b in zip(first.loops, second.loops, strict=False) if a is b]
        order = [common.index(loop) for loop in better if loop in common]
        if answer.levels and reversed_by(answer.box(len(common)), order).is_empty():
            continue
        one, other = (places.told(site.instruction, site.block) for site in (first, second))
        both = f"{one} and {'itself' if first is second else other}"
        if not answer.levels and bases[first] != bases[second]:
            found["aliasing"] = f"{both} may overlap, and the pass makes no test at run time"
            break
        meeting = subject.accesses.meetings(first, second)
        start = f"for {both} LLVM answers `{answer.text}`"
        if isinstance(meeting, str) or not (
            reversed_by(meeting.deltas(meeting.possible), order).is_empty()
        ):
            rest = "which only a test of sizes or pointers at run time can improve"
            found.setdefault("subscripts", f"{start}, {rest}")
        else:
            found.setdefault("analysis", f"{start}, but the swap reverses none of their pairs")
    rule: _Found = (
        "legality",
        "LLVM's dependences allow the order, but the pass's own test does not",
    )
    return next(((cause, found[cause]) for cause in _FIRST if cause in found), rule)
