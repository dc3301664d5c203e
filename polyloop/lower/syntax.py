"""The parts of isl's generated code, and their meanings as sets and functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce

import islpy as isl

from polyloop.nest import sets

_COMBINE: dict[str, Callable[[isl.PwAff, isl.PwAff], isl.PwAff]] = {
    "add": isl.PwAff.add,
    "sub": isl.PwAff.sub,
    "mul": isl.PwAff.mul,
    "min": isl.PwAff.min,
    "max": isl.PwAff.max,
    **dict.fromkeys(("div", "fdiv_q", "pdiv_q"), lambda a, b: a.div(b).floor()),
    **dict.fromkeys(("pdiv_r", "zdiv_r"), lambda a, b: a.sub(a.div(b).floor().mul(b))),
}
RELATIONS = {"eq": "==", "le": "<=", "lt": "<", "ge": ">=", "gt": ">"}


def arguments(expr: isl.AstExpr) -> list[isl.AstExpr]:
    return [expr.op_get_arg(at) for at in range(expr.op_get_n_arg())]


def children(block: isl.AstNode) -> list[isl.AstNode]:
    found: list[isl.AstNode] = []
    block.block_get_children().foreach(found.append)
    return found


def statement_names(node: isl.AstNode) -> Iterator[str]:
    """Once for each copy of a statement in the code."""
    match sets.kind(node):
        case "block":
            inner = children(node)
        case "mark":
            inner = [node.mark_get_node()]
        case "for":
            inner = [node.for_get_body()]
        case "if":
            inner = [node.if_get_then_node()]
            inner += [node.if_get_else_node()] if node.if_has_else_node() else []
        case _:
            inner = []
            yield arguments(node.user_get_expr())[0].id_get_id().get_name()
    yield from (name for child in inner for name in statement_names(child))


def _name(expr: isl.AstExpr) -> str:
    """Iterators are named as counters are, so that they can be projected out alike."""
    return expr.id_get_id().get_name().replace("#", "@#")


def iterator(loop: isl.AstNode) -> str:
    return _name(loop.for_get_iterator())


def iterations(loop: isl.AstNode) -> isl.Set:
    counter, start, step = loop.for_get_iterator(), loop.for_get_init(), loop.for_get_inc()
    if loop.for_is_degenerate():
        return value(counter).eq_set(value(start))
    found = _compared("ge", counter, start) & holds(loop.for_get_cond())
    if step.int_get_val().is_one():
        return found
    return found & value(counter).sub(value(start)).mod_val(step.int_get_val()).zero_set()


def _compared(operator: str, left: isl.AstExpr, right: isl.AstExpr) -> isl.Set:
    """To be below a minimum is to be below each of its parts, which needs no pieces."""
    if (operator[0], sets.kind(right)) in (("l", "min"), ("g", "max")):
        return reduce(isl.Set.intersect, (_compared(operator, left, r) for r in arguments(right)))
    return sets.COMPARE[RELATIONS[operator]](value(left), value(right))


def holds(expr: isl.AstExpr) -> isl.Set:
    operator = sets.kind(expr)
    if operator in RELATIONS:
        return _compared(operator, *arguments(expr))
    if operator.startswith(("and", "or")):
        first, second = map(holds, arguments(expr))
        return first & second if operator.startswith("and") else first | second
    return value(expr).non_zero_set()


def value(expr: isl.AstExpr) -> isl.PwAff:
    match operator := sets.kind(expr):
        case "int":
            return isl.PwAff.val_on_domain(sets.EVERYWHERE, expr.int_get_val())
        case "id":
            return sets.variable(_name(expr))
        case "minus":
            return value(arguments(expr)[0]).neg()
        case "cond" | "select":
            condition, then, otherwise = arguments(expr)
            return holds(condition).indicator_function().cond(value(then), value(otherwise))
    if operator not in _COMBINE:
        return holds(expr).indicator_function()
    return reduce(_COMBINE[operator], map(value, arguments(expr)))
