"""Functions that are not read: what they look like from outside, and why."""

from __future__ import annotations

from collections.abc import Sequence

from polyloop.languages.language import NOT_COMPILED
from polyloop.languages.llvm.read.source import UNNAMED, Source
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.code import Routine
from polyloop.languages.llvm.text.size import cycle_starts
from polyloop.tree.expr import Symbol
from polyloop.tree.program import Function
from polyloop.tree.stmt import Block, Label, Loop, Opaque, Origin
from polyloop.tree.types import VOID


def unread(source: Source, routine: Routine, excess: str) -> Function:
    """Its first loop stands for all, so that there is one remark."""
    module, layout = source.module, source.layout
    parameters = tuple(
        Symbol(syntax.bare(p.name), layout.type(p.type), "parameter", "noalias" in p.attributes)
        for p in routine.parameters
    )
    variables = tuple(
        Symbol(
            source.variables[syntax.bare(name)],
            layout.type(known.type),
            "global",
            const=known.constant,
        )
        for name in dict.fromkeys(routine.words())
        if (known := module.globals.get(name))
    )
    reason = f"is in a function that {excess}"
    body: Block = (Opaque(reason, frozenset({*parameters, *variables})),)
    if first := min(cycle_starts(routine), key=routine.graph.position.__getitem__, default=None):
        where = source.origin(routine.blocks[first].line)
        body = (Loop((), body, Label("break"), source.loop_name(first), "not read", where, reason),)
    return Function(
        source.functions[routine.name],
        parameters,
        layout.type(routine.result),
        body,
        source.origin(routine.span.start + 1),
        globals=variables,
    )


def absent(lines: Sequence[int]) -> list[Function]:
    """One function that stands for all the code which the compiler left out, if any has loops."""
    reason = "has no compiled code: it is in a template that is not instantiated, or can never run"
    body = tuple(
        Loop((), (Opaque(reason),), Label("break"), UNNAMED, "not read", Origin(line, 1), reason)
        for line in lines
    )
    return [Function(NOT_COMPILED, (), VOID, body, body[0].origin)] if body else []
