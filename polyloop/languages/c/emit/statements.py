"""Generated statements as lines of C."""

from __future__ import annotations

from collections.abc import Callable

from polyloop.languages.c.emit.copies import has_chained_copies
from polyloop.languages.c.emit.expressions import ExpressionPrinter, assigned_value, identifier
from polyloop.languages.c.emit.literals import declaration
from polyloop.languages.c.emit.macros import AS_LOOPS, INDEPENDENT, KERNEL_HEAD
from polyloop.languages.c.emit.names import Namer
from polyloop.languages.c.emit.shield import NO_SHIELD, Shield
from polyloop.tree.expr import ZERO, Binary, Expr, Symbol, Var
from polyloop.tree.join import Deferred
from polyloop.tree.kernel import Routine
from polyloop.tree.program import Program
from polyloop.tree.slices import Dealt, OriginalBody, Team
from polyloop.tree.stmt import (
    Assign,
    Block,
    Evaluate,
    For,
    If,
    Jump,
    Let,
    Origin,
    Original,
    Return,
    Stmt,
)
from polyloop.tree.types import ArrayOf, Pointer

_WIDTH = 100


class AsItWas(str):
    """The user's own text, which keeps its indentation."""


class StatementPrinter:
    """For code in `program`, if it is given. `indent` is one level of indentation.

    `original` is the text of the nest, and `comments` gives the lines of a statement's comments.
    """

    def __init__(
        self,
        program: Program | None,
        indent: str,
        original: str,
        comments: Callable[[Origin], list[str]],
        shield: Shield = NO_SHIELD,
    ) -> None:
        self._is_c89 = bool(program and program.is_c89)
        self._indent, self._original, self._comments = indent, AsItWas(original), comments
        self._shield, self._source = shield, program.source if program else b""
        self._namer = Namer(program)
        self._show = ExpressionPrinter(self._namer.names, shield)
        self.macros = self._show.macros

    def block(self, block: Block) -> list[str]:
        """The lines of a block whose braces the caller prints."""
        if len(block) == 1 and isinstance(block[0], Let) and not isinstance(block[0], Team):
            return self._let(block[0])[0]
        return [line for stmt in block for line in self._statement(stmt)]

    def routine(self, routine: Routine) -> list[str]:
        self._namer.name_parameters(routine)
        declared = []
        for own in routine.parameters:
            name = ("__restrict " if own.is_apart else "") + self._show(Var(own.symbol))
            declared.append(declaration(own.type, name, self._show))
        self.macros[KERNEL_HEAD], marks = None, "POLYLOOP_KERNEL"
        if has_chained_copies(routine.body):
            self.macros[AS_LOOPS], marks = None, f"{marks} POLYLOOP_AS_LOOPS"
        head = [f"{marks} {declaration(routine.result, routine.name, self._show)}("]
        for text in declared or ["void"]:
            if len(head[-1]) + len(text) > _WIDTH - 4:
                head[-1:] = [head[-1].rstrip(), " " * 4]
            head[-1] += f"{text}, "
        head[-1] = head[-1].removesuffix(", ") + ")"
        return self._under(head, routine.body, braces=True)

    def _indented(self, lines: list[str]) -> list[str]:
        return [
            line if line[:1] in ("#", "") or isinstance(line, AsItWas) else self._indent + line
            for line in lines
        ]

    def _under(self, head: list[str], body: Block, braces: bool = False) -> list[str]:
        lines, only = self.block(body), body[0] if len(body) == 1 else None
        while (
            isinstance(only, Let)
            and len(only.body) == 1
            and all(map(self._is_alias, only.bindings))
        ):
            only = only.body[0]
        plain = isinstance(only, Assign | Evaluate | Jump | Return) and len(lines) == 1
        nested = isinstance(only, For) and head[0].startswith("for") and lines[0].startswith("for")
        if (plain or nested) and not braces and lines[-1].rstrip()[-1:] in (";", "}"):
            return [*head, *self._indented(lines)]
        return [*head[:-1], head[-1] + " {", *self._indented(lines), "}"]

    def _statement(self, stmt: Stmt) -> list[str]:
        if stmt.origin.text and not stmt.origin.line:
            return [stmt.origin.text]
        comments = self._comments(stmt.origin) if isinstance(stmt, Assign | Evaluate) else []
        match stmt:
            case Assign(target, Binary("&&") as value):
                return comments + self._wrapped(f"{self._show(target)} = ", value, ";")
            case Assign(target, value):
                return [*comments, self._show.assignment(target, value)]
            case Evaluate(value):
                return [
                    *comments,
                    f"{'' if stmt.origin.line == 0 else '(void)'}{self._show(value, 12)};",
                ]
            case If(condition, then, otherwise):
                lines = self._under(
                    self._wrapped("if (", condition, ")"), then, braces=bool(otherwise)
                )
                return (
                    lines[:-1] + self._under(["} else"], otherwise, braces=True)
                    if otherwise
                    else lines
                )
            case For():
                return self._loop(stmt)
            case Team(_, body):
                return [*stmt.lines, "{", *self._indented(self.block(body)), "}"]
            case Let():
                lines, declares = self._let(stmt)
                return ["{", *self._indented(lines), "}"] if declares else lines
            case Jump(target):
                return [f"{target.spelling};"]
            case Return(value):
                return [f"return {self._show(value)};" if value else "return;"]
            case OriginalBody(origin) | Deferred(origin):
                text = self._source[origin.start - origin.lead : origin.end]
                own = AsItWas(text.decode(errors="surrogateescape"))
                return [*self._shield.lowered, own, *self._shield.raised]
            case Original():
                return [*self._shield.lowered, self._original, *self._shield.raised]
        raise ValueError(f"{type(stmt).__name__} is not generated code")

    def _wrapped(self, opening: str, condition: Expr, closing: str) -> list[str]:
        """A long conjunction goes on several lines."""
        parts: list[Expr] = []
        while isinstance(condition, Binary) and condition.op == "&&":
            parts.insert(0, condition.right)
            condition = condition.left
        lines = [opening + self._show(condition, 3 if parts else 0)]
        for text in (self._show(part, 3) for part in parts):
            if len(lines[-1]) + len(text) > _WIDTH - 20:
                lines[-1:] = [lines[-1] + " &&", " " * 4 + text]
            else:
                lines[-1] += f" && {text}"
        return [*lines[:-1], lines[-1] + closing]

    def _is_alias(self, binding: tuple[Symbol, Expr | None]) -> bool:
        """Whether it binds a counter to the loop's variable of the same name and type."""
        symbol, value = binding
        same = isinstance(value, Var) and value.type == symbol.type
        return same and self._show(value or ZERO) == identifier(symbol)

    def _loop(self, loop: For) -> list[str]:
        start, step = self._show(assigned_value(loop.start)), loop.step
        if not step:
            return self._under([f"while ({self._show(loop.test)})"], loop.body)
        scope = (Evaluate(loop.start), Evaluate(loop.test), *loop.body)
        with self._namer.declaring(loop.counter, scope) as name:
            sign = "+" if step > 0 else "-"
            advance = name + sign * 2 if abs(step) == 1 else f"{name} {sign}= {abs(step)}"
            counter = declaration(loop.counter.type, name, self._show)
            first = name if self._is_c89 else counter
            head = f"for ({first} = {start}; {self._show(loop.test)}; {advance})"
            lines = self._annotated(loop, self._under([head], loop.body))
        return ["{", *self._indented([f"{counter};", *lines]), "}"] if self._is_c89 else lines

    def _annotated(self, loop: For, lines: list[str]) -> list[str]:
        if isinstance(loop, Dealt):
            return [*loop.lines, *lines]
        if loop.threads:
            private = ", ".join(self._show(Var(symbol)) for symbol in loop.private)
            pragma = "#pragma omp parallel for" + (f" firstprivate({private})" if private else "")
            return ["#ifdef _OPENMP", pragma + " schedule(guided)", "#endif", *lines]
        if loop.independent:
            self.macros[INDEPENDENT] = None
            return ["POLYLOOP_INDEPENDENT", *lines]
        return lines

    def _let(self, let: Let) -> tuple[list[str], bool]:
        """The lines without braces, and whether they declare anything."""
        if not let.bindings:
            is_scope = len(let.body) == 1 and isinstance(let.body[0], Let)
            types = (stmt.origin.text or "" for stmt in let.body)
            return self.block(let.body), is_scope or any(t.startswith("typedef") for t in types)
        (symbol, value), rest = let.bindings[0], Let(let.bindings[1:], let.body)
        if self._is_alias((symbol, value)):
            return self._let(rest)
        is_array = isinstance(symbol.type, ArrayOf)
        text = value and ("{0}" if is_array else self._show(assigned_value(value)))
        scope: Block = (rest, Evaluate(value or ZERO))
        with self._namer.declaring(symbol, scope) as name:
            declared = declaration(symbol.type, name, self._show)
            if isinstance(symbol.type, Pointer) and value and value != ZERO:
                # The tree does not record what a pointer's target is qualified with.
                declared, text = f"__auto_type {name}", self._show(value)
            if value and not is_array and not self._namer.may_change(symbol, scope):
                declared = f"const {declared}"
            declared = "__extension__ " * ("__auto_type" in declared) + declared
            if isinstance(value, Binary) and value.op == "&&":
                lines = self._wrapped(f"{declared} = ", value, ";")
            else:
                lines = [f"{declared} = {text};" if text else f"{declared};"]
            return [*lines, *self._let(rest)[0]], True
