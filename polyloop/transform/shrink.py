"""Shrinking a temporary array to the rows that are in use at one time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from polyloop.analysis.flow import flow
from polyloop.errors import NoSuchLoop, Unknown
from polyloop.nest.model import Array, Nest
from polyloop.transform import moves
from polyloop.transform.checked import remarked
from polyloop.transform.moves import Arguments, searched
from polyloop.transform.names import Word
from polyloop.tree.expr import ZERO, Call, Var, relocate, substitute, symbols
from polyloop.tree.stmt import all_expressions
from polyloop.tree.types import Float, Int


def temporaries(nest: Nest) -> list[Array]:
    """The arrays that the function keeps for this nest alone."""
    own = (
        a for a in nest.arrays if isinstance(a.root, Var) and a.root.symbol in nest.boundary.scratch
    )
    return [a for a in own if a.private is None and a.strides and not a.rows]


def _candidates(nest: Nest) -> Iterator[Arguments]:
    return ((array.name,) for array in temporaries(nest))


@searched(_candidates, moves.EMITTING, 0.5)
def shrink(nest: Nest, array: Word) -> Nest:
    """Keep a temporary array in a ring of as few rows, or cells, as the schedule needs.

        for i: T[i][j] = ...; ... = T[i - 1][j]   ->   for i: T[i % 2][j] = ...; T[(i - 1) % 2][j]

    The function must have declared or allocated it, and nothing else may use its cells.
    """
    found = next((other for other in nest.arrays if other.name == array), None)
    if found is None:
        raise NoSuchLoop(f"this nest has no array named {array}")
    if found not in temporaries(nest) or not _is_contained(nest, found):
        raise Unknown(f"cannot shrink {array}: its cells may be used outside this nest")
    ring = replace(found, private=(), is_ring=True)
    statements = tuple(
        replace(
            s, accesses=tuple(replace(a, array=ring) if a.array is found else a for a in s.accesses)
        )
        if any(access.array is found for access in s.accesses)
        else s
        for s in nest.statements
    )
    result = replace(nest, statements=statements, changed=True)
    return remarked(result, "shrink", "Shrunk", f"{array} keeps only the rows that are in use")


def _is_contained(nest: Nest, array: Array) -> bool:
    """Whether each read is fed here, and no address of a cell is kept or passed on."""
    assert isinstance(array.root, Var)
    code, reads = [final.value for final in nest.boundary.finals], []
    for statement in nest.statements:
        own = [access for access in statement.accesses if access.array.root == array.root]
        others = {access.place for access in statement.accesses if access not in own}
        for access in own:
            is_known = (
                access.place and not isinstance(access.place, Call) and all(access.subscripts)
            )
            if access.array is not array or access.place in others or not is_known:
                return False
        reads += [access for access in own if not access.write]
        moved = {access.place or ZERO: ZERO for access in own}
        rest = (relocate(expr, moved) for expr in all_expressions(statement.body))
        code += (substitute(expr, statement.bindings) for expr in rest)
    is_named = any(array.root.symbol in symbols(expr) for expr in code)
    return isinstance(array.element, Int | Float) and not (
        is_named or flow(nest, array, reads).unfed
    )
