"""Closed forms of scalar variables: expressions in the counters and the parameters."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import islpy as isl

from polyloop.nest import sets
from polyloop.nest.model import Affine
from polyloop.tree.expr import Expr, Select, Symbol, rewrite


@dataclass(frozen=True, eq=False)
class Piece:
    where: isl.Set
    value: Expr


Value = tuple[Piece, ...] | None
"""Disjoint pieces, or None for a value that depends on data.

Outside its pieces a variable is unchanged since the top of the innermost loop that assigns it,
or else since before the nest.
"""

Values = Mapping[Symbol, Value]

_MOST_PIECES = 12


def everywhere(value: Expr) -> Value:
    return (Piece(sets.EVERYWHERE, value),)


def covered(pieces: Iterable[Piece]) -> isl.Set:
    return sets.union(piece.where for piece in pieces)


def restricted(value: Value, where: isl.Set) -> Value:
    if value is None:
        return None
    parts = (Piece(sets.coalesced(piece.where & where), piece.value) for piece in value)
    return tuple(piece for piece in parts if not piece.where.is_empty())


def joined(*values: Value) -> Value:
    """One value from values with disjoint pieces."""
    if any(value is None for value in values):
        return None
    pieces = tuple(piece for value in values for piece in value or ())
    return pieces if len(pieces) <= _MOST_PIECES else None


def over(value: Value, earlier: Value, where: isl.Set) -> Value:
    """Within `where`: `value` on its pieces, and `earlier` elsewhere."""
    if value is None or (rest := where - covered(value)).is_empty():
        return value
    return joined(value, restricted(earlier, rest))


def merged(paths: Sequence[tuple[isl.Set, Values]]) -> dict[Symbol, Value]:
    """The values where paths with disjoint conditions meet."""
    paths = [path for path in paths if not path[0].is_empty()] or paths[:1]
    result = {}
    for symbol in dict.fromkeys(symbol for _, values in paths for symbol in values):
        found = [values.get(symbol, ()) for _, values in paths]
        if all(value is found[0] for value in found):
            result[symbol] = found[0]
        elif any(value is None for value in found):
            result[symbol] = None
        else:
            parts = zip(found, paths, strict=True)
            result[symbol] = joined(*(restricted(value, where) for value, (where, _) in parts))
    return result


def at_iteration(value: Value, key: str, iteration: isl.PwAff) -> Value:
    """The value with `iteration` in place of a counter, where that is defined."""

    def rule(part: Expr) -> Expr | None:
        if isinstance(part, Affine):
            return replace(part, value=sets.value_at(part.value, key, iteration))
        return None

    if value is None:
        return None
    places = ((sets.coalesced(sets.set_at(piece.where, key, iteration)), piece) for piece in value)
    return tuple(Piece(at, rewrite(piece.value, rule)) for at, piece in places if not at.is_empty())


def as_expression(pieces: tuple[Piece, ...]) -> Expr:
    """One expression that is right on every piece."""
    result = pieces[-1].value
    for piece in reversed(pieces[:-1]):
        result = Select(sets.indicator(piece.where), piece.value, result, result.type)
    return result
