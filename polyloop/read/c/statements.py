"""C statements, with all control flow reduced to loops, branches and jumps."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from polyloop import limits
from polyloop.read.c.expressions import Expressions, Unsupported, is_assignment
from polyloop.read.c.libclang import Node
from polyloop.read.c.text import Text
from polyloop.tree.expr import Binary, Expr, Symbol, Var, converted, negation
from polyloop.tree.program import GENERATED
from polyloop.tree.stmt import (
    Assign,
    Block,
    Declare,
    If,
    Jump,
    Label,
    Loop,
    Opaque,
    Origin,
    Place,
    Return,
    Scop,
    Stmt,
    statements,
)
from polyloop.tree.types import INT, ArrayOf, Float, Int, Pointer

_LOOPS = {"FOR_STMT": "for", "WHILE_STMT": "while", "DO_STMT": "do"}
_ENDS_IN_BODY = {"FOR_STMT", "WHILE_STMT", "IF_STMT", "SWITCH_STMT", "LABEL_STMT", "UNEXPOSED_STMT"}
_SCOP = ("pragma", "scop"), ("pragma", "endscop")


class Statements:
    """Reads the body of one function."""

    def __init__(self, text: Text, expressions: Expressions) -> None:
        self._text, self._expressions, self._macros = text, expressions, expressions.macros
        expressions.block = lambda nodes: self._sequence(nodes, None)
        self._labels: dict[str, Label] = {}
        self._targets: dict[str, Label] = {}
        self._obstacle: str | None = None
        self._depth = 0
        self._reached = 0

    def body(self, node: Node) -> Block:
        return self._statement(node, owns_text=True)

    def _origin(self, node: Node) -> Origin:
        if node.file != self._text.file:
            return self._text.next_include(self._reached)
        self._reached = node.start
        end, last = self._macros.end(node), node
        while last.kind in _ENDS_IN_BODY and last.children:
            last = last.children[-1]
        if last.kind not in ("COMPOUND_STMT", "NULL_STMT", "DECL_STMT"):
            end = self._text.past_semicolon(end) or end
        return self._text.origin(node.start, end)

    def _owns_text(self, parent: Node | None, at: int, nodes: list[Node]) -> bool:
        """Whether the bytes of `nodes[at]` produce nothing else, as those of a macro might."""
        node = nodes[at]
        if parent is None or parent.start == node.start or parent.file != node.file:
            return False
        near = [other for other in nodes[max(at - 1, 0) : at + 2] if other.file == node.file]
        return all(self._macros.end(first) <= second.start for first, second in pairwise(near))

    def _child(self, parent: Node, at: int) -> Block:
        at %= len(parent.children)
        return self._statement(parent.children[at], self._owns_text(parent, at, parent.children))

    def _sequence(self, nodes: list[Node], parent: Node | None) -> Block:
        """The statements in order, those between scop pragmas gathered into regions."""
        result: list[Stmt] = []
        region: list[tuple[Origin, Block]] = []
        marked = False
        for at, node in enumerate(nodes):
            is_here = node.file == self._text.file
            for directive in reversed(self._text.directives_before(node.start) if is_here else []):
                if directive.words in _SCOP:
                    result += self._region(region)
                    marked = directive.words == _SCOP[0]
            owns_text = self._owns_text(parent, at, nodes)
            block = self._statement(node, owns_text)
            # A declaration or label must stay visible after the region, so it ends one.
            if marked and owns_text and node.kind not in ("DECL_STMT", "LABEL_STMT"):
                region.append((self._origin(node), block))
            else:
                result += (*self._region(region), *block)
        return (*result, *self._region(region))

    def _region(self, parts: list[tuple[Origin, Block]]) -> Block:
        """Turn the gathered parts into one region, and empty the list."""
        if not parts:
            return ()
        body = tuple(stmt for _, block in parts for stmt in block)
        origin = replace(parts[0][0], end=parts[-1][0].end)
        parts.clear()
        if not any(isinstance(stmt, Loop) for stmt in statements(body)):
            return body
        return (Scop(body, origin, self._obstacle_in(origin)),)

    def _statement(self, node: Node, owns_text: bool) -> Block:
        origin = self._origin(node)
        self._depth += 1
        try:
            if node.file != self._text.file:
                return (self._included(node, origin),)
            if self._depth > limits.BLOCK_DEPTH:
                reason = f"has statements nested over {limits.BLOCK_DEPTH} deep"
                return (self._opaque(node, reason),)
            return self._dispatch(node, origin, owns_text)
        finally:
            self._depth -= 1

    def _included(self, node: Node, origin: Origin) -> Opaque:
        """A statement from an `#include` inside the function, with a stand-in for each nest."""
        reason = f"is in the included file `{Path(str(node.file)).name}`, which is not rewritten"
        loops = (
            Loop((), (), Label("break"), "loop", _LOOPS[loop.kind], origin, reason)
            for loop in _outermost_loops(node)
        )
        opaque = self._opaque(node, reason)
        return replace(opaque, body=(*loops, *opaque.body))

    def _dispatch(self, node: Node, origin: Origin, owns_text: bool) -> Block:
        match node.kind:
            case "COMPOUND_STMT":
                return self._sequence(node.children, node)
            case "NULL_STMT":
                return ()
            case "DECL_STMT":
                found = [c for c in node.children if c.kind == "VAR_DECL"]
                if len(found) < len(node.children):
                    return (self._opaque(node, "declares a type or a function"),)
                return tuple(s for c in found for s in self._declaration(c, owns_text))
            case "FOR_STMT" | "WHILE_STMT" | "DO_STMT":
                return self._loop(node, origin, owns_text)
            case "IF_STMT":
                then = self._child(node, 1)
                otherwise = self._child(node, 2) if len(node.children) > 2 else ()
                if owns_text and self._is_movable(node):
                    origin = replace(origin, text=self._text.between(origin.start, origin.end))
                return self._branch(node.children[0], then, otherwise, origin)
            case "SWITCH_STMT":
                return self._switch(node, origin)
            case "BREAK_STMT" | "CONTINUE_STMT":
                return (Jump(self._targets[node.kind], origin),)
            case "GOTO_STMT":
                return (Jump(self._label(node.children[0].name), origin),)
            case "LABEL_STMT":
                return Place(self._label(node.name), origin), *self._child(node, 0)
            case "RETURN_STMT":
                return self._return(node, origin)
            case "CASE_STMT" | "DEFAULT_STMT":
                reason = "has a `case` label inside another statement"
                return (Opaque(reason, frozenset(), self._child(node, -1), origin),)
            case "UNEXPOSED_STMT" if len(node.children) == 1:
                return self._statement(node.children[0], owns_text)
        if not node.is_expression:
            return (self._opaque(node, "has inline assembly or a computed `goto`"),)
        block = self._effects(node, origin, lambda: self._expressions.discard(node))
        return self._with_text(block, node, node.start) if owns_text else block

    def _with_text(self, block: Block, node: Node, start: int) -> Block:
        end = self._macros.end(node)
        if len(block) != 1 or not isinstance(block[0], Assign):
            return block
        if not self._text.past_semicolon(end) or not self._is_movable(node):
            return block
        origin = replace(block[0].origin, text=self._text.between(start, end) + ";")
        return (replace(block[0], origin=origin),)

    def _is_movable(self, node: Node) -> bool:
        """Whether its text means the same in new code, which binds only the variables it reads."""
        if {"__LINE__", "__COUNTER__"} & set(self._text.words(node.start, self._macros.end(node))):
            return False
        return not any(
            isinstance(symbol.type, Int | Float)
            or (isinstance(symbol.type, Pointer) and symbol.storage == "local")
            for part in node.descendants()
            for operand in _unevaluated(part)
            for symbol in self._variables(operand)
        )

    def _effects(self, node: Node, origin: Origin, read: Callable[[], object]) -> Block:
        effects: list[Stmt] = []
        try:
            with self._expressions.hoisting(effects, origin):
                read()
        except Unsupported as reason:
            return (self._opaque(node, str(reason)),)
        return tuple(effects)

    def _evaluate(self, node: Node, origin: Origin) -> tuple[Block, Expr | None]:
        """The expression's side effects and its value; or an opaque statement and None."""
        values: list[Expr] = []
        block = self._effects(node, origin, lambda: values.append(self._expressions.value(node)))
        return block, values[0] if values else None

    def _opaque(self, node: Node, reason: str) -> Opaque:
        jumps, places, targets = [], [], frozenset[Symbol]()
        for part in node.descendants():
            if part.kind == "GOTO_STMT":
                jumps.append(Jump(self._label(part.children[0].name)))
            elif part.kind == "LABEL_STMT":
                places.append(Place(self._label(part.name)))
            elif part.kind in self._targets:
                jumps.append(Jump(self._targets[part.kind]))
            elif part.kind == "ASM_STMT":
                targets |= self._variables(part)
            elif is_assignment(part) and not part.children[0].stripped().children:
                targets |= self._variables(part.children[0])
        return Opaque(reason, self._variables(node), (*jumps, *places), self._origin(node), targets)

    def _variables(self, node: Node) -> frozenset[Symbol]:
        named = (part.referenced for part in node.descendants() if part.kind == "DECL_REF_EXPR")
        found = (target for target in named if target and target.kind in ("VAR_DECL", "PARM_DECL"))
        return frozenset(map(self._expressions.declarations.symbol, found))

    def _label(self, name: str) -> Label:
        return self._labels.setdefault(name, Label(f"goto {name}"))

    def _declaration(self, node: Node, owns_text: bool) -> Block:
        symbol, origin = self._expressions.declarations.symbol(node), self._origin(node)
        if symbol.storage != "local":
            return (self._opaque(node, f"declares the static or extern variable `{node.name}`"),)
        if node.type.get_canonical().is_volatile_qualified():
            return (self._opaque(node, "declares a volatile object"),)
        if node.has_attribute:
            return (self._opaque(node, f"declares `{node.name}` with an attribute"),)
        if node.initializer is None and not isinstance(symbol.type, ArrayOf):
            return (Declare(symbol, origin),)
        if node.initializer is None or isinstance(symbol.type, ArrayOf):
            reason = f"declares the array `{node.name}`; declare it before the loop"
            return (self._opaque(node, reason),)
        value = node.initializer

        def initialise() -> None:
            self._expressions.assign(Var(symbol), self._expressions.value(value))

        block = self._effects(node, origin, initialise)
        if owns_text and self._text.words(node.name_at, value.start) == [node.name, "="]:
            block = self._with_text(block, node, node.name_at)
        return Declare(symbol, origin), *block

    def _branch(self, test: Node, then: Block, otherwise: Block, origin: Origin) -> Block:
        bare = replace(origin, text=None)
        effects, condition = self._evaluate(test, bare)
        if condition is None:
            return (_around(effects, then + otherwise),)
        return *effects, If(condition, then, otherwise, bare if effects else origin)

    def _return(self, node: Node, origin: Origin) -> Block:
        effects, value = self._evaluate(node.children[0], origin) if node.children else ((), None)
        return *effects, Return(value, origin)

    @contextmanager
    def _inside(self, obstacle: str | None, **targets: Label) -> Iterator[None]:
        saved = self._targets, self._obstacle
        self._targets, self._obstacle = self._targets | targets, obstacle or self._obstacle
        try:
            yield
        finally:
            self._targets, self._obstacle = saved

    def _switch(self, node: Node, origin: Origin) -> Block:
        """A test and a jump for each `case`, followed by the body."""
        after = default = Label("break")
        cases: list[tuple[Node, Label]] = []
        body: list[Stmt] = []
        block = node.children[1]
        parts = block.children if block.kind == "COMPOUND_STMT" else [block]
        with self._inside(None, BREAK_STMT=after):
            for at, part in enumerate(parts):
                owns_text = self._owns_text(block, at, parts)
                while _is_plain_case(part):
                    body.append(Place(label := Label("case"), self._origin(part)))
                    if part.kind == "CASE_STMT":
                        cases.append((part.children[0], label))
                    else:
                        default = label
                    part = part.children[-1]
                body += self._statement(part, owns_text)
        tests: list[Stmt] = []

        def dispatch() -> None:
            if any(_has_misplaced_case(part) for part in parts):
                raise Unsupported("has a `case` range, or a `case` inside another statement")
            value = self._expressions.saved(self._expressions.value(node.children[0]), "choice")
            for case, label in cases:
                constant = converted(self._expressions.value(case), value.type, implicit=True)
                test = Binary("==", value, constant, INT)
                tests.append(If(test, (Jump(label, origin),), (), origin))

        effects = self._effects(node.children[0], origin, dispatch)
        if effects and isinstance(effects[0], Opaque):
            return _around(effects, tuple(body)), Place(after, origin)
        return *effects, *tests, Jump(default, origin), *body, Place(after, origin)

    def _clauses(self, node: Node) -> list[Node | None] | None:
        """The three clauses of a `for`. libclang omits absent ones, so find the semicolons."""
        *present, body = node.children
        if len(present) in (0, 3):
            return [*present] or [None] * 3
        tokens = self._text.tokens(node.start, body.start)
        marks = [token.start for token in tokens if self._text.spelling(token) == ";"]
        if len(marks) != 2:
            return None
        clauses: list[Node | None] = [None] * 3
        for clause in present:
            clauses[sum(mark < clause.start for mark in marks)] = clause
        return clauses

    def _loop(self, node: Node, origin: Origin, owns_text: bool) -> Block:
        form, after, latch = _LOOPS[node.kind], Label("break"), Label("continue")
        pragmas = [d for d in self._text.directives_before(node.start) if d.words not in _SCOP]
        pragma = next((" ".join(d.words[:3]) for d in pragmas if d.words[:1] == ("pragma",)), None)
        inherited = pragma and f"is governed by `#{pragma}`, which a new loop would lose"
        with self._inside(inherited, BREAK_STMT=after, CONTINUE_STMT=latch):
            body = (*self._child(node, 0 if form == "do" else -1), Place(latch, origin))
            obstacle = self._obstacle_in(origin)
        if not owns_text:
            obstacle = obstacle or "is only part of what a macro expands to"
        test = node.children[-1 if form == "do" else 0]
        clauses = self._clauses(node) if form == "for" else [None, test, None]
        if clauses is None:
            opaque = self._opaque(node, "has a `for` from a macro that leaves out a clause")
            return (Loop((), (replace(opaque, body=body),), after, "loop", form, origin, obstacle),)
        if form == "do" and test.kind == "INTEGER_LITERAL" and test.evaluate() == 0:
            return *body, Place(after, origin)
        init, step = (self._statement(c, owns_text=False) if c else () for c in clauses[::2])
        leave = self._leave_unless(clauses[1], after, origin) if clauses[1] else ()
        body = (*body, *leave) if form == "do" else (*leave, *body, *step)
        return (Loop(init, body, after, form, form, origin, obstacle),)

    def _leave_unless(self, test: Node, after: Label, origin: Origin) -> Block:
        effects, condition = self._evaluate(test, origin)
        if condition is None:
            return (_around(effects, (Jump(after, origin),)),)
        if effects and (both := test.stripped()).operator == "&&":
            # Two exits keep `i` a counter in `i > 0 && i--`.
            return tuple(
                s for part in both.children for s in self._leave_unless(part, after, origin)
            )
        return *effects, If(negation(condition), (Jump(after, origin),), (), origin)

    def _obstacle_in(self, origin: Origin) -> str | None:
        if self._text.is_generated(origin):
            return GENERATED
        for directive in self._text.directives(origin.start, origin.end):
            words = " ".join(directive.words[: 2 if directive.words[:1] == ("pragma",) else 1])
            return f"holds a `#{words}`, which new code could not keep"
        return self._obstacle


