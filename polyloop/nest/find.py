"""The nests of a function: each outermost loop that can be modelled, and why the others cannot."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from polyloop.errors import Unknown
from polyloop.nest.budget import budget
from polyloop.nest.choices import Unmodelled
from polyloop.nest.lift import lift
from polyloop.nest.model import Nest
from polyloop.nest.surroundings import Surroundings
from polyloop.tree.expr import Cast, Const, Symbol, Var
from polyloop.tree.program import GENERATED
from polyloop.tree.stmt import (
    Assign,
    Block,
    Jump,
    Label,
    Loop,
    Place,
    Scop,
    Stmt,
    assigned,
    blocks,
    statements,
)
from polyloop.tree.types import Int

_PLAIN_NUMBER = re.compile(r"\w+\s*=\s*\d\w*;")


@dataclass(frozen=True, eq=False)
class Found:
    """A loop or region with its model, or with the reason that it has none."""

    region: Loop | Scop
    nest: Nest | None
    reason: str | None = None


def find_nests(around: Surroundings) -> list[Found]:
    """In source order. The nests inside an unmodelled loop follow it."""
    return list(_Finder(around).block(around.function.body, {}))


def _jumps(block: Block) -> Counter[Label]:
    return Counter(stmt.target for stmt in statements(block) if isinstance(stmt, Jump))


class _Finder:
    def __init__(self, around: Surroundings) -> None:
        self._around, body = around, around.function.body
        self._jumps = _jumps(body)
        self._unmarked = any(isinstance(stmt, Scop) for stmt in statements(body))

    def block(self, block: Block, constants: dict[Symbol, Const]) -> Iterator[Found]:
        """`constants` holds the values that private variables are known to have."""
        for stmt in block:
            changed = set(assigned([stmt]))
            kept = {s: value for s, value in constants.items() if s not in changed}
            if any(
                isinstance(s, Place) and s.label.spelling not in ("break", "continue")
                for s in statements([stmt])
            ):
                kept = {}
            if isinstance(stmt, Loop | Scop):
                yield from self._region(stmt, constants, kept)
            else:
                for inner in blocks(stmt):
                    yield from self.block(inner, kept)
            constants = {} if isinstance(stmt, Place) else kept | self._constant(stmt)

    def _constant(self, stmt: Stmt) -> dict[Symbol, Const]:
        match stmt:
            case Assign(Var(symbol), Const(int(value), _, name) | Cast(Const(int(value), _, name))):
                around, text = self._around, stmt.origin.text
                if isinstance(symbol.type, Int) and symbol.type.bits > 1:
                    if not around.is_reachable(symbol) and symbol.name not in around.hidden:
                        plain = text is None or _PLAIN_NUMBER.fullmatch(text)
                        name = name if plain else symbol.name
                        return {symbol: Const(symbol.type.wrap(value), symbol.type, name)}
        return {}

    def _region(
        self, region: Loop | Scop, before: dict[Symbol, Const], inside: dict[Symbol, Const]
    ) -> Iterator[Found]:
        found = self._model(region, before)
        holds_scop = isinstance(region, Loop) and any(
            isinstance(s, Scop) for s in statements(region.body)
        )
        if found.nest or (isinstance(region, Loop) and not holds_scop):
            yield found
        if found.nest is None and not (isinstance(region, Loop) and _is_sealed(region)):
            unmarked = self._unmarked
            self._unmarked &= isinstance(region, Loop)
            yield from self.block(region.body, inside)
            self._unmarked = unmarked

    def _model(self, region: Loop | Scop, constants: dict[Symbol, Const]) -> Found:
        try:
            self._check(region)
            with budget():
                return Found(region, lift(region, self._around, constants))
        except Unmodelled as error:
            at = (
                f" (line {error.origin.line})"
                if error.origin.line not in (0, region.origin.line)
                else ""
            )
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


def _is_sealed(loop: Loop) -> bool:
    """Whether the loops inside were all generated too, and so are not worth listing."""
    inner = (stmt for stmt in statements([loop]) if isinstance(stmt, Loop))
    return all(stmt.obstacle == GENERATED for stmt in inner)
