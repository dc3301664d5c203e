"""Loops that may run over tiles, and a form of them that is affine for every tile size.

A loop that steps by a size `t` which is known only at run time is not affine. But it is if a tile
may start anywhere, so each such loop is *relaxed* to run over all offsets:

    for (s = a; s < n; s += t)   ->   for (offset = 0; (s = a + offset) < n; offset++)
    for (b = 0; b < m; b++)      ->   for (offset = 0; offset < m * t; offset++)
      ... (b + 1) * t ...               ... offset + t ...

The source runs those of its iterations whose offset is a multiple of `t`. Only the model of the
relaxed loop tells whether it does run over tiles; see `points.py`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

from polyloop.lift.affine import can_fail
from polyloop.lift.induction import inductions
from polyloop.lift.tiles.steps import (
    MIRRORED,
    bare,
    conjuncts,
    direction,
    factors,
    is_linear,
    plain_size,
    signed,
    steering_in,
)
from polyloop.tree.expr import (
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Fitting,
    Symbol,
    Var,
    conjunction,
    converted,
    negation,
    operands,
    rewrite,
    substitute,
    symbols,
)
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    Evaluate,
    If,
    Jump,
    Label,
    Loop,
    Scop,
    Stmt,
    assigned,
    map_expressions,
    mentioned,
    parts_in,
    statements,
)
from polyloop.tree.types import INT, LONG, VOID, Int, scalar_bytes

_ONE = Const(1, LONG)


@dataclass(frozen=True, eq=False)
class TileLoop:
    """`strided` variables move by `size` and `numbering` ones by 1, each in the given direction.

    It runs while all `tests` hold, which are the first `head` statements of its body.
    """

    loop: Loop
    size: Expr
    strided: Mapping[Symbol, tuple[int, bool]]
    """With whether the step wraps."""
    numbering: Mapping[Symbol, int]
    tests: tuple[Binary, ...]
    head: int

    @property
    def name(self) -> str:
        return next(iter((*self.strided, *self.numbering))).name


@dataclass(frozen=True, eq=False)
class Relaxed:
    """The `loop` counts in `offset`. Its mark has this many `spans`."""

    source: TileLoop
    loop: Loop
    offset: Symbol
    spans: int


@dataclass(frozen=True)
class Mark(Call):
    """It stands first in a relaxed loop, so that the lifter tells where that runs.

    Its arguments are the size, the spans, which are multiples of that, and the counts of tiles
    that must be small for those not to overflow.
    """


def tile_loop(loop: Loop, ends: Collection[Label]) -> TileLoop | None:
    """Only if its step, or its counter times a size, bears on the control of the code inside.

    The labels in `ends` stand just behind it.
    """
    if not any(isinstance(stmt, Loop) for stmt in statements(loop.body)):
        return None
    steps = {s: signed(step) for s, step in inductions(loop).items() if step.terms}
    sizes = [size for s, (_, size, _) in steps.items() if size != _ONE and _is_int(s)]
    head = tuple(takewhile(lambda stmt: _is_head(stmt, ends), loop.body))
    tests = [t for stmt in head if isinstance(stmt, If) for t in conjuncts(stmt.condition, False)]
    tested = {symbol for test in tests if test for symbol in symbols(test)}
    numbering = {
        symbol: sign
        for symbol, (sign, size, wraps) in steps.items()
        if size == _ONE and (symbol in tested or not wraps)
    }
    inner, changed = loop.body[len(head) :], set(assigned(loop.body))
    steering = steering_in(inner)
    if not sizes:
        products = (pair for part in steering for pair in factors(part))
        sizes = [size for number, size in products if direction(number, numbering, changed)]
    size = next((size for size in sizes if changed.isdisjoint(symbols(size))), None)
    if size is None or not tests or any(test is None for test in tests):
        return None
    strided = {s: (sign, wraps) for s, (sign, own, wraps) in steps.items() if own == size}
    if strided and not any(
        plain_size(part) == size or (isinstance(part, Var) and part.symbol in strided)
        for part in steering
    ):
        return None
    return TileLoop(loop, size, strided, numbering, tuple(filter(None, tests)), len(head))


def relaxed(tiles: TileLoop, body: Block) -> Relaxed | None:
    """With `body` for the loop's own, in which inner loops may be relaxed already."""
    loop, origin = tiles.loop, tiles.loop.origin
    offset, changed = Var(Symbol("offset", LONG)), set(assigned(loop.body))
    starts = {s: Var(Symbol(s.name, s.type)) for s in (*tiles.strided, *tiles.numbering)}
    size, own = converted(tiles.size, LONG), list[Expr]()
    spans, counts = list[Expr](), list[Expr]()
    for test in tiles.tests:
        if count := _count(test, tiles, starts):
            spans.append(Binary("*", count, size, LONG, wraps=True))
            is_wide = any(scalar_bytes(bare(side).type) > 4 for side in operands(test))
            counts += [count] if is_wide else []
        elif all(is_linear(side, tiles.strided, changed) for side in (test.left, test.right)):
            own.append(test)
        else:
            return None

    def scaled(part: Expr) -> Expr | None:
        wraps = isinstance(part, Binary) and part.wraps
        for number in (number for number, factor in factors(part) if factor == tiles.size):
            if sign := direction(number, tiles.numbering, changed, exact=not wraps):
                return _moved(substitute(part, starts), offset, sign, wraps)
        return None

    steps = list(takewhile(lambda stmt: _stepped(stmt) in starts, reversed(body)))[::-1]
    rest = _rewritten(body[tiles.head : len(body) - len(steps)], partial(rewrite, rule=scaled))
    rest += tuple(step for step in steps if _stepped(step) in tiles.strided)
    is_risky = spans and can_fail(tiles.size) and tiles.size not in parts_in(loop.init)
    if is_risky or not tiles.numbering.keys().isdisjoint(mentioned(rest)):
        return None
    init = [*loop.init, Declare(offset.symbol, origin), Assign(offset, Const(0, LONG), origin)]
    for symbol, start in starts.items():
        init += [Declare(start.symbol, origin), Assign(start, Var(symbol), origin)]
    top = (
        Assign(Var(s), _moved(starts[s], offset, sign, wraps), origin)
        for s, (sign, wraps) in tiles.strided.items()
    )
    fits = [Binary("<", offset, span, INT) for span in spans]
    mark = Evaluate(Mark("tile", (size, *spans, *counts), VOID), origin)
    new = (
        *(stmt for stmt in body[: tiles.head] if isinstance(stmt, Declare)),
        *top,
        If(negation(conjunction([*fits, *own])), (Jump(loop.after, origin),), (), origin),
        mark,
        *rest,
        # The source tests its variables a whole step further on, where they must not wrap either.
        If(conjunction(own), (), (), origin),
        Assign(offset, Binary("+", offset, _ONE, LONG), origin),
    )
    changed_loop = replace(loop, init=tuple(init), body=new)
    return Relaxed(tiles, changed_loop, offset.symbol, len(spans))


