"""Which roots may overlap, and which of those the run-time guard can tell apart."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from math import prod

import islpy as isl

from polyloop.lift.affine import Context
from polyloop.lift.arrays import Subscripts, is_open_ended, touched
from polyloop.lift.delinearize import Expansion, multipliers
from polyloop.lift.places import Path
from polyloop.lift.surroundings import Surroundings
from polyloop.nest import sets
from polyloop.nest.model import Array, Region
from polyloop.tree.expr import AddressOf, Cast, Expr, Symbol, Var
from polyloop.tree.types import ArrayOf, Complex, Float, Int, Pointer, Type, pointee


@dataclass(eq=False)
class Root:
    """All that the nest does through one variable or pointer, or one table of row pointers.

    `cells` holds the subscripts in use, up to the first that stays within one block of memory.
    For a table, `expr` is its first pointer, and `loaded` holds those that the nest surely reads.
    """

    expr: Expr
    indirect: bool
    arrays: list[Array] = field(default_factory=list)
    written: set[Array] = field(default_factory=set)
    cells: list[isl.Set] = field(default_factory=list)
    loaded: list[isl.Set] = field(default_factory=list)
    measurable: bool = True
    scatters: bool = False
    """Whether only a scan of a table can bound its stores."""
    is_relied_on: bool = False
    """Whether the model takes a value in it to stay the same."""
    polynomials: list[Expansion | None] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return self.arrays[0].rows

    @property
    def pointer(self) -> Symbol | None:
        return self.expr.symbol if isinstance(self.expr, Var) and self.indirect else None

    def add(
        self, path: Path, array: Array, write: bool, site: Context, subscripts: Subscripts
    ) -> None:
        if array not in self.arrays:
            self.arrays.append(array)
        if write:
            self.written.add(array)
        # Fields share their outermost subscript only if none of them splits it into several.
        alone = len(self.arrays) == 1 and not array.rows
        self.measurable &= alone or not any(a.split for a in self.arrays)
        self.measurable &= not any(is_open_ended(s.row) for s in path.subscripts)
        # `sizeof` may have to evaluate the pointer to a row of rows.
        self.measurable &= not (array.rows and isinstance(pointee(self.expr.type), ArrayOf))
        if array.flat:
            index = subscripts[len(array.flat)]
            subscripts = (index and sets.floor_divided(index, prod(array.flat)), *subscripts[1:])
            self.measurable &= not array.rows
        if self.measurable and not self._is_sized():
            self.cells.append(touched(site, subscripts[: array.rows + 1]))

    def _is_sized(self) -> bool:
        kind = self.expr.type
        return not self.indirect and not (isinstance(kind, ArrayOf) and kind.extent is None)

    def region(self, holds: isl.Set) -> Region | None:
        """None if no bounds on the addresses can be computed before the nest runs."""
        if not self.measurable:
            return None
        cells = sets.joined(c.intersect_params(holds) for c in self.cells) if self.cells else None
        if cells is not None and not cells.is_bounded():
            return self._by_products(holds)
        if cells is not None and self.rows:
            rows = cells.project_out(sets.SET, self.rows, 1)
            if not (self.loaded and rows.is_subset(sets.joined(self.loaded))):
                return None
        return Region(self.expr, self.arrays[0], cells, bool(self.written))

    def _by_products(self, holds: isl.Set) -> Region | None:
        known = [replace(p, where=p.where.intersect_params(holds)) for p in self.polynomials if p]
        found = multipliers(known) if len(known) == len(self.polynomials) else None
        if found is None or not found[1].is_bounded():
            return None
        products, cells, small = found
        return Region(self.expr, self.arrays[0], cells, bool(self.written), products, small)


@dataclass(frozen=True)
class Provenance:
    """What the language, and the function's own code, tell about roots."""

    around: Surroundings

    def may_alias(self, first: Type, second: Type) -> bool:
        """Whether one object can be reached as both. A character may be a byte of any."""
        is_byte = any(isinstance(k, Int) and k.bits == 8 for k in (first, second))
        if is_byte or not self.around.function.rules.typed:
            return True
        first, second = (
            Float(k.size * 4, "") if isinstance(k, Complex) else k for k in (first, second)
        )
        if isinstance(first, Int | Float) and isinstance(second, Int | Float):
            return type(first) is type(second) and first.bits == second.bits
        return not (isinstance(first, Int | Float) or isinstance(second, Int | Float))

    def may_be_views(self, *pair: Root) -> bool:
        """Whether two may come from one pointer or variable, which is used as two types."""
        kinds = {pointee(r.expr.type) if _is_address(r.expr) else r.expr.type for r in pair}
        is_cast = any(isinstance(root.expr, Cast) for root in pair)
        if pair[0] is pair[1] or (len(kinds) == 1 and not is_cast):
            return False
        first, second = (self.around.lineage.of(r.expr) if r.indirect else {r.expr} for r in pair)
        return not first.isdisjoint(second)

    def _argument(self, root: Root) -> Symbol | None:
        """The pointer parameter that the root is, if that still holds what the caller passed."""
        symbol = root.pointer
        is_passed = symbol and symbol.storage == "parameter" and self.around.is_steady(symbol)
        return symbol if is_passed else None

    def _is_fresh(self, root: Root) -> bool:
        """Whether it points to memory that the function itself allocated."""
        symbol, around = root.pointer, self.around
        return bool(symbol and symbol in around.function.fresh and symbol.name not in around.hidden)

    def _cannot_reach(self, pointer: Root, other: Root) -> bool:
        argument = self._argument(pointer)
        if self._is_fresh(pointer) and (
            not other.indirect or self._is_fresh(other) or self._argument(other)
        ):
            return True
        if other.indirect:
            return bool(argument and argument.restrict and self._argument(other))
        assert isinstance(other.expr, Var)
        symbol = other.expr.symbol
        automatic = symbol.storage in ("parameter", "local", "temporary")
        unreachable = not self.around.is_reachable(symbol) and not other.arrays[0].strides
        constant = symbol.const and not isinstance(symbol.type, Pointer)
        unreachable |= other.arrays[0].private is not None
        return unreachable or constant or bool(argument and (argument.restrict or automatic))

    def overlapping(self, roots: list[Root]) -> Iterator[tuple[Root, Root]]:
        """The pairs that may overlap and of which one is written. Rows may overlap each other."""
        yield from ((root, root) for root in roots if root.rows and root.written)
        for first, second in combinations(roots, 2):
            if (first.written or second.written) and (first.indirect or second.indirect):
                orders = (first, second), (second, first)
                if not any(a.indirect and self._cannot_reach(a, b) for a, b in orders):
                    yield first, second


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


def _is_address(expr: Expr) -> bool:
    return isinstance(expr.type, Pointer | ArrayOf)
