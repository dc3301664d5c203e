"""Which roots may overlap, and which of those the run-time guard can tell apart."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import combinations

import islpy as isl

from polyloop.nest.arrays import is_open_ended
from polyloop.nest.model import Array, Region
from polyloop.nest.places import Path
from polyloop.tree.expr import Expr, Symbol, Var
from polyloop.tree.types import ArrayOf, Pointer


@dataclass(eq=False)
class Root:
    """All that the nest does through one root. `cells` holds the outermost subscripts in use."""

    expr: Expr
    indirect: bool
    arrays: list[Array] = field(default_factory=list)
    written: bool = False
    cells: isl.Set | None = None
    measurable: bool = True

    def add(self, path: Path, array: Array, write: bool, cells: Callable[[], isl.Set]) -> None:
        self.written |= write
        if array not in self.arrays:
            self.arrays.append(array)
        # Fields share their outermost subscript only if none of them splits it into several.
        self.measurable &= len(self.arrays) == 1 or not any(a.split for a in self.arrays)
        self.measurable &= not any(is_open_ended(s.row) for s in path.subscripts)
        self.measurable &= not any(isinstance(s.row.type, Pointer) for s in path.subscripts[1:])
        if not self._is_sized():
            self.cells = cells() if self.cells is None else self.cells | cells()

    def _is_sized(self) -> bool:
        kind = self.expr.type
        return not self.indirect and not (isinstance(kind, ArrayOf) and kind.extent is None)

    def region(self, holds: isl.Set) -> Region | None:
        """None if no bounds on the addresses can be computed before the nest runs."""
        cells = None if self.cells is None else self.cells.intersect_params(holds).coalesce()
        if not self.measurable or (cells is not None and not cells.is_bounded()):
            return None
        return Region(self.expr, self.arrays[0], cells)


@dataclass(frozen=True)
class Provenance:
    """What the language promises about roots.

    `is_steady`: a variable is never assigned in the function. `rows_bind`: no subscript leaves
    the row or the field that it indexes.
    """

    escaping: frozenset[Symbol]
    is_steady: Callable[[Symbol], bool]
    rows_bind: bool

    def _argument(self, root: Root) -> Symbol | None:
        """The pointer parameter that the root is, if that still holds what the caller passed."""
        symbol = root.expr.symbol if isinstance(root.expr, Var) and root.indirect else None
        return (
            symbol if symbol and symbol.storage == "parameter" and self.is_steady(symbol) else None
        )

    def _cannot_reach(self, pointer: Root, other: Root) -> bool:
        argument = self._argument(pointer)
        if other.indirect:
            return bool(argument and argument.restrict and self._argument(other))
        assert isinstance(other.expr, Var)
        symbol = other.expr.symbol
        automatic = symbol.storage in ("parameter", "local", "temporary")
        unreachable = automatic and symbol not in self.escaping and not other.arrays[0].strides
        constant = symbol.const and not isinstance(symbol.type, Pointer)
        return unreachable or constant or bool(argument and (argument.restrict or automatic))

    def overlapping(self, roots: list[Root]) -> Iterator[tuple[Root, Root]]:
        """The pairs that may overlap and of which one is written."""
        for first, second in combinations(roots, 2):
            if (first.written or second.written) and (first.indirect or second.indirect):
                orders = (first, second), (second, first)
                if not any(a.indirect and self._cannot_reach(a, b) for a, b in orders):
                    yield first, second
