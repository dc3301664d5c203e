"""The limits on IR, which are checked before any work that grows faster than its input."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from polyloop import limits
from polyloop.errors import InputError
from polyloop.languages.llvm.text import syntax
from polyloop.languages.llvm.text.code import Routine

_BRACKET = re.compile(r'"[^"]*"|;.*|[(\[{<>}\])]')


def check_brackets(text: str, name: str) -> None:
    """Refuse types, constants and metadata that are written too deep inside each other."""
    depth = 0
    for found in _BRACKET.finditer(text):
        depth += syntax.DEPTHS.get(found[0], 0)
        if depth > limits.BLOCK_DEPTH:
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(f"{name}:{line}: brackets nest over the limit of {limits.BLOCK_DEPTH}")


def check_types(types: Mapping[str, str], name: str) -> None:
    """Refuse named types that hold each other too deep. A pointer holds nothing."""
    held = {
        kind: set(re.findall(rf"(%{syntax.NAME})(?=\s*[,\]}}>])", re.sub(r"\(.*?\)", "", body)))
        for kind, body in types.items()
    }
    deep = set(types)
    for _ in range(limits.BLOCK_DEPTH):
        deep = {kind for kind in deep if not deep.isdisjoint(held[kind])}
    if deep:
        limit = limits.BLOCK_DEPTH
        raise InputError(f"{name}: the type {min(deep)} nests over the limit of {limit} types")


def excess(routine: Routine) -> str | None:
    """The limit that a function is over, as what it "has"."""
    blocks = routine.blocks.values()
    edges = sum(len(block.terminator.targets) for block in blocks)
    code = sum(len(b.phis) + sum(i.opcode != "debug" for i in b.instructions) for b in blocks)
    if code > limits.IR_INSTRUCTIONS:
        return f"has {code} instructions, over the limit of {limits.IR_INSTRUCTIONS}"
    if edges > limits.IR_EDGES:
        return f"has {edges} edges between blocks, over the limit of {limits.IR_EDGES}"
    loops = len(set(cycle_starts(routine)))
    if loops > (most := limits.IR_LOOPS_TIMES_EDGES // max(edges, 1)):
        return f"has {loops} loops, over the limit of {most} for a function of its size"
    if loops > limits.BLOCK_DEPTH:
        depth = max((loop.depth for loop in routine.graph.loops), default=0)
        if depth > limits.BLOCK_DEPTH:
            return f"has loops {depth} deep, over the limit of {limits.BLOCK_DEPTH}"
    return None


def cycle_starts(routine: Routine) -> Iterable[str]:
    """The blocks that an edge leads back to, found without dominators."""
    graph = routine.graph
    pairs = graph.digraph.edges
    return (head for tail, head in pairs if graph.position[head] <= graph.position[tail])
