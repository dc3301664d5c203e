"""A nest as a compiler sees it: loop bounds, and loads and stores with linear subscripts."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import islpy as isl

from polyloop.analysis.dependences import between
from polyloop.analysis.directions import differences, vectors
from polyloop.analysis.reductions import reduction
from polyloop.nest import schedule, sets
from polyloop.nest.model import Access, Array, Nest, Statement
from polyloop.nest.schedule import Placement
from polyloop.tree.code import Bounds, Linear, Operation
from polyloop.tree.expr import Binary, Expr, Var, walk
from polyloop.tree.stmt import Assign, all_expressions, expressions, statements
from polyloop.tree.types import scalar_bytes


@dataclass(frozen=True)
class Conflict:
    """`sink` touches a cell after `source` does, with one of these exact direction vectors.

    Each vector maps the loops around both to `<`, `=` or `>`.
    """

    source: Operation
    sink: Operation
    directions: tuple[Mapping[str, str], ...]


class Listing:
    """The statements directly inside the loops around one leaf, in program order."""

    def __init__(self, nest: Nest, placement: Placement) -> None:
        self._nest, self._placement, self._known = nest, placement, sets.known_values(nest)
        everything = schedule.inside(nest, placement.bands[0])
        own = [p for p in everything if p.shared(placement) == p.bands]
        self.has_siblings = len(own) < len(everything)
        self._origins = {
            self._operation(placement, access, in_place): (placement, access)
            for placement in own
            for access, in_place in _in_order(placement.statement)
        }
        self.operations = tuple(self._origins)

    def bounds(self) -> dict[str, Bounds]:
        """As the source has them, outermost first."""
        statement = self._placement.statement
        # The hull leaves out the holes that a condition such as `i != j` makes.
        hull = sets.coalesced(
            sets.specialised(statement.domain, self._known)
        ).unshifted_simple_hull()
        domain = isl.Set.from_basic_set(hull)
        names = [*(counter.name for counter in statement.counters), *self._placement.order]
        found = dict.fromkeys(names, Bounds(None, None, 1))
        for depth, counter in enumerate(statement.counters):
            points = domain.project_out(sets.SET, depth + 1, len(statement.counters) - depth - 1)
            values = isl.Map.from_range(points.remove_divs()).move_dims(
                sets.IN, 0, sets.OUT, 0, depth
            )
            if points.is_bounded():
                ends = [
                    self._specialised(end, statement)
                    for end in (values.dim_min(0), values.dim_max(0))
                ]
                first, last = ends if counter.step > 0 else ends[::-1]
                bits = 8 * scalar_bytes(counter.symbol.type) if counter.symbol else 64
                found[counter.name] = Bounds(first, last, counter.step, bits)
        return found

    def conflicts(self) -> Iterator[Conflict]:
        valid = sets.in_this_build(self._nest)
        for source, (first, a) in self._origins.items():
            for sink, (second, b) in self._origins.items():
                for dependence in between(first.statement, second.statement):
                    if (a, b) not in dependence.accesses:
                        continue
                    pairs = dependence.relation & a.relation.apply_range(b.relation.reverse())
                    bands = first.shared(second)
                    deltas = differences(
                        pairs.intersect_params(valid), source.statement, sink.statement, bands
                    )
                    names = [band.counter.name for band in bands]
                    if found := tuple(dict(zip(names, v, strict=True)) for v in vectors(deltas)):
                        yield Conflict(source, sink, found)

    def _operation(self, placement: Placement, access: Access, in_place: bool) -> Operation:
        statement, array = placement.statement, access.array
        subscripts = tuple(self._specialised(index, statement) for index in access.subscripts)
        extents = (self._specialised(extent, statement) for extent in array.extents)
        found = reduction(statement)
        reduces = (
            found
            and found.target == access.place
            and (found.is_exact or self._nest.site.reassociate)
        )
        counters: dict[Expr, str] = {Var(c.symbol): c.name for c in statement.counters if c.symbol}
        parts = (
            [part for part in walk(access.place) if isinstance(part, Var)] if access.place else []
        )
        return Operation(
            array.name,
            access.write,
            subscripts if array.strides else (),
            tuple(extents),
            scalar_bytes(array.element),
            tuple(counter.name for counter in statement.counters),
            statement.name,
            _in_memory(array),
            frozenset(self._overlapping(statement, array)),
            conditional=not access.certain,
            in_place=in_place,
            reduces=bool(reduces),
            used_in=None if access.write else self._used_in(statement, access),
            named=tuple(dict.fromkeys(counters[part] for part in parts if part in counters)),
        )

    def _used_in(self, statement: Statement, load: Access) -> frozenset[str] | None:
        """None if its value is stored or tested as it is."""
        parts = (part for expr in all_expressions(statement.body) for part in walk(expr))
        users = (p for p in parts if isinstance(p, Binary) and load.place in (p.left, p.right))
        if (user := next(users, None)) is None:
            return None
        inside, loops = list(walk(user)), set[str]()
        for access in (a for a in statement.accesses if a.place in inside):
            for index in access.subscripts if _in_memory(access.array) else [None]:
                found = self._specialised(index, statement)
                loops.update(found.loops if found else (c.name for c in statement.counters))
        loops.update(c.name for c in statement.counters if c.symbol and Var(c.symbol) in inside)
        return frozenset(loops)

    def _specialised(self, value: isl.PwAff | None, statement: Statement) -> Linear | None:
        return None if value is None else _linear(value, statement, self._known)

    def _overlapping(self, statement: Statement, array: Array) -> Iterator[str]:
        """Those that the guard tells apart from it, and those that may-accesses stand for."""
        for pair in self._nest.assumptions.apart:
            for own, other in (pair, pair[::-1]):
                if own.array.memory == array.memory:
                    memory = other.array.memory
                    yield from (a.name for a in self._nest.arrays if a.memory == memory)
        yield from (
            a.array.name for a in statement.accesses if a.place is None and a.array is not array
        )


def _in_memory(array: Array) -> bool:
    match array.root:
        case Var(symbol) if not array.strides and symbol.type == array.element:
            return symbol.storage in ("global", "static")
    return True


def _in_order(statement: Statement) -> list[tuple[Access, bool]]:
    """Each access as often as it is written, in clang's order, and whether it is in place.

    `x += e` is read as `x = x + e` with one object for both `x`, and loads `x` after `e`.
    """
    code = list(statements(statement.body))
    parts = [part for stmt in code for expr in expressions(stmt) for part in walk(expr)]
    targets = [stmt.target for stmt in code if isinstance(stmt, Assign)]
    found = []
    for access in statement.accesses:
        if (place := access.place) is None:
            continue
        updated = any(t == place and sum(part is t for part in parts) > 1 for t in targets)
        reads = parts.count(place) - targets.count(place)
        found += [(access, updated)] + [(access, False)] * (0 if access.write else reads - 1)
    return sorted(found, key=lambda entry: (entry[0].write, entry[1]))


def _linear(value: isl.PwAff, statement: Statement, known: Mapping[str, int]) -> Linear | None:
    pieces = sets.coalesced(value).get_pieces()
    if len(pieces) != 1:
        return None
    aff, div = pieces[0][1], isl.dim_type.div
    if aff.involves_dims(div, 0, aff.dim(div)) or not aff.get_denominator_val().is_one():
        return None

    def terms(kind: isl.dim_type, name: Callable[[int], str]) -> dict[str, int]:
        found = (int(aff.get_coefficient_val(kind, at).to_python()) for at in range(aff.dim(kind)))
        return {name(at): coefficient for at, coefficient in enumerate(found) if coefficient}

    loops = terms(sets.IN, lambda at: statement.counters[at].name)
    parameters = terms(sets.PARAM, lambda at: str(aff.get_dim_name(sets.PARAM, at)))
    constant = int(aff.get_constant_val().to_python())
    constant += sum(parameters.pop(name, 0) * number for name, number in known.items())
    return Linear(constant, loops, parameters)
