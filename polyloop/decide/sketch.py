"""Small generated nests, which print as C and can be made simpler step by step."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

_T = TypeVar("_T")
_USUAL_TRIPS = 64


@dataclass(frozen=True)
class Index:
    """The sum of some counters, which may repeat, and a constant."""

    loops: tuple[str, ...]
    offset: int = 0

    def __str__(self) -> str:
        counts = {loop: self.loops.count(loop) for loop in self.loops}
        text = " + ".join(loop if n == 1 else f"{n} * {loop}" for loop, n in counts.items())
        if not text or not self.offset:
            return text or str(abs(self.offset))
        return f"{text} {'+' if self.offset > 0 else '-'} {abs(self.offset)}"


@dataclass(frozen=True)
class Cell:
    array: str
    indices: tuple[Index, ...]

    def __str__(self) -> str:
        return self.array + "".join(f"[{index}]" for index in self.indices)


@dataclass(frozen=True)
class Update:
    """The first cell is set to the sum of the others, or has it added.

    It is outside the `lifted` innermost loops, and comes before them.
    """

    cells: tuple[Cell, ...]
    adds: bool = False
    lifted: int = 0

    def __str__(self) -> str:
        target, *terms = map(str, self.cells)
        terms += ["1"] * (len(terms) < 2 - self.adds)
        return f"{target} {'+=' if self.adds else '='} {' + '.join(terms)};"


@dataclass(frozen=True)
class Span:
    """A loop. With a `limit`, which is an outer counter or `n`, `trips` is only an upper bound."""

    name: str
    trips: int
    limit: str | None = None


@dataclass(frozen=True)
class Sketch:
    """Every extent is the least multiple of `padding` that holds the subscripts."""

    loops: tuple[Span, ...]
    updates: tuple[Update, ...]
    element: str = "float"
    counter: str = "long"
    padding: int = 1

    @property
    def cells(self) -> list[Cell]:
        return [cell for update in self.updates for cell in update.cells]

    def to_c(self, suffix: str = "") -> str:
        """With a `suffix` on the names of the function and the arrays, many fit in one file."""
        if suffix:
            renamed = _with_names(self, {cell.array: cell.array + suffix for cell in self.cells})
            return renamed.to_c().replace("void f(", f"void f{suffix}(")
        first = max([0, *(-index.offset for cell in self.cells for index in cell.indices)])
        last: dict[str, int] = {}
        for loop in self.loops:
            last[loop.name] = last.get(loop.limit or "", first + loop.trips - 1)
        symbolic = any(loop.limit == "n" for loop in self.loops)
        lines = [
            f"{self.element} {', '.join(self._declarations(last))};",
            f"void f({self.counter + ' n' if symbolic else 'void'}) {{",
        ]
        closing = []
        for depth, loop in enumerate(self.loops, 1):
            name, indent = loop.name, "  " * depth
            own = [update for update in self.updates if update.lifted == len(self.loops) - depth]
            braces = len(own) + (depth < len(self.loops)) > 1
            test = f"{name} < {loop.limit or first + loop.trips}"
            lines.append(
                f"{indent}for ({self.counter} {name} = {first}; {test}; {name}++)" + " {" * braces
            )
            lines += [f"{indent}  {update}" for update in own]
            closing += [f"{indent}}}"] * braces
        return "\n".join([*lines, *reversed(closing), "}", ""])

    def _declarations(self, last: dict[str, int]) -> Iterator[str]:
        for array in sorted({cell.array for cell in self.cells}):
            columns = zip(
                *(cell.indices for cell in self.cells if cell.array == array), strict=True
            )
            reach = (
                max(sum(map(last.__getitem__, i.loops)) + abs(i.offset) for i in column)
                for column in columns
            )
            yield array + "".join(f"[{(top // self.padding + 1) * self.padding}]" for top in reach)


def generate(seed: int, number: int, varied: bool = False) -> Sketch:
    """A perfect nest, 2 to 4 deep, with constant bounds and subscripts `counter + constant`.

    If `varied`, also imperfect and triangular nests, a bound `n`, and other linear subscripts.
    """
    random = Random(f"{seed}:{number}")
    names = "ijkl"[: random.choices((2, 3, 4), (9, 9, 2))[0]]

    def rarely() -> bool:
        return varied and random.random() < 0.08

    # Equal trip counts make costs tie, and ties are where rules disagree.
    counts = (3, 8, 20, 33, 64, 100, 128)
    counts = counts if random.random() < 0.5 else (random.choice(counts[2:]),)
    loops = tuple(
        Span(name, random.choice(counts), random.choice(["n", *names[:at]]) if rarely() else None)
        for at, name in enumerate(names)
    )
    ranks = {array: random.randint(1, len(names)) for array in "ABC"}
    if random.random() < 0.6:
        ranks["A"] = len(names)

    def index(loop: str, visible: str) -> Index:
        counters = random.choice([(), (loop, random.choice(visible))]) if rarely() else (loop,)
        return Index(
            counters, random.choice((-2, -1, -1, 1, 1, 2)) if random.random() < 0.25 else 0
        )

    def cell(array: str, visible: str, like: Sequence[Cell]) -> Cell:
        rank, earlier = ranks[array], [other for other in like if other.array == array]
        if earlier and random.random() < 0.75:
            chosen = [i.loops[0] if i.loops else visible[0] for i in earlier[0].indices]
        elif rank <= len(visible) and random.random() < 0.95:
            chosen = random.sample(visible, rank)
        else:
            chosen = random.choices(visible, k=rank)
        return Cell(array, tuple(index(loop, visible) for loop in chosen))

    def update(lifted: int, earlier: Sequence[Cell]) -> Update:
        visible, cells = names[: len(names) - lifted], list(earlier)
        for array in [
            random.choice("AABC") if earlier or lifted else "A",
            *random.choices("ABC", k=random.randint(0, 3)),
        ]:
            cells.append(cell(array, visible, cells))
        return Update(tuple(cells[len(earlier) :]), random.random() < 0.25, lifted)

    updates = [update(0, ())]
    if random.random() < 0.2:
        updates.append(update(0, updates[0].cells))
    if rarely() or rarely():
        updates.insert(0, update(random.randint(1, len(names) - 1), ()))
    element, counter = random.choice(("float", "double")), random.choice(("long", "int"))
    return Sketch(loops, tuple(updates), element, counter, random.choice((1, 8, 128)))


def simplifications(sketch: Sketch) -> Iterator[Sketch]:
    """Sketches that are one step simpler, the largest steps first."""
    updates, loops = sketch.updates, sketch.loops
    for rest in _without_one(updates):
        if any(not update.lifted for update in rest):
            yield replace(sketch, updates=rest)
    if len(loops) > 2 and not any(update.lifted for update in updates):
        for loop in loops:
            yield from _without_loop(sketch, loop.name)
    for at, update in enumerate(updates):
        for simpler in _simpler_updates(update):
            yield replace(sketch, updates=_with(updates, at, simpler))
    for array, rank in {cell.array: len(cell.indices) for cell in sketch.cells}.items():
        for at in range(rank if rank > 1 else 0):
            changes = {
                c: Cell(array, c.indices[:at] + c.indices[at + 1 :])
                for c in sketch.cells
                if c.array == array
            }
            yield _substituted(sketch, changes)
    plain = [
        replace(sketch, loops=tuple(Span(loop.name, _USUAL_TRIPS) for loop in loops)),
        *(
            replace(sketch, loops=_with(loops, at, Span(loop.name, _USUAL_TRIPS)))
            for at, loop in enumerate(loops)
        ),
        replace(sketch, element="float", counter="long"),
        replace(sketch, padding=1),
        _renamed(sketch),
    ]
    yield from (candidate for candidate in plain if candidate != sketch)


def _simpler_updates(update: Update) -> Iterator[Update]:
    target, *terms = update.cells
    for rest in _without_one(terms):
        yield replace(update, cells=(target, *rest))
    if update.adds:
        yield replace(update, adds=False)
    for at, cell in enumerate(update.cells):
        for position, index in enumerate(cell.indices):
            nearer = index.offset - (index.offset > 0) + (index.offset < 0)
            for simpler in (
                Index(index.loops),
                Index(index.loops, nearer),
                Index(index.loops[:1], index.offset),
            ):
                if simpler != index:
                    changed = Cell(cell.array, _with(cell.indices, position, simpler))
                    yield replace(update, cells=_with(update.cells, at, changed))


def _without_loop(sketch: Sketch, gone: str) -> Iterator[Sketch]:
    """Drop the dimensions that the loop indexes, or let another loop index them."""
    loops = tuple(
        replace(s, limit=None) if s.limit == gone else s for s in sketch.loops if s.name != gone
    )
    sketch = replace(sketch, loops=loops)
    used = {
        (c.array, at) for c in sketch.cells for at, i in enumerate(c.indices) if gone in i.loops
    }
    kept = {
        c: tuple(i for at, i in enumerate(c.indices) if (c.array, at) not in used)
        for c in sketch.cells
    }
    yield _substituted(sketch, {c: Cell(c.array, indices) for c, indices in kept.items()})
    for other in loops:
        yield _with_names(sketch, {gone: other.name})


def _renamed(sketch: Sketch) -> Sketch:
    arrays = dict.fromkeys(cell.array for cell in sketch.cells)
    names = dict(zip([loop.name for loop in sketch.loops], "ijkl", strict=False))
    return _with_names(sketch, names | dict(zip(arrays, "ABC", strict=False)))


def _with_names(sketch: Sketch, names: dict[str, str]) -> Sketch:
    def new(name: str) -> str:
        return names.get(name, name)

    changes = {
        cell: Cell(
            new(cell.array), tuple(Index(tuple(map(new, i.loops)), i.offset) for i in cell.indices)
        )
        for cell in sketch.cells
    }
    loops = tuple(Span(new(s.name), s.trips, s.limit and new(s.limit)) for s in sketch.loops)
    return _substituted(replace(sketch, loops=loops), changes)


def _substituted(sketch: Sketch, changes: dict[Cell, Cell]) -> Sketch:
    updates = (replace(u, cells=tuple(changes.get(c, c) for c in u.cells)) for u in sketch.updates)
    return replace(sketch, updates=tuple(updates))


def _without_one(items: Sequence[_T]) -> Iterator[tuple[_T, ...]]:
    return ((*items[:at], *items[at + 1 :]) for at in range(len(items)))


def _with(items: Sequence[_T], at: int, item: _T) -> tuple[_T, ...]:
    return (*items[:at], item, *items[at + 1 :])
