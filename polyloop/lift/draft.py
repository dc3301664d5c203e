"""What symbolic execution records of a statement."""

from __future__ import annotations

from dataclasses import dataclass

import islpy as isl

from polyloop.nest.model import Counter
from polyloop.tree.expr import Expr, Symbol
from polyloop.tree.stmt import Stmt


@dataclass(eq=False)
class Draft:
    """A statement before its accesses are known. `forms` holds its variables' closed forms."""

    where: isl.Set
    counters: tuple[Counter, ...]
    body: Stmt
    guards: tuple[Expr, ...]
    forms: dict[Symbol, Expr]
