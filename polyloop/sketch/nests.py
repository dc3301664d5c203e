"""A small function with loops, as data.

Names need no declaration, and a variable is 0 until it is set. `n` and `m` are arguments, and
capitals are arrays. Counters have the type of `Sketch.counter`, and scalars that of the elements.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, Literal, TypeVar

from polyloop.tree.polynomial import Polynomial, atom

_T = TypeVar("_T")
Index = Polynomial[str]
"""A polynomial in the counters and the arguments."""

SIZES = ("n", "m")
BITS = {"char": 8, "short": 16, "int": 32, "long": 64, "float": 32, "double": 64}
REALS = ("float", "double")


@dataclass(frozen=True)
class Cell:
    """With `bits`, an integer of that width at the element's address."""

    array: str
    indices: tuple[Index, ...]
    bits: int | None = None


@dataclass(frozen=True)
class Scalar:
    name: str


@dataclass(frozen=True)
class Op:
    """`name` is LLVM's for an instruction or intrinsic of two integers."""

    name: str
    left: Value
    right: Value


@dataclass(frozen=True)
class Choice:
    test: Test
    then: Value
    otherwise: Value


@dataclass(frozen=True)
class Compare:
    """`predicate` is that of `icmp`."""

    predicate: str
    left: Value
    right: Value


@dataclass(frozen=True)
class Both:
    """Both tests are evaluated."""

    name: Literal["and", "or"]
    left: Test
    right: Test


Value = Polynomial[str] | Cell | Scalar | Op | Choice
Test = Compare | Both


@dataclass(frozen=True)
class Assign:
    """A name as `target` is a counter. With an `op`, the target is its first operand."""

    target: Cell | Scalar | str
    value: Value
    op: str = ""


@dataclass(frozen=True)
class Fill:
    """`memset`."""

    start: Cell
    value: Value
    bytes: int


@dataclass(frozen=True)
class Call:
    """Of a function that is not defined, and may read all that it can reach."""

    value: Value


@dataclass(frozen=True)
class If:
    test: Test
    body: Body


@dataclass(frozen=True)
class Leave:
    """If the test holds, runs the `body` and leaves so many loops."""

    test: Test
    levels: int = 1
    body: Body = ()


@dataclass(frozen=True)
class Loop:
    """It goes on while its `test` holds, and `form` says where that stands.

    `top` is as in C. `bottom` runs the body once untested, `guarded` tests before that too, and
    `late` tests the counter as it was before the step. The counter stays below `reach` wherever
    the arguments are as they are meant to be.
    """

    counter: str
    start: Index
    test: Test
    body: Body
    step: Index = Index((), 1)  # noqa: RUF009
    form: Literal["bottom", "guarded", "top", "late"] = "bottom"
    reach: int = 12


Statement = Assign | Fill | Call | If | Leave | Loop
Body = tuple[Statement, ...]


@dataclass(frozen=True)
class Sketch:
    """In C and MLIR, every extent is the least multiple of `padding` that holds the subscripts.

    In IR, a row has `row` elements, or `m` if that is zero. Subscripts are cut to `bits`, and then
    extended. The arithmetic of counters `wraps`, or else has `nsw`; that of data wraps unless it is
    `strict`. `arrays` are arguments with `noalias` (unless a call is to see them), arguments that
    may overlap, or globals.
    """

    body: Body
    result: Value | None = None
    element: str = "int"
    counter: str = "long"
    padding: int = 1
    row: int = 16
    bits: int = 64
    wraps: bool = False
    strict: bool = False
    extension: str = "sext"
    arrays: Literal["noalias", "overlapping", "global"] = "noalias"


def number(value: int) -> Index:
    return Index((), value)


def below(counter: str, bound: Index) -> Compare:
    return Compare("slt", atom(counter), bound)


def parts(node: object) -> Iterator[Any]:
    """The node and all that is in it, each before its own parts."""
    yield node
    if isinstance(node, tuple):
        for item in node:
            yield from parts(item)
    elif hasattr(node, "__dataclass_fields__") and not isinstance(node, Polynomial):
        for own in vars(node).values():
            if not isinstance(own, str | int | None):
                yield from parts(own)


