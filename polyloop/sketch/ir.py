"""A sketch as LLVM IR, in the form that loop passes meet: values in registers, and no dead code."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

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
    Fill,
    If,
    Index,
    Leave,
    Loop,
    Op,
    Scalar,
    Sketch,
    Test,
    Value,
    arrays,
    assigned,
    every,
)
from polyloop.tree.polynomial import Polynomial, atom

TARGET = """target datalayout = "e-m:e-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
"""
_REGISTER = re.compile(r"%[\w.]+")
_INSTRUCTIONS = ("add", "sub", "mul", "xor", "and", "or", "sdiv", "urem", "shl", "lshr")
_Edge = tuple[str, dict[str, str]]
"""A block, and the variables at its end."""


def module(functions: Sequence[str]) -> str:
    """With the globals and declarations that the functions name."""
    text, lines = "\n".join(functions), []
    for name in sorted(
        set(re.findall(r"(?<!define void )@([A-Z]\b|observe\.\w+|llvm[\w.]+)", text))
    ):
        kind = name.rpartition(".")[2]
        if len(name) == 1:
            lines.append(f"@{name} = global [32768 x i8] zeroinitializer, align 16")
        elif name.startswith("llvm.memset"):
            lines.append(f"declare void @{name}(ptr, i8, i64, i1)")
        elif name.startswith("llvm."):
            lines.append(f"declare {kind} @{name}({kind}, {kind})")
        else:
            lines.append(f"declare void @{name}({kind})")
    return "\n".join([TARGET, *lines, *([""] if lines else []), text])


def to_ir(sketch: Sketch, name: str) -> str:
    """The function alone."""
    return _Function(sketch).text(name)


@dataclass
class _Block:
    name: str
    lines: list[str] = field(default_factory=list)
    known: dict[str, str] = field(default_factory=dict)


class _Function:
    def __init__(self, sketch: Sketch) -> None:
        self._sketch, self._count = sketch, Counter[str]()
        self._counter = f"i{BITS[sketch.counter]}"
        self._element = sketch.element if sketch.element in REALS else f"i{BITS[sketch.element]}"
        self._scalars = {scalar.name for scalar in every(Scalar, sketch)}
        self._blocks = [_Block("entry")]
        self._values = {name: f"%{name}" for name in SIZES}
        self._exits: list[list[_Edge]] = []

    def text(self, name: str) -> str:
        sketch = self._sketch
        self._body(sketch.body)
        result = sketch.result and self._value(sketch.result, self._element)
        self._line(f"ret {self._element} {result}" if result else "ret void")
        body = "\n".join(self._live())
        used = set(_REGISTER.findall(body))
        pointer = "ptr noalias" if sketch.arrays == "noalias" and not every(Call, sketch) else "ptr"
        given = [f"{pointer} %{array}" for array in arrays(sketch) if f"%{array}" in used]
        given += [f"{self._counter} %{size}" for size in SIZES if f"%{size}" in used]
        kind = self._element if result else "void"
        return f"define {kind} @{name}({', '.join(given)}) {{\n{body}\n}}\n"

    def _live(self) -> list[str]:
        lines = [own for b in self._blocks for own in (f"{b.name}:", *(f"  {x}" for x in b.lines))]
        made = {line.split()[0]: line for line in lines if line.startswith("  %")}
        pending, live = [line for line in lines if not line.startswith("  %")], set[str]()
        for line in pending:
            new = set(_REGISTER.findall(line)) - live
            live |= new
            pending += (made[name] for name in new if name in made)
        return [line for line in lines if not line.startswith("  %") or line.split()[0] in live]

    def _name(self, stem: str) -> str:
        self._count[stem] += 1
        return f"{stem}.{self._count[stem]}".removesuffix(".1")

    def _line(self, text: str) -> None:
        self._blocks[-1].lines.append(text)

    def _add(self, text: str, stem: str = "") -> str:
        known = self._blocks[-1].known
        if text not in known or text.startswith("load"):
            known[text] = f"%{self._name(stem or text.split()[0])}"
            self._line(f"{known[text]} = {text}")
        return known[text]

    def _type(self, variable: str) -> str:
        return self._element if variable in self._scalars else self._counter

    def _read(self, variable: str, values: dict[str, str] | None = None) -> str:
        zero = "0.0" if self._type(variable) in REALS else "0"
        return (self._values if values is None else values).get(variable, zero)

    def _edge(self) -> _Edge:
        return self._blocks[-1].name, dict(self._values)

    def _start(self, name: str, edges: Sequence[_Edge] = ()) -> None:
        """A new block, which joins the variables of these edges."""
        self._blocks.append(_Block(name))
        for variable in dict.fromkeys(own for _, values in edges for own in values):
            given = [(self._read(variable, values), block) for block, values in edges]
            self._values[variable] = given[0][0]
            if len({value for value, _ in given}) > 1:
                pairs = ", ".join(f"[ {value}, %{block} ]" for value, block in given)
                phi = f"phi {self._type(variable)} {pairs}"
                self._values[variable] = self._add(phi, f"{variable}.joined")

    def _body(self, body: Body) -> None:
        for statement in body:
            match statement:
                case Assign():
                    self._assign(statement)
                case Fill(start, value, size):
                    given = f"ptr {self._address(start)}, i8 {self._value(value, 'i8')}"
                    self._line(f"call void @llvm.memset.p0.i64({given}, i64 {size}, i1 false)")
                case Call(value):
                    kind = self._element
                    self._line(f"call void @observe.{kind}({kind} {self._value(value, kind)})")
                case Leave() if self._exits:
                    self._leave(statement)
                case If(test, inner):
                    then, after = self._name("then"), self._name("after")
                    self._line(f"br i1 {self._test(test)}, label %{then}, label %{after}")
                    skipping = self._edge()
                    self._start(then)
                    self._body(inner)
                    self._line(f"br label %{after}")
                    self._start(after, [skipping, self._edge()])
                case Loop():
                    self._loop(statement)

    def _leave(self, leave: Leave) -> None:
        """The label of the loop's exit is filled in when that loop is complete."""
        onward, depth = self._name("stay"), max(len(self._exits) - leave.levels, 0)
        target = self._name("leave") if leave.body else f"EXIT{depth}."
        self._line(f"br i1 {self._test(leave.test)}, label %{target}, label %{onward}")
        staying = dict(self._values)
        if leave.body:
            self._start(target)
            self._body(leave.body)
            self._line(f"br label %EXIT{depth}.")
        self._exits[depth].append(self._edge())
        self._values.clear()
        self._values |= staying
        self._start(onward)

    def _assign(self, assign: Assign) -> None:
        target = assign.target
        old = atom(target) if isinstance(target, str) else target
        value = Op(assign.op, old, assign.value) if assign.op else assign.value
        if isinstance(target, Cell):
            kind = f"i{target.bits}" if target.bits else self._element
            stored = self._value(value, kind)
            self._line(f"store {kind} {stored}, ptr {self._address(target)}, {self._align(target)}")
        else:
            name = target if isinstance(target, str) else target.name
            self._values[name] = self._value(value, self._type(name))

    def _loop(self, loop: Loop) -> None:
        name, values = self._name(loop.counter), self._values
        header, done, end = (f"{name}.{role}" for role in ("loop", "done", "end"))
        values[loop.counter], skipping = self._index(loop.start), None
        if loop.form == "guarded" and not is_entered(loop):
            self._line(f"br i1 {self._test(loop.test)}, label %{name}.start, label %{end}")
            skipping = self._edge()
            self._start(f"{name}.start")
        self._line(f"br label %{header}")
        before, first = self._edge(), len(self._blocks)
        self._start(header)
        carried = {
            own: f"%{name if own == loop.counter else self._name(f'{own}.in.{name}')}"
            for own in assigned(loop)
        }
        values |= carried
        self._exits.append([])
        if loop.form == "top":
            self._line(f"br i1 {self._test(loop.test)}, label %{name}.body, label %{done}")
            self._exits[-1].append(self._edge())
            self._start(f"{name}.body")
        self._body(loop.body)
        more = self._test(loop.test) if loop.form == "late" else ""
        rises = min(loop.start.constant, loop.step.constant) >= 0
        rises &= not (loop.start.terms or loop.step.terms)
        flags = "" if self._sketch.wraps else "nuw nsw " if rises else "nsw "
        step = f"add {flags}{self._counter} {values[loop.counter]}, {self._index(loop.step)}"
        values[loop.counter] = self._add(step, f"{name}.next")
        if loop.form == "top":
            self._line(f"br label %{header}")
        else:
            self._line(f"br i1 {more or self._test(loop.test)}, label %{header}, label %{done}")
            self._exits[-1].append(self._edge())
        self._blocks[first].lines[:0] = (
            f"{phi} = phi {self._type(own)} [ {self._read(own, before[1])}, %{before[0]} ],"
            f" [ {values[own]}, %{self._blocks[-1].name} ]"
            for own, phi in carried.items()
        )
        exits = self._exits.pop()
        for block in self._blocks[first:]:
            block.lines[-1] = block.lines[-1].replace(f"EXIT{len(self._exits)}.", done)
        self._start(done, exits)
        if skipping:
            self._line(f"br label %{end}")
            self._start(end, [skipping, self._edge()])

    def _converted(self, value: str, old: str, new: str, extension: str = "sext") -> str:
        if old == new:
            return value
        if value[0] != "%" and old not in REALS and (new in REALS or extension == "sext"):
            half = 0 if new in REALS else 1 << int(new[1:]) - 1
            return str((int(value) + half) % (2 * half) - half) if half else f"{value}.0"
        if new in REALS:
            opcode = "sitofp"
        elif old in REALS:
            value, old = self._add(f"bitcast {old} {value} to i{BITS[old]}"), f"i{BITS[old]}"
            return self._converted(value, old, new)
        else:
            opcode = "trunc" if int(new[1:]) < int(old[1:]) else extension
        return self._add(f"{opcode} {old} {value} to {new}")

    def _index(self, index: Index, kind: str = "") -> str:
        kind = kind or self._counter
        flags = "" if self._sketch.wraps or kind != self._counter else "nsw "
        total = ""
        for atoms, factor in index.all_terms:
            term, *rest = [
                *(self._converted(self._read(own), self._counter, kind) for own in atoms),
                *([self._converted(str(factor), "i128", kind)] if factor != 1 or not atoms else []),
            ]
            for other in rest:
                term = self._add(f"mul {flags}{kind} {term}, {other}")
            total = self._add(f"add {flags}{kind} {total}, {term}") if total else term
        return total or "0"

    def _address(self, cell: Cell) -> str:
        sketch, kind, indices = self._sketch, self._element, list(cell.indices)
        while indices[1:] and not sketch.row:
            indices[:2] = [indices[0] * atom("m") + indices[1]]
        for _ in indices[1:]:
            kind = f"[{sketch.row} x {kind}]"
        narrow = f"i{min(sketch.bits, BITS[sketch.counter])}"
        wide = (
            self._converted(self._index(index, narrow), narrow, "i64", sketch.extension)
            for index in indices
        )
        start = f"{'@' if sketch.arrays == 'global' else '%'}{cell.array}"
        text = ", i64 ".join([f"getelementptr inbounds {kind}, ptr {start}", *wide])
        return self._add(text, f"{cell.array}.at") if indices else start

    def _align(self, cell: Cell) -> str:
        return f"align {min(BITS[self._sketch.element], cell.bits or 64) // 8}"

    def _value(self, value: Value, kind: str) -> str:
        match value:
            case Cell():
                own = f"i{value.bits}" if value.bits else self._element
                load = f"load {own}, ptr {self._address(value)}, {self._align(value)}"
                return self._converted(self._add(load), own, kind)
            case Scalar(name):
                return self._converted(self._read(name), self._element, kind)
            case Choice(test, then, otherwise):
                arms = ", ".join(f"{kind} {self._value(own, kind)}" for own in (then, otherwise))
                return self._add(f"select i1 {self._test(test)}, {arms}")
            case Op(name, left, right):
                a, b = self._value(left, kind), self._value(right, kind)
                if kind in REALS:
                    return self._add(
                        f"f{name if name in _INSTRUCTIONS[:3] else 'add'} {kind} {a}, {b}"
                    )
                if name not in _INSTRUCTIONS:
                    return self._add(
                        f"call {kind} @llvm.{name}.{kind}({kind} {a}, {kind} {b})", name
                    )
                is_exact = self._sketch.strict and name in _INSTRUCTIONS[:3]
                return self._add(f"{name} {'nsw ' if is_exact else ''}{kind} {a}, {b}")
        return self._converted(self._index(value), self._counter, kind)

    def _test(self, test: Test) -> str:
        if isinstance(test, Both):
            return self._add(f"{test.name} i1 {self._test(test.left)}, {self._test(test.right)}")
        sides = test.left, test.right
        kind = self._counter if all(isinstance(s, Polynomial) for s in sides) else self._element
        name = f"fcmp o{test.predicate[-2:]}" if kind in REALS else f"icmp {test.predicate}"
        return self._add(f"{name} {kind} {', '.join(self._value(s, kind) for s in sides)}", "test")
