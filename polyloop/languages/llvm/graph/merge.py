"""Removing the blocks that code generation leaves between two others."""

from __future__ import annotations

from polyloop.languages.llvm.text.code import Routine, succeeded


def without_needless_blocks(routine: Routine, prefix: str) -> Routine:
    """Join straight runs of blocks, and skip empty ones, among those whose names start so."""
    blocks, graph = dict(routine.blocks), routine.graph
    sources = {name: graph.predecessors(name) for name in blocks}
    for name in graph.order:
        block = blocks[name]
        if not name.startswith(prefix) or block.phis or len(sources[name]) != 1:
            continue
        [source], targets = sources[name], block.terminator.targets
        before = blocks[source]
        if not source.startswith(prefix):
            continue
        if len(before.terminator.targets) == 1:
            blocks[source] = before.ending(*block.instructions)
        elif (
            len(block.instructions) == len(targets) == 1
            and targets[0].startswith(prefix)
            and source not in sources[targets[0]]
        ):
            blocks[source] = before.ending(before.terminator.renamed({name: targets[0]}))
        else:
            continue
        del blocks[name]
        for target in set(targets):
            sources[target] = [source if b == name else b for b in sources[target]]
        succeeded(blocks, targets, name, source)
    return routine.with_blocks(blocks)
