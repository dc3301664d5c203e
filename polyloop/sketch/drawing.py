"""Drawing functions at random, from what faults of loop passes have been made of.

Each is mostly everyday code, with a few unusual parts. Not every one is defined on every input.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from polyloop.sketch.nests import (
    BITS,
    Assign,
    Body,
    Both,
    Call,
    Cell,
    Choice,
    Compare,
    Fill,
    If,
    Index,
    Leave,
    Loop,
    Op,
    Scalar,
    Sketch,
    Statement,
    Test,
    Value,
    assigned,
    below,
    number,
)
from polyloop.sketch.steering import Dice
from polyloop.tree.polynomial import atom

_SECOND = dict(zip("ijk", "pqr", strict=True))
"""The name of each loop's second counter."""

_Head = tuple[Body, Loop]
"""A loop whose body holds only the step of its second counter, after what starts that."""

_Form = Literal["bottom", "guarded", "top", "late"]
_Arrays = Literal["noalias", "overlapping", "global"]
_FORMS: dict[_Form, float] = {"bottom": 8, "guarded": 3, "top": 1, "late": 1}
_ARRAYS: dict[_Arrays, float] = {"noalias": 5, "global": 3, "overlapping": 2}
_LOOPS = {"plain": 12, "size": 5, "down": 2, "strided": 2, "two tests": 2, "second counter": 2}
_INNER = {"triangle": 2, "two tests": 3, "second counter": 3}
_STATEMENTS = {
    "store": 12,
    "update": 4,
    "stencil": 5,
    "reduction": 5,
    "carried": 2,
    "conditional": 2,
}
_RARE = {"memset": 1, "leave": 1.5, "call": 0.5, "counter": 0.5}
_REDUCTIONS = {"add": 8, "mul": 1, "xor": 1, "and": 1, "or": 1, "sub": 1, "smax": 1, "umin": 1}


def drawn(dice: Dice) -> Sketch:
    return _Drawing(dice).sketch()


