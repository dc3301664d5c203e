"""Code that touches memory just as the source does is right whether or not its arrays overlap."""

from __future__ import annotations

from dataclasses import replace

from polyloop.nest import schedule
from polyloop.nest.model import Band, Leaf, Nest, Tree
from polyloop.tree.expr import is_load, walk


def without_needless_tests(nest: Nest) -> Nest:
    """Drop the guard's overlap tests if the order is the source's and no load has been moved."""
    assumptions = nest.assumptions
    forms = [
        *(parameter.value for parameter in nest.parameters),
        *(final.value for final in nest.boundary.finals),
        *(form for statement in nest.statements for form in statement.bindings.values()),
    ]
    if (
        assumptions.loads
        or any(is_load(part) for form in forms for part in walk(form))
        or not all(region.array.strides for pair in assumptions.apart for region in pair)
        or nest.buffers
        or any(array.strides and array.last for array in nest.arrays)
        or not keeps_source_order(nest)
    ):
        return nest
    return replace(nest, assumptions=replace(assumptions, apart=()))


def keeps_source_order(nest: Nest) -> bool:
    return _is_same(nest.schedule, schedule.source_order(nest.statements))


def _is_same(tree: Tree, source: Tree) -> bool:
    return len(tree) == len(source) and all(map(_is_same_node, tree, source))


def _is_same_node(node: Band | Leaf, source: Band | Leaf) -> bool:
    if isinstance(node, Leaf) and isinstance(source, Leaf):
        return node.statement == source.statement and node.part is None
    if isinstance(node, Leaf) or isinstance(source, Leaf):
        return False
    return (
        vars(replace(node, index={}, body=())) == vars(replace(source, index={}, body=()))
        and _is_same(node.body, source.body)
        and all(node.index[name].is_equal(index) for name, index in source.index.items())
    )
