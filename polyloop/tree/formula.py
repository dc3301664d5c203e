"""Code without loops that computes on integers, as one expression."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice

from polyloop import limits
from polyloop.tree.expr import Call, Expr, Select, Symbol, Var, substitute, walk
from polyloop.tree.stmt import Assign, Block, Declare, If, Jump, Label, parts_in, statements
from polyloop.tree.types import Int

# Each branch may double the size of the result.
_MOST_BRANCHES = 4


def formula_of(body: Block, result: Var, end: Label) -> Expr | None:
    """The value that `result` has when the code jumps to `end`.

        if (v < 0) v = 0; result = v; goto end   ->   v < 0 ? 0 : v

    What the result does not depend on is dropped, so there must be no effect to lose.
    """
    is_plain = all(
        isinstance(part.type, Int) and not (isinstance(part, Call) and not part.meaning)
        for part in parts_in(body)
    )
    if not is_plain or sum(isinstance(s, If) for s in statements(body)) > _MOST_BRANCHES:
        return None

    def value(block: Block, known: Mapping[Symbol, Expr]) -> Expr | None:
        for at, stmt in enumerate(block):
            match stmt:
                case Declare():
                    pass
                case Assign(Var(symbol), new) if is_small(new := substitute(new, known)):
                    known = {**known, symbol: new}
                case If(test, then, otherwise):
                    first, second = (
                        value(arm + block[at + 1 :], known) for arm in (then, otherwise)
                    )
                    return (
                        first
                        and second
                        and Select(substitute(test, known), first, second, result.type)
                    )
                case Jump(target) if target is end:
                    return known.get(result.symbol)
                case _:
                    return None
        return None

    return value(body, {})


def is_small(expr: Expr) -> bool:
    """Putting values in the place of variables can double an expression at each step."""
    return next(islice(walk(expr), limits.EXPRESSION_DEPTH, None), None) is None
