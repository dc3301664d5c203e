"""What is unusual in a sketch. In one that cannot be shrunk, these are what its fault needs."""

from __future__ import annotations

from collections.abc import Iterator

from polyloop.sketch.nests import (
    REALS,
    SIZES,
    Assign,
    Body,
    Both,
    Call,
    Cell,
    Choice,
    Fill,
    If,
    Leave,
    Loop,
    Op,
    Scalar,
    Sketch,
    assigned,
    counters,
    every,
)

_COUPLED, _INVARIANT = "a subscript of two counters", "an address that a loop does not change"
SUBSCRIPTS = frozenset({_COUPLED, _INVARIANT})
"""The traits that are only ways for two iterations to touch one cell."""


def traits(sketch: Sketch) -> frozenset[str]:
    """Each is a noun phrase."""
    loops, cells = every(Loop, sketch), every(Cell, sketch)
    own = {loop.counter for loop in loops}
    has = {
        "an exit test of two conditions": every(Both, tuple(loop.test for loop in loops)),
        "a second counter": any(
            isinstance(assign.target, str) for assign in every(Assign, tuple(loops))
        ),
        "a bound that depends on an outer loop": any(
            counters((loop.start, loop.test, loop.step)) & own - {loop.counter} for loop in loops
        ),
        "a loop that counts down": any(loop.step.constant < 0 for loop in loops),
        "a loop that is tested at its top": any(loop.form == "top" for loop in loops),
        "a guard around a loop": any(loop.form == "guarded" for loop in loops)
        or any(every(Loop, branch.body) for branch in every(If, sketch)),
        "a conditional statement": any(not every(Loop, own.body) for own in every(If, sketch)),
        "an early exit": every(Leave, sketch),
        "a scalar that a loop sets": any(
            isinstance(assign.target, Scalar) for assign in every(Assign, tuple(loops))
        ),
        "a select": every(Choice, sketch),
        "a counter that is used after its loop": any(_late_uses((*sketch.body,), sketch, set())),
        "a statement beside a loop": any(
            every(Loop, loop.body) and any(map(_acts, loop.body)) for loop in loops
        ),
        "a `memset`": every(Fill, sketch),
        "a call": every(Call, sketch),
        "a division": any(op.name in ("sdiv", "urem") for op in every(Op, sketch)),
        "accesses of different widths": any(cell.bits for cell in cells),
        "arrays that may overlap": sketch.arrays == "overlapping",
        "floating-point data": sketch.element in REALS,
        "`nsw` on data": sketch.strict,
        "narrow or wrapping counters": sketch.bits < 64 or sketch.wraps or sketch.counter != "long",
        _COUPLED: any(len(index.atoms & own) > 1 for cell in cells for index in cell.indices)
        or (not sketch.row and any(cell.indices[1:] for cell in cells)),
        _INVARIANT: any(
            loop.counter not in counters(cell) and not counters(cell) - own - {*SIZES}
            for loop in loops
            for cell in every(Cell, loop.body)
        ),
    }
    return frozenset(trait for trait, found in has.items() if found)


def _acts(statement: object) -> bool:
    is_counting = isinstance(statement, Assign) and isinstance(statement.target, str)
    return not (is_counting or every(Loop, statement))


def _late_uses(body: Body, sketch: Sketch, outer: set[str]) -> Iterator[bool]:
    own = {loop.counter for loop in every(Loop, sketch)}
    yield bool(counters(sketch.result) & {*assigned(sketch)})
    for statement in body:
        if isinstance(statement, Loop):
            yield from _late_uses(statement.body, sketch, outer | {statement.counter})
        elif isinstance(statement, If):
            yield from _late_uses(statement.body, sketch, outer)
        else:
            yield bool(counters(statement) & own - outer)
