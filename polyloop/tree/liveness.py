"""Which variables may be read before they are next assigned, and which surely have a value."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable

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
    expressions,
    mentioned,
    statements,
)

Live = frozenset[Symbol]


class Liveness:
    """`at` gives the live variables at each label, and `behind` after each loop and region.

    `before` has those at the start of each loop. Only reads by name count; what a pointer or
    another function can reach is the caller's concern.
    """

    def __init__(self, body: Block) -> None:
        self.at: dict[Label, Live] = defaultdict(frozenset)
        self.behind: dict[Loop | Scop, Live] = {}
        self.before: dict[Loop, Live] = {}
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
                self.before[stmt] = self._before_block(init, self._heads[stmt])
                return self.before[stmt]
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


def defined_at(body: Block, region: Origin, sets: Callable[[Stmt], Iterable[Symbol]]) -> Live:
    """Variables to which every path through a function assigns before it comes to the region.

    `sets` gives those to which a statement itself surely assigns. None stands for no path.
    """
    at: dict[Label | Loop | None, Live] = {}

    def meet(point: Label | Loop | None, known: Live | None) -> Live | None:
        if known is not None:
            at[point] = at.get(point, known) & known
        return at.get(point)

    def behind(block: Block, known: Live | None) -> Live | None:
        for stmt in block:
            if isinstance(stmt, Loop | Scop) and stmt.origin.start == region.start:
                meet(None, known)
            known = None if known is None else known.union(sets(stmt))
            match stmt:
                case Declare(symbol):
                    known = known and known - {symbol}
                case If(_, then, otherwise):
                    known = _common(behind(then, known), behind(otherwise, known))
                case Loop(init, inner, after):
                    meet(stmt, behind(inner, meet(stmt, behind(init, known))))
                    known = at.get(after)
                case Scop(inner):
                    known = behind(inner, known)
                case Jump(target):
                    meet(target, known)
                    known = None
                case Place(label):
                    known = meet(label, known)
                case Return() | Opaque(returns=False):
                    known = None
                case Opaque(body=inner):
                    known = behind_any(inner, known)
        return known

    def behind_any(block: Block, known: Live | None) -> Live | None:
        """Any statement may be the first, but only a `case` leads past a declaration."""
        for stmt in statements(block):
            if isinstance(stmt, Place) and stmt.label.spelling == "case":
                meet(stmt.label, known)
        own, last = {stmt.symbol for stmt in block if isinstance(stmt, Declare)}, None
        for stmt in block:
            last = behind((stmt,), last if known is None else known | (own & (last or set())))
            known = _common(known, last)
        return known

    settled = None
    while settled != (settled := dict(at)):
        behind(body, frozenset())
    return at.get(None, frozenset())


def _common(first: Live | None, second: Live | None) -> Live | None:
    return second if first is None else first if second is None else first & second
