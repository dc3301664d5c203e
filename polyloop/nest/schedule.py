"""Reading and rebuilding schedule trees."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from itertools import groupby, takewhile

import islpy as isl

from polyloop.nest import sets
from polyloop.nest.model import Band, Leaf, Nest, Statement, Tree


@dataclass(frozen=True, eq=False)
class Placement:
    """A leaf with the loops around it. `path` holds the child's index at each level."""

    statement: Statement
    leaf: Leaf
    bands: tuple[Band, ...]
    path: tuple[int, ...]

    @property
    def domain(self) -> isl.Set:
        return self.statement.domain if self.leaf.part is None else self.leaf.part

    @property
    def indices(self) -> list[isl.PwAff]:
        return [band.index[self.statement.name] for band in self.bands]

    @property
    def order(self) -> list[str]:
        """The names of the loops that are emitted as loops."""
        return [band.counter.name for band in self.bands if not band.unrolled]

    def shared(self, other: Placement) -> tuple[Band, ...]:
        pairs = takewhile(
            lambda pair: pair[0] is pair[1], zip(self.bands, other.bands, strict=False)
        )
        return tuple(band for band, _ in pairs)


def source_order(statements: Sequence[Statement], depth: int = 0) -> Tree:
    """The tree that runs the statements as their `source` fields say."""
    tree: list[Band | Leaf] = []
    for counter, group in groupby(
        statements, lambda s: s.source[depth][0] if depth < len(s.source) else None
    ):
        members = list(group)
        if counter is None:
            tree += [Leaf(statement.name) for statement in members]
        else:
            index = {statement.name: statement.source[depth][1] for statement in members}
            tree.append(Band(counter, index, source_order(members, depth + 1)))
    return tuple(tree)


def placements(nest: Nest, tree: Tree | None = None) -> list[Placement]:
    return list(_placements(nest, nest.schedule if tree is None else tree))


@lru_cache(maxsize=64)
def _placements(nest: Nest, tree: Tree) -> tuple[Placement, ...]:
    def visit(nodes: Tree, bands: tuple[Band, ...], path: tuple[int, ...]) -> Iterator[Placement]:
        for at, node in enumerate(nodes):
            if isinstance(node, Leaf):
                yield Placement(nest.by_name[node.statement], node, bands, (*path, at))
            else:
                yield from visit(node.body, (*bands, node), (*path, at))

    return tuple(visit(tree, (), ()))


def inside(nest: Nest, band: Band) -> list[Placement]:
    return [placement for placement in placements(nest) if band in placement.bands]


def path_of(nest: Nest, band: Band) -> tuple[int, ...]:
    placement = inside(nest, band)[0]
    return placement.path[: placement.bands.index(band) + 1]


def band_at(nest: Nest, path: tuple[int, ...]) -> Band:
    return next(p.bands[len(path) - 1] for p in placements(nest) if p.path[: len(path)] == path)


def deepest(nest: Nest) -> Placement | None:
    """The first statement in the most source loops, one that touches an array if any does."""

    def weight(placement: Placement) -> tuple[int, bool]:
        statement = placement.statement
        return len(statement.source), any(access.array.strides for access in statement.accesses)

    return max(placements(nest), key=weight, default=None)


def deepest_order(nest: Nest) -> tuple[str, ...]:
    """The names of the loops around that statement, outermost first."""
    placement = deepest(nest)
    return tuple(placement.order) if placement else ()


def bands(tree: Tree) -> Iterator[Band]:
    for node in tree:
        if isinstance(node, Band):
            yield node
            yield from bands(node.body)


def leaves(tree: Tree) -> Iterator[Leaf]:
    for node in tree:
        yield from leaves(node.body) if isinstance(node, Band) else (node,)


def replaced(tree: Tree, old: Band | Leaf, new: Tree) -> Tree:
    """The tree with `new` in place of one node. Bands that do not hold it stay the same objects."""
    result: list[Band | Leaf] = []
    for node in tree:
        if node is old:
            result += new
        elif isinstance(node, Band) and (body := replaced(node.body, old, new)) != node.body:
            result.append(replace(node, body=body))
        else:
            result.append(node)
    return tuple(result)


def map_leaves(tree: Tree, change: Callable[[Leaf], Tree]) -> Tree:
    """The tree with each leaf replaced, and without the bands that this empties."""
    result: list[Band | Leaf] = []
    for node in tree:
        if isinstance(node, Leaf):
            result += change(node)
        elif body := map_leaves(node.body, change):
            result.append(replace(node, body=body))
    return tuple(result)


def timestamps(placement: Placement, depth: int) -> isl.Map:
    """Instances to vectors of length 2 * depth + 1 whose lexicographic order is their order."""
    universe = isl.Set.universe(placement.domain.get_space())
    coordinates = []
    for at, index in zip(placement.path, placement.indices, strict=False):
        coordinates += [sets.constant(at, universe), index]
    coordinates.append(sets.constant(placement.path[-1], universe))
    coordinates += [sets.constant(0, universe)] * (2 * depth + 1 - len(coordinates))
    return sets.relation(placement.domain, coordinates)


