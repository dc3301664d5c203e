"""Which overlaps the guard must rule out, and what may then be promised to the compiler."""

from __future__ import annotations

from dataclasses import replace

from polyloop.nest import schedule
from polyloop.nest.model import Band, Leaf, Nest, Tree
from polyloop.tree.expr import Symbol, Var, is_load, symbols, walk
from polyloop.tree.stmt import impure_calls


def without_needless_tests(nest: Nest) -> Nest:
    """Code that touches memory just as the source does is right whether or not its arrays overlap.

    That is so if the order is the source's and no load has been moved.
    """
    assumptions = nest.assumptions
    forms = [
        *(parameter.value for parameter in nest.parameters),
        *(final.value for final in nest.boundary.finals),
        *(form for statement in nest.statements for form in statement.bindings.values()),
    ]
    if (
        assumptions.loads
        or assumptions.margins
        or any(is_load(part) for form in forms for part in walk(form))
        or not all(region.array.strides for pair in assumptions.apart for region in pair)
        or nest.buffers
        or any(array.strides and array.last for array in nest.arrays)
        or not keeps_source_order(nest)
    ):
        return nest
    return replace(nest, assumptions=replace(assumptions, apart=(), scanned=(), limits=()))


def apart_variables(nest: Nest, tested: Nest) -> frozenset[Symbol]:
    """Those that lead to cells which the model takes for their own, behind the guard of `tested`.

    Where two roots may overlap in spite of the guard, a statement that touches one has an access
    without a place to the other.
    """
    if nest.assumptions.equalities or any(impure_calls(s.body) for s in nest.statements):
        return frozenset()
    untested = () if tested.assumptions.apart else nest.assumptions.apart
    doubted = [region.root for pair in untested for region in pair]
    doubted += (e for copy, value in nest.boundary.snapshots for e in (Var(copy), value))
    for statement in nest.statements:
        if any(access.place is None for access in statement.accesses):
            doubted += filter(None, (access.array.root for access in statement.accesses))
    roots = filter(None, (array.root for array in nest.arrays))
    return frozenset(s for root in roots for s in symbols(root)).difference(*map(symbols, doubted))


def keeps_source_order(nest: Nest) -> bool:
    source = schedule.source_order(nest.statements)
    return not nest.site.was_tiled and _is_same(nest.schedule, source)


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
