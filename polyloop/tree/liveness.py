"""Which variables may be read before they are next assigned."""

from __future__ import annotations

from collections import defaultdict

from polyloop.tree.expr import Symbol, Var, symbols
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    If,
    Jump,
    Label,
    Loop,
    Opaque,
    Place,
    Return,
    Scop,
    Stmt,
    expressions,
    mentioned,
    statements,
)

Live = frozenset[Symbol]


class Liveness:
    """`at` gives the live variables at each label, and `behind` after each loop and region.

    Only reads by name count; what a pointer or another function can reach is the caller's concern.
    """

    def __init__(self, body: Block) -> None:
        self.at: dict[Label, Live] = defaultdict(frozenset)
        self.behind: dict[Loop | Scop, Live] = {}
        self._heads: dict[Loop, Live] = defaultdict(frozenset)
        known = None
        while known != (known := (dict(self.at), dict(self._heads))):
            self._before_block(body, frozenset())

    def _before_block(self, block: Block, live: Live) -> Live:
        for stmt in reversed(block):
            live = self._before(stmt, live)
        return live

    def _before(self, stmt: Stmt, live: Live) -> Live:
        match stmt:
            case Assign(Var(symbol), value):
                return (live - {symbol}).union(symbols(value))
            case Declare(symbol):
                return live - {symbol}
            case If(_, then, otherwise):
                live = self._before_block(then, live) | self._before_block(otherwise, live)
            case Loop(init, body, after):
                self.at[after] = self.behind[stmt] = live
                self._heads[stmt] = self._before_block(body, self._heads[stmt])
                return self._before_block(init, self._heads[stmt])
            case Scop(body):
                self.behind[stmt] = live
                return self._before_block(body, live)
            case Jump(target):
                return self.at[target]
            case Place(label):
                self.at[label] = live
            case Return():
                live = frozenset()
            case Opaque(_, mentions, body):
                jumps = (self.at[s.target] for s in statements(body) if isinstance(s, Jump))
                live = live.union(mentions, mentioned(body), *jumps)
                return live | self._before_block(body, live)
        return live.union(*(symbols(expr) for expr in expressions(stmt)))