def _is_int(symbol: Symbol) -> bool:
    return isinstance(symbol.type, Int)


def _stepped(stmt: Stmt) -> Symbol | None:
    return stmt.target.symbol if isinstance(stmt, Assign) and isinstance(stmt.target, Var) else None


def _is_head(stmt: Stmt, ends: Collection[Label]) -> bool:
    match stmt:
        case If(_, (Jump(target),), ()):
            return target in ends
    return isinstance(stmt, Declare)


def _count(test: Binary, tiles: TileLoop, starts: Mapping[Symbol, Expr]) -> Expr | None:
    """The number of iterations that the test allows, if it bounds a variable that numbers them."""
    changed, steps = set(assigned(tiles.loop.body)), inductions(tiles.loop)
    for op, side, bound in (
        (test.op, test.left, test.right),
        (MIRRORED[test.op], test.right, test.left),
    ):
        if isinstance(own := bare(side), Var) and own.symbol in tiles.numbering:
            sign = tiles.numbering[own.symbol]
            may_wrap = steps[own.symbol].wraps and ("=" in op or own.type != side.type)
            if op[0] != ("<" if sign > 0 else ">") or may_wrap or changed & {*symbols(bound)}:
                return None
            ends = [converted(end, LONG) for end in (bound, starts[own.symbol])][::sign]
            distance: Expr = Binary("-", ends[0], ends[1], LONG, wraps=True)
            return Binary("+", distance, _ONE, LONG, True) if "=" in op else distance
    return None


def _moved(start: Expr, offset: Expr, sign: int, wraps: bool) -> Expr:
    if isinstance(start.type, Int):
        offset = Cast(offset, start.type) if wraps else Fitting(offset, start.type)
    return Binary("+" if sign > 0 else "-", start, offset, start.type, wraps)


def _rewritten(block: Block, change: Callable[[Expr], Expr]) -> Block:
    inside = partial(_rewritten, change=change)

    def one(stmt: Stmt) -> Stmt:
        match stmt:
            case Loop(init, body):
                return replace(stmt, init=inside(init), body=inside(body))
            case Scop(body):
                return replace(stmt, body=inside(body))
            case If(test, then, otherwise) if any(isinstance(s, Loop) for s in statements([stmt])):
                return If(change(test), inside(then), inside(otherwise), stmt.origin)
        return map_expressions((stmt,), change)[0]

    return tuple(map(one, block))
