"""Regular nests, on which cost models are compared.

Stored studies name these nests by seed and number, so what is drawn for each must never change.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from random import Random

from polyloop.sketch.c import is_entered
from polyloop.sketch.nests import (
    Assign,
    Body,
    Cell,
    Index,
    Loop,
    Op,
    Sketch,
    Value,
    below,
    counters,
    every,
    extents,
)
from polyloop.tree.polynomial import atom


@dataclass(frozen=True)
class Span:
    """A loop. With a `limit`, which is an outer counter or `n`, `trips` is only an upper bound."""

    name: str
    trips: int
    limit: str | None = None


@dataclass(frozen=True)
class Update:
    """The first cell is set to the sum of the others, or has that added.

    It is outside the `lifted` innermost loops, and comes before them.
    """

    cells: tuple[Cell, ...]
    adds: bool = False
    lifted: int = 0


def nested(loops: Sequence[Span], updates: Sequence[Update]) -> Sketch:
    """The loops start where no subscript is negative."""
    first = max([0, *(-i.constant for u in updates for cell in u.cells for i in cell.indices)])

    def assignment(update: Update) -> Assign:
        target, *rest = (
            replace(
                c, indices=tuple(i if i.terms else Index((), abs(i.constant)) for i in c.indices)
            )
            for c in update.cells
        )
        terms: list[Value] = [*rest, *([Index((), 1)] if len(rest) < 2 - update.adds else [])]
        return Assign(target, reduce(partial(Op, "add"), terms), "add" if update.adds else "")

    body: Body = ()
    for lifted, loop in enumerate(reversed(loops)):
        body = (*(assignment(update) for update in updates if update.lifted == lifted), *body)
        end = first + loop.trips
        test = below(loop.name, atom(loop.limit) if loop.limit else Index((), end))
        body = (Loop(loop.name, Index((), first), test, body, form="top", reach=end),)
    return Sketch(body, element="float")


def generate(seed: int, number: int, varied: bool = False, even: bool = False) -> Sketch:
    """A perfect nest, 2 to 4 deep, with constant bounds and subscripts `counter + constant`.

    If `varied`, also imperfect and triangular nests, a bound `n`, and other linear subscripts.
    If `even`, the loops are equally long and every array has a dimension for each. Then costs often
    tie, and ties are where rules disagree.
    """
    random = Random(f"{seed}:{number}")
    names = "ijkl"[: random.choices((2, 3, 4), (3, 1, 0) if even else (9, 9, 2))[0]]

    def rarely() -> bool:
        return varied and random.random() < 0.08

    counts = [3, 8, 20, 33, 64, 100, 128]
    counts = counts if random.random() < 0.5 and not even else [random.choice(counts[2:])]
    loops = tuple(
        Span(name, random.choice(counts), random.choice(["n", *names[:at]]) if rarely() else None)
        for at, name in enumerate(names)
    )
    ranks = {array: len(names) if even else random.randint(1, len(names)) for array in "ABC"}
    if random.random() < 0.6:
        ranks["A"] = len(names)

    def index(loop: str, visible: str) -> Index:
        counters = random.choice([(), (loop, random.choice(visible))]) if rarely() else (loop,)
        offset = random.choice((-2, -1, -1, 1, 1, 2)) if random.random() < 0.25 else 0
        return sum(map(atom, counters), Index((), offset))

    def cell(array: str, visible: str, like: Sequence[Cell]) -> Cell:
        rank, earlier = ranks[array], [other for other in like if other.array == array]
        if earlier and random.random() < 0.75:
            chosen = [i.terms[0][0][0] if i.terms else visible[0] for i in earlier[0].indices]
        elif rank <= len(visible) and random.random() < 0.95:
            chosen = random.sample(visible, rank)
        else:
            chosen = random.choices(visible, k=rank)
        return Cell(array, tuple(index(loop, visible) for loop in chosen))

    def update(lifted: int, earlier: Sequence[Cell]) -> Update:
        visible, cells = names[: len(names) - lifted], list(earlier)
        target = random.choice("AABC") if earlier or lifted else "A"
        for array in [target, *random.choices("ABC", k=random.randint(0, 3))]:
            cells.append(cell(array, visible, cells))
        return Update(tuple(cells[len(earlier) :]), random.random() < 0.25, lifted)

    updates = [update(0, ())]
    if random.random() < 0.2:
        updates.append(update(0, updates[0].cells))
    if rarely() or rarely():
        updates.insert(0, update(random.randint(1, len(names) - 1), ()))
    element, counter = random.choice(("float", "double")), random.choice(("long", "int"))
    padding = random.choice((1, 8, 128))
    return replace(nested(loops, updates), element=element, counter=counter, padding=padding)


def is_regular(sketch: Sketch) -> bool:
    """Whether a simplification of a regular nest is still one: its loops run, in bounds."""
    loops = every(Loop, sketch)
    is_run = all(
        loop.body and (is_entered(loop) or counters(loop.test) - {loop.counter}) for loop in loops
    )
    return is_run and all(loop.form == "top" for loop in loops) and bool(extents(sketch))
