"""The values of variables that hold data, where one assignment surely reaches a statement."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import takewhile

from polyloop.lift.execute import Draft
from polyloop.tree.expr import Expr, Symbol, Var, substitute
from polyloop.tree.formula import is_small
from polyloop.tree.stmt import Assign, assigned, mentioned


def definitions(
    drafts: Sequence[Draft], is_steady: Callable[[Symbol, Expr], bool]
) -> dict[Draft, dict[Symbol, Expr]]:
    """For each statement, the closed forms of the variables that it only reads.

        r = owner[t]; for c: A[r][c] = 0   ->   r is owner[t] in A[r][c] = 0

    `is_steady` tells whether nothing else sets the variable, and the form has one value throughout
    an iteration.
    """
    found: dict[Draft, dict[Symbol, Expr]] = {}
    writers: dict[Symbol, list[int]] = {}
    values: dict[Draft, Expr] = {}
    for at, draft in enumerate(drafts):
        for symbol in assigned([draft.body]):
            writers.setdefault(symbol, []).append(at)
    for at, draft in enumerate(drafts):
        found[draft] = {}
        for symbol in mentioned([draft.body]):
            own = writers.get(symbol, [])
            last = next((drafts[k] for k in reversed(own) if k < at), None)
            later = [drafts[k] for k in own if k >= at]
            if last and last in values and at not in own and _reaches(last, draft, later):
                found[draft][symbol] = values[last]
        match draft.body:
            case Assign(Var(symbol), value) if not draft.guards:
                closed = substitute(value, draft.forms | found[draft])
                values |= {draft: closed} if is_small(closed) and is_steady(symbol, closed) else {}
    return found


def _reaches(writer: Draft, reader: Draft, later: list[Draft]) -> bool:
    """A later assignment intervenes if a loop around it and the reader leaves the writer out."""
    depth = len(writer.counters)
    return (
        _shared(writer, reader) == depth
        and all(_shared(other, reader) <= depth for other in later)
        and reader.where.is_subset(writer.where)
    )


def _shared(first: Draft, second: Draft) -> int:
    pairs = zip(first.counters, second.counters, strict=False)
    return len(list(takewhile(lambda pair: pair[0] is pair[1], pairs)))
