"""Bodies that start with a test on data, and whose arms load cells that only they may touch.

A branch for each lane and each load would cost more than vectors save. So an arm runs in vectors
only where all lanes take it, and a turn whose lanes disagree is run again without vectors.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from polyloop.lower.vector_in_order import targets_in
from polyloop.tree.expr import Symbol, Var, is_load, negation, symbols
from polyloop.tree.lanes import is_library_call
from polyloop.tree.stmt import Block, For, If, Let, Stmt, assigned, parts_in, statements


class Fork(NamedTuple):
    """The `head` sets the `flag`. It changes only temporaries, so it can be run twice."""

    head: Block
    flag: Var
    rest: Block

    def given(self, holds: bool) -> Iterator[Stmt]:
        """The rest, without the tests of a flag whose value is known."""
        for at, stmt in enumerate(self.rest):
            if isinstance(stmt, If) and stmt.condition in (self.flag, negation(self.flag)):
                yield from stmt.then if (stmt.condition == self.flag) == holds else stmt.otherwise
            else:
                yield stmt
            if self.flag.symbol in assigned([stmt]):
                yield from self.rest[at + 1 :]
                return


def fork_of(loop: For) -> Fork | None:
    """None also if it calls the library, beside which the branches cost little."""
    flags = [Var(symbol) for symbol in loop.private if symbol.stands_for]
    for at, stmt in enumerate(loop.body):
        head, rest = loop.body[:at], loop.body[at:]
        for flag in flags:
            if isinstance(stmt, If) and stmt.condition in (flag, negation(flag)):
                is_worth = _loads_more(loop, head, rest)
                is_worth &= not any(map(is_library_call, parts_in(loop.body)))
                return Fork(head, flag, rest) if is_worth and _can_repeat(loop, head) else None
    return None


def _bound(block: Block) -> set[Symbol]:
    return {s for stmt in statements(block) if isinstance(stmt, Let) for s, _ in stmt.bindings}


def _can_repeat(loop: For, head: Block) -> bool:
    own = set(map(Var, (*loop.private, *_bound(head))))
    return own.issuperset(targets_in(head)) and not any(
        isinstance(stmt, For) for stmt in statements(head)
    )


def _loads_more(loop: For, head: Block, rest: Block) -> bool:
    """Whether the rest names a cell of each iteration's own that the head does not."""
    moving, before = {loop.counter, *loop.private, *_bound(rest)}, set(parts_in(head))
    cells = (symbols(part) for part in parts_in(rest) if is_load(part) and part not in before)
    return any(next(own, None) not in loop.private and not moving.isdisjoint(own) for own in cells)
