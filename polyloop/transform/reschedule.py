"""A whole new schedule from isl's scheduler, which works as Pluto does."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import islpy as isl

from polyloop.analysis.dependences import dependences
from polyloop.errors import Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.budget import forked
from polyloop.nest.model import Band, Counter, Leaf, Nest, Statement, Tree
from polyloop.transform import moves, names
from polyloop.transform.checked import remarked, rescheduled
from polyloop.transform.moves import searched


def _is_small_source(nest: Nest) -> bool:
    """The scheduler ignores the present schedule, and is slow on many statements."""
    return not nest.changed and len(nest.statements) <= 4


@searched(moves.whole_nest(_is_small_source), moves.GROUPING, 0.1)
def reschedule(nest: Nest, loop: str | None = None) -> Nest:
    """Skew, shift and fuse so that dependences are short and the outer loops can be tiled.

    for t: for i: S(t, i)   ->   for t: for t + i: S(t, i)      (for a stencil)

    With a loop, that is done only for the outermost loop around it.
    """
    if loop is not None:
        top = names.nested(nest, [loop])[0].bands[0]
        result = schedule.rejoined(reschedule(schedule.part(nest, top)))
        return rescheduled(result, result.schedule, "reschedule")
    present = {leaf.statement for leaf in schedule.leaves(nest.schedule)}
    statements = tuple(statement for statement in nest.statements if statement.name in present)
    if not all(statement.domain.is_bounded() for statement in statements):
        raise Unknown("cannot reschedule a nest with a loop that only a test on data ends")
    found = dependences(replace(nest, statements=statements))
    order = sets.union_map(dependence.relation for dependence in found if not dependence.relaxed)
    constraints = isl.ScheduleConstraints.on_domain(sets.union_set(s.domain for s in statements))
    constraints = constraints.set_validity(order).set_proximity(order).set_coincidence(order)
    context = isl.DEFAULT_CONTEXT
    context.set_schedule_maximize_band_depth(1)
    context.set_schedule_max_coefficient(8)
    context.set_schedule_max_constant_term(8)
    computed = isl.Schedule(forked(lambda: str(constraints.compute_schedule())))
    tree = _tree(computed.get_root().child(0), statements, ())
    result = rescheduled(nest, tree, "reschedule")
    return remarked(result, "reschedule", "Rescheduled", "took the schedule from isl's scheduler")


def _tree(
    node: isl.ScheduleNode,
    statements: tuple[Statement, ...],
    outer: tuple[Counter, ...],
    member: int = 0,
) -> Tree:
    kind = sets.kind(node)
    if kind == "band" and member < node.band_n_member():
        functions = node.band_get_partial_schedule().get_at(member)
        index = {}
        for statement in statements:
            space = statement.domain.get_space().align_params(functions.get_space())
            own = functions.extract_pw_aff(space.from_domain().add_dims(sets.OUT, 1))
            index[statement.name] = isl.PwAff.from_aff(own.get_pieces()[0][1])
        band = band_over(statements, index, outer)
        return (replace(band, body=_tree(node, statements, (*outer, band.counter), member + 1)),)
    if kind == "filter":
        kept = node.filter_get_filter()
        spaces = ((s, s.domain.get_space().align_params(kept.get_space())) for s in statements)
        statements = tuple(s for s, space in spaces if not kept.extract_set(space).is_empty())
    if kind == "leaf":
        return tuple(Leaf(statement.name) for statement in statements)
    children = (node.child(at) for at in range(node.n_children()))
    return tuple(part for child in children for part in _tree(child, statements, outer))


def band_over(
    statements: tuple[Statement, ...], index: dict[str, isl.PwAff], outer: tuple[Counter, ...]
) -> Band:
    """An empty loop over these indices, named after the source loop that it is most like."""
    counter, index = _named(statements, index, outer)
    return Band(counter, index, (), flipped=_is_flipped(counter, statements, index))


def _is_flipped(
    counter: Counter, statements: tuple[Statement, ...], index: Mapping[str, isl.PwAff]
) -> bool:
    for statement in (s for s in statements if counter in s.counters):
        slope = (
            index[statement.name]
            .get_pieces()[0][1]
            .get_coefficient_val(sets.IN, statement.counters.index(counter))
        )
        return slope.is_neg() != (counter.step < 0)
    return False


def _named(
    statements: tuple[Statement, ...], index: dict[str, isl.PwAff], outer: tuple[Counter, ...]
) -> tuple[Counter, dict[str, isl.PwAff]]:
    """The innermost source loop in the deepest statement's index that names no outer loop yet."""
    same = {s.name: own for s in statements for _, own in s.source if own.is_equal(index[s.name])}
    taken = {counter.name for counter in outer}
    for statement in sorted(statements, key=lambda statement: -len(statement.counters)):
        for at, counter in reversed(list(enumerate(statement.counters))):
            if counter.name not in taken and index[statement.name].involves_dims(sets.IN, at, 1):
                return counter, index | same
    return Counter(sets.fresh("wave", taken)), index | same
