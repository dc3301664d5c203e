"""A typical value for each parameter of a nest. It guides costs and never affects correctness."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Literal

import islpy as isl

from polyloop.nest import schedule, sets
from polyloop.nest.memo import memo
from polyloop.nest.model import Nest, Statement
from polyloop.tree.expr import Var

DEFAULT = 1000
# By the number of an array's dimensions.
_SIDES = (0, 4_000_000, 2000, 168, 56)
# By the number of loops over them: a sum over all pairs has fewer cells than one pass.
_SIDES_BY_LOOPS = {2: 20_000, 3: 2000}
# While one size is pushed to the edge of an array, the others keep their loops running.
_SMALL = 4
# A limit above this comes from a type, not from an array.
_HUGE = 1 << 28

Source = Literal[
    "--size", "constant", "constant call arguments", "declared extents", "default", "the guard"
]


@dataclass(frozen=True)
class Size:
    """A parameter's typical value, and where that came from."""

    value: int
    source: Source

    @property
    def is_shown(self) -> bool:
        """Not if it is a constant of the program, or bears on no cost."""
        return self.source not in ("constant", "the guard")


def resolve(nest: Nest, given: Mapping[str, int]) -> dict[str, Size]:
    """Each parameter's value from the first source that has one, in the order of `Source`."""
    known = memo(nest.statements[0]) if nest.statements else {}
    key = "sizes", nest.parameters, frozenset(given.items())
    if key not in known:
        known[key] = _resolve(nest, given)
    return dict(known[key])


def out_of_cache(nest: Nest, given: Mapping[str, int]) -> dict[str, int]:
    """With the sizes that nothing tells chosen so that the largest array has millions of cells."""
    found = resolve(nest, given)
    unknown = {name for name, size in found.items() if size == Size(DEFAULT, "default")}
    sizing, degree = set[str](), 0
    for access in (access for statement in nest.statements for access in statement.accesses):
        cells, rank = access.relation.range(), len(access.array.strides)
        names = []
        for at in range(cells.dim(sets.SET) - rank, cells.dim(sets.SET)):
            line = cells.apply(sets.dimension(cells, at).as_map())
            ends = (sets.bound(line, largest) for largest in (False, True))
            is_short = all(end is not None and abs(end) <= _SMALL for end in ends)
            # A column has as many cells as its matrix has rows, however few of each row it uses.
            row = access.array.extents[-1] if rank == 2 and at == cells.dim(sets.SET) - 1 else None
            width = sets.names(row) if row and access.write else ()
            used = width if is_short else sets.names(line.gist_params(line.params()))
            names.append(unknown.intersection(used))
        sizing, degree = sizing.union(*names), max(degree, sum(map(bool, names)))
    loops = max((_loops_over(statement, sizing) for statement in nest.statements), default=0)
    side = min(_SIDES[min(degree, len(_SIDES) - 1)], _SIDES_BY_LOOPS.get(min(loops, 3), _HUGE))
    sizes = {**given, **dict.fromkeys(sorted(sizing), side)}
    values = {name: size.value for name, size in resolve(nest, sizes).items()}
    return sizes if is_possible(nest, values) else dict(given)


def _loops_over(statement: Statement, names: set[str]) -> int:
    domain = statement.domain
    lines = (
        domain.apply(sets.dimension(domain, at).as_map()) for at in range(domain.dim(sets.SET))
    )
    return sum(not names.isdisjoint(sets.names(line.gist_params(line.params()))) for line in lines)


def describe(sizes: Mapping[str, Size]) -> str:
    """As in `n=1000 (default), m=80 (declared extents)`. The program's constants are left out."""
    shown = ((name, size) for name, size in sizes.items() if size.is_shown)
    return ", ".join(f"{name}={size.value} ({size.source})" for name, size in shown)


def is_possible(nest: Nest, values: Mapping[str, int]) -> bool:
    """Whether the values fit their types and keep all subscripts within their extents."""
    allowed = nest.types & nest.assumptions.holds & sets.fixing(values)
    return not allowed.is_subset(_overruns(nest, values))


def _resolve(nest: Nest, given: Mapping[str, int]) -> dict[str, Size]:
    found = {}
    for parameter in nest.parameters:
        if parameter.name in given:
            found[parameter.name] = Size(given[parameter.name], "--size")
        elif parameter.known is not None:
            found[parameter.name] = Size(parameter.known, "constant")
        elif parameter.typical is not None:
            found[parameter.name] = Size(parameter.typical, "constant call arguments")
    tested = [p.name for p in nest.parameters if p.is_only_tested and p.name not in found]
    if unknown := [p.name for p in nest.parameters if p.name not in (*found, *tested)]:
        found |= _guess(nest, {name: size.value for name, size in found.items()}, unknown)
    for name in tested:
        others = sets.fixing({other: size.value for other, size in found.items()})
        passing = _if_possible(nest.types & nest.assumptions.holds, others)
        found[name] = Size(_nearest(passing, name, 1), "the guard")
    return {parameter.name: found[parameter.name] for parameter in nest.parameters}


