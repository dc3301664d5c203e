"""The header of one generated loop: its counter, that counter's type, and its bounds."""

from __future__ import annotations

from dataclasses import dataclass

import islpy as isl

from polyloop.lower.arithmetic import Interval, Scope, TooWide, as_type, fits
from polyloop.nest import sets
from polyloop.nest.model import Band
from polyloop.tree.expr import ONE, Const, Expr, Symbol, Var
from polyloop.tree.stmt import Block, For, Let
from polyloop.tree.types import INT, LONG, ULONG, Int

# No loop that only data ends runs this long.
_FOREVER = 1 << 60


@dataclass(frozen=True)
class Header:
    """`loop` has no body yet. `runs` tests that it starts, and is None if it has no bound."""

    loop: For
    inside: Scope
    runs: Expr | None
    bindings: tuple[tuple[Symbol, Expr], ...]

    def around(self, body: Block) -> Block:
        return (Let(self.bindings, body),) if self.bindings else body


def header(node: isl.AstNode, band: Band, scope: Scope, wide: bool) -> Header:
    """isl's loops count up, so the index of a loop that counts down is its negated counter."""
    sign, step = band.sign, int(node.for_get_inc().int_get_val().to_python())
    start, test = scope.linear(node.for_get_init(), sign), node.for_get_cond()
    starts, stop, last = scope.interval(start), None, sign * _FOREVER
    if sets.kind(test) != "int":
        # Going up, `stop` is just past the last value; going down, it is the last value.
        inclusive = sets.kind(test) == "le"
        stop = scope.linear(test.op_get_arg(1), sign, inclusive if sign > 0 else not inclusive)
        last = scope.interval(stop)[1] - 1 if sign > 0 else scope.interval(stop)[0]
    ends = (*starts, last + sign * step)
    values = min(ends), max(ends)
    kind, source = _counter_type(band, values, wide), band.counter.symbol
    if source and source.storage != "temporary":
        counter = Symbol(source.name, kind, "local")
    else:
        counter = Symbol(_variable_name(band), kind)

    bindings: tuple[tuple[Symbol, Expr], ...] = ()
    if (
        stop is not None
        and band.independent
        and any(not isinstance(atom, Var | Const) for atom in stop.atoms)
    ):
        # gcc ignores a loop's pragma if the loop's test branches.
        end = Symbol(f"{counter.name}_end", (limit := scope.expr(stop)).type)
        bindings, stop = ((end, limit),), scope.atom(Var(end), scope.interval(stop))

    inside, relation = scope.naming({}), "<" if sign > 0 else ">="
    value = inside.atom(Var(counter), values)
    goes_on = ONE if stop is None else inside.compare(relation, value, stop)
    inside.names[node.for_get_iterator().id_get_id().get_name()] = value * sign
    inside.assume((start - value) * sign)
    inside.assume((value - last) * sign)
    if stop is not None:
        inside.assume(value - stop + 1 if sign > 0 else stop - value)
    runs = None if stop is None else scope.compare(relation, start, stop)
    if stop is not None and scope.interval((stop - start) * sign)[0] >= (sign > 0):
        runs = ONE
    loop = For(counter, as_type(scope.expr(start), kind), goes_on, sign * step, ())
    return Header(loop, inside, runs, bindings)


def _counter_type(band: Band, values: Interval, wide: bool) -> Int:
    """The source counter's own type if that holds every value, the one past the end included."""
    source = band.counter.root.symbol
    own = source.type if source and isinstance(source.type, Int) else INT
    for kind in (LONG, ULONG) if wide else (own, INT, LONG):
        if fits(values, kind):
            return kind
    raise TooWide


def _variable_name(band: Band) -> str:
    """A loop without a counter is named after its keyword, or after a block of LLVM IR."""
    name = sets.isl_name(band.counter.name)
    return "turn" if name in ("for", "while", "do") else name
