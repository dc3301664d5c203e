"""The places that a statement reads and writes, each with the instances that may do so."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from polyloop.lift.affine import Context, Converter
from polyloop.lift.draft import Draft
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Expr,
    Index,
    Member,
    Select,
    Var,
    is_load,
    operands,
    substitute,
)
from polyloop.tree.stmt import Assign, Evaluate, If, Stmt
from polyloop.tree.types import ArrayOf, Record


@dataclass(frozen=True, eq=False)
class Touch:
    """`place` is as written, and `closed` has closed forms in place of variables."""

    place: Expr
    closed: Expr
    write: bool
    site: Context


class Touches:
    def __init__(self, draft: Draft, converter: Converter) -> None:
        self._draft, self._converter = draft, converter

    def __iter__(self) -> Iterator[Touch]:
        site = Context(self._draft.where, self._draft.body.origin)
        for guard in self._draft.guards:
            yield from self.reads(guard, site)
            site = replace(site, certain=False)
        yield from self._statement(self._draft.body, site)

    def _touch(self, place: Expr, write: bool, site: Context) -> Touch:
        closed = place if isinstance(place, Var) else substitute(place, self._draft.forms)
        return Touch(place, closed, write, site)

    def _statement(self, stmt: Stmt, site: Context) -> Iterator[Touch]:
        match stmt:
            case Assign(target, value):
                yield from self.reads(value, site)
                yield from self._address(target, site)
                yield self._touch(target, True, site)
            case Evaluate(value):
                yield from self.reads(value, site)
            case If(condition, then, otherwise):
                yield from self.reads(condition, site)
                for block, arm in zip((then, otherwise), self._arms(condition, site), strict=True):
                    for inner in block:
                        yield from self._statement(inner, arm)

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
                yield self._touch(expr, False, site)
            case Index() | Member():
                yield from self._address(expr, site)
                if is_load(expr):
                    yield self._touch(expr, False, site)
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

    def _address(self, place: Expr, site: Context) -> Iterator[Touch]:
        for part in operands(place):
            yield from self.reads(part, site)
