"""A sketch in MLIR's affine dialect."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from polyloop.sketch.c import is_entered
from polyloop.sketch.nests import (
    BITS,
    REALS,
    SIZES,
    Assign,
    Body,
    Both,
    Call,
    Cell,
    Choice,
    If,
    Index,
    Loop,
    Op,
    Scalar,
    Sketch,
    Test,
    Value,
    assigned,
    counters,
    every,
    extents,
    upper_bounds,
)

_OPERATIONS = {
    **{name: f"{name}i" for name in ("add", "sub", "mul", "xor", "and", "or")},
    **{"smax": "maxsi", "smin": "minsi", "umax": "maxui", "umin": "minui", "sdiv": "divsi"},
    **{"urem": "remui", "shl": "shli", "lshr": "shrui"},
}
_LARGEST_EXTENT = 4096


class _NotAffine(Exception):
    pass


def module(functions: Sequence[str]) -> str:
    text = "\n".join(functions)
    called = dict.fromkeys(re.findall(r"(@observe\S+)\(%\w+\) : (\S+)", text))
    return "".join(f"func.func private {name}{kind}\n" for name, kind in called) + text


def to_mlir(sketch: Sketch, name: str) -> str | None:
    """None if the dialect cannot say it, or if an access might leave its array.

    What only IR can tell, such as the width of a counter, is left out. A call is given the
    whole array of its argument.
    """
    shapes = extents(sketch)
    if shapes is None or any(n > _LARGEST_EXTENT for shape in shapes.values() for n in shape):
        return None
    try:
        return _Function(sketch, shapes).text(name)
    except _NotAffine:
        return None


class _Function:
    """Constants stand where they are used, since some passes look only at a function's first op."""

    def __init__(self, sketch: Sketch, shapes: dict[str, list[int]]) -> None:
        self._sketch, self._numbers, self._indent = sketch, count(), "  "
        self._is_real = sketch.element in REALS
        self._kind = f"{'f' if self._is_real else 'i'}{BITS[sketch.element]}"
        self._types = {
            array: f"memref<{''.join(f'{n}x' for n in shapes[array])}{self._kind}>"
            for array in sorted(shapes)
        }
        self._lines: list[str] = []
        self._scalars: dict[str, str] = {}
        self._counters: list[str] = []

    def text(self, name: str) -> str:
        sketch = self._sketch
        self._body(sketch.body)
        result = sketch.result and self._value(sketch.result)
        self._line(f"return {result} : {self._kind}" if result else "return")
        given = [f"%{array}: {kind}" for array, kind in self._types.items()]
        given += [f"%{size}: index" for size in SIZES if size in counters(sketch)]
        head = f"func.func @{name}({', '.join(given)}){f' -> {self._kind}' if result else ''} {{"
        return "\n".join([head, *self._lines, "}", ""])

    def _line(self, text: str) -> None:
        self._lines.append(self._indent + text)

    def _add(self, text: str) -> str:
        self._line(f"{(name := f'%v{next(self._numbers)}')} = {text}")
        return name

    def _body(self, body: Body) -> None:
        for statement in body:
            match statement:
                case Assign(Cell() | Scalar() as target, value, op):
                    new = self._value(Op(op, target, value) if op else value)
                    if isinstance(target, Cell):
                        self._line(f"affine.store {new}, {self._cell(target)}")
                    else:
                        self._scalars[target.name] = new
                case Call(Cell(array)):
                    kind = self._types[array]
                    self._line(f"func.call @observe.{kind[7:-1]}(%{array}) : ({kind}) -> ()")
                case If(test, inner) if not assigned(inner):
                    with self._region(f"scf.if {self._test(test)}"):
                        self._body(inner)
                case Loop():
                    self._loop(statement)
                case _:
                    raise _NotAffine

    @contextmanager
    def _region(self, head: str) -> Iterator[None]:
        self._line(f"{head} {{")
        self._indent += "  "
        yield
        self._indent = self._indent[2:]
        self._line("}")

    def _loop(self, loop: Loop) -> None:
        bounds = upper_bounds(loop) or []
        if loop.counter in self._counters or loop.form == "late":
            raise _NotAffine
        if loop.form == "bottom" and not is_entered(loop):
            raise _NotAffine
        if counters(tuple(bounds)) & {*SIZES}:
            bounds = [*bounds, Index((), loop.reach)]
        head = f"affine.for %{loop.counter} = {self._bound([loop.start])} to {self._bound(bounds)}"
        head += f" step {loop.step.constant}" if loop.step.constant > 1 else ""
        scalars = {scalar.name for scalar in every(Scalar, loop)}
        carried = [name for name in assigned(loop) if name in scalars]
        stem, kinds = f"%v{next(self._numbers)}", ", ".join([self._kind] * len(carried))
        if carried:
            starts = ", ".join(f"{stem}{name} = {self._value(Scalar(name))}" for name in carried)
            head = f"{stem}:{len(carried)} = {head} iter_args({starts}) -> ({kinds})"
            self._scalars |= {name: stem + name for name in carried}
        with self._region(head):
            self._counters.append(loop.counter)
            self._body(loop.body)
            self._counters.pop()
            if carried:
                last = ", ".join(self._scalars[name] for name in carried)
                self._line(f"affine.yield {last} : {kinds}")
        self._scalars |= {name: f"{stem}#{at}" for at, name in enumerate(carried)}

    def _sum(self, index: Index, spelling: str) -> str:
        if any(own[1:] or own[0] not in (*self._counters, *SIZES) for own, _ in index.terms):
            raise _NotAffine
        terms = [spelling.format(own) + (f" * {n}" if n != 1 else "") for (own,), n in index.terms]
        terms += [str(index.constant)] if index.constant or not terms else []
        return " + ".join(terms).replace("+ -", "- ")

    def _map(self, indices: Sequence[Index]) -> str:
        names = sorted(counters(tuple(indices)))
        groups = [n for n in names if n not in SIZES], [n for n in names if n in SIZES]
        results = ", ".join(self._sum(index, "{}") for index in indices)
        dimensions, symbols = (", ".join(group) for group in groups)
        given = "({})[{}]".format(*(", ".join(f"%{name}" for name in group) for group in groups))
        return f"affine_map<({dimensions})[{symbols}] -> ({results})>{given}".replace("[]", "")

    def _bound(self, indices: Sequence[Index]) -> str:
        if len(indices) > 1:
            return f"min {self._map(indices)}"
        return self._map(indices) if indices[0].terms else str(indices[0].constant)

    def _cell(self, cell: Cell) -> str:
        subscripts = ", ".join(self._sum(index, "%{}") for index in cell.indices)
        return f"%{cell.array}[{subscripts}] : {self._types[cell.array]}"

    def _value(self, value: Value) -> str:
        kind = self._kind
        match value:
            case Cell():
                return self._add(f"affine.load {self._cell(value)}")
            case Scalar(name):
                return self._scalars.get(name) or self._value(Index())
            case Choice(test, then, otherwise):
                given = self._test(test), self._value(then), self._value(otherwise)
                return self._add(f"arith.select {', '.join(given)} : {kind}")
            case Op(name, left, right):
                real = f"{name if name in ('sub', 'mul') else 'add'}f"
                name = real if self._is_real else _OPERATIONS[name]
                return self._add(f"arith.{name} {self._value(left)}, {self._value(right)} : {kind}")
        if not value.terms:
            number = f"{value.constant}.0" if self._is_real else (value.constant + 128) % 256 - 128
            return self._add(f"arith.constant {number} : {kind}")
        index = self._add(f"affine.apply {self._map([value])}")
        whole = self._add(f"arith.index_cast {index} : index to i{kind[1:]}")
        return (
            self._add(f"arith.sitofp {whole} : i{kind[1:]} to {kind}") if self._is_real else whole
        )

    def _test(self, test: Test) -> str:
        if isinstance(test, Both):
            given = f"{self._test(test.left)}, {self._test(test.right)}"
            return self._add(f"arith.{test.name}i {given} : i1")
        name = f"cmpf o{test.predicate[-2:]}" if self._is_real else f"cmpi {test.predicate}"
        given = f"{self._value(test.left)}, {self._value(test.right)}"
        return self._add(f"arith.{name}, {given} : {self._kind}")
