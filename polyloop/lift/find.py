"""The nests of a function: each outermost loop that can be modelled, and why the others cannot."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

from polyloop.errors import Unknown, contained
from polyloop.lift.choices import Unmodelled
from polyloop.lift.control import early_exits, targets
from polyloop.lift.known import Known
from polyloop.lift.lift import lift
from polyloop.lift.slicing import sliced
from polyloop.lift.surroundings import Surroundings
from polyloop.nest.budget import OverBudget, budget
from polyloop.nest.model import Nest, Statement
from polyloop.tree.expr import negation
from polyloop.tree.program import GENERATED
from polyloop.tree.stmt import (
    Block,
    If,
    Jump,
    Loop,
    Opaque,
    Origin,
    Place,
    Return,
    Scop,
    Stmt,
    blocks,
    impure_calls,
    statements,
)

Plain = Callable[[Nest], Nest]
"""It gives the nest that a search would start from, which may lack the source's tiles."""


@dataclass(frozen=True, eq=False)
class Found:
    """A loop or region with its model, or with the reason that it has none.

    If the model is `fixed`, then `parts` finds the outermost nests in it that can be rewritten.
    `coarser` lifts it again with its early exits left to run time. `finer` finds the nests
    inside it, if those are free of an exit on data or an overlap that hinders the whole.
    """

    region: Loop | Scop
    nest: Nest | None
    reason: str | None = None
    parts: Callable[[], list[Found]] = list
    coarser: Callable[[], Found] | None = None
    finer: Callable[[Plain], list[Found]] = lambda _: []


def find_nests(around: Surroundings) -> list[Found]:
    """In source order. The nests inside an unmodelled loop follow it."""
    return list(_Finder(around).block(around.function.body, Known(around)))


