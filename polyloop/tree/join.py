"""Loops that directly follow each other, as one region."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import takewhile

from polyloop.tree.stmt import (
    Assign,
    Block,
    If,
    Loop,
    Opaque,
    Origin,
    Original,
    Scop,
    Stmt,
    impure_calls,
    statements,
)


@dataclass(frozen=True, eq=False)
class Stages(Scop):
    """Its text lies in several `stretches`. In the tree, what stands between them comes first."""

    stretches: tuple[Origin, ...] = ()


@dataclass(frozen=True)
class Deferred(Original):
    """Generated: an earlier one of those stretches, as the user wrote it at `origin`."""


def with_runs(block: Block, region_of: Callable[[Block], Scop | None]) -> Block:
    """With outermost loops joined that have only assignments between them.

    `region_of` gets a loop or a region, those assignments and the next loop. It gives them
    `as_region`, if their language can replace them as one.
    """
    result: list[Stmt] = []
    for stmt in block:
        if isinstance(stmt, If):
            then, otherwise = (with_runs(arm, region_of) for arm in (stmt.then, stmt.otherwise))
            stmt = replace(stmt, then=then, otherwise=otherwise)
        elif isinstance(stmt, Loop) and is_plain(stmt):
            between = len(list(takewhile(lambda s: isinstance(s, Assign), reversed(result))))
            run = (*result[-between - 1 :], stmt)
            if is_plain(run[0]) and run[1:] and (region := region_of(run)):
                del result[-between - 1 :]
                stmt = region
        result.append(stmt)
    return tuple(result)


def as_region(run: Block, end: int) -> Scop:
    first, *rest = run
    body = *(first.body if isinstance(first, Scop) else [first]), *rest
    return Scop(body, replace(first.origin, end=end), marked=False)


def is_plain(stmt: Stmt) -> bool:
    if not (isinstance(stmt, Loop) or (isinstance(stmt, Scop) and not stmt.marked)):
        return False
    inner = list(statements([stmt]))
    if any(call.obstacle for call in impure_calls([stmt])):
        return False
    return not any(isinstance(s, Opaque) or (isinstance(s, Loop) and s.obstacle) for s in inner)
