"""C statements, with all control flow reduced to loops, branches and jumps."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from polyloop import limits
from polyloop.errors import Internal, contained
from polyloop.languages.c.read import allocations, syntax
from polyloop.languages.c.read.expressions import ExpressionReader, Unsupported
from polyloop.languages.c.read.initializers import initialise
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.positions import Positions
from polyloop.tree.expr import ZERO, Binary, Call, Cast, Expr, Var, converted, holder, negation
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
from polyloop.tree.types import INT, ArrayOf, Record


class Statements:
    """Reads a function's body, as if at a `call`. An `obstacle` holds for all its loops."""

    def __init__(
        self, expressions: ExpressionReader, obstacle: str | None, call: Origin | None = None
    ) -> None:
        self.positions, self.expressions = Positions(expressions.declarations, call), expressions
        self._labels: dict[str, Label] = {}
        self._targets: dict[str, Label] = {}
        self._obstacle = obstacle
        self._result: Var | None = None
        self._depth = self._loops = 0
        self._allocated: dict[Cursor, Cursor] = {}
        """As `short_lived` gives them, for the blocks that are open in the innermost loop."""

    def body(self, node: Cursor) -> Block:
        expressions, outer = self.expressions, self.expressions.block
        expressions.block = lambda nodes: self._sequence(nodes, None)
        expressions.fill = lambda place, node: initialise(place, node, expressions)
        try:
            return self._statement(node, owns_text=not self.positions.call)
        finally:
            expressions.block = outer

    def is_in_loop(self) -> bool:
        """Whether the point that reading has reached is inside a loop."""
        return self._loops > 0

    def inlined(self, node: Cursor, call: Origin, result: Var | None, end: Label) -> Block:
        """The body of a callee, in which `return` assigns to `result` and jumps to `end`."""
        callee = Statements(self.expressions, None, call)
        callee._result, callee._targets = result, {"RETURN_STMT": end}
        return callee.body(node)

    def _child(self, parent: Cursor, at: int) -> Block:
        at %= len(parent.children)
        return self._statement(
            parent.children[at], self.positions.owns_text(parent, at, parent.children)
        )

    def _sequence(self, nodes: list[Cursor], parent: Cursor | None) -> Block:
        """The statements in order, those between scop pragmas gathered into regions."""
        result: list[Stmt] = []
        region: list[tuple[Origin, Block]] = []
        marked, outer = False, self._allocated
        if (self._loops or self.positions.call) and not any(map(self.positions.scop_marks, nodes)):
            self._allocated = outer | allocations.short_lived(nodes, self.expressions.unit)
        for at, node in enumerate(nodes):
            for opens in self.positions.scop_marks(node):
                result += self._region(region)
                marked = opens
            owns_text = self.positions.owns_text(parent, at, nodes)
            block = self._statement(node, owns_text)
            # A declaration or label must stay visible after the region, so it ends one.
            if marked and owns_text and node.kind not in ("DECL_STMT", "LABEL_STMT"):
                region.append((self.positions.origin(node), block))
            else:
                result += (*self._region(region), *block)
        self._allocated = outer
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
        return (Scop(body, origin, self.positions.obstacle_in(origin) or self._obstacle),)

    def _statement(self, node: Cursor, owns_text: bool) -> Block:
        origin = self.positions.origin(node)
        self._depth += 1
        try:
            if self.positions.is_included(node):
                return (self._included(node, origin),)
            if self._depth > limits.BLOCK_DEPTH:
                reason = f"has statements nested over {limits.BLOCK_DEPTH} deep"
                return (self._opaque(node, reason),)
            with self._inside(self.positions.govern(node, origin)):
                return tuple(map(self._with_true_text, self._dispatch(node, origin, owns_text)))
        finally:
            self._depth -= 1

    def _with_true_text(self, stmt: Stmt) -> Stmt:
        """New code binds variables anew. A callee would not see that, so its call must go."""
        origin = stmt.origin
        if origin.text and any(
            origin.start <= at < origin.end for at in self.expressions.beyond_text
        ):
            return replace(stmt, origin=replace(origin, text=None))
        return stmt

    def _included(self, node: Cursor, origin: Origin) -> Opaque:
        """A statement from an `#include` inside the function, with a stand-in for each nest."""
        reason = f"is in the included file `{Path(str(node.file)).name}`, which is not rewritten"
        loops = (
            Loop((), (), Label("break"), "loop", syntax.LOOPS[loop.kind], origin, reason)
            for loop in syntax.outermost_loops(node)
        )
        opaque = self._opaque(node, reason)
        return replace(opaque, body=(*loops, *opaque.body))

    def _dispatch(self, node: Cursor, origin: Origin, owns_text: bool) -> Block:
        if syntax.never_returns(node):
            return (replace(self._opaque(node, "ends the program"), returns=False),)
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
                origin = self.positions.with_whole_text(origin, node) if owns_text else origin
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
                body = Place(Label("case"), origin), *self._child(node, -1)
                return (Opaque(reason, frozenset(), body, origin),)
            case "UNEXPOSED_STMT" if len(node.children) == 1:
                return self._statement(node.children[0], owns_text)
        if not node.is_expression:
            return (self._opaque(node, "has inline assembly or a computed `goto`"),)
        block = self._effects(node, origin, lambda: self._discard(node))
        if self.positions.is_assertion(node) and writes_outside(block):
            return (self._opaque(node, "has a side effect in an `assert`, which NDEBUG removes"),)
        return self.positions.with_text(block, node) if owns_text else block

    def _discard(self, node: Cursor) -> None:
        expressions = self.expressions
        for variable, value in self._allocated.items():
            pointer = Var(expressions.declarations.symbol(variable))
            if node.operator == "=" and node.children[1] is value:
                return allocations.allocate(pointer, value, expressions)
            if allocations.freed(node, expressions.unit) == variable:
                return expressions.assign(pointer, Cast(ZERO, pointer.type))
        return expressions.discard(node)

    def _effects(self, node: Cursor, origin: Origin, read: Callable[[], object]) -> Block:
        effects: list[Stmt] = []
        try:
            with contained(), self.expressions.hoisting(effects, origin):
                read()
        except Unsupported as reason:
            return (self._opaque(node, str(reason)),)
        except Internal as fault:
            return (self._opaque(node, f"met an {fault}"),)
        return tuple(effects)

    def _evaluate(self, node: Cursor, origin: Origin) -> tuple[Block, Expr | None]:
        """The expression's side effects and its value; or an opaque statement and None."""
        values: list[Expr] = []
        block = self._effects(node, origin, lambda: values.append(self.expressions.whole(node)))
        return block, values[0] if values else None

    def _opaque(self, node: Cursor, reason: str) -> Opaque:
        declarations, unit = self.expressions.declarations, self.expressions.unit
        jumps, places, named_in = [], [], declarations.named_in
        targets = frozenset(map(declarations.symbol, syntax.assigned_in(node)))
        for part in node.descendants():
            if part.operator == "&":
                self.expressions.lent.discard(part)
            # Both `goto label` and `&&label` lead there.
            if part.kind == "LABEL_REF":
                jumps.append(Jump(self._label(part.name)))
            elif part.kind in ("CASE_STMT", "DEFAULT_STMT"):
                places.append(Place(Label("case")))
            elif part.kind == "LABEL_STMT":
                places.append(Place(self._label(part.name)))
            elif part.kind in self._targets:
                jumps.append(Jump(self._targets[part.kind]))
            elif part.kind == "ASM_STMT":
                targets |= named_in(part)
                # libclang does not show the labels of an `asm goto`, so any word may be one.
                words = unit.text.words(part.start, unit.macros.end(part))
                reached = sorted(unit.macros.definitions.reached(words))
                jumps += (Jump(self._label(word)) for word in reached if "goto" in reached)
        return Opaque(
            reason, named_in(node), (*jumps, *places), self.positions.origin(node), targets
        )

    def _label(self, name: str) -> Label:
        return self._labels.setdefault(name, Label(f"goto {name}"))

    def _declaration(self, node: Cursor, owns_text: bool) -> Block:
        symbol, origin = self.expressions.declarations.symbol(node), self.positions.origin(node)
        if node.lives_forever:
            return (self._opaque(node, f"declares the static or extern variable `{node.name}`"),)
        if node.type.get_canonical().is_volatile_qualified():
            return (self._opaque(node, "declares a volatile object"),)
        for mark in self.expressions.unit.attributes.on(node):
            return (self._opaque(node, f"declares `{node.name}` with {mark.shown}"),)
        value, is_whole = node.initializer, isinstance(symbol.type, ArrayOf | Record)
        sizes = (c for c in node.children if c.is_expression and c is not value)
        if not all(map(self.expressions.without_effects, sizes)):
            block: Block = (self._opaque(node, f"has a side effect in the type of `{node.name}`"),)
        elif value and is_whole and not (self._loops or self.positions.call):
            block = (self._opaque(node, f"sets all of `{node.name}` between its loops"),)
        elif value:
            read = allocations.allocate if self._allocated.get(node) is value else initialise
            block = self._effects(node, origin, lambda: read(Var(symbol), value, self.expressions))
            block = self.positions.with_text(block, node) if owns_text and not is_whole else block
        else:
            block = ()
        if block and isinstance(block[0], Opaque):
            block = (replace(block[0], targets=block[0].assigns | {symbol}),)
        return Declare(symbol, origin), *block

    def _branch(self, test: Cursor, then: Block, otherwise: Block, origin: Origin) -> Block:
        bare = replace(origin, text=None)
        effects, condition = self._evaluate(test, bare)
        if condition is None:
            return (_around(effects, then + otherwise),)
        return *effects, If(condition, then, otherwise, bare if effects else origin)

    def _return(self, node: Cursor, origin: Origin) -> Block:
        end, result = self._targets.get("RETURN_STMT"), self._result
        if end and result and isinstance(result.type, Record) and node.children:
            copy = partial(self.expressions.copy, result, node.children[0], is_new=True)
            return *self._effects(node, origin, copy), Jump(end, origin)
        effects, value = self._evaluate(node.children[0], origin) if node.children else ((), None)
        if value and isinstance(value.type, Record) and not isinstance(value, Call):
            effects, value = (self._opaque(node, f"returns a whole `{value.type.name}`"),), None
        if end is None:
            return *effects, Return(value, origin)
        kept = (Assign(self._result, value, origin),) if self._result and value else ()
        return *effects, *kept, Jump(end, origin)

    @contextmanager
    def _inside(self, obstacle: str | None, **targets: Label) -> Iterator[None]:
        saved = self._targets, self._obstacle
        self._targets, self._obstacle = self._targets | targets, obstacle or self._obstacle
        try:
            yield
        finally:
            self._targets, self._obstacle = saved

    def _switch(self, node: Cursor, origin: Origin) -> Block:
        """A test and a jump for each `case`, followed by the body."""
        after = default = Label("break")
        cases: list[tuple[Cursor, Label]] = []
        body: list[Stmt] = []
        block = node.children[1]
        parts = block.children if block.kind == "COMPOUND_STMT" else [block]
        with self._inside(None, BREAK_STMT=after):
            for at, part in enumerate(parts):
                owns_text = self.positions.owns_text(block, at, parts)
                while syntax.is_plain_case(part):
                    body.append(Place(label := Label("case"), self.positions.origin(part)))
                    if part.kind == "CASE_STMT":
                        cases.append((part.children[0], label))
                    else:
                        default = label
                    part = part.children[-1]
                body += self._statement(part, owns_text)
        tests: list[Stmt] = []

        def dispatch() -> None:
            if any(syntax.has_misplaced_case(part) for part in parts):
                raise Unsupported("has a `case` range, or a `case` inside another statement")
            value = self.expressions.saved(self.expressions.value(node.children[0]), "choice")
            for case, label in cases:
                constant = converted(self.expressions.value(case), value.type, implicit=True)
                test = Binary("==", value, constant, INT)
                tests.append(If(test, (Jump(label, origin),), (), origin))

        effects = self._effects(node.children[0], origin, dispatch)
        if effects and isinstance(effects[0], Opaque):
            return _around(effects, tuple(body)), Place(after, origin)
        return *effects, *tests, Jump(default, origin), *body, Place(after, origin)

    def _loop(self, node: Cursor, origin: Origin, owns_text: bool) -> Block:
        form, after, latch = syntax.LOOPS[node.kind], Label("break"), Label("continue")
        positions, repeats = self.positions, not syntax.is_done_once(node)
        self._loops += repeats
        allocated, self._allocated = self._allocated, {}
        with self._inside(None, BREAK_STMT=after, CONTINUE_STMT=latch):
            body = (*self._child(node, 0 if form == "do" else -1), Place(latch, origin))
            obstacle = positions.obstacle_in(origin) or self._obstacle
        self._allocated = allocated
        if not repeats:
            return *body, Place(after, origin)
        init: Block = ()
        if clauses := syntax.clauses_of(node, self.expressions.macros.texts[str(node.file)]):
            init, step = (self._statement(c, owns_text=False) if c else () for c in clauses[::2])
            leave = self._leave_unless(clauses[1], after, origin) if clauses[1] else ()
            body = (*body, *leave) if form == "do" else (*leave, *body, *step)
        else:
            opaque = self._opaque(node, "has a `for` from a macro that leaves out a clause")
            body = (replace(opaque, body=body),)
        self._loops -= 1
        if not (owns_text or positions.call):
            obstacle = obstacle or "is only part of what a macro expands to"
        return (Loop(init, body, after, form, form, origin, obstacle, bool(positions.call)),)

    def _leave_unless(self, test: Cursor, after: Label, origin: Origin) -> Block:
        effects, condition = self._evaluate(test, origin)
        if condition is None:
            return (_around(effects, (Jump(after, origin),)),)
        if effects and (both := test.stripped()).operator == "&&":
            # Two exits keep `i` a counter in `i > 0 && i--`.
            return tuple(
                s for part in both.children for s in self._leave_unless(part, after, origin)
            )
        return *effects, If(negation(condition), (Jump(after, origin),), (), origin)


def writes_outside(block: Block) -> bool:
    """Whether it assigns to anything but temporaries."""
    holders = (holder(stmt.target) for stmt in statements(block) if isinstance(stmt, Assign))
    return not all(symbol and symbol.storage == "temporary" for symbol in holders)


def _around(effects: Block, body: Block) -> Opaque:
    """The opaque statement in `effects`, made to govern `body`."""
    opaque = effects[0]
    assert isinstance(opaque, Opaque)
    return replace(opaque, body=opaque.body + body)
