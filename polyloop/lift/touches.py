"""The places that a statement reads and writes, each with the instances that may do so."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from polyloop.lift.affine import Context, Converter
from polyloop.lift.execute import Draft
from polyloop.nest import sets
from polyloop.nest.model import Affine, Counter
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Call,
    Expr,
    Index,
    Member,
    Select,
    Var,
    is_load,
    operands,
    rewrite,
    substitute,
    symbols,
)
from polyloop.tree.stmt import Assign, Evaluate, If, Origin, Stmt
from polyloop.tree.summary import CELL, Effect
from polyloop.tree.types import LONG, ArrayOf, Pointer, Record

RANGING = Counter("cell", "@cell")
"""Runs over the cells that one call touches."""


@dataclass(frozen=True, eq=False)
class Touch:
    """`place` is as written, and `closed` has closed forms in place of variables.

    A read `is_fed` if its own statement has surely written the place before.
    """

    place: Expr
    closed: Expr
    write: bool
    site: Context
    is_fed: bool = False


def _in_place_of(old: Expr, new: Expr, part: Expr) -> Expr | None:
    return new if part is old else None


def _is_one_cell(place: Expr) -> bool:
    """Whether it is a variable, or a cell of one with constant subscripts."""
    while isinstance(place, Index) and isinstance(place.base.type, ArrayOf):
        if any(symbols(place.index)):
            return False
        place = place.base
    return isinstance(place, Var)


class Touches:
    """`effects` gives those of a call that has a summary."""

    def __init__(
        self,
        draft: Draft,
        converter: Converter,
        effects: Callable[[Call, Origin], Iterable[Effect]] = lambda *_: (),
    ) -> None:
        self._draft, self._converter, self._effects = draft, converter, effects
        self._set: set[Expr] = set()

    def __iter__(self) -> Iterator[Touch]:
        site = Context(self._draft.where, self._draft.body.origin)
        for guard in self._draft.guards:
            yield from self.reads(guard, site)
            site = replace(site, certain=False)
        for stmt in self._draft.code:
            yield from self._statement(stmt, site)

    def _touch(self, place: Expr, write: bool, site: Context) -> Iterator[Touch]:
        if isinstance(place, Var) and place.symbol in self._draft.temporaries:
            return
        closed = place if isinstance(place, Var) else substitute(place, self._draft.forms)
        for own, where in self._cases(closed, site):
            yield Touch(place, own, write, where, not write and place in self._set)

    def _cases(self, place: Expr, site: Context) -> Iterator[tuple[Expr, Context]]:
        """One for each pointer that the place may be reached by, as when buffers take turns."""
        choice = place
        while isinstance(choice, Index | Member | AddressOf | Binary):
            choice = operands(choice)[0]
        if not isinstance(choice, Select) or (
            isinstance(choice.type, Pointer) and self._converter.is_invariant(choice)
        ):
            yield place, site
            return
        arms = zip((choice.then, choice.otherwise), self._arms(choice.condition, site), strict=True)
        for pointer, arm in ((pointer, arm) for pointer, arm in arms if not arm.where.is_empty()):
            yield from self._cases(rewrite(place, partial(_in_place_of, choice, pointer)), arm)

    def _statement(self, stmt: Stmt, site: Context) -> Iterator[Touch]:
        match stmt:
            case Assign(target, value):
                yield from self.reads(value, site)
                yield from self._address(target, site)
                yield from self._touch(target, True, site)
                self._set |= {target} if _is_one_cell(target) else set()
            case Evaluate(value):
                yield from self.reads(value, site)
            case If(condition, then, otherwise):
                yield from self.reads(condition, site)
                for block, arm in zip((then, otherwise), self._arms(condition, site), strict=True):
                    before = set(self._set)
                    for inner in block:
                        yield from self._statement(inner, arm)
                    self._set = before

    def _arms(self, condition: Expr, site: Context) -> tuple[Context, Context]:
        """Where the condition may be true, and where it may be false."""
        closed = substitute(condition, self._draft.forms)
        holds = self._converter.attempt(lambda: self._converter.condition(closed, site))
        if holds is not None:
            return site.within(holds), site.within(holds.complement())
        unsure = replace(site, certain=False)
        match condition:
            case Binary("&&", left, right):
                return self._arms(right, self._arms(left, site)[0])[0], unsure
            case Binary("||", left, right):
                return unsure, self._arms(right, self._arms(left, site)[1])[1]
        return unsure, unsure

    def reads(self, expr: Expr, site: Context) -> Iterator[Touch]:
        match expr:
            case Var() if not isinstance(expr.type, ArrayOf | Record):
                yield from self._touch(expr, False, site)
            case Index() | Member():
                yield from self._address(expr, site)
                if is_load(expr):
                    yield from self._touch(expr, False, site)
            case AddressOf(place):
                yield from self._address(place, site)
            case Select(condition, then, otherwise):
                yield from self.reads(condition, site)
                for part, arm in zip((then, otherwise), self._arms(condition, site), strict=True):
                    yield from self.reads(part, arm)
            case Binary("&&" | "||" as op, left, right):
                yield from self.reads(left, site)
                yield from self.reads(right, self._arms(left, site)[op == "||"])
            case _:
                for part in operands(expr):
                    yield from self.reads(part, site)
                if isinstance(expr, Call) and expr.obstacle:
                    yield from self._by_callee(expr, replace(site, certain=False))

    def _by_callee(self, call: Call, site: Context) -> Iterator[Touch]:
        forms = {**self._draft.forms, CELL: Affine(sets.variable(RANGING.key), LONG)}
        for effect in self._effects(call, site.origin):
            closed = substitute(effect.place, forms) if operands(effect.place) else effect.place
            where = self._arms(substitute(effect.condition, forms), site)[0]
            for own, case in self._cases(closed, where):
                yield Touch(call, own, effect.write, case)

    def _address(self, place: Expr, site: Context) -> Iterator[Touch]:
        for part in operands(place):
            yield from self.reads(part, site)
