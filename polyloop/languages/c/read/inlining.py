"""Which calls in C can be replaced by the callee's body or formula, and the reading of that."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from polyloop import limits
from polyloop.languages.c.read.expressions import Unsupported
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.purity import computes_alike
from polyloop.languages.c.read.statements import Statements, writes_outside
from polyloop.languages.c.read.structs import Pairs, parts
from polyloop.languages.c.read.syntax import parameters_of
from polyloop.languages.c.read.text import within
from polyloop.tree.addresses import followed, without_addresses
from polyloop.tree.editing import in_extents
from polyloop.tree.expr import (
    ZERO,
    AddressOf,
    Call,
    Expr,
    Index,
    Member,
    Symbol,
    Var,
    operands,
    substitute,
    symbols,
    walk,
)
from polyloop.tree.formula import formula_of
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    Evaluate,
    Jump,
    Label,
    Opaque,
    Place,
    Stmt,
    impure_calls,
    mentioned,
    parts_in,
    statements,
)
from polyloop.tree.types import VOID, ArrayOf, Int, Other, Pointer, Record, Type


class Inlining:
    """For the calls in `caller`.

    `inlined` gathers the offset of each call that is inlined, with its callee.
    """

    def __init__(self, caller: Cursor, reader: Statements) -> None:
        self._caller, self._statements, self._expressions = caller, reader, reader.expressions
        self._active = [caller]
        self._nodes = self._formula_depth = self._formula_nodes = 0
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
                body = self._statements.inlined(callee.children[-1], origin, result, end)
            values = dict(zip(parameters, arguments, strict=True))
            _check_body(body, [*values, *symbols(result or ZERO)], is_alone)
            declared = tuple(Declare(parameter, origin) for parameter in parameters)
            copies = [pair for p in parameters for pair in _copies(p, values[p], declared + body)]
        except Unsupported as reason:
            raise Unsupported(f"calls `{callee.name}`, which {reason}") from None
        finally:
            self._active.pop()
        self.inlined.append((origin.start, callee))
        if any(s.storage != "temporary" and type(s.type) is not ArrayOf for s in mentioned(body)):
            reader.beyond_text.add(origin.start)
        match body:
            case (Assign(target, value), Jump()) if target == result:
                if _can_substitute(value, values) and (short := applied(value, values)):
                    return followed(short)
        code: list[Stmt] = list(declared)
        with reader.hoisting(code, origin):
            for target, value in copies:
                reader.assign(target, value)
        if [s for s in statements(body) if s == Jump(end)] == [*body[-1:]]:
            code += body[:-1]
        else:
            code += (*body, Place(end, origin))
        reader.hoist(*([Declare(result.symbol, origin)] if result else []))
        reader.hoist(*without_addresses(tuple(code)))
        return result or ZERO

    def formula(self, function: Cursor) -> tuple[list[Symbol], Expr] | None:
        """The parameters and result of a pure function that only computes a formula in them."""
        expressions, body = self._expressions, function.children[-1].children
        is_one = len(body) == 1 and body[0].kind == "RETURN_STMT" and body[0].children
        kind = expressions.declarations.type(function.cursor.result_type)
        if not (is_one or isinstance(kind, Int)):
            return None
        depth, is_alike = (
            self._formula_depth,
            computes_alike(function, self._caller, expressions.unit),
        )
        if depth >= limits.CALL_DEPTH or not is_alike:
            return None
        self._formula_nodes = (self._formula_nodes if depth else 0) + len([*function.descendants()])
        if self._formula_nodes > limits.INLINED_NODES:
            return None
        self._formula_depth += 1
        with expressions.in_callee():
            parameters = [expressions.declarations.symbol(p) for p in parameters_of(function)]
            if is_one:
                result = expressions.without_effects(body[0].children[0])
            else:
                value, end = Var(Symbol(function.name, kind)), Label("return")
                code = self._statements.inlined(
                    function.children[-1], expressions.origin, value, end
                )
                result = formula_of(code, value, end)
        self._formula_depth -= 1
        if result is None or any(isinstance(part, Index | AddressOf) for part in walk(result)):
            return None
        return (parameters, result) if set(symbols(result)) <= set(parameters) else None

    def _check_form(self, callee: Cursor, arguments: int) -> None:
        self._nodes += len(list(callee.descendants()))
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
        if not computes_alike(callee, self._caller, unit):
            raise Unsupported("is compiled under other pragmas than the loop")
        if len(parameters_of(callee)) != arguments or callee.type.spelling.endswith("...)"):
            raise Unsupported("has a variable number of arguments")


def _copies(parameter: Symbol, argument: Expr, body: Block) -> Pairs:
    """What a parameter is given. Of a struct, that is only the fields which the body uses."""
    own, kind = Var(parameter), parameter.type
    if not isinstance(kind, Record):
        return [(own, argument)]
    found = [p for p in parts_in(body) if p == own or (isinstance(p, Member) and p.base == own)]
    names = [part.name for part in found if isinstance(part, Member)]
    if 2 * len(names) == len(found) and parameter not in in_extents(body):
        kind = replace(kind, fields=tuple(field for field in kind.fields if field.name in names))
    is_place = isinstance(argument, Var | Index | Member) and argument.type == kind
    pairs = parts(own, argument, kind) if found or kind.fields else []
    if pairs is None or not is_place or impure_calls([Evaluate(argument)]):
        raise Unsupported(f"takes a whole `{kind.name}`")
    return pairs


def _check_body(body: Block, passed: list[Symbol], is_alone: bool) -> None:
    for stmt in statements(body):
        if isinstance(stmt, Opaque) and stmt.returns:
            raise Unsupported(stmt.reason)
    if any(type(symbol.type) is Other for symbol in passed):
        raise Unsupported(
            "takes or returns a union, or a value of another type that is not modelled"
        )
    calls = impure_calls(body)
    if not is_alone and (writes_outside(body) or not all(call.reads_only for call in calls)):
        unknown = next(filter(None, (call.obstacle for call in calls)), None)
        raise Unsupported(unknown or "writes to memory; call it in a statement of its own")


def applied(formula: Expr, values: Mapping[Symbol, Expr]) -> Expr | None:
    """The formula with the values in it, unless that is too large.

    Where a formula names a parameter twice, each level of nested calls doubles the size.
    """
    result = substitute(formula, values)
    pending = [result]
    for _ in range(limits.INLINED_NODES):
        part = pending.pop()
        pending += operands(part)
        pending += [part.meaning] if isinstance(part, Call) and part.meaning else []
        if not pending:
            return result
    return None


def _can_substitute(result: Expr, values: Mapping[Symbol, Expr]) -> bool:
    """Each argument must have the right type, and stay in use, as the call's text may be kept."""

    def agree(own: Type, given: Type) -> bool:
        return own == (Pointer(given.element) if isinstance(given, ArrayOf) else given)

    if impure_calls(map(Evaluate, values.values())):
        return False
    used = set(symbols(result))
    return all(p in used and agree(p.type, value.type) for p, value in values.items())
