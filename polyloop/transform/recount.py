"""Statements with one counter in place of two: that of a loop over strips, and that inside one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import islpy as isl

from polyloop.nest import sets
from polyloop.nest.model import Access, Affine, Array, Counter, Nest, Statement
from polyloop.tree.expr import (
    Binary,
    Bytes,
    Cast,
    Const,
    Expr,
    Var,
    element,
    relocate,
    rewrite,
    substitute,
    walk,
)
from polyloop.tree.stmt import map_expressions, mentioned, parts_in
from polyloop.tree.types import LONG, Int


class Uneven(Exception):
    """Why the iterations of a strip are not those of one plain loop."""


class Moved(NamedTuple):
    """The private array that stands for another, without the subscript `dropped`, if any."""

    array: Array
    dropped: int | None


def count_of(statement: Statement, counter: Counter) -> isl.PwAff:
    """How many iterations of the loop come before an instance's."""
    if counter.count is None:
        raise Uneven(f"loop {counter.name} is none of the source's")
    return sets.on_domain(counter.count, statement.name, statement.counters)


def _total(value: isl.PwAff) -> isl.PwAff:
    """Without its condition, if it has just one piece."""
    pieces = value.get_pieces()
    return isl.PwAff.from_aff(pieces[0][1]) if len(pieces) == 1 else value


