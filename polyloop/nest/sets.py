"""isl sets and functions over named variables.

While a nest is lifted, counters and parameters are all isl parameters of zero-dimensional sets,
so isl matches them by name. `on_domain` turns the counters into a statement's dimensions.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any, TypeVar

import islpy as isl

from polyloop.nest.model import Affine, Counter, Nest
from polyloop.tree.types import INT, Int

PARAM, IN, OUT, SET = isl.dim_type.param, isl.dim_type.in_, isl.dim_type.out, isl.dim_type.set
EVERYWHERE = isl.Set("{ [] }")
NOWHERE = isl.Set("{ [] : false }")

COMPARE = {
    "<": isl.PwAff.lt_set, "<=": isl.PwAff.le_set, ">": isl.PwAff.gt_set,
    ">=": isl.PwAff.ge_set, "==": isl.PwAff.eq_set, "!=": isl.PwAff.ne_set,
}  # fmt: skip

_KEYWORDS = "and ceil ceild exists false floor floord implies infinity infty max min mod nan not or"
_RESERVED = {*_KEYWORDS.split(), "rat", "true"}

_Named = TypeVar("_Named", isl.Set, isl.PwAff, isl.Map)
_Relation = TypeVar("_Relation", isl.Set, isl.Map)


def isl_name(text: str) -> str:
    """A name like `text` that isl can read back."""
    name = re.sub(r"\W+", "_", text, flags=re.ASCII).strip("_") if not text.isidentifier() else text
    name = re.sub(r"\W", "_", name, flags=re.ASCII)
    if not name or name[0].isdigit():
        name = "p" + name
    return name + "_" if name.lower() in _RESERVED else name


def fresh(name: str, taken: set[str]) -> str:
    """`name`, or a numbered form of it, which is then taken too."""
    candidate, number = name, 0
    while candidate in taken:
        number += 1
        candidate = f"{name}_{number}"
    taken.add(candidate)
    return candidate


def val(number: int) -> isl.Val:
    return isl.Val(str(number))


def constant(number: int, where: isl.Set = EVERYWHERE) -> isl.PwAff:
    return isl.PwAff.val_on_domain(where, val(number))


def variable(name: str) -> isl.PwAff:
    space = EVERYWHERE.add_dims(PARAM, 1).set_dim_name(PARAM, 0, name).get_space()
    return isl.PwAff.var_on_domain(isl.LocalSpace.from_space(space), PARAM, 0)


def dimension(domain: isl.Set, position: int) -> isl.PwAff:
    return isl.PwAff.var_on_domain(isl.LocalSpace.from_space(domain.get_space()), SET, position)


def shifted(value: isl.PwAff, amount: int) -> isl.PwAff:
    return value.add_constant_val(val(amount))


def floor_divided(value: isl.PwAff, divisor: int) -> isl.PwAff:
    return value.scale_down_val(val(divisor)).floor()


def rounded_down(value: isl.PwAff, width: int) -> isl.PwAff:
    """The largest multiple of `width` that is not above the value."""
    return floor_divided(value, width).scale_val(val(width))


def between(value: isl.PwAff, low: int, high: int) -> isl.Set:
    return shifted(value, -low).nonneg_set() & shifted(value.neg(), high).nonneg_set()


def coalesced(thing: _Named) -> _Named:
    """The same in fewer pieces. isl's merging fails on some with remainders, and is not needed."""
    try:
        return thing.coalesce()
    except isl.Error:
        return thing


def tamed(where: isl.Set) -> isl.Set:
    """A superset, if it has so many remainders and parameters that isl could run for hours."""
    remainders = max((piece.dim(isl.dim_type.div) for piece in where.get_basic_sets()), default=0)
    is_wild = remainders > 2 and sum(not is_counter(name) for name in names(where)) > 3
    return where.remove_divs() if is_wild else where


def union(sets: Iterable[isl.Set], empty: isl.Set = NOWHERE) -> isl.Set:
    return coalesced(reduce(isl.Set.union, sets, empty))


def joined(parts: Iterable[_Relation]) -> _Relation:
    """The union of one or more sets, or maps, in one space."""
    return coalesced(reduce(lambda first, second: first | second, parts))


def union_set(parts: Iterable[isl.Set]) -> isl.UnionSet:
    return reduce(isl.UnionSet.union, map(isl.UnionSet.from_set, parts), isl.UnionSet("{}"))


def union_map(parts: Iterable[isl.Map]) -> isl.UnionMap:
    return reduce(isl.UnionMap.union, map(isl.UnionMap.from_map, parts), isl.UnionMap("{}"))


