"""The tree's vectors as those of gcc and clang: their operators, and calls of macros."""

from __future__ import annotations

from polyloop.tree.expr import (
    Binary,
    Call,
    Cast,
    Const,
    Expr,
    Index,
    OnLanes,
    Select,
    Symbol,
    Unary,
    Var,
    Verbatim,
    is_load,
    rewrite,
    walk,
)
from polyloop.tree.stmt import Block, Evaluate, Let, Origin, all_expressions, map_expressions
from polyloop.tree.types import INT, Float, Int, Type, integer
from polyloop.tree.vectors import Lanes, Mask, Vector, vector_of

_LANE = Var(Symbol("polyloop_lane", INT, "local"))
"""`POLYLOOP_EACH` and the macros that gather declare it."""


def with_vectors(block: Block) -> Block:
    """The block as it is `spelt`, in a scope that has its `typedefs`."""
    block = map_expressions(block, lambda expr: rewrite(expr, _with_full_roots))
    types = [Evaluate(Verbatim(text), Origin(text=text)) for text in typedefs(block)]
    return (Let((), (*types, *spelt(block))),) if types else block


def _with_full_roots(expr: Expr) -> Expr | None:
    """The macros take roots of full vectors. That of a `double` rounds to that of the `float`."""
    match expr:
        case Call("sqrtf", (only,), Vector(is_full=False) as kind):
            wide = vector_of(Float(64, "double"), kind.widest)
            return Cast(Call("sqrt", (Cast(rewrite(only, _with_full_roots), wide),), wide), kind)
    return None


def typedefs(block: Block) -> list[str]:
    """Of the vectors in it. They need the definitions of `POLYLOOP_LANES`."""
    parts = (part for expr in all_expressions(block) for part in walk(expr))
    kinds = (_named(p.type) for p in parts if isinstance(p, Cast) or type(p.type) is not Mask)
    found = {kind.name: kind for kind in kinds if isinstance(kind, Vector)}
    return [f"typedef {kind.lane.name} {name} {_size(kind)};" for name, kind in found.items()]


def _size(kind: Vector) -> str:
    if kind.is_full:
        return f"POLYLOOP_VECTOR({kind.lane.name})"
    return f"POLYLOOP_PART({kind.lane.name}, {kind.widest // 8})"


def _named(kind: Type) -> Type:
    return vector_of(kind.lane, kind.widest) if isinstance(kind, Mask) else kind


def spelt(block: Block) -> Block:
    """With only such nodes as C has. A mask has no name there, and passes for an `int`."""
    return map_expressions(block, _spelt, _target)


def _target(place: Expr) -> Expr:
    if isinstance(place, OnLanes) and place.op == "row":
        return _macro("STORE", place.type, *map(_spelt, place.arguments))
    return _spelt(place)


def _spelt(expr: Expr) -> Expr:
    return rewrite(expr, _form)


def _form(expr: Expr) -> Expr | None:
    kind = INT if isinstance(expr.type, Mask) else expr.type
    match expr:
        case Lanes(vector):
            return Call("POLYLOOP_LANES", (Verbatim(vector.lane.name),), INT)
        case OnLanes("number"):
            return _LANE
        case OnLanes("lane", (vector, at)):
            return Index(_spelt(vector), _spelt(at), kind)
        case OnLanes("splat", (value,)):
            return _macro("SPLAT", kind, _number(value))
        case OnLanes("any" | "whole" as op, (only,)):
            return Call(f"POLYLOOP_{op.upper()}", (_spelt(only),), kind)
        case OnLanes("each", (cell,), Vector(widest=widest)) if _is_in_memory(cell):
            return _macro(f"GATHER{widest}", kind, _spelt(cell))
        case OnLanes(op, arguments):
            return _macro("LOAD" if op == "row" else op.upper(), kind, *map(_spelt, arguments))
        case _ if not isinstance(expr.type, Vector):
            return None
        case Binary(op, OnLanes("splat", (value,)), right) if not _is_splat(right):
            return Binary(op, _number(value), _spelt(right), kind)
        case Binary(op, left, OnLanes("splat", (value,))):
            return Binary(op, _spelt(left), _number(value), kind)
        case Binary(op, left, right):
            return Binary(op, _spelt(left), _spelt(right), kind)
        case Unary(op, only):
            return Unary(op, _spelt(only), kind)
        case Cast(Expr(type=Vector(lane=old)) as only, Vector(lane=new, widest=widest)) if (
            old.bits != new.bits
        ):
            return _macro(f"RESIZE{widest}", _named(expr.type), _spelt(only))
        case Cast(only):
            return Call("__builtin_convertvector", (_spelt(only), Verbatim(expr.type.name)), kind)
        case Call(name, (only,)):
            return _macro("FABS" if "abs" in name else f"{name.upper()}_OF", kind, _spelt(only))
        case Select(test, then, otherwise):
            # gcc tells the vector that a macro loads from one that it computes.
            arms = (Cast(_spelt(arm), kind) for arm in (then, otherwise))
            return Select(_spelt(test), next(arms), next(arms), kind)
    return None


def _is_in_memory(value: Expr) -> bool:
    """Whether it only loads a cell, whose place no vector and no call decides."""
    parts = (isinstance(part, Call) or isinstance(part.type, Vector) for part in walk(value))
    return is_load(value) and not any(parts)


def _is_splat(expr: Expr) -> bool:
    return isinstance(expr, OnLanes) and expr.op == "splat"


def _macro(name: str, kind: Type, *arguments: Expr) -> Expr:
    assert isinstance(kind, Vector)
    return Call(f"POLYLOOP_{name}", (Verbatim(kind.name), *arguments), kind)


def _number(expr: Expr) -> Expr:
    """Of exactly the lanes' type, which an enumeration or a `long long` is not.

    Nor is a variable that another build widens, where this code must still compile.
    """
    if isinstance(expr, Const) and not expr.name:
        return expr
    inner, kind = expr.operand if isinstance(expr, Cast) else expr, expr.type
    return Cast(_spelt(inner), integer(kind.bits, kind.signed) if isinstance(kind, Int) else kind)
