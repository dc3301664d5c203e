"""Telling the cells of an object apart, where offsets such as `i * n + j` have products."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from math import gcd

import islpy as isl

from polyloop.proof.memory.rows import row_lengths, subscripts
from polyloop.proof.model.polynomial import Monomial, Polynomial, plus, summed, without
from polyloop.proof.model.records import Access
from polyloop.proof.model.space import PARAM, content, divided, fixed, scaled
from polyloop.proof.model.world import World

_CARRIES = (0, 1, -1, 2, -2, 3, -3)
_HALO = 1 << 12


class Shape:
    """Each offset as a sum over the same `strides`, the shortest first. Its parts are subscripts.

    Equal subscripts always mean the same cell. Outside `invalid`, different ones mean different
    cells.
    """

    def __init__(self, world: World, accesses: Sequence[Access]) -> None:
        self._world, self._space, algebra = world, world.space, world.algebra
        own = {access: access.offset for access in accesses if access.offset is not None}
        factors = Counter(
            f for offset in own.values() for m in algebra.strides([offset]) for f in m
        )
        if len(factors) > 1:
            # Such as `n + 1` for the diagonal, beside `n`.
            usual = [factor for factor, _ in factors.most_common()]
            own = {access: algebra.rebased(offset, usual) for access, offset in own.items()}
        strides = algebra.strides(own.values())
        for _ in range(3):
            own = {
                a: algebra.regrouped(offset, strides, a.site.domain) for a, offset in own.items()
            }
            rests = {
                frozenset((m, fixed(c)) for m, c in o.items() if m not in strides)
                for o in own.values()
            }
            shared = Counter(rest for m, _ in frozenset().union(*rests) for _, rest in without(m))
            if len(rests) < 2 or not shared:
                break
            strides.add(max(shared, key=lambda m: (shared[m], -sum(f.serial for f in m))))
        self.offsets: dict[Access, Polynomial] = own
        self.strides = sorted(strides, key=lambda m: (len(m), [factor.serial for factor in m]))
        self.shift = {
            m: c for offset in own.values() for m, c in offset.items() if m not in strides
        }
        self.is_regular = len(rests) < 2 and all(fixed(c) is not None for c in self.shift.values())
        self.is_regular &= all(
            not Counter(low) - Counter(high) for low, high in pairwise(self.strides)
        )
        self.units = [
            gcd(*(content(self._part(a, m)) for a in own), *(a.size for a in own if not m)) or 1
            for m in self.strides
        ]
        self.units = [gcd(*self.units[at:]) for at in range(len(self.units))]
        self._doubts: dict[Access, isl.Set] = {}
        for level in range(len(self.strides) - 1) if self.is_regular else ():
            self._carry(level)

    def _part(self, access: Access, stride: Monomial) -> isl.PwAff:
        return self.offsets[access].get(stride, self._space.constant(0))

    def _row(self, level: int) -> Polynomial:
        """What one step of the next subscript is worth at this level."""
        low, high = self.strides[level : level + 2]
        ratio = tuple((Counter(high) - Counter(low)).elements())
        unit, value = self.units[level + 1], ratio[0].value
        if len(ratio) == 1 and value is not None:
            return {(): scaled(value, unit)}
        return {(): self._space.constant(0), ratio: self._space.constant(unit)}

    def _outside_row(self, access: Access, level: int, part: isl.PwAff) -> isl.Set:
        algebra, domain = self._world.algebra, access.site.domain
        end: Polynomial = {
            (): part.add(self._space.constant(self.units[level] if level else access.size))
        }
        return algebra.maybe_negative({(): part}, domain) | algebra.maybe_negative(
            plus(self._row(level), end, -1), domain
        )

    def _carry(self, level: int) -> None:
        """Move whole rows into the next subscript, as of `i * n + j + n`."""
        space, row = self._space, self._row(level)
        low, high = self.strides[level : level + 2]
        doubtful = []
        for access in self.offsets:
            part = self._part(access, low)
            tried = _CARRIES if len(row) == 1 else (0,)
            fitting = (
                q
                for q in tried
                if not space.matters(self._outside_row(access, level, part.sub(scaled(row[()], q))))
            )
            rows = next(fitting, None)
            carry = self._crossing(access, level) if rows is None else space.constant(rows)
            doubtful += [access] if rows is None else []
            if fixed(carry) != 0:
                change = [
                    (low, row[()].mul(carry).neg()),
                    (high, scaled(carry, self.units[level + 1])),
                ]
                self.offsets[access] = summed([*self.offsets[access].items(), *change])
        # A pointer to the first inner cell has its border at negative subscripts.
        lows = (self._part(a, low).intersect_domain(a.site.domain).min_val() for a in doubtful)
        border = max([0, *(-least.to_python() for least in lows if least.is_int())])
        border = border if border < _HALO else 0
        for access in self.offsets if border else doubtful:
            outside = self._outside_row(
                access, level, self._part(access, low).add(space.constant(border))
            )
            self._doubts[access] = self._doubts.get(access, space.nowhere) | outside

    def _crossing(self, access: Access, level: int) -> isl.PwAff:
        """How many rows to carry. That can depend on the point, where a row runs into the next."""
        space, row, domain = self._space, self._row(level), access.site.domain
        if len(row) > 1:
            return space.constant(0)
        length, part = row[()], self._part(access, self.strides[level])
        rows = _multiple(part, length)
        rest, one = part.sub(scaled(length, rows)), space.constant(1)
        parts = [
            (rest.neg().pos_set(), -1),
            (rest.nonneg_set() & rest.lt_set(length), 0),
            (rest.ge_set(length), 1),
        ]
        over = rest.sub(length).add(one).intersect_domain(domain).max_val()
        under = rest.neg().intersect_domain(domain).max_val()
        if not all(own.is_int() and own.to_python() < _HALO for own in (over, under)):
            return space.constant(rows)
        live = [
            (w & length.pos_set(), space.constant(rows + q))
            for w, q in parts
            if space.matters(w & domain & length.pos_set())
        ]
        return space.cases([*live, (length.pos_set().complement(), space.constant(rows))], domain)

    @cached_property
    def invalid(self) -> isl.Set:
        """The inputs for which a subscript leaves its row, or an offset could wrap around."""
        space, parts = self._space, [*self._doubts.values(), self._rows[2]]
        half = space.constant(1 << self._world.pointer_bits - 1)
        for access in self.offsets if len(self.strides) == 1 else ():
            offset = self._part(access, ())
            parts += [
                access.site.domain & side
                for side in (offset.ge_set(half), offset.neg().gt_set(half))
            ]
        return space.union(space.inputs(part) for part in parts if space.matters(part)).coalesce()

    @cached_property
    def _rows(self) -> tuple[list[int], dict[Access, list[isl.PwAff]], isl.Set]:
        """The fixed lengths of rows, the subscripts for them, and the inputs at which they
        overlap.
        """
        own = {access: self._part(access, ()) for access in self.offsets}
        is_wanted = (
            own and not self._world.lessons.flattens and len({access.size for access in own}) == 1
        )
        lengths = row_lengths(list(own), own.values()) if is_wanted else []
        lengths = lengths[: max(self._space.size - 1 - len(self.strides), 0)]
        found = {
            a: subscripts(self._space, part, lengths, a.size, a.site.domain)
            for a, part in own.items()
        }
        doubts = (
            self._space.inputs(doubt) for _, doubt in found.values() if self._space.matters(doubt)
        )
        return (
            lengths,
            {access: parts for access, (parts, _) in found.items()},
            self._space.union(doubts),
        )

    @property
    def has_long_rows(self) -> bool:
        return not self._rows[2].is_empty()

    @property
    def rank(self) -> int:
        return len(self.strides) + len(self._rows[0])

    def cells(self, access: Access) -> isl.Map:
        """From its points to its subscripts."""
        first, *rows = self._rows[1][access]
        others = (
            divided(self._part(access, m), unit)
            for m, unit in zip(self.strides[1:], self.units[1:], strict=True)
        )
        return self._world.algebra.coordinates(
            [divided(first, self._unit), *rows, *others], access.site.domain
        )

    @property
    def _unit(self) -> int:
        return gcd(self.units[0], *self._rows[0])

    def offset(self) -> Polynomial:
        """That of the cell whose subscripts are the first counters of a point."""
        steps = [
            *(((), unit) for unit in (self._unit, *self._rows[0])),
            *zip(self.strides[1:], self.units[1:], strict=True),
        ]
        own = ((m, scaled(self._space.counter(at), unit)) for at, (m, unit) in enumerate(steps))
        return summed([*own, *self.shift.items()])

    def is_whole(self) -> bool:
        """Whether any two accesses have the same bytes, or none in common."""
        footprints: dict[int, isl.Set] = {}
        for access in self.offsets:
            parts = [self._part(access, m) for m in self.strides]
            if any(
                content(part) % access.size
                and self._space.matters(
                    access.site.domain
                    & scaled(divided(part, access.size), access.size).ne_set(part)
                )
                for part in parts
            ):
                return False
        if len({access.size for access in self.offsets}) < 2:
            return True
        for access in self.offsets:
            own = self.cells(access).range()
            rest = ", ".join(f"c{at}" for at in range(1, len(self.strides)))
            rest, count = rest and f", {rest}", access.size // self.units[0]
            own = own.apply(isl.Map(f"{{ [c{rest}] -> [d{rest}] : c <= d < c + {count} }}"))
            footprints[access.size] = (
                footprints[access.size] | own if access.size in footprints else own
            )
        return all(
            (one & other).is_empty()
            for a, one in footprints.items()
            for b, other in footprints.items()
            if a < b
        )


def _multiple(part: isl.PwAff, row: isl.PwAff) -> int:
    """How often the one is written with the other's first parameter."""
    if part.n_piece() != 1 or row.n_piece() != 1:
        return 0
    own, unit = (value.get_pieces()[0][1] for value in (part.align_params(row.get_space()), row))
    for at in range(unit.dim(PARAM)):
        if not (weight := unit.get_coefficient_val(PARAM, at)).is_zero():
            ratio = own.get_coefficient_val(PARAM, at).div(weight)
            return int(ratio.to_python()) if ratio.is_int() else 0
    return 0
