"""From the accesses of a whole function to its summary, and from that to a call's accesses."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import islpy as isl

from polyloop.lift.choices import Unmodelled
from polyloop.lift.declared import effects_of
from polyloop.lift.places import Path
from polyloop.nest import sets
from polyloop.tree.expr import (
    AddressOf,
    Binary,
    Call,
    Const,
    Expr,
    Index,
    Member,
    Symbol,
    Var,
    conjunction,
    converted,
    element,
    rewrite,
    substitute,
    symbols,
    walk,
)
from polyloop.tree.stmt import Origin
from polyloop.tree.summary import ANY, CELL, Effect, Summary
from polyloop.tree.types import INT, LONG, ArrayOf, Int, Other, Pointer, Record, Type, pointee

_FOREIGN = Other("foreign")


def effect(path: Path, write: bool, cells: isl.Set | None, names: Mapping[str, Symbol]) -> Effect:
    """`cells` holds the first subscript's values. `names` are the parameters that callers give."""
    depth = len(path.subscripts)

    def rebuilt(place: Expr, left: int) -> Expr:
        if place == path.root or not isinstance(place, Index | Member):
            return place
        if isinstance(place, Member):
            return replace(place, base=rebuilt(place.base, left))
        index = Var(CELL) if left == 1 and cells is not None else ANY
        return replace(place, base=rebuilt(place.base, left - 1), index=index)

    bounds = [] if cells is None else list(_bounds(cells, names))
    return Effect(rebuilt(path.first, depth), write, conjunction(bounds))


def _bounds(cells: isl.Set, names: Mapping[str, Symbol]) -> Iterator[Expr]:
    for name in cells.get_var_dict(sets.PARAM).keys() - names.keys():
        cells = cells.project_out(sets.PARAM, cells.find_dim_by_name(sets.PARAM, name), 1)
    for constraint in cells.remove_divs().polyhedral_hull().get_constraints():
        total: Expr = Const(int(constraint.get_constant_val().to_python()), LONG)
        terms = [(CELL, constraint.get_coefficient_val(sets.SET, 0))]
        for name, (_, at) in constraint.get_var_dict(sets.PARAM).items():
            terms.append((names[name], constraint.get_coefficient_val(sets.PARAM, at)))
        for symbol, factor in ((s, int(k.to_python())) for s, k in terms if not k.is_zero()):
            term = Binary("*", Const(factor, LONG), converted(Var(symbol), LONG), LONG)
            total = Binary("+", total, term, LONG)
        yield Binary("==" if constraint.is_equality() else ">=", total, Const(0, LONG), INT)


def _outline(kind: Type) -> object:
    """Equal for the types that two files may give to one thing."""
    if isinstance(kind, Pointer | ArrayOf):
        return isinstance(kind, Pointer), _outline(pointee(kind))
    return kind.bits if isinstance(kind, Int) else kind


def at_call(
    summary: Summary,
    call: Call,
    visible: Sequence[Symbol],
    foreign: dict[str, Symbol],
    origin: Origin,
) -> Iterator[Effect]:
    """In the caller's terms. A global that is not `visible` there is one `foreign` cell for
    each type in it, to which the caller's pointers of that type may lead.
    """
    if summary.declared is not None:
        yield from effects_of(call, summary.declared, visible)
        return
    refusal = Unmodelled(f"calls {summary} in a way that its summary does not cover", origin)
    if len(call.arguments) != len(summary.parameters):
        raise refusal
    values = dict(zip(summary.parameters, call.arguments, strict=True))
    for own in summary.effects:
        place = own.place
        for symbol in dict.fromkeys(s for s in symbols(place) if s is not CELL):
            if symbol.storage in ("global", "static"):
                for same in (s for s in visible if s.name == symbol.name):
                    if symbol.declared == _FOREIGN:
                        place = _any_part(Var(same))
                    if isinstance(place.type, Record) or (
                        symbol.declared != _FOREIGN and _outline(same.type) != _outline(symbol.type)
                    ):
                        raise refusal
                    values[symbol] = Var(same)
            if symbol in summary.parameters and isinstance(symbol.type, Pointer):
                given = values[symbol].type
                if not isinstance(given, Pointer | ArrayOf) or _outline(pointee(given)) != _outline(
                    pointee(symbol.type)
                ):
                    raise refusal
            elif symbol not in values:
                if any(
                    isinstance(p, Index) and isinstance(p.base.type, Pointer) for p in walk(place)
                ):
                    raise refusal
                new = Symbol(
                    symbol.name, place.type, "global", const=symbol.const, declared=_FOREIGN
                )
                place = Var(foreign.setdefault(f"{symbol.name} {place.type}", new))
                break
        numbers = {
            s: converted(v, s.type)
            for s, v in values.items()
            if isinstance(s.type, Int) and isinstance(v.type, Int)
        }
        place = rewrite(substitute(place, values), _only_cell)
        yield Effect(place, own.write, substitute(own.condition, values | numbers))


def _any_part(place: Expr) -> Expr:
    return _any_part(element(place, ANY)) if isinstance(place.type, ArrayOf) else place


def _only_cell(place: Expr) -> Expr | None:
    """A pointer to a variable reaches nothing else."""
    match place:
        case Index(AddressOf(Var() as variable)):
            return variable
    return None
