"""Read isl's generated loops back, to see that they run each instance once and in order.

isl drops instances of some nests that have strided loops inside one another.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement, groupby, takewhile

import islpy as isl

from polyloop.errors import Unknown
from polyloop.lower.syntax import arguments, children, holds, iterations, iterator, value
from polyloop.nest import schedule, sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Nest
from polyloop.nest.schedule import Placement

_ITERATOR = re.compile(r"@#\d+")

Step = int | str
"""On the way to a statement: the position of a child, or the name of a loop's iterator."""


@dataclass(frozen=True, eq=False)
class _Run:
    """A statement in the loops, which runs the instance `counters` at the iterators in `where`."""

    placement: Placement
    way: tuple[Step, ...]
    where: isl.Set
    counters: isl.PwMultiAff

    @cached_property
    def indices(self) -> list[isl.PwAff]:
        """Its values of the schedule's loops. Most are plainly the iterators."""
        found = []
        for depth, index in enumerate(self.placement.indices):
            own, index = sets.variable(f"@#{depth}"), index.pullback_pw_multi_aff(self.counters)
            is_iterator = f"@#{depth}" in self.way and self.where.is_subset(own.eq_set(index))
            found.append(own if is_iterator else sets.coalesced(index.gist(self.where)))
        return found

    @property
    def done(self) -> isl.Map:
        """Its instances with their indices, so that no iterator needs to be eliminated."""
        instance = self.counters.as_map().intersect_domain(self.where)
        indices = sets.relation(self.where, self.indices)
        return sets.without_counters(instance.reverse().apply_range(indices))

    @cached_property
    def time(self) -> list[tuple[str, int]]:
        """The schedule's timestamp. Each coordinate is the text of a function, plus a number."""
        path, found = self.placement.path, list[tuple[str, int]]()
        for at, index in zip(path, self.indices, strict=False):
            found += [("", at), _split(index)]
        return [*found, ("", path[-1])]

    @cached_property
    def _timed(self) -> isl.Map:
        """From its indices to its iterators."""
        loops = [sets.variable(step) for step in self.way if isinstance(step, str)]
        first, second = (sets.relation(sets.EVERYWHERE, part) for part in (self.indices, loops))
        return sets.without_counters(
            first.intersect_domain(self.where).reverse().apply_range(second)
        )

    def stamps(self, length: int, steps: int) -> isl.Map:
        """From its timestamps, cut or filled to this length, to the first steps of its way."""
        path, stamps = self.placement.path, self._timed
        loops = sum(isinstance(step, str) for step in self.way[:steps])
        stamps = stamps.project_out(sets.OUT, loops, stamps.dim(sets.OUT) - loops)
        time = [(2 * at, step) for at, step in enumerate(path)]
        time += [(at, 0) for at in range(2 * len(path) - 1, length)]
        way = [(at, step) for at, step in enumerate(self.way[:steps]) if isinstance(step, int)]
        for kind, numbers in ((sets.IN, time), (sets.OUT, way)):
            for at, number in numbers:
                stamps = stamps.insert_dims(kind, at, 1).fix_val(kind, at, isl.Val(number))
        return stamps.project_out(sets.IN, length, stamps.dim(sets.IN) - length)

    @cached_property
    def looping(self) -> int:
        """The length of the part of its timestamps that ends with its last loop."""
        loops = (step for step in self.way if isinstance(step, str))
        return 2 + 2 * max((int(step.removeprefix("@#")) for step in loops), default=-1)


def _split(index: isl.PwAff) -> tuple[str, int]:
    pieces = index.get_pieces()
    if len(pieces) != 1 or not (number := pieces[0][1].get_constant_val()).is_int():
        return str(index), 0
    rest = isl.PwAff.from_aff(pieces[0][1].set_constant_val(sets.val(0)))
    return "" if rest.is_cst() else sets.formula(rest), int(number.to_python())


