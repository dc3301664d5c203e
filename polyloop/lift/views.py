"""One block of memory that is reached as several types, as `(char *)a` and `a` reach it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import islpy as isl

from polyloop.lift.aliasing import Root
from polyloop.nest import sets
from polyloop.nest.model import Array
from polyloop.tree.closure import closure
from polyloop.tree.expr import AddressOf, Cast, Expr, Index, Member, Var, is_load, operands
from polyloop.tree.stmt import Assign, Block, Opaque, statements
from polyloop.tree.types import ArrayOf, Pointer, pointee


def _start(root: Root) -> tuple[Expr, bool]:
    """The variable, or with True the pointer, at whose first byte the root begins."""
    start = root.expr
    while isinstance(start, Cast) and isinstance(start.operand.type, Pointer | ArrayOf):
        start = start.operand
    if isinstance(start, AddressOf):
        return start.place, False
    return start, root.indirect and not isinstance(start.type, ArrayOf)


def begin_together(first: Root, second: Root) -> bool:
    """Whether two roots have one address, so that no promise or test can keep them apart."""
    return first is not second and _start(first) == _start(second)


def common_cells(first: Array, second: Array) -> isl.Map | None:
    """For plain vectors with one address: from each cell of one to those that share a byte."""
    for array in (first, second):
        root, is_vector = array.root, len(array.strides) == 1 and array.private is None
        if not (is_vector and root and _is_address(root) and pointee(root.type) == array.element):
            return None
    a, b = (array.strides[0].bytes for array in (first, second))
    shared = isl.Map(f"{{ [i] -> [j] : {a}i < {b}j + {b} and {b}j < {a}i + {a} }}")
    return shared.set_tuple_name(sets.IN, first.name).set_tuple_name(sets.OUT, second.name)


class Lineage:
    """What the pointers of one function may have been computed from, anywhere in it."""

    def __init__(self, body: Block) -> None:
        self._values: dict[Expr, list[Expr]] = defaultdict(list)
        for stmt in statements(body):
            if isinstance(stmt, Assign):
                self._values[stmt.target].append(stmt.value)
            elif isinstance(stmt, Opaque):
                for symbol in stmt.assigns:
                    self._values[Var(symbol)] += map(Var, stmt.mentions)

    def may_be_views(self, first: Root, second: Root) -> bool:
        """Whether they may come from one pointer or variable, which is used as two types."""
        kinds = (
            pointee(r.expr.type) if _is_address(r.expr) else r.expr.type for r in (first, second)
        )
        if len(set(kinds)) == 1 and not any(isinstance(r.expr, Cast) for r in (first, second)):
            return False
        return not self._sources(first).isdisjoint(self._sources(second))

    def _sources(self, root: Root) -> set[Expr]:
        if not root.indirect:
            return {root.expr}
        values = closure(
            [root.expr], lambda e: (v for leaf, _ in _leaves(e) for v in self._values.get(leaf, ()))
        )
        return {source for value in values for source, is_memory in _leaves(value) if is_memory}


def _is_address(expr: Expr) -> bool:
    return isinstance(expr.type, Pointer | ArrayOf)


def _leaves(value: Expr, is_addressed: bool = False) -> Iterator[tuple[Expr, bool]]:
    """The variables and cells that it is computed from, each with whether it stands for memory."""
    if isinstance(value, Var) or (is_load(value) and not is_addressed):
        yield value, is_addressed or _is_address(value)
    elif isinstance(value, Index | Member):
        yield from _leaves(value.base, not isinstance(value.base.type, Pointer))
    else:
        for part in operands(value):
            yield from _leaves(part, isinstance(value, AddressOf))
