"""The arrays on the stack that only one loop uses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from polyloop.tree.expr import Symbol, addresses_in, symbols
from polyloop.tree.stmt import Block, Loop, Opaque, all_expressions, mentioned, statements
from polyloop.tree.types import ArrayOf


def confined_slots(body: Block) -> Iterator[tuple[Symbol, int, int]]:
    """Each with the first and last line of such a loop. No pointer ever points into it."""
    arrays = {s for s in mentioned(body) if s.storage == "local" and isinstance(s.type, ArrayOf)}
    if not arrays or any(isinstance(stmt, Opaque) for stmt in statements(body)):
        return
    arrays -= {symbol for expr in all_expressions(body) for symbol in addresses_in(expr)}

    def uses(block: Block) -> Counter[Symbol]:
        return Counter(s for expr in all_expressions(block) for s in symbols(expr) if s in arrays)

    every = uses(body)
    for loop in (stmt for stmt in statements(body) if isinstance(stmt, Loop)):
        start, end = loop.origin.start, loop.origin.end
        # Blocks may come in any order, and the lines must not also be those of a loop inside.
        inner = (stmt for stmt in statements(loop.body) if isinstance(stmt, Loop))
        if all(start < other.origin.start for other in inner):
            yield from ((s, start, end - 1) for s, n in uses((loop,)).items() if n == every[s])
