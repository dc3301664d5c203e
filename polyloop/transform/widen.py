"""Widening counters and subscripts to 64 bits."""

from __future__ import annotations

from dataclasses import replace

import islpy as isl

from polyloop.lift.affine import Context, Converter
from polyloop.lift.choices import Choices
from polyloop.nest import sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Affine, Nest, Statement
from polyloop.transform import moves
from polyloop.transform.checked import remarked
from polyloop.transform.moves import searched
from polyloop.tree.expr import (
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Index,
    Select,
    Var,
    converted,
    rewrite,
    substitute,
    symbols,
    walk,
    with_meanings,
)
from polyloop.tree.factoring import factored
from polyloop.tree.stmt import map_expressions
from polyloop.tree.types import LONG, Int

_SHOWN = 6


@searched(moves.whole_nest(lambda nest: not nest.wide), moves.EMITTING, 0.4)
def widen(nest: Nest) -> Nest:
    """Make the counters 64 bits wide, and drop each extension that cannot change a value.

        for (int i ...) A[(unsigned)(i + 2)]   ->   for (long i ...) A[i + 2]     if i + 2 >= 0

    A conversion stays unless isl proves that its operand is in range at every instance.
    """
    findings: dict[str, None] = {}
    statements = tuple(_Widening(nest, one, findings).result() for one in nest.statements)
    result = replace(nest, statements=statements, wide=True, changed=True)
    more = [f"and {len(findings) - _SHOWN} more"] * (len(findings) > _SHOWN)
    message = "\n".join(["the counters are 64 bits wide", *list(findings)[:_SHOWN], *more])
    return remarked(result, "widen", "Widened", message)


def _retyped(form: Expr) -> Expr | None:
    """The closed form of an index variable in 64 bits, if no part of it wraps or reads memory."""
    match form:
        case Affine(wraps=False):
            return replace(form, type=LONG)
        case Const(type=Int(signed=True)) | Var(type=Int(signed=True)):
            return converted(form, LONG, implicit=True)
        case Binary("+" | "-" | "*", left, right, Int(signed=True), False):
            first, second = _retyped(left), _retyped(right)
            return first and second and replace(form, left=first, right=second, type=LONG)
    return None


class _Widening:
    def __init__(self, nest: Nest, statement: Statement, findings: dict[str, None]) -> None:
        self._statement, self._findings = statement, findings
        self._parameters = {parameter.value: parameter for parameter in nest.parameters}
        self._steady = {s for value in self._parameters for s in symbols(value)}
        self._build = sets.in_this_build(nest)
        self._where = sets.in_counters(statement.domain, statement.counters).intersect_params(
            sets.admitted(nest)
        )
        self._done: dict[Expr, Expr | None] = {}

    def result(self) -> Statement:
        statement = self._statement
        accesses = tuple(
            replace(a, place=a.place and self._rewritten(a.place)) for a in statement.accesses
        )
        body = map_expressions(statement.body, self._rewritten)
        return (
            statement
            if body == statement.body
            else replace(statement, body=body, accesses=accesses)
        )

    def _rewritten(self, expr: Expr) -> Expr:
        return rewrite(expr, self._rule)

    def _rule(self, expr: Expr) -> Expr | None:
        """Equal expressions give the same object, so that places stay comparable."""
        if expr not in self._done:
            tick()
            match expr:
                case Index(base, index):
                    new: Expr | None = replace(
                        expr, base=self._rewritten(base), index=self._wide(index, LONG)
                    )
                case Cast(operand, Int(64) as kind) if (
                    isinstance(operand.type, Int) and operand.type.bits < 64
                ):
                    new = self._wide(operand, kind)
                case _:
                    new = None
            self._done[expr] = new
        return self._done[expr]

    def _wide(self, expr: Expr, kind: Int) -> Expr:
        """The value as a 64-bit type."""
        bindings = self._statement.bindings
        moves = any(isinstance(part, Affine) for part in walk(substitute(expr, bindings)))
        if not (moves or bindings.keys() & set(symbols(expr))):
            return converted(self._rewritten(expr), kind, implicit=True)
        if (value := self._exact(expr)) is not None:
            return Affine(value, kind, wraps=not kind.signed)
        match expr:
            case Binary("+" | "-" | "*", left, right, Int(signed=True), False) if kind.signed:
                return replace(
                    expr, left=self._wide(left, kind), right=self._wide(right, kind), type=kind
                )
            case Cast(operand, Int() as to) if isinstance(operand.type, Int) and to.holds(
                operand.type
            ):
                return self._wide(operand, kind)
            case Var(symbol) if kind.signed:
                return _retyped(bindings[symbol]) or self._wide(bindings[symbol], kind)
            case Call(meaning=Expr() as meaning):
                return self._wide(meaning, kind)
            case Select() if (
                plain := factored(with_meanings(substitute(expr, bindings)), self._moves)
            ) and not isinstance(plain, Select):
                return self._wide(plain, kind)
        return converted(self._rewritten(expr), kind, implicit=True)

    def _moves(self, expr: Expr) -> bool:
        """Whether it changes with the innermost loop of the source."""
        keys = {n for p in walk(expr) if isinstance(p, Affine) for n in sets.names(p.value)}
        return any(counter.key in keys for counter in self._statement.counters[-1:])

    def _exact(self, expr: Expr) -> isl.PwAff | None:
        """The value, if it is affine in the counters and the parameters and nothing in it wraps."""
        converter = Converter(
            Choices(), lambda s: s not in self._steady, {}, parameters=dict(self._parameters)
        )
        closed, origin = substitute(expr, self._statement.bindings), self._statement.origin
        value = converter.attempt(lambda: converter.value(closed, Context(self._where, origin)))
        if value is None or converter.pinned or len(converter.parameters) > len(self._parameters):
            return None
        fits = all(note.where.is_empty() for note in converter.notes if note.kind == "wrap")
        low, high = sets.value_range(value, self._where.intersect_params(self._build))
        outcome = "needs no extension" if fits else "may change in its conversion, which stays"
        ends = ("no bound" if end is None else str(end) for end in (low, high))
        self._findings[f"{self._shown(value)} lies in [{', '.join(ends)}] and {outcome}"] = None
        return value if fits else None

    def _shown(self, value: isl.PwAff) -> str:
        text = sets.formula(value)
        for counter in reversed(self._statement.counters):
            text = text.replace(counter.key, counter.name)
        return text
