"""A sketch as C."""

from __future__ import annotations

from collections.abc import Iterator

from polyloop.sketch.nests import (
    BITS,
    SIZES,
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
    Test,
    Value,
    arrays,
    counters,
    every,
    extents,
    renamed,
)

_SIGNS = {"add": "+", "sub": "-", "mul": "*", "sdiv": "/", "shl": "<<"}
_SIGNS |= {"and": "&", "or": "|", "xor": "^"}
_RELATIONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}


def to_c(sketch: Sketch, suffix: str = "") -> str:
    """A whole file, of a sketch that has `extents` and only loops and assignments to cells.

    With a `suffix` on the names of the function and the arrays, many fit in one file.
    """
    sketch = renamed(sketch, {array: array + suffix for array in arrays(sketch)})
    if (shapes := extents(sketch)) is None:
        raise ValueError("the subscripts of this sketch have no known bounds")
    declared = (name + "".join(f"[{n}]" for n in shapes[name]) for name in sorted(shapes))
    sizes = ", ".join(f"{sketch.counter} {name}" for name in SIZES if name in counters(sketch))
    lines = [f"{sketch.element} {', '.join(declared)};", f"void f{suffix}({sizes or 'void'}) {{"]
    lines += (f"  {line}" for line in _Printer(f"{sketch.counter} ").lines(sketch.body))
    return "\n".join([*lines, "}", ""])


def outline(sketch: Sketch) -> list[str]:
    """The statements of any sketch, for a reader. `break 2` leaves two loops."""
    result = [f"return {_value(sketch.result)};"] if sketch.result else []
    return [*_Printer("").lines(sketch.body), *result]


def setting(sketch: Sketch) -> list[str]:
    """What only the IR of a sketch tells, and its `outline` does not, as clauses."""
    has_rows = any(cell.indices[1:] for cell in every(Cell, sketch))
    clauses = {
        f"a row has {sketch.row or 'm'} elements": has_rows,
        f"counters have {BITS[sketch.counter]} bits": sketch.counter != "long",
        "counters may wrap": sketch.wraps,
        f"subscripts are cut to {sketch.bits} bits": sketch.bits < BITS[sketch.counter],
        "subscripts are unsigned": sketch.extension == "zext",
        f"elements are `{sketch.element}`": sketch.element != "int",
    }
    return [clause for clause, holds in clauses.items() if holds]


class _Printer:
    def __init__(self, declaration: str) -> None:
        self._declaration = declaration

    def lines(self, body: Body) -> Iterator[str]:
        for statement in body:
            match statement:
                case Assign(target, value, op):
                    name = target if isinstance(target, str) else _value(target)
                    if op and op not in _SIGNS:
                        yield f"{name} = {op}({name}, {_value(value)});"
                    else:
                        yield f"{name} {_SIGNS.get(op, '')}= {_value(value)};"
                case Fill(start, value, size):
                    yield f"memset(&{_value(start)}, {_value(value)}, {size});"
                case Call(value):
                    yield f"observe({_value(value)});"
                case Leave(test, levels, last):
                    text = " ".join([*self.lines(last), f"break {levels};".replace(" 1;", ";")])
                    yield f"if ({_value(test)}) " + (f"{{ {text} }}" if last else text)
                case If(test, inner):
                    yield from self._block(f"if ({_value(test)})", inner)
                case Loop():
                    yield from self._loop(statement)

    def _block(self, head: str, body: Body) -> Iterator[str]:
        braces = len(body) != 1 or (isinstance(body[0], Loop) and not _is_for(body[0]))
        yield head + (" {" if braces else "")
        yield from (f"  {line}" for line in self.lines(body))
        yield from ["}"] if braces else []

    def _loop(self, loop: Loop) -> Iterator[str]:
        name, test = loop.counter, _value(loop.test)
        step = {1: f"{name}++", -1: f"{name}--"}.get(loop.step.number or 0)
        start, step = (
            f"{name} = {index_text(loop.start)}",
            step or f"{name} += {index_text(loop.step)}",
        )
        if _is_for(loop):
            yield from self._block(f"for ({self._declaration}{start}; {test}; {step})", loop.body)
            return
        yield f"{start};"
        yield "do {"
        yield from (f"  {line}" for line in self.lines(loop.body))
        if loop.form == "late":
            yield f"}} while (more = {test}, {step}, more);"
        else:
            yield f"}} while ({step}, {test});"


def _is_for(loop: Loop) -> bool:
    return loop.form in ("top", "guarded") or (loop.form == "bottom" and is_entered(loop))


def is_entered(loop: Loop) -> bool:
    """Whether its test is seen to hold at the start."""
    test = loop.test
    if not (isinstance(test, Compare) and test.predicate[-2:] in ("lt", "le", "gt", "ge", "ne")):
        return False
    sides = [
        side.at({loop.counter: loop.start}).number if isinstance(side, type(loop.start)) else None
        for side in (test.left, test.right)
    ]
    left, right = sides
    if left is None or right is None or min(left, right) < 0:
        return False
    return left != right and test.predicate[-2] in ("ln" if left < right else "gn")


def _value(value: Value | Test) -> str:
    match value:
        case Cell(array, indices, bits):
            text = array + "".join(f"[{index_text(index)}]" for index in indices)
            kind = next((name for name, own in BITS.items() if own == bits), None)
            return f"*({kind} *)&{text}" if kind else text
        case Scalar(name):
            return name
        case Op(name, left, right) if name in _SIGNS:
            is_chain = isinstance(left, Op) and left.name == name
            first = _value(left) if is_chain else _operand(left)
            return f"{first} {_SIGNS[name]} {_operand(right)}"
        case Op(name, left, right):
            return f"{name}({_value(left)}, {_value(right)})"
        case Choice(test, then, otherwise):
            return f"{_value(test)} ? {_operand(then)} : {_operand(otherwise)}"
        case Compare(predicate, left, right):
            sides = (
                _operand(s) if isinstance(s, Op | Choice) else _value(s) for s in (left, right)
            )
            sign = _RELATIONS[predicate[-2:]] + ("u" if predicate[0] == "u" else "")
            return f" {sign} ".join(sides)
        case Both(name, left, right):
            return f"({_value(left)}) {_SIGNS[name]} ({_value(right)})"
    return index_text(value)


def _operand(value: Value) -> str:
    text = _value(value)
    return text if isinstance(value, Cell) or " " not in text else f"({text})"


def index_text(index: Index) -> str:
    text = ""
    for atoms, factor in index.all_terms:
        term = " * ".join([*([str(abs(factor))] if abs(factor) != 1 or not atoms else []), *atoms])
        text += f" {'+' if factor > 0 else '-'} {term}" if text else "-" * (factor < 0) + term
    return text or "0"
