"""Places between two loop nests at which both versions have done the same work.

Stopping there lets each nest have a proof of its own. This is only a guess.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import reduce

from polyloop.cfg.loops import NaturalLoop
from polyloop.proof.code import Value
from polyloop.proof.model.run import Run
from polyloop.proof.origins import origin

_Cut = tuple[str, set[Hashable], set[Hashable]]
_DEPTH = 4


def outermost(run: Run) -> list[NaturalLoop]:
    around = (list(run.loops_around(label)) for label in run.blocks)
    return list(dict.fromkeys(loops[-1] for loops in around if loops))


def joint(runs: Sequence[Run]) -> tuple[str, str] | None:
    seconds = list(_cuts(runs[1]))[::-1]
    for label, before, after in _cuts(runs[0]):
        for other, early, late in seconds:
            is_parted = early.isdisjoint(after - before) and late.isdisjoint(before - after)
            if before <= early and after <= late and is_parted:
                return label, other
    return None


def _cuts(run: Run) -> Iterator[_Cut]:
    """Each with what the code before and after it store."""
    graph, blocks = run.function.graph, run.function.blocks
    plain = (label for label in run.blocks if not any(run.loops_around(label)))
    storing = [
        (label,)
        for label in plain
        if any(value.opcode == "store" for value in blocks[label].values)
    ]
    loops = [loop.blocks for loop in outermost(run)]
    parts = sorted([*loops, *storing], key=lambda own: graph.position[own[0]])

    def dominator(one: str, other: str) -> str:
        while not graph.dominates(one, other):
            one = graph.idom[one]
        return one

    for count in range(1, len(parts)):
        early, late = parts[:count], parts[count:]
        if (early[-1] not in loops and late[0] not in loops) or not _stored(run, late[:1]):
            continue
        leading = graph.reaching([own[0] for own in early], run.setting.stops - {run.start})
        label, found = reduce(dominator, (own[0] for own in late)), None
        while label in run.members and label not in leading and label != run.start:
            found = found if any(run.loops_around(label)) else label
            label = graph.idom[label]
        if found:
            yield found, _stored(run, early), _stored(run, late)


def _stored(run: Run, parts: Sequence[Sequence[str]]) -> set[Hashable]:
    values = (
        value for labels in parts for label in labels for value in run.function.blocks[label].values
    )
    return {_outline(value, _DEPTH) for value in values if value.opcode == "store"}


def _outline(value: Value, depth: int) -> Hashable:
    if value.opcode in ("load", "store"):
        roots = frozenset(
            root.detail
            for root in origin(value.address).roots
            if root.opcode in ("argument", "global")
        )
        return roots, value.opcode == "store" and _outline(value.operands[0], depth)
    if not depth or value.opcode in ("phi", "sext", "zext", "trunc") or not value.operands:
        return None
    return value.opcode, *(_outline(operand, depth - 1) for operand in value.operands)
