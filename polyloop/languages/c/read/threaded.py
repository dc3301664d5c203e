"""A second reading of a function, which keeps the OpenMP pragmas of this build in its tree."""

from __future__ import annotations

from dataclasses import replace

from polyloop.languages.c.read.clauses import pragma_of
from polyloop.languages.c.read.expressions import ExpressionReader
from polyloop.languages.c.read.libclang import Cursor
from polyloop.languages.c.read.openmp import ALONE
from polyloop.languages.c.read.statements import Statements
from polyloop.languages.c.read.syntax import VARIABLES, declared_in
from polyloop.languages.c.read.text import Directive
from polyloop.languages.c.read.this_build import ThisBuild
from polyloop.tree.expr import Symbol, Var
from polyloop.tree.stmt import Block, Label, Origin, mentioned
from polyloop.tree.threads import Governed, Iteration, Pragma, Threaded


class ThreadedStatements(Statements):
    def __init__(self, expressions: ExpressionReader, obstacle: str | None) -> None:
        super().__init__(expressions, obstacle)
        self._unit = expressions.unit
        self._build = ThisBuild(self._unit)
        self._unplaced: list[Directive] = []
        self._bodies: dict[Cursor, Pragma] = {}
        self._open: list[Cursor] = []
        """The function, and the statements around the one that is being read."""
        self._in_callees: dict[int, frozenset[Symbol]] = {}

    def threaded(self, function: Cursor) -> Threaded:
        start, end = function.start, self._unit.macros.end(function)
        self._open, self._unplaced = [function], self._build.governing(start, end)
        body = self.body(function.children[-1])
        lines = (self._unit.text.origin(p.start, p.end).line for p in self._unplaced)
        strays = (f"it is not clear what the pragma on line {line} governs" for line in lines)
        obstacle = self._build.obstacle(start, end) or next(strays, "")
        names = self._build.per_thread
        found = (d for d in self._unit.declared if d.kind == "VAR_DECL" and d.name in names)
        per_thread = set(map(self.expressions.declarations.symbol, found))
        for pragma in self._build.within(start, end):
            if pragma.words[1:3] == ("omp", "threadprivate"):
                obstacle = obstacle or "a `threadprivate` variable in a function is not modelled"
        return Threaded(body, frozenset(per_thread), self._in_callees, obstacle)

    def inlined(self, node: Cursor, call: Origin, result: Var | None, end: Label) -> Block:
        body = super().inlined(node, call, result, end)
        earlier = self._in_callees.get(call.start, frozenset())
        self._in_callees[call.start] = earlier.union(mentioned(body))
        return body

    def _statement(self, node: Cursor, owns_text: bool) -> Block:
        if self.positions.is_included(node):
            return super()._statement(node, owns_text)
        origin = self.positions.origin(node)
        pragmas = [self._on(node, p, owns_text) for p in self._before(node.start, origin.end)]
        self._open.append(node)
        block = super()._statement(node, owns_text)
        if node.kind == "COMPOUND_STMT":
            last = self._before(origin.end - 1, origin.end, only_alone=True)
            block += tuple(Governed((), pragma.origin, pragma=pragma) for pragma in last)
        self._open.pop()
        for pragma in reversed(pragmas):
            if ALONE.isdisjoint(pragma.words):
                block = (Governed(block, origin, pragma=pragma),)
            else:
                block = Governed((), pragma.origin, pragma=pragma), *block
        if pragma_of_loop := self._bodies.get(node):
            return (Iteration(block, origin, pragma=pragma_of_loop),)
        return block

    def _before(self, offset: int, end: int, only_alone: bool = False) -> list[Pragma]:
        """Take those that stand directly before the offset, for a statement with this end."""
        found, places = [], {pragma.start for pragma in self._unit.pragmas.before(offset)}
        for directive in [pragma for pragma in self._unplaced if pragma.start in places]:
            words = self._build.expanded(directive.words[1:])
            is_alone = not ALONE.isdisjoint(words[1:2])
            if is_alone or not only_alone:
                self._unplaced.remove(directive)
                origin = self._unit.text.origin(directive.start, directive.end if is_alone else end)
                pragma = pragma_of(words[1:], origin, lambda name: self._lookup(name, offset))
                if words[0] != "omp":
                    pragma = replace(pragma, obstacle=f"`#pragma {words[0]}` is not modelled")
                found.append(pragma)
        return found

    def _on(self, node: Cursor, pragma: Pragma, owns_text: bool) -> Pragma:
        """With an obstacle if the statement has not the form that the pragma asks for."""
        if not owns_text:
            return replace(pragma, obstacle=f"{pragma} governs a part of what a macro expands to")
        for level in range(pragma.depth):
            while level and node.kind == "COMPOUND_STMT" and len(node.children) == 1:
                node = node.children[0]
            if node.kind != "FOR_STMT":
                return replace(pragma, obstacle=f"{pragma} governs no perfect nest of `for` loops")
            node = node.children[-1]
        if pragma.depth:
            self._bodies[node] = pragma
        return pragma

    def _lookup(self, name: str, offset: int) -> Symbol | None:
        """The variable that has this name in the innermost scope at the offset."""
        inner = (d for scope in self._open for d in declared_in(scope) if d.start < offset)
        found = [d for d in (*self._unit.declared, *inner) if d.name == name]
        if not found or found[-1].kind not in VARIABLES:
            return None
        return self.expressions.declarations.symbol(found[-1])
