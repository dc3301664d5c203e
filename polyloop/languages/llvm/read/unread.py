"""A function that is too large to read: what it looks like from outside, and why."""

from __future__ import annotations

from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.layout import Layout
from polyloop.languages.llvm.text.module import Module
from polyloop.languages.llvm.text.size import cycle_starts
from polyloop.tree.expr import Symbol
from polyloop.tree.program import Function
from polyloop.tree.stmt import Block, Label, Loop, Opaque, Origin


def unread(module: Module, routine: Routine, layout: Layout, excess: str) -> Function:
    """Its first loop stands for all, so that there is one remark."""
    parameters = tuple(
        Symbol(syntax.bare(p.name), layout.type(p.type), "parameter", "noalias" in p.attributes)
        for p in routine.parameters
    )
    words = (w for i in routine.instructions() if "@" in i.text for w in syntax.tokens(i.text))
    variables = tuple(
        Symbol(syntax.bare(name), layout.type(known.type), "global", const=known.constant)
        for name in dict.fromkeys(words)
        if (known := module.globals.get(name))
    )
    reason = f"is in a function that {excess}"
    body: Block = (Opaque(reason, frozenset({*parameters, *variables})),)
    if first := min(cycle_starts(routine), key=routine.graph.position.__getitem__, default=None):
        where = _origin(routine.blocks[first].line)
        body = (Loop((), body, Label("break"), syntax.bare(first), "not read", where, reason),)
    return Function(
        routine.name,
        parameters,
        layout.type(routine.result),
        body,
        _origin(routine.span.start + 1),
        globals=variables,
        callees=frozenset(i.callee for i in routine.instructions() if i.callee),
    )


def _origin(line: int) -> Origin:
    return Origin(line, 1, line, line)
