"""A long run of assignments as one statement, whose temporaries the model never sees.

Dependences are sought between every two statements, so hundreds of them would take minutes. Such a
body seldom needs more than to run its iterations side by side.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from polyloop import limits
from polyloop.lift.execute import Draft
from polyloop.nest.model import Affine
from polyloop.tree.expr import Expr, Symbol, Var, substitute, symbols
from polyloop.tree.stmt import (
    Assign,
    Block,
    Evaluate,
    If,
    Let,
    Stmt,
    impure_calls,
    map_expressions,
    mentioned,
)
from polyloop.tree.types import Float, Int, Type


def with_long_runs_merged(
    drafts: list[Draft], is_stored: Callable[[Symbol], bool], is_seen: Callable[[Symbol], bool]
) -> list[Draft]:
    """A variable `is_seen` if code outside the nest may use it."""
    if len(drafts) <= limits.SEPARATE_STATEMENTS:
        return drafts
    users = Counter(s for d in drafts for s in mentioned((d.body, *map(Evaluate, d.guards))))
    result: list[Draft] = []
    for run in _runs(drafts, is_stored):
        if len(run) <= limits.SEPARATE_STATEMENTS:
            result += run
            continue
        here = Counter(symbol for draft in run for symbol in mentioned((draft.body,)))
        whole = _merged(run)
        own = (s for s in _temporaries(whole.code) if here[s] == users[s] and not is_seen(s))
        result.append(_with_few(whole, set(own)))
    return result


def _runs(drafts: list[Draft], is_stored: Callable[[Symbol], bool]) -> Iterator[list[Draft]]:
    """Neighbours that always run together. A variable that is stored may have no closed form."""

    def is_plain(draft: Draft) -> bool:
        has_more = draft.guards or impure_calls((draft.body,)) or any(map(is_stored, draft.forms))
        return isinstance(draft.body, Assign | If) and not has_more

    run: list[Draft] = []
    for draft in drafts:
        is_next = run and is_plain(run[-1]) and is_plain(draft)
        if run and not (is_next and _run_alike(run[-1], draft)):
            yield run
            run = []
        run.append(draft)
    yield run


def _run_alike(first: Draft, second: Draft) -> bool:
    is_same = first.where is second.where or first.where.is_equal(second.where)
    return first.counters == second.counters and is_same


def _merged(run: list[Draft]) -> Draft:
    """An index variable gets a new name wherever its closed form has changed."""
    forms: dict[Symbol, Expr] = {}
    body: list[Stmt] = []
    for draft in run:
        renamed = {}
        for symbol, form in draft.forms.items():
            if not _is_same(forms.setdefault(symbol, form), form):
                renamed[symbol] = Var(Symbol(symbol.name, symbol.type, stands_for=symbol.name))
                forms[renamed[symbol].symbol] = form
        body += map_expressions((draft.body,), partial(substitute, values=renamed))
    origin = replace(run[0].body.origin, end=run[-1].body.origin.end, text=None)
    return replace(run[0], body=Let((), tuple(body), origin), forms=forms)


def _with_few(draft: Draft, temporaries: set[Symbol]) -> Draft:
    """A temporary that is no longer needed takes the place of a later one.

    Printing a scope takes time with the square of its variables.
    """
    uses = [[s for s in mentioned((stmt,)) if s in temporaries] for stmt in draft.code]
    last = {symbol: at for at, own in enumerate(uses) for symbol in own}
    free: dict[Type, list[Var]] = defaultdict(list)
    places: dict[Symbol, Var] = {}
    for at, own in enumerate(uses):
        for symbol in (s for s in own if s not in places):
            places[symbol] = free[symbol.type].pop() if free[symbol.type] else Var(symbol)
        for symbol in (s for s in own if last[s] == at):
            free[symbol.type].append(places[symbol])
    body = map_expressions(draft.code, partial(substitute, values=places))
    kept = frozenset(place.symbol for place in places.values())
    return replace(draft, body=Let((), body, draft.body.origin), temporaries=kept)


def _is_same(first: Expr, second: Expr) -> bool:
    if isinstance(first, Affine) and isinstance(second, Affine):
        is_alike = (first.type, first.wraps) == (second.type, second.wraps)
        return is_alike and first.value.is_equal(second.value)
    return first == second


def _temporaries(body: Block) -> set[Symbol]:
    """The numbers that it surely assigns to before it names them in any other way."""
    found, seen = set[Symbol](), set[Symbol]()
    for stmt in body:
        match stmt:
            case Assign(Var(symbol, type=Int() | Float()), value):
                seen.update(symbols(value))
                found |= {symbol} - seen
            case _:
                seen.update(mentioned((stmt,)))
    return found
