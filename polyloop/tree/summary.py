"""What a function reads and writes, for its callers."""

from __future__ import annotations

from dataclasses import dataclass

from polyloop.tree.expr import Call, Expr, Symbol
from polyloop.tree.types import LONG

ANY = Call("any", (), LONG, pure=False)
"""A subscript of which nothing is known."""

CELL = Symbol("cell", LONG)
"""A subscript that takes each value for which its effect's condition holds."""


@dataclass(frozen=True)
class Effect:
    place: Expr
    write: bool
    condition: Expr


@dataclass(frozen=True)
class Summary:
    """All that the function in `file` may touch, in terms of its `parameters` and of globals.

    `errors` are those that it may leave in `errno`. If the user has `declared` it, then those are
    the globals that it touches, and its effects depend on the call.
    """

    name: str
    file: str
    parameters: tuple[Symbol, ...]
    effects: tuple[Effect, ...]
    errors: frozenset[str] = frozenset()
    declared: tuple[str, ...] | None = None

    def __str__(self) -> str:
        return f"`{self.name}` in {self.file}"
