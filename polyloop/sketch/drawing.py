"""Drawing nests at random: some to provoke cost models, and some to provoke analyses."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import TypeVar

from polyloop.sketch.nests import Cell, Index, Sketch, Span, Update
from polyloop.tree.polynomial import atom, polynomial

_T = TypeVar("_T")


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
    return Sketch(loops, tuple(updates), element, counter, random.choice((1, 8, 128)))


def drawn(rng: Random) -> Sketch:
    """Most are like everyday code. One in a few has a feature that analyses tend to forget."""

    def rarely(*choices: _T, usual: _T) -> _T:
        return rng.choice(choices) if rng.random() < 0.15 else usual

    depth, rank, row = rng.choice((1, 2, 2, 2, 3)), rng.choice((1, 2, 2)), rarely(0, 4, usual=16)
    names = "ijk"[:depth]

    def span(name: str, outer: str) -> Span:
        return Span(name, rng.randint(2, 9), rarely("n", outer, usual=None))

    loops = tuple(map(span, names, f"n{names}"))
    bits, nsw = rarely(8, 32, usual=64), rarely(False, usual=True)
    extension = rarely("zext", usual="sext")
    large, is_mixed = rarely(1 << min(bits - 2, 58), usual=3), rarely(True, usual=False)

    def subscript() -> Index:
        own = rng.randrange(depth)
        factors = [
            rarely(0, -1, -2, 2, large, usual=1) if at == own else rarely(1, -1, 2, -large, usual=0)
            for at in range(depth)
        ]
        constant = rarely(-1, large, 9, usual=rng.choice((0, 0, 1, 2)))
        factors.append(rarely(1, -1, 0, 0, usual=0))
        return polynomial(zip(zip(f"{names}n"), factors, strict=True)) + constant

    def cell() -> Cell:
        subscripts = tuple(subscript() for _ in range(rank))
        size = rng.choice((8, 32, 64)) if is_mixed else 32
        return Cell(rarely("B", usual="A"), subscripts, size, rarely(False, usual=True))

    def update(kinds: str) -> Update:
        *loads, last = (cell() for _ in kinds)
        return Update((last, *loads), stores=kinds[-1] == "S")

    # L is a load, and S a store.
    updates = tuple(map(update, rng.choice(("LS", "LS", "S L", "S S", "LLS")).split()))
    nsw, noalias = nsw and bits != 8, rng.random() < 0.7
    return Sketch(loops, updates, row=row, bits=bits, nsw=nsw, extension=extension, noalias=noalias)
