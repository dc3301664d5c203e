"""Which calls in C can be replaced by the callee's body, and the reading of that body."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from polyloop import limits
from polyloop.languages.c.read.expressions import ExpressionReader, Unsupported
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.purity import computes_alike
from polyloop.languages.c.read.syntax import parameters_of
from polyloop.languages.c.read.text import within
from polyloop.tree.expr import Expr, Index, Member, Symbol, Var
from polyloop.tree.inline import Callee, inlined
from polyloop.tree.stmt import (
    Block,
    Evaluate,
    Label,
    Origin,
    impure_calls,
    mentioned,
)
from polyloop.tree.types import VOID, ArrayOf, Record, Type

ReadBody = Callable[[Cursor, Origin, Var | None, Label], Block]
"""Reads a function's body as if at a call. `return` assigns the variable and jumps to the label."""


class Inlining:
    """For the calls in `caller`.

    `inlined` gathers the offset of each call that is inlined, with its callee.
    """

    def __init__(self, expressions: ExpressionReader, caller: Cursor, read: ReadBody) -> None:
        self._expressions, self._caller, self._read = expressions, caller, read
        self._active = [caller]
        self._nodes = 0
        self.inlined: list[tuple[int, Cursor]] = []

    def inline(self, callee: Cursor, arguments: list[Expr], kind: Type, is_alone: bool) -> Expr:
        """Hoist the body, and give the result. A call that `is_alone` is no operand."""
        reader, origin = self._expressions, self._expressions.origin
        result, end = None if kind == VOID else Var(Symbol(callee.name, kind)), Label("return")
        self._nodes *= len(self._active) > 1
        self._active.append(callee)
        try:
            self._check_form(callee, len(arguments))
            with reader.in_callee():
                parameters = [reader.declarations.symbol(p) for p in parameters_of(callee)]
                reader.by_value |= {p: {} for p in parameters if isinstance(p.type, Record)}
                body = self._read(callee.children[-1], origin, result, end)
            parameters, arguments = self._by_fields(parameters, arguments, body)
            found = Callee(tuple(parameters), body, result, end)
            if reason := found.obstacle:
                raise Unsupported(reason)
            if not is_alone and found.writes:
                for unknown in filter(None, (call.obstacle for call in impure_calls(body))):
                    raise Unsupported(unknown)
                raise Unsupported("writes to memory; call it in a statement of its own")
        except Unsupported as reason:
            raise Unsupported(f"calls `{callee.name}`, which {reason}") from None
        finally:
            self._active.pop()
        self.inlined.append((origin.start, callee))
        if any(s.storage != "temporary" and type(s.type) is not ArrayOf for s in mentioned(body)):
            reader.beyond_text.add(origin.start)
        first, value = inlined(found, arguments, origin)
        if first:
            reader.hoist(*first)
        return value

    def is_alike(self, callee: Cursor) -> bool:
        """Whether its arithmetic would mean the same in the caller."""
        return computes_alike(callee, self._caller, self._expressions.unit)

    def _by_fields(
        self, parameters: list[Symbol], arguments: list[Expr], body: Block
    ) -> tuple[list[Symbol], list[Expr]]:
        """With the fields that the body uses in the place of each struct."""
        reader, pairs = self._expressions, list[tuple[Symbol, Expr]]()
        for parameter, argument in zip(parameters, arguments, strict=True):
            fields = reader.by_value.pop(parameter, None)
            is_place = (
                isinstance(argument, Var | Index | Member) and argument.type == parameter.type
            )
            is_whole = parameter in mentioned(body) or impure_calls([Evaluate(argument)])
            if fields is not None and is_place and not is_whole:
                pairs += (
                    (own, reader.field(replace(f, base=argument))) for f, own in fields.items()
                )
            else:
                pairs.append((parameter, argument))
        return [parameter for parameter, _ in pairs], [argument for _, argument in pairs]

    def _check_form(self, callee: Cursor, arguments: int) -> None:
        parts = list(callee.descendants())
        self._nodes += len(parts)
        if callee in self._active[:-1]:
            raise Unsupported("calls itself")
        if self._nodes > limits.INLINED_NODES or len(self._active) > limits.CALL_DEPTH:
            raise Unsupported("is too large to inline")
        unit = self._expressions.unit
        file, start, end = callee.file, callee.start, unit.macros.end(callee)
        inner = (mark.shown for mark in unit.attributes.inside(file, start, end))
        if mark := unit.mark_on(callee) or next(inner, None):
            raise Unsupported(f"has {mark}")
        directives = within(unit.macros.texts[str(file)].directives, start, end)
        if (
            directives
            or unit.pragmas.inside(file, start, end)
            or unit.macros.is_conditional(callee, -1)
        ):
            raise Unsupported("holds a directive, or lies under an `#if`")
        if not self.is_alike(callee):
            raise Unsupported("is compiled under other pragmas than the loop")
        if len(parameters_of(callee)) != arguments or callee.type.spelling.endswith("...)"):
            raise Unsupported("has a variable number of arguments")
