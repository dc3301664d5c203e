"""New code for loops that have other statements between them.

    for A; t = malloc(n); for B     ->     if (!pins of A) for A;
                                           t = malloc(n);
                                           if (guard) new code; else { if (pins of A) for A; for B }

So each loop waits for the next one in just the builds that read it as it was read here.
"""

from __future__ import annotations

from collections.abc import Iterator

from polyloop.languages.c.emit.sharing import with_fallback
from polyloop.tree.expr import Expr, Verbatim, conjunction, negation
from polyloop.tree.join import Deferred, Stages
from polyloop.tree.program import Function
from polyloop.tree.stmt import Block, If, Origin, Original


def by_stretch(region: Stages, code: Block, function: Function) -> Iterator[tuple[Origin, Block]]:
    """The code that takes the place of each stretch of the source's text."""
    waiting: Block = ()
    for stretch in region.stretches[:-1]:
        pins: Expr = conjunction([Verbatim(pin) for pin in function.pins_in(stretch)])
        yield stretch, (If(negation(pins), (*waiting, Original())),)
        waiting = (If(pins, (*waiting, Deferred(stretch))),)
    yield region.stretches[-1], with_fallback(code, (*waiting, Original()))
