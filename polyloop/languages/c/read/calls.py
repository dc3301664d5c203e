"""Calls: to functions that touch no memory, to those that are inlined, and to `memcpy`."""

from __future__ import annotations

import re
from dataclasses import replace

from polyloop.languages.c.read import blockwise
from polyloop.languages.c.read.expressions import Unsupported
from polyloop.languages.c.read.inlining import Inlining, applied
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.purity import Purity
from polyloop.languages.c.read.statements import Statements
from polyloop.tree.expr import ZERO, Call, Expr, Verbatim
from polyloop.tree.types import Complex, Float, Int, Type

_UNREPEATABLE = re.compile(
    r"_*(builtin_|(sig)?(set|long)jmp|vfork|alloca|\w+context|fe[a-z]+$|mem)"
)


class Calls:
    """The calls in one function. Only those inside a loop become loops or code."""

    def __init__(self, function: Cursor, reader: Statements, purity: Purity) -> None:
        self._expressions, self._is_in_loop = reader.expressions, reader.is_in_loop
        self.purity, self.inlining = purity, Inlining(function, reader)

    def read(self, node: Cursor, kind: Type) -> Expr:
        expressions, arguments = self._expressions, node.children[1:]
        if (callee := node.callee) is None:
            raise Unsupported("calls through a function pointer")
        if self.purity.sets_errno(callee):
            raise Unsupported(
                f"calls `{callee.name}`, which may set the `errno` that this file points to; "
                "pass -fno-math-errno if that does not matter"
            )
        if callee.name == "__errno_location":
            raise Unsupported("uses `errno`, which any math function may set")
        is_blockwise = self.purity.library_name(callee) in blockwise.NAMES
        if not is_blockwise and (call := self._pure_call(callee, arguments, kind)):
            return replace(call, errors=self.purity.errors(callee, *call.arguments[:1]))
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
            values, count = list(map(expressions.operand, arguments)), len(self.inlining.inlined)
            try:
                with expressions.tentatively():
                    result = self.inlining.inline(definition, values, kind, is_alone)
                if all(self._is_written_out(own) for _, own in self.inlining.inlined[count:]):
                    expressions.lent.update(a.stripped() for a in arguments)
                return result
            except Unsupported as unsupported:
                reason = str(unsupported)
        is_reader = self.purity.only_reads(callee)
        # The user may declare what it touches, or what a function that calls it does.
        is_declarable = self._is_in_loop() and not expressions.declarations.is_in_callee
        is_declarable &= not (is_blockwise or _UNREPEATABLE.match(callee.name))
        if (callee.is_system and not (is_reader or is_declarable)) or any(
            a.type_kind == "RECORD" for a in arguments
        ):
            raise Unsupported(reason)
        try:
            values = values or list(map(self._argument, arguments))
        except Unsupported:
            raise Unsupported(reason) from None
        return Call(
            callee.name, tuple(values), kind, False, None, is_reader, None if is_reader else reason
        )

    def _argument(self, node: Cursor) -> Expr:
        """A string is kept as it is written."""
        expressions, inner = self._expressions, node.stripped()
        if inner.kind == "STRING_LITERAL" and inner.file == expressions.unit.file:
            words = expressions.unit.text.words(inner.start, inner.end)
            if words and all(word[0] == '"' for word in words):
                return Verbatim(" ".join(words), expressions.declarations.type(node.type))
        return expressions.value(node)

    def _is_written_out(self, function: Cursor) -> bool:
        """Whether its body has no macros but constants, and so is the same in every build."""
        macros, body = self._expressions.macros, function.children[-1]
        uses = macros.uses(body.file, body.start, macros.end(body))
        others = macros.changeable(body.file, body.start, macros.end(body), -1)
        places = (*(use.start for use in uses), *(token.start for token in others))
        return all(macros.constant_type(body.file, at) for at in places)

    def _pure_call(self, callee: Cursor, arguments: list[Cursor], kind: Type) -> Call | None:
        value = self._expressions.value
        if self.purity.library_name(callee) or self.purity.is_query(callee):
            values = tuple(map(value, arguments))
            is_hint = callee.name == "__builtin_expect"
            return Call(callee.name, values, kind, meaning=values[0] if is_hint else None)
        kinds = [self._expressions.declarations.type(argument.type) for argument in arguments]
        body = callee.definition
        formula = self.inlining.formula(body) if body and self.purity.holds(body) else None
        if formula and [parameter.type for parameter in formula[0]] == kinds:
            values = tuple(map(value, arguments))
            meaning = applied(formula[1], dict(zip(formula[0], values, strict=True)))
            return Call(callee.name, values, kind, meaning=meaning)
        is_on_numbers = all(isinstance(k, Int | Float | Complex) for k in (kind, *kinds))
        if is_on_numbers and self.purity.holds(callee):
            return Call(callee.name, tuple(map(value, arguments)), kind)
        return None