def _guess(nest: Nest, values: Mapping[str, int], unknown: list[str]) -> dict[str, Size]:
    main = schedule.deepest(nest)
    runs = main.statement.domain.params() if main else nest.types
    free, starts = _if_possible(_if_possible(sets.fixing(values), nest.types), runs), _starts(nest)
    radii = {name for statement in nest.statements for name in _radii(statement)}
    inside = _if_possible(free, _overruns(nest, values).complement())
    for name in unknown:
        low, high = (0, 0) if name in starts else (_SMALL, _SMALL if name in radii else _HUGE)
        wish = sets.between(sets.variable(name), low, high).params()
        free, inside = _if_possible(free, wish), _if_possible(inside, wish)

    def has_extent(name: str) -> bool:
        return name not in starts and _nearest(inside, name, _HUGE) < _nearest(free, name, _HUGE)

    found = {}
    for name in sorted(unknown, key=lambda name: not has_extent(name)):
        assumed = _if_possible(inside, nest.assumptions.holds)
        if has_extent(name):
            found[name] = Size(_nearest(assumed, name, _HUGE), "declared extents")
        else:
            found[name] = Size(_nearest(assumed, name, 0 if name in starts else DEFAULT), "default")
        chosen = sets.fixing({name: found[name].value})
        free, inside = free & chosen, inside & chosen
    return found


def _if_possible(values: isl.Set, wish: isl.Set) -> isl.Set:
    return values if (both := values & wish).is_empty() else both


def _overruns(nest: Nest, values: Mapping[str, int]) -> isl.Set:
    """The parameter values at which a subscript passes an extent that is already known."""
    found = []
    for access in (a for statement in nest.statements for a in statement.accesses if a.certain):
        for index, extent in zip(access.subscripts, access.array.extents, strict=False):
            if index is None or extent is None or not set(sets.names(extent)) <= values.keys():
                continue
            if (cells := sets.as_constant(sets.specialised(extent, values))) is not None:
                beyond = sets.shifted(index, -cells).nonneg_set() & access.relation.domain()
                found.append(beyond.params())
    return sets.union(found, sets.NOWHERE.params())


def _starts(nest: Nest) -> set[str]:
    """The parameters whose growth adds no iteration: lower bounds, and offsets in subscripts."""
    sizes: set[str] = set()
    for statement in nest.statements:
        for piece in statement.domain.remove_divs().get_basic_sets():
            # Where a division rounds towards 0, a sliver of the domain has the opposite bounds.
            is_sliver = statement.domain.n_basic_set() > 1 and any(
                constraint.is_equality() for constraint in piece.get_constraints()
            )
            for constraint in () if is_sliver else piece.get_constraints():
                if constraint.involves_dims(sets.SET, 0, len(statement.counters)):
                    for at in range(piece.dim(sets.PARAM)):
                        if constraint.get_coefficient_val(sets.PARAM, at).is_pos():
                            sizes.add(str(piece.get_dim_name(sets.PARAM, at)))
    copies = {Var(buffer.symbol) for buffer in nest.buffers}
    for array in (array for array in nest.arrays if array.root not in copies):
        lengths = (*array.extents, *(f for stride in array.strides for f in stride.factors))
        sizes.update(name for length in lengths if length for name in sets.names(length))
    return {parameter.name for parameter in nest.parameters} - sizes


def _radii(statement: Statement) -> Iterator[str]:
    """The parameters that make a window around an outer loop's index grow twice as fast.

    That is `r` in `for i: for k from -r to r: x[i + k]`. Such windows are seldom wide.
    """
    indices = [i for access in statement.accesses for i in access.subscripts if i is not None]
    depth = len(statement.counters)
    for piece, at in product(statement.domain.remove_divs().get_basic_sets(), range(1, depth)):
        bounds = [
            bound
            for bound in piece.get_constraints()
            if bound.involves_dims(sets.SET, at, 1)
            and not bound.involves_dims(sets.SET, at + 1, depth - at - 1)
        ]
        slides = any(bound.involves_dims(sets.SET, 0, at) for bound in bounds) or any(
            i.involves_dims(sets.IN, at, 1) and i.involves_dims(sets.IN, 0, at) for i in indices
        )
        for name, (_, place) in piece.get_var_dict(sets.PARAM).items() if slides else ():
            growth = {
                bool(bound.get_coefficient_val(sets.SET, at).is_pos()): int(slope.to_python())
                for bound in bounds
                if (slope := bound.get_coefficient_val(sets.PARAM, place)).is_pos()
            }
            yield from [name] if sum(growth.values()) == 2 else []


def _nearest(values: isl.Set, name: str, target: int) -> int:
    """The parameter's largest value up to `target`, or else its least."""
    line = sets.as_dimensions(values.from_params(), [name])
    below = sets.bound(line.upper_bound_val(sets.SET, 0, sets.val(target)), largest=True)
    return below if below is not None else sets.bound(line, largest=False) or 0
