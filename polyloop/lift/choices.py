"""What lifting has learnt that it must treat cautiously.

Lifting starts from the most precise view of a nest. Each finding that contradicts the view is
added here, and lifting starts again. The sets only grow, so this ends.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from polyloop.tree.expr import Expr, Symbol
from polyloop.tree.stmt import Label, Origin


class Unmodelled(Exception):
    """The nest cannot be modelled. `reason` completes "the loop ..."."""

    def __init__(self, reason: str, origin: Origin) -> None:
        super().__init__(reason)
        self.reason, self.origin = reason, origin


@dataclass
class Choices:
    stored: set[Symbol] = field(default_factory=set)
    """Variables that keep their storage and their assignments, as a closed form is not enough."""

    varying: set[Expr] = field(default_factory=set)
    """Expressions that cannot serve as parameters, and variables whose value is never known."""

    flagged: set[Label] = field(default_factory=set)
    """Labels that are reached by a jump that depends on data."""

    modular: set[Origin] = field(default_factory=set)
    """Statements in which integers really wrap, so that assuming otherwise is useless."""

    flat: set[tuple[Origin, Expr]] = field(default_factory=set)
    """Accesses that may leave their row, so that rows of constant length count as one."""

    loose: set[tuple[Origin, Expr]] = field(default_factory=set)
    """Accesses that may leave even that."""

    endless: set[Origin] = field(default_factory=set)
    """Loops that cannot be assumed to end."""

    unbounded: set[Origin] = field(default_factory=set)
    """Loops that cannot be assumed to reach their bounds, so that data must end them."""

    tables: set[tuple[Expr, str]] = field(default_factory=set)
    """Arrays of pointers, by root and pattern, whose targets count as the rows of one array."""

    unscanned: set[tuple[Origin, Expr]] = field(default_factory=set)
    """Loads from tables of subscripts that a store may reach, so that a scan tells nothing."""

    apart: set[int] = field(default_factory=set)
    """Offsets of code that must be a statement of its own, even under a test on data."""

    as_data: set[Origin] = field(default_factory=set)
    """Branches that are left to run time, though their tests may be affine."""

    def count(self) -> int:
        return sum(len(found) for found in vars(self).values())