def audit(nest: Nest, root: isl.AstNode) -> None:
    """Raises `Unknown` if the loops are wrong."""
    context = sets.EVERYWHERE.intersect_params(sets.for_generating(nest))
    placements = schedule.placements(nest)
    runs: list[_Run] = []
    for name, way, where, counters in _statements(root, (), context):
        for placement in (p for p in placements if p.statement.name == name):
            own = placement.domain.preimage_pw_multi_aff(counters)
            if where.is_subset(own):
                runs.append(_Run(placement, way, where, counters))
                break
            if not (part := where & own).is_empty():
                runs.append(_Run(placement, way, part, counters))
                where -= own
        else:
            _require(where.is_empty(), "an instance too many")
    for placement in placements:
        own_runs = [run for run in runs if run.placement is placement]
        _require(_covers(own_runs, placement, context), "an instance is missing")
    outlines: dict[Hashable, bool] = {}
    for first, second in combinations_with_replacement(runs, 2):
        _require(_are_in_order(first, second, outlines), "instances are out of order, or run twice")


def _require(is_right: bool, fault: str) -> None:
    tick()
    if not is_right:
        raise Unknown(
            f"isl generated wrong loops for this schedule ({fault}); try other passes or factors"
        )


def _statements(
    node: isl.AstNode, way: tuple[Step, ...], where: isl.Set
) -> Iterator[tuple[str, tuple[Step, ...], isl.Set, isl.PwMultiAff]]:
    tick()
    match sets.kind(node):
        case "block":
            for at, child in enumerate(children(node)):
                yield from _statements(child, (*way, at), where)
        case "mark":
            yield from _statements(node.mark_get_node(), way, where)
        case "if":
            true = holds(node.if_get_cond())
            yield from _statements(node.if_get_then_node(), (*way, 0), where & true)
            if node.if_has_else_node():
                yield from _statements(node.if_get_else_node(), (*way, 1), where - true)
        case "for":
            inside = sets.coalesced(where & iterations(node))
            yield from _statements(node.for_get_body(), (*way, iterator(node)), inside)
        case _:
            statement, *values = arguments(node.user_get_expr())
            name = statement.id_get_id().get_name()
            counters = sets.relation(sets.EVERYWHERE, [value(part) for part in values])
            yield name, way, where, counters.set_tuple_name(sets.OUT, name).as_pw_multi_aff()


def _covers(runs: Sequence[_Run], placement: Placement, context: isl.Set) -> bool:
    """Unrolled copies are joined first, since together they make a simple set."""
    left = schedule.points(placement, len(placement.bands)).intersect_params(context.params())
    for _, copies in groupby(runs, lambda run: id(run.where)):
        tick()
        left = sets.coalesced(left - sets.joined(run.done for run in copies))
    return left.is_empty()


def _are_in_order(first: _Run, second: _Run, outlines: dict[Hashable, bool]) -> bool:
    """Whether the schedule agrees with the loops on any two of their instances. The text of the
    timestamps settles most pairs. Their first parts settle others, for all unrolled copies."""
    shared = list(
        takewhile(lambda pair: pair[0] == pair[1], zip(first.way, second.way, strict=False))
    )
    loops = [step for step, _ in shared if isinstance(step, str)]
    fixed = 0
    for (text, own), (other_text, other) in zip(first.time, second.time, strict=False):
        if text != other_text:
            break
        if loops[fixed : fixed + 1] == [text] and own == other:
            fixed += 1
        elif not set(_ITERATOR.findall(text)) <= set(loops[:fixed]):
            break
        elif own != other:
            if fixed == len(loops) and own < other:
                return True
            break
    else:
        if first is second and fixed == len(loops):
            return True

    steps, length = len(shared) + 1, min(first.looping, second.looping) + 1
    is_unrolled = any(len(run.time) > run.looping + 1 for run in (first, second))
    if is_unrolled and first.where is not second.where:
        key = tuple(
            (id(run.where), *run.time[:length], *run.way[:steps]) for run in (first, second)
        )
        if key not in outlines:
            outlines[key] = _rise(first, second, length, steps)
        if outlines[key]:
            return True
    return _rise(first, second, max(len(first.time), len(second.time)), steps)


def _rise(first: _Run, second: _Run, length: int, steps: int) -> bool:
    """Whether their timestamps, at this length, strictly rise as the loops go on."""
    mine, theirs = (run.stamps(length, steps) for run in (first, second))
    not_earlier = isl.Map.lex_ge(mine.get_space().domain())
    loops_first = isl.Map.lex_lt(mine.get_space().range())
    return all(
        (a.apply_range(loops_first).apply_range(b.reverse()) & not_earlier).is_empty()
        for a, b in ([(mine, theirs)] if first is second else [(mine, theirs), (theirs, mine)])
    )
