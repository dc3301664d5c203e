"""Which neighbouring loops IR can replace as one, and the arrays that only they use."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

from polyloop.languages.llvm.emit.regions import region_of
from polyloop.languages.llvm.read.effects import Effects
from polyloop.languages.llvm.read.obstacles import order_of_errors
from polyloop.languages.llvm.text.binding import Foreign, IRProgram
from polyloop.languages.llvm.text.tags import is_typed
from polyloop.tree.expr import (
    Call,
    Cast,
    Expr,
    Symbol,
    Var,
    addresses_in,
    is_load,
    operands,
    symbols,
    walk,
)
from polyloop.tree.join import as_region, with_runs
from polyloop.tree.program import Function
from polyloop.tree.stmt import (
    Assign,
    Block,
    Evaluate,
    If,
    Loop,
    Opaque,
    Scop,
    Stmt,
    all_expressions,
    expressions,
    mentioned,
    statements,
)
from polyloop.tree.types import ArrayOf

_ALLOCATING, _FREEING = ("malloc", "calloc", "_Znam"), ("free", "_ZdaPv")


def with_neighbours_joined(program: IRProgram) -> IRProgram:
    program = replace(program, sites={loop: cache(site) for loop, site in program.sites.items()})
    effects = Effects(program.module)

    def joined(function: Function) -> Function:
        body = with_runs(function.body, partial(_region, program, effects, function))
        runs = [stmt for stmt in statements(body) if isinstance(stmt, Scop)]
        if not runs or any(isinstance(stmt, Opaque) for stmt in statements(body)):
            return function
        fresh = function.fresh.union(_allocated(program, body))
        confined = (
            (symbol, run.origin.start, run.origin.end - 1)
            for run in runs
            for symbol in _confined(program, body, run, fresh)
        )
        return replace(function, body=body, fresh=fresh, confined=(*function.confined, *confined))

    return replace(program, functions=tuple(map(joined, program.functions)))


def _region(program: IRProgram, effects: Effects, function: Function, run: Block) -> Scop | None:
    """Its lines must have the headers of all its loops, and of no others."""
    own = [stmt for stmt in statements(run) if isinstance(stmt, Loop)]
    region = as_region(run, max(loop.origin.end for loop in own))
    lines = range(region.origin.start, region.origin.end)
    every = (stmt for stmt in statements(function.body) if isinstance(stmt, Loop))
    if [loop for loop in every if loop.origin.start in lines] != own:
        return None
    if any(at in lines for at, _ in function.unwritable):
        return None
    parts = (part for expr in all_expressions(run[1:-1]) for part in walk(expr))
    is_plain = not any(isinstance(part, Call) for part in parts)
    code = region_of(program, region) if is_plain else None
    # The reader has asked these two only of each loop alone.
    if not code or order_of_errors(effects, code.instructions):
        return None
    if function.rules.typed and not is_typed(program.module, code.site.routine, code.instructions):
        return None
    return region


def _calls(program: IRProgram, expr: Expr, names: tuple[str, ...]) -> bool:
    callee = expr.template.callee if isinstance(expr, Foreign) else None
    return callee is not None and callee in names and program.module.is_from_library(callee)


def _allocated(program: IRProgram, body: Block) -> Iterator[Symbol]:
    """The pointers that are only ever given new memory from the heap."""
    stores = [stmt for stmt in statements(body) if isinstance(stmt, Assign)]
    counts = Counter(stmt.target for stmt in stores)
    for stmt in stores:
        if isinstance(stmt.target, Var) and stmt.target.symbol.storage == "temporary":
            value = stmt.value.operand if isinstance(stmt.value, Cast) else stmt.value
            if counts[stmt.target] == 1 and _calls(program, value, _ALLOCATING):
                yield stmt.target.symbol


def _confined(
    program: IRProgram, body: Block, run: Scop, fresh: frozenset[Symbol]
) -> Iterator[Symbol]:
    """The function's own arrays, if no code but the run's can get at their cells."""
    inside = {id(stmt) for stmt in statements([run])}

    def shown(stmt: Stmt) -> Iterator[Symbol]:
        match stmt:
            case _ if id(stmt) in inside:
                yield from (symbol for expr in expressions(stmt) for symbol in addresses_in(expr))
            case Assign(Var(), value):
                yield from symbols(value)
            case Evaluate(call) if _calls(program, call, _FREEING):
                yield from (symbol for part in operands(call) for symbol in _followed(part))
            case If(test):
                yield from _followed(test)
            case _:
                yield from (symbol for expr in expressions(stmt) for symbol in symbols(expr))

    seen = {symbol for stmt in statements(body) for symbol in shown(stmt)}
    for symbol in mentioned([run]):
        is_slot = symbol.storage == "local" and isinstance(symbol.type, ArrayOf)
        if (is_slot or symbol in fresh) and symbol not in seen:
            yield symbol


def _followed(expr: Expr) -> Iterator[Symbol]:
    """The variables through which it loads, or that it passes to a call."""
    parts = (part for part in walk(expr) if is_load(part) or isinstance(part, Call))
    return (symbol for part in parts for symbol in symbols(part))
