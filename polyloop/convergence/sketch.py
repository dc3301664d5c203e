"""Small generated nests, which print as C."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random


@dataclass(frozen=True)
class SketchIndex:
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
class SketchCell:
    array: str
    indices: tuple[SketchIndex, ...]

    def __str__(self) -> str:
        return self.array + "".join(f"[{index}]" for index in self.indices)


@dataclass(frozen=True)
class Update:
    """The first cell is set to the sum of the others, or has it added.

    It is outside the `lifted` innermost loops, and comes before them.
    """

    cells: tuple[SketchCell, ...]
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
    def cells(self) -> list[SketchCell]:
        return [cell for update in self.updates for cell in update.cells]

    def substituted(self, changes: Mapping[SketchCell, SketchCell]) -> Sketch:
        updates = [replace(u, cells=tuple(changes[c] for c in u.cells)) for u in self.updates]
        return replace(self, updates=tuple(updates))

    def renamed(self, names: Mapping[str, str]) -> Sketch:
        """With new names for some loops and arrays."""

        def new(name: str) -> str:
            return names.get(name, name)

        def cell(old: SketchCell) -> SketchCell:
            indices = (
                SketchIndex(tuple(map(new, index.loops)), index.offset) for index in old.indices
            )
            return SketchCell(new(old.array), tuple(indices))

        loops = tuple(Span(new(s.name), s.trips, s.limit and new(s.limit)) for s in self.loops)
        return replace(self, loops=loops).substituted({old: cell(old) for old in self.cells})

    def to_c(self, suffix: str = "") -> str:
        """With a `suffix` on the names of the function and the arrays, many fit in one file."""
        if suffix:
            renamed = self.renamed({cell.array: cell.array + suffix for cell in self.cells})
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
            head = f"for ({self.counter} {name} = {first}; {test}; {name}++)"
            lines.append(indent + head + " {" * braces)
            lines += [f"{indent}  {update}" for update in own]
            closing += [f"{indent}}}"] * braces
        return "\n".join([*lines, *reversed(closing), "}", ""])

    def _declarations(self, last: dict[str, int]) -> Iterator[str]:
        def extent(index: SketchIndex) -> int:
            top = sum(last[loop] for loop in index.loops) + abs(index.offset)
            return (top // self.padding + 1) * self.padding

        for array in sorted({cell.array for cell in self.cells}):
            rows = [cell.indices for cell in self.cells if cell.array == array]
            columns = zip(*rows, strict=True)
            yield array + "".join(f"[{max(map(extent, column))}]" for column in columns)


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

    def index(loop: str, visible: str) -> SketchIndex:
        counters = random.choice([(), (loop, random.choice(visible))]) if rarely() else (loop,)
        offset = random.choice((-2, -1, -1, 1, 1, 2)) if random.random() < 0.25 else 0
        return SketchIndex(counters, offset)

    def cell(array: str, visible: str, like: Sequence[SketchCell]) -> SketchCell:
        rank, earlier = ranks[array], [other for other in like if other.array == array]
        if earlier and random.random() < 0.75:
            chosen = [i.loops[0] if i.loops else visible[0] for i in earlier[0].indices]
        elif rank <= len(visible) and random.random() < 0.95:
            chosen = random.sample(visible, rank)
        else:
            chosen = random.choices(visible, k=rank)
        return SketchCell(array, tuple(index(loop, visible) for loop in chosen))

    def update(lifted: int, earlier: Sequence[SketchCell]) -> Update:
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