def every(kind: type[_T], node: object) -> list[_T]:
    return [part for part in parts(node) if isinstance(part, kind)]


def mapped(node: _T, change: Callable[[Any], Any]) -> _T:
    """With every part changed, from the inside out."""
    new: Any = node
    if isinstance(new, tuple):
        new = tuple(mapped(item, change) for item in new)
    elif hasattr(new, "__dataclass_fields__") and not isinstance(new, Polynomial):
        new = replace(new, **{f.name: mapped(getattr(new, f.name), change) for f in fields(new)})
    found: _T = change(new)
    return found


def renamed(node: _T, names: Mapping[str, str]) -> _T:
    """With new names for some counters, scalars and arrays."""
    counters = {old: atom(new) for old, new in names.items()}

    def change(part: Any) -> Any:
        if isinstance(part, Polynomial):
            return part.at(counters)
        return names.get(part, part) if isinstance(part, str) else part

    return mapped(node, change)


def counters(node: object) -> set[str]:
    """Those that it reads, with the arguments."""
    return {name for index in every(Polynomial, node) for name in index.atoms}


def assigned(node: object) -> list[str]:
    """The counters and scalars that it sets."""
    targets = [own.target for own in every(Assign, node) if not isinstance(own.target, Cell)]
    names = (target if isinstance(target, str) else target.name for target in targets)
    return list(dict.fromkeys([*(loop.counter for loop in every(Loop, node)), *names]))


def arrays(sketch: Sketch) -> list[str]:
    return sorted({cell.array for cell in every(Cell, sketch)})


def extents(sketch: Sketch) -> dict[str, list[int]] | None:
    """Of each array, if every loop counts up from a start that is not negative to a bound, and no
    subscript can be negative. Arguments are taken to keep each counter below its `reach`."""
    found: dict[str, list[int]] = {}

    def span(index: Index, spans: Mapping[str, range]) -> range:
        low = high = index.constant
        for (name, *others), factor in index.terms:
            if others or name not in spans:
                raise LookupError
            ends = factor * spans[name].start, factor * (spans[name].stop - 1)
            low, high = low + min(ends), high + max(ends)
        return range(low, high + 1)

    def values(loop: Loop, spans: Mapping[str, range]) -> range:
        first, ends = span(loop.start, spans).start, []
        for bound in upper_bounds(loop) or ():
            if bound.atoms <= {*SIZES} and bound.atoms:
                ends.append(loop.reach)
            else:
                ends.append(span(bound, spans).stop - (not bound.terms))
        if not ends or first < 0 or (loop.step.number or 0) < 1:
            raise LookupError
        return range(first, max(min(ends), first + 1))

    def visit(node: object, spans: Mapping[str, range]) -> None:
        if isinstance(node, Loop):
            spans = {**spans, node.counter: values(node, spans)}
        if isinstance(node, Loop | If):
            visit(node.test, spans)
            for statement in node.body:
                visit(statement, spans)
            return
        for cell in every(Cell, node):
            own = [(span(index, spans), index.constant) for index in cell.indices]
            if any(reached.start < 0 for reached, _ in own):
                raise LookupError
            tops = (reached.stop - 1 - 2 * min(constant, 0) for reached, constant in own)
            sizes = [(top // sketch.padding + 1) * sketch.padding for top in tops]
            found[cell.array] = list(map(max, sizes, found.get(cell.array, sizes)))

    try:
        for node in (*sketch.body, sketch.result):
            visit(node, {})
    except LookupError:
        return None
    return found


def upper_bounds(loop: Loop) -> list[Index] | None:
    """If its test says just that the counter is below each of these."""
    tests, own = every(Compare, loop.test), atom(loop.counter)
    is_plain = all(test.predicate == "slt" and test.left == own for test in tests)
    bounds = [test.right for test in tests if isinstance(test.right, Polynomial)]
    is_joint = all(both.name == "and" for both in every(Both, loop.test))
    return bounds if is_plain and is_joint and len(bounds) == len(tests) else None
