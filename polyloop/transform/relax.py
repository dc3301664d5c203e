"""Letting a reduction run in any order."""

from __future__ import annotations

from dataclasses import replace

from polyloop.analysis.dependences import Dependence
from polyloop.analysis.reductions import Reduction, reduction, within_reduction
from polyloop.nest.memo import memo
from polyloop.nest.model import Array, Nest, Statement
from polyloop.tree.expr import Binary, Expr, operands, rewrite, walk
from polyloop.tree.remark import Remark
from polyloop.tree.stmt import map_expressions
from polyloop.tree.types import Int

_NAMES = {"+": "sum", "*": "product", "min": "minimum", "max": "maximum"}


def relax(nest: Nest, dependence: Dependence) -> Nest | None:
    """Drop the dependences among the updates of the reduction that causes this dependence.

    Every other access to the cell keeps its dependences on all updates, so it never sees a
    running value that differs. Signed sums and products are redone in wrapping arithmetic, since
    another order could overflow. None if it is no reduction, or its result would change.
    """
    found = within_reduction(dependence, in_part=True)
    if dependence.relaxed or not found or not (found.is_exact or nest.site.reassociate):
        return None
    array, result = dependence.array, []
    for statement in nest.statements:
        own = reduction(statement)
        if (
            own
            and own.op == found.op
            and any(a.array is array and a.place == own.target for a in statement.accesses)
        ):
            key = "relaxed", array
            if key not in memo(statement):
                memo(statement)[key] = _relaxed(statement, array, own)
            statement = memo(statement)[key]
        result.append(statement)
    name = array.shown
    message = f"the {_NAMES.get(found.op, f'`{found.op}` reduction')} in `{name}` is reordered"
    remarks = (*nest.remarks, Remark("reassociate", "Reordered", message, True))
    return replace(nest, statements=tuple(result), remarks=remarks)


def _relaxed(statement: Statement, array: Array, found: Reduction) -> Statement:
    def wrapping(expr: Expr) -> Expr | None:
        if expr == found.target or found.target not in walk(expr):
            return expr
        if isinstance(expr, Binary) and isinstance(expr.type, Int) and expr.op in ("+", "-", "*"):
            left, right = (rewrite(part, wrapping) for part in operands(expr))
            return replace(expr, left=left, right=right, wraps=True)
        return None

    accesses = tuple(
        replace(a, relaxed=found.op) if a.array is array and a.place == found.target else a
        for a in statement.accesses
    )
    body = map_expressions(statement.body, lambda expr: rewrite(expr, wrapping))
    return replace(statement, accesses=accesses, body=body)