def as_map(nest: Nest, tree: Tree | None = None) -> isl.UnionMap:
    found = placements(nest, tree)
    depth = max((len(placement.bands) for placement in found), default=0)
    return sets.union_map(timestamps(placement, depth) for placement in found)


def as_isl(
    nest: Nest,
    mark: Callable[[Band], str] = lambda band: band.counter.name,
    configure: Callable[[isl.ScheduleNode, Band], isl.ScheduleNode] = lambda node, _: node,
) -> isl.Schedule:
    """The isl schedule tree, with a mark above each loop. `configure` may set a band's options."""

    def instances(tree: Tree) -> isl.UnionSet:
        return sets.union_set(placement.domain for placement in placements(nest, tree))

    def build(node: isl.ScheduleNode, tree: Tree) -> isl.ScheduleNode:
        if len(tree) > 1:
            filters = isl.UnionSetList.alloc(isl.DEFAULT_CONTEXT, len(tree))
            for child in tree:
                filters = filters.add(instances((child,)))
            node = node.insert_sequence(filters)
            for at, child in enumerate(tree):
                node = build(node.child(at).child(0), (child,)).parent().parent()
        elif tree and isinstance(band := tree[0], Band):
            names = dict.fromkeys(leaf.statement for leaf in leaves(band.body))
            parts = (isl.UnionPwAff.from_pw_aff(band.index[name]) for name in names)
            index = isl.MultiUnionPwAff.from_union_pw_aff(reduce(isl.UnionPwAff.union_add, parts))
            node = configure(node.insert_partial_schedule(index), band)
            node = build(node.child(0), band.body).parent().insert_mark(isl.Id(mark(band)))
        return node

    domain = instances(nest.schedule)
    for band in bands(nest.schedule):
        for index in band.index.values():
            domain = domain.align_params(index.get_space())
    return build(isl.ScheduleNode.from_domain(domain).child(0), nest.schedule).get_schedule()


def in_this_build(nest: Nest) -> Nest:
    """The nest with its macros' values in its domains, for showing to users."""
    known = sets.known_values(nest)
    statements = tuple(
        replace(s, domain=sets.specialised(s.domain, known)) for s in nest.statements
    )

    def specialised(leaf: Leaf) -> Tree:
        return (
            leaf if leaf.part is None else Leaf(leaf.statement, sets.specialised(leaf.part, known)),
        )

    return replace(nest, statements=statements, schedule=map_leaves(nest.schedule, specialised))


def narrowed(nest: Nest, tree: Tree, keep: Callable[[Leaf], isl.Set]) -> Tree:
    """The tree with only some of each leaf's instances."""
    admitted = sets.admitted(nest)

    def change(leaf: Leaf) -> Tree:
        whole = nest.by_name[leaf.statement].domain if leaf.part is None else leaf.part
        part = sets.coalesced(whole & keep(leaf))
        return () if part.intersect_params(admitted).is_empty() else (Leaf(leaf.statement, part),)

    return map_leaves(tree, change)


def points(placement: Placement, depth: int) -> isl.Map:
    """Instances to the indices of their outermost loops."""
    return sets.relation(placement.domain, placement.indices[:depth])


def span(nest: Nest, band: Band) -> isl.Map:
    """The indices of the loops around a band, to those of its own iterations."""
    found = inside(nest, band)
    depth = found[0].bands.index(band)
    parts = [points(placement, depth + 1).range() for placement in found]
    every = isl.Map.from_range(sets.joined(parts))
    return every.move_dims(sets.IN, 0, sets.OUT, 0, depth)


def pulled_back(function: isl.PwAff, outer: Sequence[isl.PwAff], domain: isl.Set) -> isl.PwAff:
    """A function of loop indices, as one of the instances that have those `outer` indices."""
    place = sets.relation(isl.Set.universe(domain.get_space()), outer).as_pw_multi_aff()
    return function.pullback_pw_multi_aff(place)


def map_bands(tree: Tree, change: Callable[[Band], Band]) -> Tree:
    """`change` is given each band as it was, and the body of its result is changed in turn."""
    return tuple(
        replace(change(node), body=map_bands(node.body, change)) if isinstance(node, Band) else node
        for node in tree
    )


def main_part(nest: Nest, statement: str) -> Placement:
    """The leaf with most of a statement's instances, which is the one inside all its jams."""
    found = (p for p in placements(nest) if p.statement.name == statement)
    return max(found, key=lambda p: (len(p.bands), sum(band.unrolled for band in p.bands)))


def main_parts(nest: Nest) -> list[Placement]:
    present = dict.fromkeys(leaf.statement for leaf in leaves(nest.schedule))
    return [main_part(nest, statement) for statement in present]


def part(nest: Nest, band: Band) -> Nest:
    """One outermost loop as a nest of its own, which keeps checks and scores small."""
    at = nest.schedule.index(band)
    return replace(nest, schedule=(band,), around=(nest.schedule[:at], nest.schedule[at + 1 :]))


def rejoined(nest: Nest) -> Nest:
    """The inverse of `part`. The result is not checked."""
    return replace(nest, schedule=nest.whole, around=((), ()))
