"""A nest with its loops over tiles relaxed."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile

from polyloop.lift.control import labels_in, targets
from polyloop.lift.induction import inductions
from polyloop.lift.surroundings import Surroundings
from polyloop.lift.tiles.loops import Relaxed, TileLoop, relaxed, tile_loop
from polyloop.tree.expr import Symbol, symbols
from polyloop.tree.liveness import Liveness
from polyloop.tree.stmt import (
    Block,
    Declare,
    If,
    Label,
    Loop,
    Opaque,
    Place,
    Return,
    Scop,
    Stmt,
    assigned,
    blocks,
    expressions,
    statements,
)
from polyloop.tree.types import Float, Int


def tile_loops(region: Loop | Scop, around: Surroundings) -> Iterator[TileLoop]:
    """Those with one exit, whose counters nothing reads afterwards."""
    is_deep = any(isinstance(stmt, Loop) for stmt in statements(region.body))
    for loop, ends in _with_ends(region, around) if is_deep else ():
        if tiles := tile_loop(loop, ends):
            rest = loop.body[tiles.head :]
            leaves = any(isinstance(stmt, Return | Opaque) for stmt in statements(rest))
            own = (*tiles.strided, *tiles.numbering)
            is_used = any(s in around.liveness.behind[loop] or _is_seen(s, around) for s in own)
            if not (leaves or is_used) and targets(rest).keys() <= labels_in(rest):
                yield tiles


def _with_ends(region: Loop | Scop, around: Surroundings) -> Iterator[tuple[Loop, set[Label]]]:
    """Each loop, with the labels that stand just behind it. In IR, `a && b` jumps to two."""
    own, body = {s for s in statements([region]) if isinstance(s, Loop)}, around.function.body
    for block in (body, *(block for stmt in statements(body) for block in blocks(stmt))):
        for at, loop in enumerate(block):
            if isinstance(loop, Loop) and loop in own:
                behind = takewhile(lambda stmt: isinstance(stmt, Place), block[at + 1 :])
                yield loop, {loop.after, *(s.label for s in behind if isinstance(s, Place))}


def _is_seen(symbol: Symbol, around: Surroundings) -> bool:
    """Whether code that the tree does not show may use it."""
    unseen = around.function.unseen and symbol.storage != "temporary"
    return bool(unseen) or symbol.name in around.hidden or around.is_reachable(symbol)


@lru_cache(maxsize=64)
def _live_at_top(loop: Loop) -> frozenset[Symbol]:
    top = Label("top")
    return Liveness((Place(top), replace(loop, init=()))).at[top]


class RelaxedRegion:
    """The loops that are `kept` stay as they are. `loops` has the others, inner ones first.

    The variables that are `carried` have values which depend on how many tiles came before, and so
    must be taken for data.
    """

    def __init__(self, region: Loop | Scop, around: Surroundings, kept: Collection[Label]) -> None:
        self._around, self._source = around, region
        self._tiles = {t.loop: t for t in tile_loops(region, around) if t.loop.after not in kept}
        self._counters = {
            s for loop in statements([region]) if isinstance(loop, Loop) for s in inductions(loop)
        }
        self.loops: list[Relaxed] = []
        self.carried: set[Symbol] = set()
        self.region = (
            self._loop(region)
            if isinstance(region, Loop)
            else replace(region, body=self._block(region.body))
        )

    def _block(self, block: Block) -> Block:
        return tuple(map(self._statement, block))

    def _statement(self, stmt: Stmt) -> Stmt:
        match stmt:
            case If(_, then, otherwise):
                return replace(stmt, then=self._block(then), otherwise=self._block(otherwise))
            case Scop(body):
                return replace(stmt, body=self._block(body))
            case Loop():
                return self._loop(stmt)
        return stmt

    def _loop(self, loop: Loop) -> Loop:
        body, tiles = self._block(loop.body), self._tiles.get(loop)
        if tiles and (new := relaxed(tiles, body)):
            own = {*tiles.strided, *tiles.numbering}
            self.loops.append(new)
            self.carried |= {s for s in assigned([loop]) if s not in own and self._lasts(s, loop)}
            return new.loop
        declared = {stmt.symbol for stmt in statements(body) if isinstance(stmt, Declare)}
        fresh = (s for s in assigned(loop.body) if s not in declared and self._is_own(s, loop))
        return replace(loop, body=(*(Declare(s, loop.origin) for s in fresh), *body))

    def _lasts(self, symbol: Symbol, loop: Loop) -> bool:
        """Whether a value from one of the loop's iterations may be read after that."""
        live = _live_at_top(loop) | self._around.liveness.behind[loop]
        return symbol in live or _is_seen(symbol, self._around)

    def _is_own(self, symbol: Symbol, loop: Loop) -> bool:
        """Whether each iteration might as well declare the variable anew."""
        if symbol in self._counters or not isinstance(symbol.type, Int | Float):
            return False
        inside = {id(stmt) for stmt in statements(loop.body)}
        others = (s for s in statements([self._source]) if id(s) not in inside)
        is_shared = any(symbol in symbols(expr) for stmt in others for expr in expressions(stmt))
        labels = targets(loop.body).keys() - labels_in(loop.body)
        leaves = any(symbol in self._around.liveness.at[label] for label in labels)
        return not (is_shared or leaves or self._lasts(symbol, loop))