def formula(value: isl.PwAff) -> str:
    """Its pieces as isl prints them, without their conditions."""
    pieces = (str(aff).rpartition("-> [(")[2].rpartition(")]")[0] for _, aff in value.get_pieces())
    return " or ".join(pieces)


def names(thing: isl.Set | isl.PwAff | isl.Map) -> list[str]:
    """The named variables that it really involves."""
    space = thing.get_space()
    found = (k for k in range(space.dim(PARAM)) if thing.involves_dims(PARAM, k, 1))
    return [str(space.get_dim_name(PARAM, k)) for k in found]


def is_counter(name: str) -> bool:
    return name.startswith("@")


def as_constant(value: isl.PwAff) -> int | None:
    """The one value that it takes wherever it is defined."""
    if not value.is_cst():
        return None
    found = {int(aff.get_constant_val().to_python()) for _, aff in value.get_pieces()}
    return found.pop() if len(found) == 1 else None


def _position(thing: _Named, name: str) -> int:
    return thing.get_space().find_dim_by_name(PARAM, name)


def _with_variables(thing: _Named, wanted: Iterable[str]) -> _Named:
    for name in wanted:
        if _position(thing, name) < 0:
            thing = thing.align_params(variable(name).get_space())
    return thing


def as_dimensions(where: isl.Set, keys: Sequence[str]) -> isl.Set:
    """Make the named variables the set's dimensions."""
    where = _with_variables(where, keys)
    for at, key in enumerate(keys):
        where = where.move_dims(SET, at, PARAM, _position(where, key), 1)
    return where


def _as_arguments(value: isl.PwAff, keys: Sequence[str]) -> isl.PwAff:
    value = _with_variables(value, keys)
    for at, key in enumerate(keys):
        value = value.move_dims(IN, at, PARAM, _position(value, key), 1)
    return value


def without_counters(where: _Named) -> _Named:
    """Project out every counter."""
    space = where.get_space()
    for at in reversed(range(space.dim(PARAM))):
        if is_counter(str(space.get_dim_name(PARAM, at))):
            if isinstance(where, isl.PwAff):
                where = where.drop_dims(PARAM, at, 1)
            else:
                where = where.project_out(PARAM, at, 1)
    return where


def projected(where: isl.Set, names: Iterable[str]) -> isl.Set:
    """The points that are in the set for some values of these variables."""
    for name in names:
        if (at := _position(where, name)) >= 0:
            where = where.project_out(PARAM, at, 1)
    return where


def domain_of(where: isl.Set, name: str, counters: Sequence[Counter]) -> isl.Set:
    """The instances of a statement that runs where the counters satisfy `where`."""
    domain = without_counters(as_dimensions(where, [counter.key for counter in counters]))
    for at, counter in enumerate(counters):
        domain = domain.set_dim_name(SET, at, isl_name(counter.name))
    return coalesced(domain.set_tuple_name(name))


def on_domain(value: isl.PwAff, name: str, counters: Sequence[Counter]) -> isl.PwAff:
    """A function of the counters as a function of a statement's instances."""
    value = without_counters(_as_arguments(value, [counter.key for counter in counters]))
    return value.set_tuple_id(IN, isl.Id.read_from_str(isl.DEFAULT_CONTEXT, name))


def in_counters(instances: isl.Set, counters: Sequence[Counter]) -> isl.Set:
    """The inverse of `domain_of`."""
    for at, counter in enumerate(counters):
        instances = instances.set_dim_name(SET, at, counter.key)
    moved = instances.move_dims(PARAM, instances.dim(PARAM), SET, 0, len(counters))
    return moved.reset_tuple_id()


def extreme(where: isl.Set, key: str, largest: bool) -> isl.PwAff:
    """The variable's least or largest value in the set, as a function of the other variables."""
    line = as_dimensions(where, [key])
    return (line.dim_max(0) if largest else line.dim_min(0)).insert_domain(EVERYWHERE.get_space())


def set_at(where: isl.Set, key: str, value: isl.PwAff) -> isl.Set:
    """The set with `value` in place of the variable."""
    return as_dimensions(where, [key]).preimage_pw_multi_aff(isl.PwMultiAff.from_pw_aff(value))


def value_at(function: isl.PwAff, key: str, value: isl.PwAff) -> isl.PwAff:
    """The function with `value` in place of the variable."""
    return _as_arguments(function, [key]).pullback_pw_multi_aff(isl.PwMultiAff.from_pw_aff(value))


