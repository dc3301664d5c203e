"""Which variables may be read before they are next assigned, and which surely have a value."""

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
    Origin,
    Place,
    Return,
    Scop,
    Stmt,
    blocks,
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


def defined_at(body: Block, region: Origin) -> set[Symbol]:
    """Variables to which every path through a function assigns before it comes to the region."""
    known: set[Symbol] = set()
    at_jumps: dict[Label, set[Symbol]] = {}
    pending, declared = list(reversed(body)), None

    def is_region(stmt: Stmt) -> bool:
        return isinstance(stmt, Loop | Scop) and stmt.origin.start == region.start

    while pending and not is_region(stmt := pending.pop()):
        inside = list(statements([stmt]))
        for part in inside:
            if isinstance(part, Jump):
                at_jumps.setdefault(part.target, set(known))
            elif isinstance(part, Place):
                known &= at_jumps.get(part.label, known)
            elif isinstance(part, Opaque) and any(isinstance(s, Place) for s in part.body):
                known.clear()
        match stmt:
            case Assign(Var(symbol)):
                known.add(symbol)
            case Declare(symbol):
                known.discard(symbol)
                declared = stmt
            case Opaque() if declared and declared.origin == stmt.origin:
                known.add(declared.symbol)
        if any(map(is_region, inside)):
            # Of a loop, the start has run too.
            arms = [arm for arm in blocks(stmt) if any(map(is_region, statements(arm)))]
            pending = [*reversed(arms[0]), *reversed(stmt.init if isinstance(stmt, Loop) else ())]
    return known