class Recounting:
    """The `new` counter is `width` times the count of the `outer` loop, plus that of the `point`.

    A statement without a point loop gets an instance for each value in the strip.
    """

    def __init__(
        self,
        nest: Nest,
        statement: Statement,
        outer: Counter,
        point: Counter | None,
        new: Counter,
        width: int,
    ) -> None:
        self._statement, self._keys = statement, {outer.key, point and point.key}
        self._parameters = {p.value: sets.variable(p.name) for p in nest.parameters}
        self._pinned = {
            name: n
            for name, n in sets.known_values(nest).items()
            if name in nest.assumptions.pinned
        }
        self._kept = [counter for counter in statement.counters if counter is not point]
        self.depth = self._kept.index(outer)
        self.counters = tuple(new if counter is outer else counter for counter in self._kept)
        domain = sets.specialised(statement.domain, self._pinned)
        start = count_of(statement, outer).scale_val(sets.val(width))
        values: list[isl.PwAff | None] = [
            sets.dimension(domain, statement.counters.index(counter)) for counter in self._kept
        ]
        values[self.depth] = start.add(count_of(statement, point)) if point else None
        forward = sets.relation(domain, values).set_tuple_name(sets.OUT, statement.name)
        value = sets.dimension(forward.range(), self.depth)
        self._forward = forward & start.eq_map(sets.rounded_down(value, width))
        if not self._forward.domain().is_equal(domain):
            raise Uneven(f"loop {point and point.name} may have over {width} iterations")
        self._back = self._forward.reverse().as_pw_multi_aff()
        self.domain = self._between_bounds(self._forward.range())
        self._plain = cache(self._plain_part)

    def _between_bounds(self, instances: isl.Set) -> isl.Set:
        """The same set, if it can be, without dividing the new counter."""
        inner = len(self.counters) - self.depth - 1
        outer = instances.project_out(sets.SET, self.depth + 1, inner)
        where, key = (
            sets.in_counters(outer, self.counters[: self.depth + 1]),
            self.counters[self.depth].key,
        )
        low, high = (_total(sets.extreme(where, key, largest)) for largest in (False, True))
        line = sets.variable(key).ge_set(low) & sets.variable(key).le_set(high)
        box = instances.eliminate(sets.SET, self.depth, 1)
        box &= sets.domain_of(line, self._statement.name, self.counters)
        found = sets.coalesced(box if box.is_equal(instances) else instances)
        for at, counter in enumerate(self.counters):
            found = found.set_dim_name(sets.SET, at, sets.isl_name(counter.name))
        return found

    def _pulled(self, value: isl.PwAff) -> isl.PwAff:
        """A function of the old instances as one of the new."""
        pulled = sets.specialised(value, self._pinned).pullback_pw_multi_aff(self._back)
        pulled = sets.coalesced(pulled.gist(self.domain))
        if any(aff.involves_locals() for _, aff in pulled.get_pieces()):
            raise Uneven(f"line {self._statement.origin.line} tells the copies apart")
        return _total(pulled)

    def result(self, moved: Mapping[Array, Moved]) -> Statement:
        statement, places = self._statement, dict[Expr, Expr]()
        accesses = [self._access(a, moved.get(a.array)) for a in statement.accesses]
        for old, new in zip(statement.accesses, accesses, strict=True):
            if old.place and old.place not in places and (own := self._place(old, new, moved)):
                places[old.place] = own

        def changed(expr: Expr) -> Expr:
            return rewrite(relocate(expr, places), self._plain)

        body = map_expressions(statement.body, changed)
        used = [symbol for symbol in mentioned(body) if symbol in statement.bindings]
        source = (
            (
                new,
                sets.dimension(self.domain, at)
                if new is not old
                else self._pulled(dict(statement.source)[old]),
            )
            for at, (old, new) in enumerate(zip(self._kept, self.counters, strict=True))
        )
        return replace(
            statement,
            counters=self.counters,
            domain=self.domain,
            accesses=tuple(replace(a, place=a.place and changed(a.place)) for a in accesses),
            source=tuple(source),
            body=body,
            bindings={s: rewrite(statement.bindings[s], self._plain) for s in used},
        )

    def _access(self, access: Access, moved: Moved | None) -> Access:
        array, dropped = moved or (access.array, None)
        made = access.relation.domain()
        is_always = self._statement.domain.is_subset(made)
        where = self.domain if is_always else self.domain & made.apply(self._forward)
        own = access.subscripts if access.array.strides else ()
        indices = [s and self._pulled(s) for at, s in enumerate(own) if at != dropped]
        copy = [sets.dimension(where, self.counters.index(c)) for c in array.private or ()]
        cells = sets.relation(where, [*copy, *indices]).set_tuple_name(sets.OUT, array.name)
        subscripts = tuple(indices if array.strides else copy)
        return replace(access, array=array, relation=cells, subscripts=subscripts)

    def _place(self, old: Access, new: Access, moved: Mapping[Array, Moved]) -> Expr | None:
        """Spelt anew, if it loses a subscript, or has the two counters in different terms."""
        array, is_narrowed = new.array, len(new.array.strides) < len(old.array.strides)
        assert old.place
        if not is_narrowed:
            try:
                rewrite(substitute(old.place, self._statement.bindings), self._plain)
                return None
            except Uneven:
                is_plain = array.base and array.pattern.endswith("[{}]" * len(array.strides))
                others = (a for a in self._statement.accesses if a.array is not old.array)
                if array.rows or not is_plain or any(a.place == old.place for a in others):
                    raise
        # A copy of bytes needs memory at both ends, but a number of its own can be set to zero.
        copied = [part for part in parts_in(self._statement.body) if isinstance(part, Bytes)]
        is_cleared = is_narrowed and old.write and len(copied) == 1
        if (isinstance(old.place, Bytes) and not is_cleared) or not all(new.subscripts):
            raise Uneven(f"the cells of `{old.array.shown}` that it uses are not known")
        place = array.base or array.root
        assert place
        known = (s for s in new.subscripts if s and array.strides)
        indices: list[Expr] = [Affine(sets.of_counters(s, self.counters), LONG) for s in known]
        for length in array.extents[1 : array.split + 1]:
            assert length
            row = Binary("*", indices[0], Affine(length, LONG), LONG)
            indices[:2] = [Binary("+", row, indices[1], LONG)]
        for index in indices:
            place = element(place, index)
        return place

    def _plain_part(self, part: Expr) -> Expr | None:
        """A sum in which the old counters occur, as a function of the new one."""
        closed = substitute(part, self._statement.bindings)
        values = (own.value for own in walk(closed) if isinstance(own, Affine))
        if all(self._keys.isdisjoint(sets.names(value)) for value in values):
            return part
        if not isinstance(part.type, Int) or not (found := self._sum(closed)):
            return None
        old = sets.on_domain(found.value, self._statement.name, self._statement.counters)
        return replace(found, value=sets.of_counters(self._pulled(old), self.counters))

    def _sum(self, expr: Expr) -> Affine | None:
        match expr:
            case Affine():
                return expr
            case Const(int(value), Int(), None):
                return Affine(sets.constant(value), expr.type)
            case Var() | Const() if expr in self._parameters:
                return Affine(self._parameters[expr], expr.type)
            case Cast(operand, Int() as to) if isinstance(operand.type, Int):
                inner = self._sum(operand)
                if inner and not (inner.wraps and to.bits > operand.type.bits) and to.bits > 1:
                    return Affine(inner.value, to, inner.wraps or not to.holds(operand.type))
            case Binary("+" | "-" | "*" as op, left, right, Int()):
                first, second = self._sum(left), self._sum(right)
                if (
                    first
                    and second
                    and (op != "*" or first.value.is_cst() or second.value.is_cst())
                ):
                    operation = {"+": isl.PwAff.add, "-": isl.PwAff.sub, "*": isl.PwAff.mul}[op]
                    wraps = expr.wraps or first.wraps or second.wraps
                    return Affine(operation(first.value, second.value), expr.type, wraps)
        return None