def fixing(values: Mapping[str, int]) -> isl.Set:
    """The parameter set in which each name has its value."""
    return _fixing(tuple(values.items()))


@lru_cache(maxsize=1024)
def _fixing(values: tuple[tuple[str, int], ...]) -> isl.Set:
    equalities = (between(variable(name), value, value) for name, value in values)
    return reduce(isl.Set.intersect, equalities, EVERYWHERE).params()


def specialised(thing: _Named, values: Mapping[str, int]) -> _Named:
    """Put numbers in place of parameters."""
    present = {name: value for name, value in values.items() if _position(thing, name) >= 0}
    if not present:
        return thing
    thing = thing.intersect_params(fixing(present))
    if isinstance(thing, isl.PwAff):
        return specialised(thing.as_map(), present).as_pw_multi_aff().get_at(0)
    for name in present:
        thing = thing.project_out(PARAM, _position(thing, name), 1)
    return coalesced(thing)


def known_values(nest: Nest) -> dict[str, int]:
    return {p.name: p.known for p in nest.parameters if p.known is not None}


def admitted(nest: Nest) -> isl.Set:
    """The parameter values that pass the guard, in any build."""
    pinned = {n: v for n, v in known_values(nest).items() if n in nest.assumptions.pinned}
    return nest.types & nest.assumptions.holds & fixing(pinned)


def for_generating(nest: Nest) -> isl.Set:
    """A superset of `admitted` without the types' huge bounds, which slow isl's code generator."""
    box = EVERYWHERE
    for parameter in nest.parameters:
        if isinstance(kind := parameter.value.type, Int) and kind.bits >= 32:
            box &= between(variable(parameter.name), kind.low if kind.signed else -1, kind.high)
    return admitted(nest).gist(box.params())


def in_this_build(nest: Nest) -> isl.Set:
    """The parameter values that pass the guard, with macros at their present values."""
    return nest.types & nest.assumptions.holds & fixing(known_values(nest))


def relation(domain: isl.Set, values: Sequence[isl.PwAff | None]) -> isl.Map:
    """The map from the domain to a tuple of values. None leaves a coordinate free."""
    result = isl.Map.from_domain(domain)
    for value in values:
        if value is None:
            result = result.add_dims(OUT, 1)
        else:
            result = result.flat_range_product(value.as_map())
    return result


def bound(values: isl.Set, largest: bool) -> int | None:
    """The extreme of a one-dimensional set over all parameter values; None if there is none."""
    values = values.project_out(PARAM, 0, values.dim(PARAM))
    found = values.dim_max_val(0) if largest else values.dim_min_val(0)
    return int(found.to_python()) if found.is_int() else None


def value_range(value: isl.PwAff, where: isl.Set) -> tuple[int | None, int | None]:
    values = value.intersect_domain(where).as_map().range()
    return bound(values, largest=False), bound(values, largest=True)


def coordinates(point: isl.Point, kind: isl.dim_type) -> list[int]:
    count = point.get_space().dim(kind)
    return [int(point.get_coordinate_val(kind, at).to_python()) for at in range(count)]


def maps(relations: isl.UnionMap) -> list[isl.Map]:
    found: list[isl.Map] = []
    relations.foreach_map(found.append)
    return found


def is_bounded(ranges: isl.Map) -> bool:
    """Whether each input has finitely many outputs."""
    points = ranges.wrap().flatten()
    for at in range(inputs := ranges.dim(IN)):
        points = points.set_dim_name(SET, at, f"#{at}")
    return points.move_dims(PARAM, 0, SET, 0, inputs).is_bounded()


def of_counters(value: isl.PwAff, counters: Sequence[Counter]) -> isl.PwAff:
    """The inverse of `on_domain`."""
    keys = relation(EVERYWHERE, [variable(counter.key) for counter in counters])
    place = keys.set_tuple_id(OUT, value.get_tuple_id(IN)).as_pw_multi_aff()
    return value.pullback_pw_multi_aff(place)


def kind(thing: isl.AstExpr | isl.AstNode | isl.ScheduleNode) -> str:
    """The name of its type, or for an operation, that of the operator: `for`, `id`, `add`."""
    found: Any = thing.get_type()
    if isinstance(thing, isl.AstExpr) and found.name == "op":
        found = thing.op_get_type()
    return str(found.name).rstrip("_")


def indicator(where: isl.Set) -> Affine:
    return Affine(where.indicator_function(), INT)
