"""Placing the tests on flags: around as much code as possible, and in the loops' own tests."""

from __future__ import annotations

from dataclasses import dataclass, replace

from polyloop.tree.expr import Expr, conjunction, symbols
from polyloop.tree.stmt import Block, For, If, Stmt, assigned


@dataclass(frozen=True)
class Guarded:
    """Code that runs only if all `guards` hold when it starts."""

    guards: tuple[Expr, ...]
    body: Block


def _changes(items: list[Guarded], guard: Expr) -> bool:
    return not set(symbols(guard)).isdisjoint(assigned(s for item in items for s in item.body))


def shared_guards(items: list[Guarded]) -> tuple[Expr, ...]:
    return (
        tuple(g for g in items[0].guards if all(g in item.guards for item in items))
        if items
        else ()
    )


def tested(items: list[Guarded], holding: tuple[Expr, ...] = ()) -> Block:
    """The code with its tests. The guards in `holding` are known to hold at its start."""
    result: list[Stmt] = []
    at = 0
    while at < len(items):
        missing = [guard for guard in items[at].guards if guard not in holding]
        end = at + 1
        if missing:
            while end < len(items) and missing[0] in items[end].guards:
                end += 1
            body = tested(items[at:end], (*holding, missing[0]))
            if len(body) == 1 and isinstance(inner := body[0], If) and inner.condition in missing:
                result.append(If(conjunction([missing[0], inner.condition]), inner.then))
            else:
                result.append(If(missing[0], body))
        else:
            result += items[at].body
        holding = tuple(guard for guard in holding if not _changes(items[at:end], guard))
        at = end
    return tuple(result)


def guarded_loop(loop: For, items: list[Guarded], endless: bool) -> Guarded | None:
    """The loop around the items. None if it is `endless` and no flag ends it.

    Once a guard on all items fails, nothing that could restore it runs, so the loop may stop.
    OpenMP allows no such test, and no iteration on a thread changes the flag of another.
    """
    shared = shared_guards(items)
    ending = [guard for guard in shared if _changes(items, guard) and not loop.threads]
    if endless and not ending:
        return None
    test = conjunction(ending if endless else [loop.test, *ending])
    # gcc ignores a loop's pragma, with a warning, if the loop's test branches.
    loop = replace(loop, test=test, independent=loop.independent and not ending)
    return Guarded(shared, (replace(loop, body=tested(items, shared)),))
