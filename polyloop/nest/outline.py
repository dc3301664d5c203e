"""A schedule as indented text."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

import islpy as isl

from polyloop.nest import schedule, sets
from polyloop.nest.model import Band, Leaf, Nest, Tree


def outline(nest: Nest) -> str:
    """Each loop with its index, and each statement with the instances that run there."""
    nest = schedule.in_this_build(nest)
    return "\n".join(_lines(nest, nest.schedule))


def _index(nest: Nest, band: Band) -> str:
    shown = {}
    for name in dict.fromkeys(leaf.statement for leaf in schedule.leaves(band.body)):
        index = band.index[name]
        for at, counter in enumerate(nest.by_name[name].counters):
            index = index.set_dim_id(sets.IN, at, isl.Id(sets.isl_name(counter.name)))
        shown[name] = sets.formula(index)
    if len(set(shown.values())) == 1:
        return shown.popitem()[1]
    return ", ".join(f"{text} in {name}" for name, text in shown.items())


def _lines(nest: Nest, tree: Tree) -> Iterator[str]:
    for node in tree:
        if isinstance(node, Band):
            name, index = node.counter.name, _index(nest, node)
            how = " (unrolled)" if node.unrolled else " (threads)" if node.threads else ""
            how += " (vectors)" * bool(node.vectors)
            yield f"for {name}{'' if index == name else f' = {index}'}{how}"
            yield from (f"  {line}" for line in _lines(nest, node.body))
        else:
            domain = nest.by_name[node.statement].domain if node.part is None else node.part
            yield str(domain).partition("{ ")[2].removesuffix(" }")


def structure(nest: Nest) -> Hashable:
    """Equal for two forms of a nest that have the same loops, however they were reached."""

    def of(node: Band | Leaf) -> Hashable:
        if isinstance(node, Leaf):
            return node.statement
        indices = (str(node.index[leaf.statement]) for leaf in schedule.leaves(node.body))
        return frozenset(indices), node.threads, node.copies, *map(of, node.body)

    return tuple(map(of, nest.schedule))


def fingerprint(nest: Nest) -> Hashable:
    """The same, with the ways in which those loops are emitted."""
    forms = tuple((band.scalars, band.vectors) for band in schedule.bands(nest.schedule))
    rings = sum(array.is_ring for array in nest.arrays)
    return structure(nest), forms, rings, nest.wide, nest.changed and nest.boundary.jumps > 0
