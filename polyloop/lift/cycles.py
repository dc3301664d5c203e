"""Closed forms that a constant step does not give: values that take turns, and run-time steps."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import islpy as isl

from polyloop.lift.affine import Context, Converter, NotAffine, Note
from polyloop.lift.induction import Increment, recurrent
from polyloop.lift.values import Piece, Value
from polyloop.lift.variables import Variables
from polyloop.nest import sets
from polyloop.nest.model import Affine
from polyloop.tree.closure import closure
from polyloop.tree.expr import (
    Binary,
    Const,
    Expr,
    Select,
    Symbol,
    Unary,
    Var,
    converted,
    is_load,
    substitute,
    symbols,
    walk,
)
from polyloop.tree.stmt import Block, If, Jump, Loop, assigned
from polyloop.tree.types import INT, LONG, ULONG, Int

LONGEST_PERIOD = 4


def periodic(
    loop: Loop, wanted: set[Symbol], count: isl.PwAff, variables: Variables, site: Context
) -> dict[Symbol, Value]:
    """The values at the top of an iteration of those that soon come round, as in a swap."""
    rules, found = recurrent(loop) if wanted else {}, dict[Symbol, Value]()
    converter = variables.converter

    def turns(symbol: Symbol) -> Value:
        group = closure([symbol], lambda member: rules.keys() & symbols(rules[member]))
        if not group <= wanted or any(is_load(part) for s in group for part in walk(rules[s])):
            raise NotAffine
        named = [s for member in group for s in symbols(rules[member])]
        states = [
            dict[Symbol, Expr]({s: Var(s) for s in named})
            | variables.closed_forms(named, site.where)
        ]
        if not all(converter.is_invariant(value, counters=True) for value in states[0].values()):
            raise NotAffine
        while len(states) <= LONGEST_PERIOD:
            state = states[-1] | {s: substitute(rules[s], states[-1]) for s in group}
            if all(_are_same(state[s], states[0][s], converter, site) for s in group):
                for value in states[0].values():
                    converter.use(value, site)
                phase = count.mod_val(sets.val(len(states)))
                return tuple(
                    Piece(sets.between(phase, at, at), own[symbol]) for at, own in enumerate(states)
                )
            states.append(state)
        raise NotAffine

    for symbol in (s for s in rules if s in wanted):
        if value := converter.attempt(partial(turns, symbol)):
            found[symbol] = value
    return found


def _are_same(first: Expr, second: Expr, converter: Converter, site: Context) -> bool:
    if first == second or not isinstance(first.type, Int):
        return first == second
    return site.where.is_subset(converter.value(first, site).eq_set(converter.value(second, site)))


def with_counted_test(
    loop: Loop,
    steps: dict[Symbol, Increment],
    count: isl.PwAff,
    variables: Variables,
    site: Context,
) -> Block:
    """The body. A test such as that of `i < n; i += step` becomes one on the number of trips.

    That number is a parameter, which holds if the step goes towards the bound and cannot wrap.
    """
    match loop.body:
        case (
            If(
                Unary("!", Binary("<" | "<=" | ">" | ">=" as op, Var(symbol), bound)), (Jump(),), ()
            ) as test,
            *rest,
        ):
            kind, step = symbol.type, steps.get(symbol)
        case _:
            return loop.body
    converter, is_steady = variables.converter, set(assigned(loop.body)).isdisjoint(symbols(bound))
    if (
        not (step and is_steady and isinstance(kind, Int))
        or loop.origin in converter.choices.modular
    ):
        return loop.body
    start, amount = variables.current(symbol, site.where), variables.amount(step, site)
    if start is None or amount is None or (step.wraps and op[0] == ">"):
        return loop.body
    bound = variables.closed(bound, site.where)
    stride = amount if op[0] == "<" else Unary("-", amount, LONG, True)
    trips = _trips(op, start, bound, stride)

    def counted() -> isl.PwAff:
        if not converter.is_invariant(trips):
            raise NotAffine
        size = converter.value(stride, site, 64)
        converter.notes.append(Note("endless", site.where - size.pos_set(), loop.origin))
        if step.wraps:
            last = converter.value(bound, site).add(size)
            converter.notes.append(
                Note("wrap", site.where - sets.between(last, kind.low, kind.high), loop.origin)
            )
        return converter.parameter(trips, site, f"{symbol.name}_trips")

    if (total := converter.attempt(counted)) is None:
        return loop.body
    return replace(
        test, condition=Binary(">=", Affine(count, ULONG), Affine(total, ULONG), INT)
    ), *rest


def _trips(op: str, start: Expr, bound: Expr, stride: Expr) -> Expr:
    """In unsigned arithmetic, so that it cannot overflow."""
    one, (first, last, size) = (
        Const(1, ULONG),
        (converted(e, ULONG) for e in (start, bound, stride)),
    )
    way = Binary("-", *((last, first) if op[0] == "<" else (first, last)), ULONG, True)
    way = way if "=" in op else Binary("-", way, one, ULONG, True)
    runs = Binary(
        "&&", Binary(op, start, bound, INT), Binary(">", stride, Const(0, LONG), INT), INT
    )
    return Select(
        runs, Binary("+", Binary("/", way, size, ULONG), one, ULONG, True), Const(0, ULONG), ULONG
    )
