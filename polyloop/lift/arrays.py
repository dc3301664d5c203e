"""Arrays, and the subscripts of each touch of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise, takewhile

import islpy as isl

from polyloop.lift import delinearize
from polyloop.lift.affine import Context, Converter, Note, can_fail
from polyloop.lift.places import Path
from polyloop.lift.surroundings import Surroundings
from polyloop.lift.tables import Tables, keys_in, known
from polyloop.lift.touches import Touch
from polyloop.nest import sets
from polyloop.nest.budget import tick
from polyloop.nest.model import Array, Counter, Lookup, Stride
from polyloop.tree.expr import (
    Binary,
    Const,
    Expr,
    Member,
    SizeOf,
    Symbol,
    Var,
    element,
    root_name,
    symbols,
)
from polyloop.tree.types import ULONG, ArrayOf, scalar_bytes

Subscripts = tuple[isl.PwAff | None, ...]


@dataclass(frozen=True)
class Arrays:
    """Where rows bind, as in C, a subscript that depends on data stays in its row. In LLVM IR only
    the whole address has a meaning.
    """

    converter: Converter
    private: Mapping[Symbol, tuple[Counter, ...]]
    around: Surroundings
    tables: Tables
    polynomials: dict[Touch, list[delinearize.Expansion]] = field(default_factory=dict)
    """The outermost subscripts of the arrays in which one has a product."""
    lookups: dict[Touch, Lookup] = field(default_factory=dict)
    """For the touches whose subscripts are affine in the entries of tables."""

    def build(self, uses: list[tuple[Touch, Path]]) -> tuple[Array, list[Subscripts]]:
        """The array that all these touches reach, and each one's subscripts."""
        first, path = uses[0][0], uses[0][1]
        root = root_name(path.root)
        shown = root + path.pattern.replace("[{}]", "")
        is_table = path.key in self.converter.choices.tables
        name = sets.fresh(sets.isl_name(shown) + "_rows" * is_table, self.converter.taken)
        is_own = isinstance(path.root, Var) and not path.indirect
        counters = self.private.get(next(symbols(path.root))) if is_own else None
        if not path.subscripts:
            array = Array(name, path.root, first.closed.type, shown, private=counters)
            return array, [tuple(sets.variable(c.key) for c in counters or ())] * len(uses)

        site = next((touch.site for touch, _ in uses if touch.site.certain), first.site)
        extents = [self._extent(s.row, root, site, at > 0) for at, s in enumerate(path.subscripts)]
        strides = [self._stride(element(s.row), root, site) for s in path.subscripts]
        outermost, lengths = self._outermost(uses)
        made = {touch.closed for touch, _ in uses if touch.site.certain}
        is_flat = any((t.site.origin, t.place) in self.converter.choices.flat for t, _ in uses)
        widths = self._widths(path, extents) if is_flat and not lengths and counters is None else {}
        for at, width in widths.items():
            outer = extents[at - 1]
            extents[at] = outer.scale_val(sets.val(width)) if outer else None
        rowless = set(takewhile(widths.__contains__, range(1, len(extents))))
        found, rows_bind = [], self.around.function.rules.rows_bind
        for (touch, steps), (indices, outside) in zip(uses, outermost, strict=True):
            tick()
            loose = (touch.site.origin, touch.place) in self.converter.choices.loose
            loose |= _may_leave_row(indices, touch.closed in made)
            if outside is not None and not loose:
                self._stays_in_row(touch, outside)
            for at, subscript in enumerate(steps.subscripts[1:], 1):
                index, extent = self._affine(subscript.index, touch.site), extents[at]
                if at in widths:
                    row, indices[-1] = indices[-1], sets.constant(0)
                    index = row and index and row.scale_val(sets.val(widths[at])).add(index)
                indices.append(index)
                if at in rowless or at + 1 in widths or (rows_bind and keys_in(index)):
                    continue
                if index and extent:
                    self._stays_in_row(
                        touch, touch.site.where - (index.nonneg_set() & index.lt_set(extent))
                    )
                elif isinstance(subscript.row.type, ArrayOf) and not rows_bind:
                    loose |= index is None
                    if index:
                        self._stays_in_row(touch, touch.site.where - index.nonneg_set())
            found.append((None,) * len(indices) if loose else tuple(map(known, indices)))
            if all(indices) and any(map(keys_in, indices)):
                self.lookups[touch] = Lookup(tuple(filter(None, indices)), not loose, touch.place)
        if lengths:
            size, factors = strides[0].bytes, strides[0].factors
            strides[:1] = [Stride(size, factors + lengths[at:]) for at in range(len(lengths) + 1)]
            extents[:1] = [None, *lengths]
        rows = path.rows and path.rows + len(lengths)
        for at in reversed(range(rows)):
            length, inner = _length(uses, found, at + 1), strides[at + 1]
            strides[at] = Stride(inner.bytes, (length, *inner.factors))
        pattern = root + "[{}]" * len(lengths) + path.pattern
        layout = tuple(strides), tuple(extents), path.offset, len(lengths), rows
        array = Array(name, path.root, first.closed.type, pattern, *layout, counters)
        flat = tuple(widths[at] for at in sorted(rowless))
        return replace(array, flat=flat, base=path.subscripts[0].row), found

    def _widths(self, path: Path, extents: list[isl.PwAff | None]) -> dict[int, int]:
        """By position, the constant lengths of the rows that lie end to end."""
        found = {}
        for at, (outer, inner) in enumerate(pairwise(path.subscripts), 1):
            extent = extents[at] if inner.row == element(outer.row) else None
            if extent and (width := self.converter.number(extent)):
                found[at] = width
        return found

    def _affine(self, index: Expr, site: Context) -> isl.PwAff | None:
        value = self.converter.attempt(lambda: self.converter.value(index, self._with_tables(site)))
        return value and sets.coalesced(value.gist(site.where))

    def _with_tables(self, site: Context) -> Context:
        return replace(site, entry=self.tables.value)

    def _stays_in_row(self, touch: Touch, outside: isl.Set) -> None:
        if (touch.site.origin, touch.place) not in self.converter.choices.loose:
            self.converter.notes.append(Note("row", outside, touch.site.origin, touch.place))

    def _outermost(
        self, uses: list[tuple[Touch, Path]]
    ) -> tuple[list[tuple[list[isl.PwAff | None], isl.Set | None]], delinearize.Factors]:
        """Each touch's first subscript, split into several where it multiplies by row lengths.

        With those come the points at which one leaves its row.
        """
        indices = [(p.subscripts[0].index, self._with_tables(touch.site)) for touch, p in uses]
        if any(delinearize.has_product(index) for index, _ in indices):
            found = [delinearize.expand(index, self.converter, site) for index, site in indices]
            self.polynomials.update(zip((touch for touch, _ in uses), found, strict=True))
            polynomials = [polynomial for own in found for polynomial in own]
            if delinearize.row_lengths(polynomials) is None:
                polynomials = list(map(delinearize.with_plain_factors, polynomials))
            for length in reversed(delinearize.row_lengths(polynomials) or ()):
                polynomials = delinearize.in_whole_rows(polynomials, length)
            if lengths := delinearize.row_lengths(polynomials):
                rest = iter(polynomials)
                rows = (delinearize.split(list(islice(rest, len(own))), lengths) for own in found)
                return [parts or ([None] * (len(lengths) + 1), None) for parts in rows], lengths
        flat = [(self._affine(index, site), site) for index, site in indices]
        if all(known(index) for index, _ in flat) and any(touch.write for touch, _ in uses):
            crowded = delinearize.crowded([(index, site.where) for index, site in flat if index])
            self.converter.notes += [Note("width", where, flat[0][1].origin) for where in crowded]
        return [([index], None) for index, _ in flat], ()

    def _extent(
        self, row: Expr, root: str, site: Context, relied_on: bool = True
    ) -> isl.PwAff | None:
        """How many elements `row` has. The outermost extent only guides estimates."""
        kind = row.symbol.declared or row.type if isinstance(row, Var) else row.type
        if not isinstance(kind, ArrayOf) or kind.extent is None or is_open_ended(row):
            return None
        extent, converter = kind.extent, self.converter
        if kind.stable and all(self._is_steady(symbol) for symbol in symbols(extent)):
            count = len(converter.parameters)
            value = converter.attempt(lambda: converter.value(extent, site))
            if value and (relied_on or not any(map(can_fail, list(converter.parameters)[count:]))):
                return value
        if not self.private.keys().isdisjoint(symbols(row)):
            return None
        number = int(extent.value) if isinstance(extent, Const) else None
        if not relied_on:
            return None if number is None else sets.constant(number)
        measured = Binary("/", SizeOf(row), SizeOf(element(row)), ULONG)
        return converter.parameter(measured, site, f"{root}_extent", number)

    def _is_steady(self, symbol: Symbol) -> bool:
        """Whether new code can name the variable for the one value that it has."""
        around = self.around
        return around.is_steady(symbol) and around.can_name(symbol) and symbol not in self.private

    def _stride(self, cell: Expr, root: str, site: Context) -> Stride:
        """The size of `cell`."""
        if isinstance(cell.type, ArrayOf):
            inner = self._stride(element(cell), root, site)
            return Stride(inner.bytes, (self._extent(cell, root, site), *inner.factors))
        return Stride(scalar_bytes(cell.type))


