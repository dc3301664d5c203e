"""`errno` comes out as the source would leave it: with the error of the last call that failed.

If calls can fail in only one way, their order does not matter. Otherwise, unless they keep their
order, each statement that has failed notes when the source would have run it, and the latest wins.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import product

from polyloop.analysis.dependences import precedes
from polyloop.errors import Unknown
from polyloop.lower.overlap import keeps_source_order
from polyloop.nest import schedule, sets
from polyloop.nest.memo import memo
from polyloop.nest.model import Affine, Nest
from polyloop.tree.errors import ERRNO, errors_in
from polyloop.tree.expr import ZERO, Binary, Const, Expr, Symbol, Var
from polyloop.tree.stmt import Assign, Block, If, Let, Stmt, impure_calls
from polyloop.tree.types import INT, LONG

_ADVICE = "pass -fno-math-errno if that does not matter"
REORDERS_CALLS = f"the order of its calls decides what `errno` is afterwards; {_ADVICE}"


def _errors(nest: Nest) -> dict[str, frozenset[str]]:
    """By statement. Each thread has an `errno` of its own, so asking for threads waives it."""
    if any(band.threads for band in schedule.bands(nest.schedule)):
        return {}
    summaries = {summary.name: summary.errors for summary in nest.site.summaries}
    for statement in (s for s in nest.statements if "errors" not in memo(s)):
        calls = (summaries.get(call.name, ()) for call in impure_calls(statement.body))
        memo(statement)["errors"] = errors_in(statement.body).union(*calls)
    return {s.name: own for s in nest.statements if (own := memo(s)["errors"])}


def needs_notes(nest: Nest) -> bool:
    """Whether calls that can fail in different ways run in another order than the source's."""
    errors = _errors(nest)
    if len(frozenset[str]().union(*errors.values())) < 2:
        return False
    failing = [p for p in schedule.placements(nest, nest.whole) if p.statement.name in errors]
    depth = max((len(placement.bands) for placement in failing), default=0)
    times = [(p.statement, schedule.timestamps(p, depth)) for p in failing]
    swapped = (
        precedes(first, second) & early.lex_ge_map(late)
        for (first, early), (second, late) in product(times, repeat=2)
    )
    return not all(pairs.intersect_params(sets.admitted(nest)).is_empty() for pairs in swapped)


def keeping_errno(nest: Nest) -> tuple[Nest, Callable[[Block], Block]]:
    """The nest with the notes that it needs, and what to put around its loops."""
    if not (errors := _errors(nest)) or keeps_source_order(nest):
        return nest, lambda loops: loops
    for call in (c for s in nest.statements for c in impure_calls(s.body) if c.reads_only):
        raise Unknown(f"`{call.name}` may read the `errno` that another call sets; {_ADVICE}")
    if not needs_notes(nest):
        return nest, lambda loops: loops
    if not nest.site.has_errno:
        raise Unknown(REORDERS_CALLS)

    times = _times(nest, list(errors))
    error = Var(Symbol("last_error", INT))
    latest = [Var(Symbol(f"error_time{at}", LONG)) for at in range(len(next(iter(times.values()))))]
    noted = tuple(
        replace(s, body=(*s.body, _note(times[s.name], latest, error))) if s.name in times else s
        for s in nest.statements
    )
    start = (error.symbol, ERRNO), *((time.symbol, Const(LONG.low, LONG)) for time in latest)
    return replace(nest, statements=noted), lambda loops: (
        Let(start, (Assign(ERRNO, ZERO), *loops, Assign(ERRNO, error))),
    )


def _times(nest: Nest, names: list[str]) -> dict[str, list[Expr]]:
    """For each statement, its place in the source's order, but for the parts that all share."""
    times: dict[str, list[Expr]] = {}
    for placement in schedule.placements(nest, schedule.source_order(nest.statements)):
        if (statement := placement.statement).name in names:
            places = [Const(at, LONG) for at in placement.path]
            own = (sets.of_counters(index, statement.counters) for _, index in statement.source)
            pairs = zip(places, own, strict=False)
            times[statement.name] = [
                *(e for at, i in pairs for e in (at, Affine(i, LONG))),
                places[-1],
            ]
    length = max(map(len, times.values()))
    padded = [[*time, *[Const(0, LONG)] * (length - len(time))] for time in times.values()]
    columns = [c for c in zip(*padded, strict=True) if isinstance(c[0], Affine) or len(set(c)) > 1]
    return {name: [column[at] for column in columns] for at, name in enumerate(times)}


def _note(time: list[Expr], latest: list[Var], error: Var) -> Stmt:
    is_later: Expr = Const(1, INT)
    for now, known in reversed(list(zip(time, latest, strict=True))):
        if isinstance(is_later, Const):
            is_later = Binary(">=", now, known, INT)
        else:
            tie = Binary("&&", Binary("==", now, known, INT), is_later, INT)
            is_later = Binary("||", Binary(">", now, known, INT), tie, INT)
    kept = (*map(Assign, latest, time), Assign(error, ERRNO))
    return If(ERRNO, (If(is_later, kept), Assign(ERRNO, ZERO)))
