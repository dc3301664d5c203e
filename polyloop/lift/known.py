"""What is known before a nest starts: constants, tests that were passed, and pointers' values."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from polyloop.lift.surroundings import Surroundings
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Index,
    Symbol,
    Var,
    is_load,
    substitute,
    symbols,
    walk,
)
from polyloop.tree.stmt import (
    Assign,
    Block,
    Opaque,
    Place,
    Stmt,
    assigned,
    impure_calls,
    mentioned,
    statements,
)
from polyloop.tree.types import INT, ULONG, ArrayOf, Float, Int, Pointer

_PLAIN_NUMBER = re.compile(r"\w+\s*=\s*\d\w*;")
# Control can come from anywhere to any other label.
_FROM_INSIDE = frozenset({"break", "continue", "return"})
_MOST_FACTS = 24
_LARGEST_FACT = 40


@dataclass(frozen=True)
class Known:
    """`facts` are true conditions. `pointers` have values in terms of other variables."""

    around: Surroundings
    constants: dict[Symbol, Const] = field(default_factory=dict)
    facts: tuple[Expr, ...] = ()
    pointers: dict[Symbol, Expr] = field(default_factory=dict)

    def despite(self, stmt: Stmt) -> Known:
        """What still holds inside the statement, and after it."""
        code = list(statements([stmt]))
        labels = (s.label.spelling for s in code if isinstance(s, Place))
        if isinstance(stmt, Place) or not _FROM_INSIDE.issuperset(labels):
            return Known(self.around)
        if not (self.constants or self.facts or self.pointers):
            return self
        changed = set(assigned([stmt]))
        strays = impure_calls((stmt,)) or any(map(_may_stray, code))

        def stays(*exprs: Expr) -> bool:
            found = {s for e in exprs for s in symbols(e) if not isinstance(s.type, ArrayOf)}
            return changed.isdisjoint(found) and not (
                strays and any(map(self.around.is_reachable, found))
            )

        return Known(
            self.around,
            {s: value for s, value in self.constants.items() if s not in changed},
            tuple(filter(stays, self.facts)),
            {s: value for s, value in self.pointers.items() if stays(Var(s), value)},
        )

    def given(self, fact: Expr) -> Known:
        if isinstance(fact, Binary) and fact.op == "&&":
            return self.given(fact.left).given(fact.right)
        return replace(self, facts=(*self.facts, fact)[-_MOST_FACTS:])

    def after(self, stmt: Stmt) -> Known:
        """With what an assignment tells. What it ends must be gone already."""
        if not (isinstance(stmt, Assign) and isinstance(stmt.target, Var)):
            return self
        symbol, value = stmt.target.symbol, stmt.value
        if constant := self._constant(stmt, symbol):
            return replace(self, constants=self.constants | {symbol: constant})
        parts = list(walk(value))
        addresses = [part.place for part in parts if isinstance(part, AddressOf)]
        if (
            not self.around.function.rules.is_text
            or len(parts) > _LARGEST_FACT
            or any(isinstance(p, Call) or (is_load(p) and p not in addresses) for p in parts)
            or any(s is symbol or s.storage == "temporary" for s in symbols(value))
        ):
            return self
        if isinstance(symbol.type, Pointer):
            return replace(
                self, pointers=self.pointers | {symbol: substitute(value, self.pointers)}
            )
        return (
            self.given(Binary("==", stmt.target, value, INT))
            if isinstance(symbol.type, Int)
            else self
        )

    def _constant(self, stmt: Assign, symbol: Symbol) -> Const | None:
        """A value that another build could change gets a name, so that it is not relied on."""
        around, function, text = self.around, self.around.function, stmt.origin.text
        match stmt.value:
            case Const(int(value), _, name) | Cast(Const(int(value), _, name)):
                shared = around.is_reachable(symbol) or symbol.name in around.hidden
                if isinstance(symbol.type, Int) and symbol.type.bits > 1 and not shared:
                    # An `unsigned long` that has no text may come from `sizeof`.
                    is_size = function.rules.is_text and any(
                        isinstance(part, Const) and part.type == ULONG for part in walk(stmt.value)
                    )
                    is_plain = _PLAIN_NUMBER.fullmatch(text) if text else not is_size
                    if not is_plain or function.unseen:
                        name = symbol.name
                    return Const(symbol.type.wrap(value), symbol.type, name)
        return None

    def relatives(self, code: Block) -> dict[Symbol, Expr]:
        """The pointers in the code that lie at a distance which it knows from another one in it."""
        used, changed = mentioned(code), set(assigned(code))
        bases = {s: s for s in used if s not in self.pointers}
        for symbol in (s for s in used if s in self.pointers and s not in changed):
            value = self.pointers[symbol]
            base, *others = [*symbols(value)] or [symbol]
            products = (p for p in walk(value) if isinstance(p, Binary) and p.op == "*")
            if (
                isinstance(base.type, Pointer | ArrayOf)
                and (base in used or self.around.can_name(base))
                and changed.isdisjoint([base, *others])
                and all(s in used and isinstance(s.type, Int) for s in others)
                and not any(any(symbols(p.left)) and any(symbols(p.right)) for p in products)
                and (_is_view(value) or not any(map(_is_pointer_cast, walk(value))))
            ):
                bases[symbol] = base
        sharing = Counter(bases.values())
        return {s: self.pointers[s] for s in bases if s in self.pointers and sharing[bases[s]] > 1}


def _is_pointer_cast(expr: Expr) -> bool:
    return isinstance(expr, Cast) and isinstance(expr.type, Pointer)


def _is_view(pointer: Expr) -> bool:
    """Whether it is another pointer, taken to point to numbers of some type."""
    match pointer:
        case Cast(Var(), Pointer(Int() | Float())):
            return True
    return False


def _may_stray(stmt: Stmt) -> bool:
    """Whether it may change a variable that it does not name."""
    if not isinstance(stmt, Assign):
        return isinstance(stmt, Opaque) and stmt.returns
    parts = walk(stmt.target)
    return any(isinstance(p, Index) and isinstance(p.base.type, Pointer) for p in parts)