class _Drawing:
    def __init__(self, dice: Dice) -> None:
        self._ask, self._whether, self._random = dice.ask, dice.whether, dice.random
        self._frame = Sketch(
            (),
            element=self._ask("element", {"int": 10, "long": 2, "short": 1, "char": 1, "float": 2}),
            counter=self._ask("counter", {"long": 10, "int": 5, "short": 1, "char": 1}),
            row=self._ask("row", {16: 12, 4: 1, 0: 1}),
            bits=self._ask("bits of a subscript", {64: 16, 32: 1, 8: 1}),
            wraps=self._whether("wrapping counters", 0.15),
            strict=self._whether("nsw on data", 0.15),
            extension=self._ask("extension", {"sext": 3, "zext": 1}),
            arrays=self._ask("arrays", _ARRAYS),
        )
        self._shape = self._ask("shape", {"nest": 4, "imperfect": 2, "single": 3, "siblings": 3})
        self._depth = 1 if self._shape == "single" else self._ask("depth", {2: 4, 3: 1})
        self._depth -= self._shape == "siblings"
        self._is_flat = self._depth > 1 and self._whether("flat subscripts", 0.12)
        self._is_mixed = self._whether("mixed widths", 0.08)
        self._spread = self._ask("chance of an offset", {0.0: 2, 0.2: 3, 0.5: 2})
        self._names = self._ask("names of arrays", {"A": 2, "AAB": 4, "ABC": 3, "ABCDE": 1})
        self._patterns: dict[str, Sequence[Index]] = {}
        self._ends: dict[str, Index] = {}
        self._extra: list[str] = []

    def sketch(self) -> Sketch:
        names = "ijk"[: self._depth]
        heads = [self._head(names[: at + 1]) for at in range(self._depth)]
        body = self._nest(heads, "")
        if self._shape == "siblings":
            shared = self._depth > 1 and self._whether("siblings within a loop", 0.3)
            body = self._siblings(heads[shared:], names[:shared])
            body = (*heads[0][0], self._around(heads[0][1], body)) if shared else body
        kept = [name for name in assigned(body) if name in "st"]
        result: Value | None = None
        for name in kept:
            result = Op("xor", result, Scalar(name)) if result else Scalar(name)
        if self._whether("a counter is used afterwards", 0.12):
            last = atom(self._random.choice([n for n in assigned(body) if n not in kept]))
            result = Op("add", result, last) if result else last
        starts = (Assign(Scalar(name), self._random.choice((_ONE, atom("m")))) for name in kept)
        return replace(self._frame, body=(*starts, *body), result=result)

    def _siblings(self, heads: Sequence[_Head], outer: str) -> Body:
        body: Body = ()
        for at in range(self._ask("siblings", {2: 5, 3: 1})):
            own = list(heads)
            if at and self._whether("siblings differ", 0.15):
                own[-1] = self._head("ijk"[: self._depth])
            if at and self._whether("a statement between siblings", 0.12):
                body += (self._statement(outer, "between"),)
            body += self._nest(own, outer)
        return body

    def _nest(self, heads: Sequence[_Head], outer: str) -> Body:
        (before, loop), *rest = heads
        names = outer + loop.counter
        if not rest:
            count = self._ask("statements", {1: 5, 2: 4, 3: 2, 4: 0.5})
            body = tuple(self._statement(names, "inner") for _ in range(count))
            return *before, self._around(loop, body)
        body = self._nest(rest, names)
        if self._whether("a guard around a loop", 0.08):
            tested = self._random.choice((atom("n"), atom("n"), atom(names[-1])))
            body = (If(Compare(self._random.choice(("sgt", "ne")), tested, Index()), body),)
        if self._shape == "imperfect":
            where = self._ask("imperfect", {"before": 2, "after": 2, "both": 1, "row sum": 2})
            if where == "row sum":
                total, cell = Scalar("t"), self._cell(names)
                body = Assign(total, self._random.choice((Index(), cell))), *body
                body = _with_innermost(body, Assign(total, self._value(names + "j"), "add"))
                body += (Assign(cell, total),)
            body = (self._statement(names, "outer"),) * (where in ("before", "both")) + body
            body += (self._statement(names, "outer"),) * (where in ("after", "both"))
        return *before, self._around(loop, body)

    def _around(self, loop: Loop, body: Body) -> Loop:
        return replace(loop, body=(*body, *loop.body))

    def _head(self, names: str) -> _Head:
        """Of the last of these loops."""
        name, random, role = names[-1], self._random, "inner" if names[1:] else "outer"
        own, outer = atom(name), atom(names[-2] if names[1:] else "m")
        start = number(0 if self._whether("starts at 0", 0.75) else random.randint(1, 2))
        end = start + random.randint(2, (20, 7, 4)[self._depth - 1])
        kind = self._ask(f"{role} loop", _LOOPS | _INNER if names[1:] else _LOOPS)
        step, before, last = _ONE, list[Statement](), list[Statement]()
        if kind == "size":
            end = atom(random.choice("nnm")) + random.choice((0, 0, 0, 1, -1))
        elif kind == "strided":
            step = number(random.choice((2, 2, 3)))
        elif kind == "triangle":
            start, end = random.choice(((outer, end + 2), (start, outer + 1), (outer, outer + end)))
        elif self._whether("far from 0", 0.04):
            shift = (1 << min(BITS[self._frame.counter], self._frame.bits, 32) - 1) - 3
            start, end = start + shift, end + shift
        predicate = self._ask("exit test", {"slt": 6, "ne": 3, "ult": 2, "sle": 0.5, "ule": 0.5})
        predicate = "slt" if predicate == "ne" and kind in ("strided", "triangle") else predicate
        test: Test = Compare(predicate, own, end)
        if kind == "down":
            predicate = random.choice(("sgt", "sge", "ne", "ugt"))
            start, test, step = end, Compare(predicate, own, start), number(-1)
        elif kind == "two tests":
            other = below(name, random.choice((outer, outer + 2, atom("n"), number(6) - outer)))
            first, second = random.sample([below(name, end), other], 2)
            test = Both("or" if random.random() < 0.2 else "and", first, second)
        elif kind == "second counter":
            second_name = _SECOND[name]
            stride = random.choice((number(2), number(3), outer + 1, outer + 2))
            before.append(Assign(second_name, random.choice((Index(), Index(), outer))))
            last.append(Assign(second_name, stride, "add"))
            test = below(second_name, end * 2) if random.random() < 0.5 else test
            self._extra.append(second_name)
        self._ends[name] = end
        form = self._ask(f"form of an {role} loop", _FORMS)
        return tuple(before), Loop(name, start, test, tuple(last), step, form)

    def _statement(self, names: str, where: str) -> Statement:
        random, scalar = self._random, Scalar(self._random.choice("sst"))
        kind = self._ask(f"{where} statement", _STATEMENTS | _RARE)
        match kind:
            case "update":
                return Assign(self._cell(names), self._value(names), "add")
            case "stencil":
                cell = self._cell(names)
                target, source = (
                    replace(cell, indices=tuple(i + random.randint(0, 1) for i in cell.indices))
                    for _ in range(2)
                )
                return Assign(target, Op("add", Op("mul", source, number(3)), self._index(names)))
            case "reduction":
                return Assign(scalar, self._value(names), self._ask("reduction", _REDUCTIONS))
            case "carried":
                value, test = self._value(names), self._test(names)
                forms: dict[str, Value] = {
                    "last": value,
                    "chosen": Choice(test, self._index(names), scalar),
                    "horner": Op("add", Op("mul", scalar, number(3)), value),
                    "chosen sum": Choice(test, Op("add", scalar, value), scalar),
                }
                return Assign(scalar, forms[self._ask("carried", dict.fromkeys(forms, 1))])
            case "conditional":
                return If(self._test(names), (self._statement(names, "guarded"),))
            case "memset":
                size = random.choice((1, 2, 3, 18)) * BITS[self._frame.element] // 8
                return Fill(self._cell(names), self._index(names), size)
            case "leave" if names:
                last = Assign(random.choice((scalar, self._cell(names))), self._index(names))
                body = (last,) if self._whether("an exit of its own", 0.5) else ()
                return Leave(self._test(names), random.randint(1, len(names)), body)
            case "call":
                return Call(self._value(names))
            case "counter":
                loaded = Assign("c", Op("and", self._cell(names), number(7)))
                self._extra.append("c")
                return (
                    loaded if self._whether("a loaded subscript", 0.4) else Assign("c", _ONE, "add")
                )
        return Assign(self._cell(names), self._value(names))

    def _test(self, names: str) -> Test:
        random = self._random
        predicate = random.choice(("sgt", "slt", "eq", "ne", "ugt"))
        if self._whether("a test of data", 0.6):
            return Compare(predicate, self._cell(names), number(random.randint(2, 9)))
        sides = atom(random.choice(names or "m")), random.choice((number(2), atom("n")))
        return Compare(predicate, *sides)

    def _value(self, names: str) -> Value:
        kinds = {"cell": 5, "index": 3, "mixed": 5, "two cells": 2, "scalar": 1, "quotient": 0.3}
        match self._ask("value", kinds | {"bits": 0.7}):
            case "bits":
                name = self._random.choice(("shl", "lshr", "urem", "and", "smin", "umax"))
                operand = self._random.choice((self._cell(names), self._index(names)))
                return Op(name, operand, number(self._random.randint(1, 7)))
            case "cell":
                return self._cell(names)
            case "mixed":
                return Op("add", Op("mul", self._cell(names), number(3)), self._index(names))
            case "two cells":
                name = self._random.choice(("add", "sub", "mul", "xor"))
                return Op(name, self._cell(names), self._cell(names))
            case "scalar":
                return Op("add", Scalar(self._random.choice("sst")), self._cell(names))
            case "quotient":
                return Op("sdiv", self._cell(names), self._random.choice((atom("m"), number(3))))
        return self._index(names)

    def _index(self, names: str) -> Index:
        """A value that tells iterations apart."""
        if self._is_flat and names[1:]:
            return self._flat(names)
        if self._extra and self._random.random() < 0.4:
            return atom(self._random.choice(self._extra))
        return sum((atom(name) * 5**at for at, name in enumerate(names)), _ONE)

    def _flat(self, names: str) -> Index:
        row = atom(names[-2]) * self._ends[names[-1]]
        part = self._ask("flat part", {"whole": 8, "row": 1, "column": 1})
        return {"row": row, "column": atom(names[-1])}.get(part, row + atom(names[-1]))

    def _cell(self, names: str) -> Cell:
        """Most accesses to one array are alike, but for their offsets."""
        random, array = self._random, self._random.choice(self._names)
        known = self._patterns.get(array)
        if known is None or self._whether("accesses are unlike", 0.2):
            fresh = self._pattern(names, len(known) if known else None)
            self._patterns.setdefault(array, fresh)
            known = fresh
        hidden = {name: Index() for name in "ijk" if name not in names}
        offsets = (random.choice((1, 1, 2)) * (random.random() < self._spread) for _ in known)
        indices = (i.at(hidden) + offset for i, offset in zip(known, offsets, strict=True))
        is_other = self._is_mixed and random.random() < 0.5
        return Cell(array, tuple(indices), random.choice((8, 16, 64)) if is_other else None)

    def _pattern(self, names: str, rank: int | None) -> list[Index]:
        if self._is_flat and names[1:]:
            return [*[Index()] * ((rank or 1) - 1), self._flat(names)]
        rank = rank or (self._depth if self._whether("full rank", 0.7) else max(self._depth - 1, 1))
        order = self._random.sample(names, len(names))
        return [self._subscript(order[at : at + 1], names) for at in range(rank)]

    def _subscript(self, own: Sequence[str], names: str) -> Index:
        random = self._random
        if not own:
            return Index()
        kinds = {"plain": 14, "scaled": 2, "sum": 2, "fixed": 1.5, "reversed": 1, "shifted": 0.7}
        counter, other = atom(own[0]), atom(random.choice(names.replace(own[0], "") or names))
        match self._ask(
            "subscript", kinds | {"second counter": 0.7, "far": 0.7, "difference": 0.5}
        ):
            case "scaled":
                return counter * random.choice((2, 2, 3))
            case "sum":
                return counter * random.choice((1, 1, 2)) + other
            case "difference":
                return counter - other + 8
            case "fixed":
                return Index()
            case "reversed":
                return number(self._ends[own[0]].number or 12) - counter
            case "shifted":
                return counter + atom("m")
            case "second counter" if self._extra:
                return atom(random.choice(self._extra))
            case "far":
                top = 1 << min(self._frame.bits, BITS[self._frame.counter], 60) - 1
                return random.choice((counter + top - 3, counter * (top // 2), counter - 2))
        return counter


_ONE = number(1)


def _with_innermost(body: Body, statement: Statement) -> Body:
    """With the statement at the start of the loop in which the body ends."""
    *rest, last = body
    if isinstance(last, If):
        return *rest, replace(last, body=_with_innermost(last.body, statement))
    if isinstance(last, Loop):
        return *rest, replace(last, body=(statement, *last.body))
    return body
