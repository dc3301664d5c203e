"""A sketch as C, or as LLVM IR."""

from __future__ import annotations

from collections.abc import Iterator

from polyloop.sketch.nests import Cell, Index, Sketch, Update


def to_c(sketch: Sketch, suffix: str = "") -> str:
    """With a `suffix` on the names of the function and the arrays, many fit in one file."""
    sketch = sketch.renamed({cell.array: cell.array + suffix for cell in sketch.cells})
    loops, counter = sketch.loops, sketch.counter
    first = max([0, *(-index.constant for cell in sketch.cells for index in cell.indices)])
    last: dict[str, int] = {}
    for loop in loops:
        last[loop.name] = last.get(loop.limit or "", first + loop.trips - 1)
    parameter = f"{counter} n" if any(loop.limit == "n" for loop in loops) else "void"
    lines = [f"{sketch.element} {', '.join(_arrays(sketch, last))};"]
    lines.append(f"void f{suffix}({parameter}) {{")
    closing = []
    for depth, loop in enumerate(loops, 1):
        name, indent = loop.name, "  " * depth
        own = [update for update in sketch.updates if update.lifted == len(loops) - depth]
        braces = len(own) + (depth < len(loops)) > 1
        head = f"for ({counter} {name} = {first}; {name} < {loop.limit or first + loop.trips};"
        lines.append(f"{indent}{head} {name}++)" + (" {" if braces else ""))
        lines += [f"{indent}  {_assignment(update)}" for update in own]
        closing += [f"{indent}}}"] if braces else []
    return "\n".join([*lines, *reversed(closing), "}", ""])


def _arrays(sketch: Sketch, last: dict[str, int]) -> Iterator[str]:
    def extent(index: Index) -> int:
        top = sum(last[loop] * factor for (loop,), factor in index.terms) + abs(index.constant)
        return (top // sketch.padding + 1) * sketch.padding

    for array in sorted({cell.array for cell in sketch.cells}):
        columns = zip(*(cell.indices for cell in sketch.cells if cell.array == array), strict=True)
        yield array + "".join(f"[{max(map(extent, column))}]" for column in columns)


def _assignment(update: Update) -> str:
    target, *terms = (c.array + "".join(map(_subscript, c.indices)) for c in update.cells)
    terms += ["1"] if len(terms) < 2 - update.adds else []
    return f"{target} {'+=' if update.adds else '='} {' + '.join(terms)};"


def _subscript(index: Index) -> str:
    text = " + ".join(loop if n == 1 else f"{n} * {loop}" for (loop,), n in index.terms)
    if text and index.constant:
        text += f" {'+' if index.constant > 0 else '-'} {abs(index.constant)}"
    return f"[{text or abs(index.constant)}]"


def to_ir(sketch: Sketch, name: str) -> str:
    """Of a perfect nest. A loop whose limit is an outer counter runs up to and including it."""
    counters, lines, before = [loop.name for loop in sketch.loops], ["entry:"], "entry"
    for c in counters:
        latch = f"{c}.loop" if c == counters[-1] else f"{c}.latch"
        lines += [f"  br label %{c}.loop", f"{c}.loop:"]
        lines += [f"  %{c} = phi i64 [ 0, %{before} ], [ %{c}.next, %{latch} ]"]
        if any(loop.limit == c for loop in sketch.loops):
            lines += [f"  %{c}.end = add nuw nsw i64 %{c}, 1"]
        before = f"{c}.loop"
    lines += (f"  {line}" for line in _Body(sketch).lines())
    for at, loop in reversed(list(enumerate(sketch.loops))):
        c, after = loop.name, f"{counters[at - 1]}.latch" if at else "exit"
        end = {None: str(loop.trips), "n": "%n"}.get(loop.limit, f"%{loop.limit}.end")
        lines += [
            f"  %{c}.next = add nuw nsw i64 %{c}, 1",
            f"  %{c}.more = icmp slt i64 %{c}.next, {end}",
            f"  br i1 %{c}.more, label %{c}.loop, label %{after}",
            f"{after}:",
        ]
    body, arrays = "\n".join([*lines, "  ret void"]), sorted({cell.array for cell in sketch.cells})
    parameters = [f"ptr {'noalias ' if sketch.noalias else ''}%{array}" for array in arrays]
    parameters += [f"i64 {value}" for value in ("%n", "%m") if value in body]
    return f"define void @{name}({', '.join(parameters)}) {{\n{body}\n}}\n"


def touches(sketch: Sketch) -> list[tuple[Cell, bool]]:
    """The accesses in the order of the IR, each with whether it is a store."""
    return [
        (cell, update.stores and at == 0)
        for update in sketch.updates
        for at, cell in sorted(enumerate(update.cells), key=lambda pair: pair[0] == 0)
    ]


class _Body:
    """Each store writes a mix of the counters and the loaded values, so that its order shows."""

    def __init__(self, sketch: Sketch) -> None:
        self._sketch = sketch
        self._known: dict[str, str] = {}

    def _add(self, text: str) -> str:
        return self._known.setdefault(text, f"%t{len(self._known)}")

    def _sized(self, value: str, bits: int, wanted: int, extension: str = "zext") -> str:
        opcode = "trunc" if wanted < bits else extension
        return value if bits == wanted else self._add(f"{opcode} i{bits} {value} to i{wanted}")

    def _index(self, index: Index) -> str:
        bits, terms = self._sketch.bits, []
        kind = f"{'nsw ' if self._sketch.nsw else ''}i{bits}"
        for (name,), factor in index.terms:
            value = self._sized(f"%{name}", 64, bits)
            terms.append(value if factor == 1 else self._add(f"mul {kind} {value}, {factor}"))
        total, *rest = [*terms, str(index.constant)] if index.constant or not terms else terms
        for term in rest:
            total = self._add(f"add {kind} {total}, {term}")
        return self._sized(total, bits, 64, self._sketch.extension)

    def _address(self, cell: Cell) -> str:
        indices, kind = list(map(self._index, cell.indices)), f"i{cell.bits}"
        if indices[1:] and self._sketch.row:
            kind = f"[{self._sketch.row} x {kind}]"
        elif indices[1:]:
            row = self._add(f"mul nsw i64 {indices[0]}, %m")
            indices = [self._add(f"add nsw i64 {row}, {indices[1]}")]
        start = f"getelementptr {'inbounds ' if cell.inbounds else ''}{kind}, ptr %{cell.array}"
        return self._add(", i64 ".join([start, *indices]))

    def lines(self) -> Iterator[str]:
        mixed, done = [f"%{loop.name}" for loop in self._sketch.loops], 0
        accesses = touches(self._sketch)
        for at, (cell, is_store) in enumerate(accesses):
            address = f"ptr {self._address(cell)}, align 1"
            if is_store:
                value, *rest = mixed
                for term in rest:
                    value = self._add(f"add i64 {self._add(f'mul i64 {value}, 5')}, {term}")
                line = f"store i{cell.bits} {self._sized(value, 64, cell.bits)}, {address}"
            else:
                line = f"%v{at} = load i{cell.bits}, {address}"
            yield from [*(f"{v} = {text}" for text, v in list(self._known.items())[done:]), line]
            done = len(self._known)
            if not is_store and any(stores for _, stores in accesses[at:]):
                mixed.append(self._sized(f"%v{at}", cell.bits, 64))
