"""Read isl's generated loops back as sets, to see that they run each instance and no other.

isl drops instances of some nests that have strided loops inside one another.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce

import islpy as isl

from polyloop.errors import Unknown
from polyloop.nest import schedule, sets
from polyloop.nest.budget import tick
from polyloop.nest.lower.arithmetic import arguments
from polyloop.nest.model import Nest

_COMBINE: dict[str, Callable[[isl.PwAff, isl.PwAff], isl.PwAff]] = {
    "add": isl.PwAff.add,
    "sub": isl.PwAff.sub,
    "mul": isl.PwAff.mul,
    "min": isl.PwAff.min,
    "max": isl.PwAff.max,
    **dict.fromkeys(("div", "fdiv_q", "pdiv_q"), lambda a, b: a.div(b).floor()),
    **dict.fromkeys(("pdiv_r", "zdiv_r"), lambda a, b: a.sub(a.div(b).floor().mul(b))),
}
_COMPARE: dict[str, Callable[[isl.PwAff, isl.PwAff], isl.Set]] = {
    "eq": isl.PwAff.eq_set,
    "le": isl.PwAff.le_set,
    "lt": isl.PwAff.lt_set,
    "ge": isl.PwAff.ge_set,
    "gt": isl.PwAff.gt_set,
}


def audit(nest: Nest, root: isl.AstNode) -> None:
    """Raises `Unknown` if the loops are wrong. Only statements with strides are read back."""
    context = sets.for_generating(nest)
    scheduled = {placement.statement for placement in schedule.placements(nest)}
    left = {
        statement.name: statement.domain.intersect_params(context)
        for statement in scheduled
        if any(part.dim(isl.dim_type.div) for part in statement.domain.get_basic_sets())
    }
    if not left:
        return
    for name, instances in _runs(root, sets.EVERYWHERE.intersect_params(context)):
        if name in left:
            tick()
            if not instances.is_subset(left[name]):
                break
            left[name] = sets.coalesced(left[name] - instances)
    else:
        if all(rest.is_empty() for rest in left.values()):
            return
    raise Unknown("isl generated wrong loops for this schedule; try other passes or factors")


def children(block: isl.AstNode) -> list[isl.AstNode]:
    found: list[isl.AstNode] = []
    block.block_get_children().foreach(found.append)
    return found


def _runs(node: isl.AstNode, where: isl.Set) -> Iterator[tuple[str, isl.Set]]:
    """Each statement in the loops, with the instances that it runs there."""
    tick()
    match sets.kind(node):
        case "block":
            for child in children(node):
                yield from _runs(child, where)
        case "mark":
            yield from _runs(node.mark_get_node(), where)
        case "if":
            holds = _holds(node.if_get_cond())
            yield from _runs(node.if_get_then_node(), where & holds)
            if node.if_has_else_node():
                yield from _runs(node.if_get_else_node(), where - holds)
        case "for":
            yield from _runs(node.for_get_body(), sets.coalesced(where & _iterations(node)))
        case _:
            statement, *values = arguments(node.user_get_expr())
            name, keys = statement.id_get_id().get_name(), [f"@{at}" for at in range(len(values))]
            for key, value in zip(keys, values, strict=True):
                where &= sets.variable(key).eq_set(_value(value))
            yield name, sets.without_counters(sets.as_dimensions(where, keys)).set_tuple_name(name)


def _iterations(loop: isl.AstNode) -> isl.Set:
    done = _value(loop.for_get_iterator()).sub(_value(loop.for_get_init()))
    if loop.for_is_degenerate():
        return done.zero_set()
    on_step = done.mod_val(loop.for_get_inc().int_get_val()).zero_set()
    return done.nonneg_set() & on_step & _holds(loop.for_get_cond())


def _holds(expr: isl.AstExpr) -> isl.Set:
    operator = sets.kind(expr)
    if operator in _COMPARE:
        return _COMPARE[operator](*map(_value, arguments(expr)))
    if operator.startswith(("and", "or")):
        first, second = map(_holds, arguments(expr))
        return first & second if operator.startswith("and") else first | second
    return _value(expr).non_zero_set()


def _value(expr: isl.AstExpr) -> isl.PwAff:
    match operator := sets.kind(expr):
        case "int":
            return isl.PwAff.val_on_domain(sets.EVERYWHERE, expr.int_get_val())
        case "id":
            return sets.variable(expr.id_get_id().get_name().replace("#", "@#"))
        case "minus":
            return _value(arguments(expr)[0]).neg()
        case "cond" | "select":
            condition, then, otherwise = arguments(expr)
            return _holds(condition).indicator_function().cond(_value(then), _value(otherwise))
    if operator not in _COMBINE:
        return _holds(expr).indicator_function()
    return reduce(_COMBINE[operator], map(_value, arguments(expr)))