def _may_leave_row(indices: list[isl.PwAff | None], is_surely_made: bool) -> bool:
    """Whether an entry may be a flat offset, as in `A[i * n + j + step[k]]`, or mean "none"."""
    for at, index in enumerate(indices):
        if at and index and (keys := keys_in(index)):
            is_alone = not any(sets.is_counter(name) for name in {*sets.names(index)} - {*keys})
            if not (is_surely_made and (is_alone or any(map(keys_in, indices[:at])))):
                return True
    return False


def touched(site: Context, subscripts: Subscripts) -> isl.Set:
    """The values that the subscripts take."""
    return sets.without_counters(sets.relation(site.where, subscripts).range())


def _length(uses: list[tuple[Touch, Path]], found: list[Subscripts], at: int) -> isl.PwAff | None:
    """For estimates, rows behind pointers lie end to end, and are as long as the nest needs."""
    pairs = zip(uses, found, strict=True)
    indices = sets.joined(touched(touch.site, own[at : at + 1]) for (touch, _), own in pairs)
    if not indices.is_bounded():
        return None
    return sets.shifted(indices.dim_max(0).insert_domain(sets.EVERYWHERE.get_space()), 1)


def is_open_ended(row: Expr) -> bool:
    """Whether it is a last field that may run past the end of its struct."""
    if not (isinstance(row, Member) and isinstance(row.type, ArrayOf)):
        return False
    extent = row.type.extent
    return extent is None or (isinstance(extent, Const) and extent.value <= 1)
