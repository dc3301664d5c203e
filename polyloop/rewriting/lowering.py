"""A nest's code, and the nest without any claim that its code does not keep."""

from __future__ import annotations

from dataclasses import replace

from polyloop.nest import schedule
from polyloop.nest.budget import budget
from polyloop.nest.model import Counter, Nest
from polyloop.tree.expr import Expr, SizeOf, Var, rewrite
from polyloop.tree.remark import Remark, Step
from polyloop.tree.stmt import Block, map_expressions, mentioned


def carried_out(nest: Nest) -> tuple[Nest, Block]:
    """Whether a loop can have vectors shows only in its code, and later passes may change that."""
    from polyloop.lower.assemble import lower
    from polyloop.lower.vectors import NoVectors

    try:
        with budget():
            return nest, _with_places(lower(nest))
    except NoVectors as unmet:
        return carried_out(_without_vectors(nest, unmet.counter, unmet.message))


def _with_places(block: Block) -> Block:
    def rule(part: Expr) -> Expr | None:
        if isinstance(part, SizeOf):
            return replace(part, place=rewrite(part.place, rule))
        return part.symbol.place if isinstance(part, Var) else None

    if not any(symbol.place for symbol in mentioned(block)):
        return block
    return map_expressions(block, lambda expr: rewrite(expr, rule))


def _without_vectors(nest: Nest, counter: Counter, why: str) -> Nest:
    def asks(step: Step) -> bool:
        names = counter.name, f"{counter.name}@{counter.origin.line}"
        return step.name == "vectorize" and step.arguments[0].partition("#")[0] in names

    def claims(remark: Remark) -> bool:
        return remark.name == "Vectorized" and remark.message.split()[0] == counter.name

    tree = schedule.map_bands(
        nest.schedule, lambda band: replace(band, vectors=0) if band.counter is counter else band
    )
    kept = (remark for remark in nest.remarks if not claims(remark))
    remarks = *kept, Remark("vectorize", "NotVectorized", why)
    recipe = tuple(step for step in nest.recipe if not asks(step))
    return replace(nest, schedule=tree, recipe=recipe, remarks=remarks)
