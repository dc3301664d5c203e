"""The nests of a function: each outermost loop that can be modelled, and why the others cannot."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from polyloop.errors import Unknown
from polyloop.lift.choices import Unmodelled
from polyloop.lift.lift import lift
from polyloop.lift.surroundings import Surroundings
from polyloop.nest.budget import budget
from polyloop.nest.model import Nest
from polyloop.tree.expr import Cast, Const, Expr, Symbol, Var, negation, symbols, walk
from polyloop.tree.program import GENERATED
from polyloop.tree.stmt import (
    Assign,
    Block,
    If,
    Jump,
    Label,
    Loop,
    Opaque,
    Place,
    Return,
    Scop,
    Stmt,
    assigned,
    blocks,
    statements,
)
from polyloop.tree.types import ULONG, Int

_PLAIN_NUMBER = re.compile(r"\w+\s*=\s*\d\w*;")


@dataclass(frozen=True, eq=False)
class Found:
    """A loop or region with its model, or with the reason that it has none."""

    region: Loop | Scop
    nest: Nest | None
    reason: str | None = None


def find_nests(around: Surroundings) -> list[Found]:
    """In source order. The nests inside an unmodelled loop follow it."""
    return list(_Finder(around).block(around.function.body, _Known({})))


def _jumps(block: Block) -> Counter[Label]:
    return Counter(stmt.target for stmt in statements(block) if isinstance(stmt, Jump))


@dataclass(frozen=True)
class _Known:
    """What holds at a point: variables with constant values, and conditions that were tested."""

    constants: dict[Symbol, Const]
    facts: tuple[Expr, ...] = ()

    def despite(self, stmt: Stmt) -> _Known:
        """What still holds inside the statement, and after it."""
        inner = (s for s in statements([stmt]) if isinstance(s, Place))
        if isinstance(stmt, Place) or any(
            s.label.spelling.startswith(("goto", "case")) for s in inner
        ):
            return _Known({})
        changed = set(assigned([stmt]))
        constants = {s: value for s, value in self.constants.items() if s not in changed}
        return _Known(constants, tuple(f for f in self.facts if changed.isdisjoint(symbols(f))))

    def given(self, fact: Expr, stmt: Stmt) -> _Known:
        return _Known(self.constants, (*self.facts, fact)).despite(stmt)


class _Finder:
    def __init__(self, around: Surroundings) -> None:
        self._around, body = around, around.function.body
        self._jumps = _jumps(body)
        self._unmarked = any(isinstance(stmt, Scop) and stmt.marked for stmt in statements(body))

    def block(self, block: Block, known: _Known) -> Iterator[Found]:
        for stmt in block:
            kept = known.despite(stmt)
            if isinstance(stmt, Scop) or (isinstance(stmt, Loop) and not stmt.is_inlined):
                yield from self._region(stmt, known, kept)
            elif isinstance(stmt, If):
                yield from self._branch(stmt, known)
                if stmt.then and isinstance(stmt.then[-1], Jump | Return):
                    kept = known.given(negation(stmt.condition), stmt)
            else:
                for inner in blocks(stmt):
                    yield from self.block(inner, kept)
            known = _Known(kept.constants | self._constant(stmt), kept.facts)

    def _branch(self, stmt: If, known: _Known) -> Iterator[Found]:
        for arm, fact in ((stmt.then, stmt.condition), (stmt.otherwise, negation(stmt.condition))):
            yield from self.block(arm, _Known(known.constants, (*known.facts, fact)))

    def _constant(self, stmt: Stmt) -> dict[Symbol, Const]:
        """A value that another build could change gets a name, so that it is not relied on."""
        match stmt:
            case Assign(Var(symbol), Const(int(value), _, name) | Cast(Const(int(value), _, name))):
                shared = self._around.is_reachable(symbol) or symbol.name in self._around.hidden
                if isinstance(symbol.type, Int) and symbol.type.bits > 1 and not shared:
                    text = stmt.origin.text
                    # An `unsigned long` that has no text may come from `sizeof`.
                    is_size = self._around.function.rules.is_text and any(
                        isinstance(part, Const) and part.type == ULONG for part in walk(stmt.value)
                    )
                    is_plain = _PLAIN_NUMBER.fullmatch(text) if text else not is_size
                    if not is_plain or self._around.function.unseen:
                        name = symbol.name
                    return {symbol: Const(symbol.type.wrap(value), symbol.type, name)}
        return {}

    def _region(self, region: Loop | Scop, before: _Known, inside: _Known) -> Iterator[Found]:
        found = self._model(region, before)
        holds_scop = any(isinstance(stmt, Scop) for stmt in statements(region.body))
        if found.nest or (isinstance(region, Loop) and not holds_scop):
            yield found
        if found.nest is None and not (isinstance(region, Loop) and _is_sealed(region)):
            unmarked = self._unmarked
            self._unmarked &= isinstance(region, Loop)
            yield from self.block(region.body, inside)
            self._unmarked = unmarked

    def _model(self, region: Loop | Scop, known: _Known) -> Found:
        try:
            self._check(region)
            with budget():
                return Found(region, lift(region, self._around, known.constants, known.facts))
        except Unmodelled as error:
            line = error.origin.line
            at = "" if line in (0, region.origin.line) else f" (line {line})"
            return Found(region, None, f"the loop {error.reason}{at}")
        except Unknown as error:
            return Found(region, None, str(error))

    def _check(self, region: Loop | Scop) -> None:
        if self._unmarked and isinstance(region, Loop):
            raise Unmodelled("lies outside the function's `#pragma scop`", region.origin)
        inner = _jumps((region,))
        for stmt in statements([region]):
            if isinstance(stmt, Loop | Scop) and stmt.obstacle:
                raise Unmodelled(stmt.obstacle, stmt.origin)
            if isinstance(stmt, Place) and inner[stmt.label] < self._jumps[stmt.label]:
                raise Unmodelled("has a label that is reached from outside it", stmt.origin)
        # Code that is not modelled at all has the better reason.
        is_opaque = any(isinstance(stmt, Opaque) for stmt in statements([region]))
        for origin, reason in () if is_opaque else self._around.function.obstacles:
            if region.origin.start <= origin.start < region.origin.end:
                raise Unmodelled(reason, origin)


def _is_sealed(loop: Loop) -> bool:
    """Whether the loops inside were all generated too, and so are not worth listing."""
    inner = (stmt for stmt in statements([loop]) if isinstance(stmt, Loop))
    return all(stmt.obstacle == GENERATED for stmt in inner)