class _Finder:
    """Given an `outer` nest, it finds only the nests that can be rewritten."""

    def __init__(self, around: Surroundings, outer: Nest | None = None) -> None:
        self._around, self._outer, body = around, outer, around.function.body
        self._jumps = targets(body)
        is_marked = any(isinstance(stmt, Scop) and stmt.marked for stmt in statements(body))
        self._unmarked = is_marked and not outer

    def block(self, block: Block, known: Known) -> Iterator[Found]:
        for stmt in block:
            kept = known.despite(stmt)
            if isinstance(stmt, Scop) or (isinstance(stmt, Loop) and not stmt.is_inlined):
                yield from self._region(stmt, known, kept)
            elif isinstance(stmt, If):
                arms = (stmt.then, stmt.condition), (stmt.otherwise, negation(stmt.condition))
                for (arm, fact), (other, _) in zip(arms, arms[::-1], strict=True):
                    yield from self.block(arm, known.given(fact))
                    if other and _leaves(other[-1]):
                        kept = known.given(fact).despite(stmt)
            else:
                for inner in blocks(stmt):
                    yield from self.block(inner, kept)
            known = kept.after(stmt)

    def _region(self, region: Loop | Scop, before: Known, inside: Known) -> Iterator[Found]:
        if self._outer:
            found = None if self._around.why_fixed(region) else self._model(region, before)
            if found and _is_free(found):
                yield self._with_finer(found, region, inside)
            else:
                yield from self._inside(region, inside)
            return
        found = self._with_finer(self._model(region, before), region, inside)
        if found.nest and found.nest.site.fixed:
            found = replace(found, parts=cache(partial(self._parts, region, found.nest, inside)))
        holds_scop = any(isinstance(stmt, Scop) for stmt in statements(region.body))
        if found.nest or (isinstance(region, Loop) and not holds_scop):
            yield found
        if found.nest is None and not (isinstance(region, Loop) and _is_sealed(region)):
            unmarked = self._unmarked
            self._unmarked &= isinstance(region, Loop)
            yield from self.block(region.body, inside)
            self._unmarked = unmarked

    def _parts(self, region: Loop | Scop, nest: Nest, inside: Known) -> list[Found]:
        return list(_Finder(self._around, nest)._inside(region, inside))

    def _inside(self, region: Loop | Scop, known: Known) -> Iterator[Found]:
        """One thread's slice of a loop that keeps its text, or else the nests in its body."""
        if isinstance(region, Loop) and (own := sliced(region, self._around)):
            part, around = own
            found = _Finder(around, self._outer)._model(part, replace(known, around=around))
            if _is_free(found):
                return iter([self._with_finer(found, region, known)])
        return self.block(region.body, known)

    def _with_finer(self, found: Found, region: Loop | Scop, inside: Known) -> Found:
        def hindered(nest: Nest, plain: Plain) -> set[Origin]:
            own = plain(nest).statements if any(map(_is_hindered, nest.statements)) else ()
            return {statement.origin for statement in own if _is_hindered(statement)}

        def finer(plain: Plain) -> list[Found]:
            own = found.nest.statements if found.nest else ()
            deep = {s.origin for s in own if s.counters[2:] and _is_hindered(s)}
            if not (found.nest and deep and (deep := deep & hindered(found.nest, plain))):
                return []
            parts = _Finder(self._around, found.nest).block(region.body, inside)
            inner = [nest for part in parts for nest in part.finer(plain) or [part]]
            freed = (
                {s.origin for s in part.nest.statements if s.counters[1:]}
                - hindered(part.nest, plain)
                for part in inner
                if part.nest
            )
            return inner if any(deep & own for own in freed) else []

        return replace(found, finer=cache(finer))

    def _model(self, region: Loop | Scop, known: Known) -> Found:
        coarse = replace(known, around=replace(known.around, is_coarse=True))
        coarser = None if known.around.is_coarse else partial(self._model, region, coarse)
        try:
            with contained():
                return replace(self._lifted(region, known), coarser=coarser)
        except Unknown as error:
            if isinstance(error, OverBudget) and early_exits(region) and coarser:
                return coarser()
            return Found(region, None, str(error))

    def _lifted(self, region: Loop | Scop, known: Known) -> Found:
        try:
            self._check(region)
            with budget():
                nest = lift(region, known, self._outer)
            return Found(region, nest)
        except Unmodelled as error:
            line = error.origin.line
            at = "" if line in (0, region.origin.line) else f" (line {line})"
            return Found(region, None, f"the loop {error.reason}{at}")

    def _check(self, region: Loop | Scop) -> None:
        if self._unmarked and isinstance(region, Loop):
            raise Unmodelled("lies outside the function's `#pragma scop`", region.origin)
        inner = targets((region,))
        for stmt in statements([region]):
            if isinstance(stmt, Loop | Scop) and stmt.obstacle:
                raise Unmodelled(stmt.obstacle, stmt.origin)
            if isinstance(stmt, Place) and inner[stmt.label] < self._jumps[stmt.label]:
                raise Unmodelled("has a label that is reached from outside it", stmt.origin)
        # Code that is not modelled at all has the better reason.
        is_opaque = any(isinstance(stmt, Opaque) and stmt.returns for stmt in statements([region]))
        calls = (call for call in impure_calls([region]) if call.obstacle)
        is_opaque |= not all(self._around.effects(call.name) for call in calls)
        for origin, reason in () if is_opaque else self._around.function.obstacles:
            if region.origin.start <= origin.start < region.origin.end:
                raise Unmodelled(reason, origin)


def _is_free(found: Found) -> bool:
    return bool(found.nest and not found.nest.site.fixed)


def _is_hindered(statement: Statement) -> bool:
    """Whether data decides if it runs, or it may touch arrays that it does not name."""
    return bool(statement.guards) or any(not access.place for access in statement.accesses)


def _leaves(stmt: Stmt) -> bool:
    return isinstance(stmt, Jump | Return) or (isinstance(stmt, Opaque) and not stmt.returns)


def _is_sealed(loop: Loop) -> bool:
    """Whether the loops inside were all generated too, and so are not worth listing."""
    inner = (stmt for stmt in statements([loop]) if isinstance(stmt, Loop))
    return all(stmt.obstacle == GENERATED for stmt in inner)
