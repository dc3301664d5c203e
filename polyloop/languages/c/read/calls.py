"""Calls: to functions that touch no memory, to those that are inlined, and to `memcpy`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from polyloop import limits
from polyloop.languages.c.read import blockwise
from polyloop.languages.c.read.expressions import ExpressionReader, Unsupported
from polyloop.languages.c.read.inlining import Inlining
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.purity import Purity
from polyloop.languages.c.read.syntax import parameters_of
from polyloop.tree.expr import ZERO, AddressOf, Call, Expr, Index, Symbol, symbols, walk
from polyloop.tree.inline import applied
from polyloop.tree.types import Complex, Float, Int, Type


class Calls:
    """The calls in one function. Only those for which `is_in_loop` holds become loops or code."""

    def __init__(
        self,
        expressions: ExpressionReader,
        purity: Purity,
        inlining: Inlining,
        is_in_loop: Callable[[], bool],
    ) -> None:
        self._expressions, self._purity, self._inlining = expressions, purity, inlining
        self._is_in_loop = is_in_loop
        self._depth = self._nodes = 0

    def read(self, node: Cursor, kind: Type) -> Expr:
        expressions, (target, *arguments) = self._expressions, node.children
        callee = target.stripped().referenced
        if callee is None or callee.kind != "FUNCTION_DECL":
            raise Unsupported("calls through a function pointer")
        if self._purity.sets_errno(callee):
            raise Unsupported(
                f"calls `{callee.name}`, which may set the `errno` that this file points to; "
                "pass -fno-math-errno if that does not matter"
            )
        if callee.name == "__errno_location":
            raise Unsupported("uses `errno`, which any math function may set")
        is_blockwise = self._purity.library_name(callee) in blockwise.NAMES
        if not is_blockwise and (call := self._pure_call(callee, arguments, kind)):
            return replace(call, errors=self._purity.errors(callee, *call.arguments[:1]))
        is_blockwise &= expressions.unused is node
        definition, values = callee.definition, None
        reason = f"calls `{callee.name}` between its loops"
        if not is_blockwise and (definition is None or definition.is_system):
            reason = f"calls `{callee.name}`, whose effects are not known"
        elif is_blockwise and self._is_in_loop():
            blockwise.expand(callee.name, arguments, expressions)
            return ZERO
        elif definition and self._is_in_loop():
            # The arguments are read once, or each level of nested calls would double the work.
            is_alone = expressions.alone is node
            values = [expressions.value(a.children[0] if _is_struct(a) else a) for a in arguments]
            try:
                with expressions.tentatively():
                    return self._inlining.inline(definition, values, kind, is_alone)
            except Unsupported as unsupported:
                reason = str(unsupported)
        is_reader = self._purity.only_reads(callee)
        if (callee.is_system and not is_reader) or any(map(_is_struct, arguments)):
            raise Unsupported(reason)
        try:
            values = values or list(map(expressions.value, arguments))
        except Unsupported:
            raise Unsupported(reason) from None
        return Call(
            callee.name, tuple(values), kind, False, None, is_reader, None if is_reader else reason
        )

    def _pure_call(self, callee: Cursor, arguments: list[Cursor], kind: Type) -> Call | None:
        value = self._expressions.value
        if self._purity.library_name(callee) or self._purity.is_query(callee):
            values = tuple(map(value, arguments))
            is_hint = callee.name == "__builtin_expect"
            return Call(callee.name, values, kind, meaning=values[0] if is_hint else None)
        kinds = [self._expressions.declarations.type(argument.type) for argument in arguments]
        formula = callee.definition and self._formula(callee.definition)
        if formula and [parameter.type for parameter in formula[0]] == kinds:
            values = tuple(map(value, arguments))
            meaning = applied(formula[1], dict(zip(formula[0], values, strict=True)))
            return Call(callee.name, values, kind, meaning=meaning)
        if all(isinstance(k, Int | Float | Complex) for k in (kind, *kinds)) and self._purity.holds(
            callee
        ):
            return Call(callee.name, tuple(map(value, arguments)), kind)
        return None

    def _formula(self, function: Cursor) -> tuple[list[Symbol], Expr] | None:
        """The parameters and result of a function that only returns a formula in them."""
        expressions, body = self._expressions, function.children[-1].children
        if len(body) != 1 or body[0].kind != "RETURN_STMT" or not body[0].children:
            return None
        if not self._purity.holds(function) or self._depth >= limits.CALL_DEPTH:
            return None
        if not self._inlining.is_alike(function):
            return None
        self._nodes = (self._nodes if self._depth else 0) + len(list(function.descendants()))
        if self._nodes > limits.INLINED_NODES:
            return None
        self._depth += 1
        with expressions.in_callee():
            parameters = [expressions.declarations.symbol(p) for p in parameters_of(function)]
            result = expressions.without_effects(body[0].children[0])
        self._depth -= 1
        if result is None or any(isinstance(part, Index | AddressOf) for part in walk(result)):
            return None
        return (parameters, result) if set(symbols(result)) <= set(parameters) else None


def _is_struct(argument: Cursor) -> bool:
    return argument.is_implicit and argument.type.get_canonical().kind.name == "RECORD"
