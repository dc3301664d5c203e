"""What a caller of a function must supply and can observe."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from polyloop.tree.expr import Symbol
from polyloop.tree.types import Type


@dataclass(frozen=True)
class Signature:
    """`globals` and `callees` include those of the functions that this one reaches.

    `depth` bounds how deep its loops nest, through calls too. `restricted` holds the names
    declared `restrict`, and `promises` says that a local or a callee's parameter is among them.
    `constants` are the globals that cannot be set.
    """

    name: str
    parameters: tuple[Symbol, ...]
    result: Type
    globals: tuple[Symbol, ...]
    callees: frozenset[str]
    depth: int
    restricted: frozenset[str]
    promises: bool
    constants: tuple[Symbol, ...]


def shared_globals(signatures: Iterable[Signature]) -> list[str]:
    """The order in which a driver lists the variables of these functions."""
    return list(dict.fromkeys(symbol.name for s in signatures for symbol in s.globals))