def _around(effects: Block, body: Block) -> Opaque:
    """The opaque statement in `effects`, made to govern `body`."""
    opaque = effects[0]
    assert isinstance(opaque, Opaque)
    return replace(opaque, body=opaque.body + body)


def _unevaluated(node: Node) -> list[Node]:
    """The operand of `sizeof` or `_Alignof`, or that of a `typeof` in a cast."""
    if node.kind == "CXX_UNARY_EXPR":
        return node.children
    return node.children[:-1] if node.kind == "CSTYLE_CAST_EXPR" else []


def _outermost_loops(node: Node) -> list[Node]:
    if node.kind in _LOOPS:
        return [node]
    inner = (child for child in node.children if not child.is_expression)
    return [loop for child in inner for loop in _outermost_loops(child)]


def _is_plain_case(node: Node) -> bool:
    return node.kind == "DEFAULT_STMT" or (node.kind == "CASE_STMT" and len(node.children) == 2)


def _has_misplaced_case(part: Node) -> bool:
    while _is_plain_case(part):
        part = part.children[-1]
    pending = [part]
    while pending:
        node = pending.pop()
        if node.kind in ("CASE_STMT", "DEFAULT_STMT"):
            return True
        if node.kind != "SWITCH_STMT" and not node.is_expression:
            pending += node.children
    return False
