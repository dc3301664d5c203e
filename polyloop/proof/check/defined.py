"""What follows from the first version being defined."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import islpy as isl

from polyloop.proof.check.exposure import Exposure
from polyloop.proof.check.extents import Extent
from polyloop.proof.check.overflow import Hazard, hazards, surely_over, top_of
from polyloop.proof.code import Value
from polyloop.proof.model.conditions import both, must, negated
from polyloop.proof.model.integers import limits
from polyloop.proof.model.polynomial import Polynomial, is_affine, plus
from polyloop.proof.model.records import Access
from polyloop.proof.model.run import Run
from polyloop.proof.model.terms import Integer, Object, Pointer, Site, Term

_PAGE = 1 << 12
LARGEST = 1 << 60
"""No object has more bytes."""


def executed(run: Run, opcode: str) -> list[Value]:
    return [value for value in run.computed if value.opcode == opcode]


def failing(run: Run, requirement: Value) -> Term:
    frame = run.frames[requirement.block or ""]
    return both(
        frame.condition(requirement.block or ""), negated(frame.value(requirement.operands[0]))
    )


class Definedness:
    """Making one tells the space for which inputs the first version is undefined."""

    def __init__(self, run: Run) -> None:
        self._run, self._world, self._space = run, run.world, run.world.space
        self.exposure = Exposure(run)
        self._products: list[Hazard] = []
        bad = [must(failing(run, value)) for value in executed(run, "require")]
        for hazard in hazards(run):
            if hazard.bad is None:
                self._products.append(hazard)
            elif hazard.is_sure and self._space.matters(hazard.bad):
                bad.append(hazard.bad & must(self.exposure.of(hazard.value, hazard.traps)))
        bad += (where for value in executed(run, "offset") for where in self._far(value))
        for where in [*bad, *(where for access in run.accesses for where in self._outside(access))]:
            self._space.excuse(where)
        self._is_sharp = False

    def _far(self, address: Value) -> Iterator[isl.Set]:
        """Where a step that promises to stay in its object is longer than any."""
        frame, (_, *indices) = self._run.computed[address]
        for index, scale in (
            zip(indices, address.detail, strict=True) if "inbounds" in address.flags else ()
        ):
            if isinstance(index, Integer) and index.signed and is_affine(index.value) and scale:
                top, value = LARGEST // scale, index.value[()]
                if max(index.high, -index.low) > top:
                    far = value.gt_set(self._space.constant(top)) | value.lt_set(
                        self._space.constant(-top)
                    )
                    if self._space.matters(far := far & frame.site_of(address).domain):
                        yield far & must(self.exposure.of(address))

    def _outside(self, access: Access) -> Iterator[isl.Set]:
        space, bits, size = self._space, self._world.pointer_bits, access.base.size
        if access.offset is None or not is_affine(access.offset):
            return
        offset, sure = access.offset[()], must(access.condition)
        low, high = -LARGEST, space.constant(LARGEST)
        if bits < 64:
            if "inbounds" not in access.value.address.flags:
                return
            low, high = -(1 << bits - 1), space.constant(1 << bits - 1)
        if size is not None and is_affine(size):
            low, high = 0, size[()]
        far = space.constant(1 << 63)
        yield sure & offset.lt_set(space.constant(low)) & offset.neg().le_set(far)
        yield sure & offset.add(space.constant(access.size)).gt_set(high) & offset.le_set(far)

    def touched(self, base: Object) -> isl.Set:
        """Where a null pointer to it would be undefined."""
        near = self._space.constant(_PAGE)
        own = (a for a in self._run.accesses if a.base is base and a.offset and is_affine(a.offset))
        points = (
            must(a.condition) & a.offset[()].nonneg_set() & a.offset[()].lt_set(near)
            for a in own
            if a.offset
        )
        return self._space.union(map(self._space.inputs, points))

    def sharpen(self) -> bool:
        """Also excuse the inputs at which a product is too large. False if that was done before."""
        if self._is_sharp:
            return False
        found = [
            (h.number.value, top_of(h), must(self.exposure.of(h.value)))
            for h in self._products
            if h.number
        ]
        if self._world.pointer_bits == 64:
            found += [
                (a.offset, LARGEST, must(a.condition)) for a in self._run.accesses if a.offset
            ]
        for value, limit, where in found:
            for bad in surely_over(self._world, value, limit, where):
                self._space.excuse(bad)
        self._is_sharp = True
        return True

    @cached_property
    def _numbers(self) -> dict[int, Extent]:
        """By the greatest value of their type."""
        found: dict[int, Extent] = defaultdict(lambda: self._extent())
        for hazard in self._products:
            assert hazard.number
            found[top_of(hazard)].add(hazard.number.value, must(self.exposure.of(hazard.value)))
        return found

    def _extent(self) -> Extent:
        extent = Extent(self._world.algebra)
        extent.add(self._world.algebra.constant(0), self._space.everywhere)
        return extent

    def unfit(self, number: Integer, signed: bool, where: isl.Set) -> isl.Set:
        """The points at which a product is not known to be in range."""
        algebra, (low, high) = self._world.algebra, limits(number.bits, signed)
        below = (
            self._space.nowhere
            if number.low >= low
            else algebra.maybe_negative(number.value, where)
        )
        above = self._space.nowhere if number.high <= high else where
        for top, extent in list(self._numbers.items()):
            if top <= high:
                below = extent.beyond(number.value, below, False) if signed else below
                above = extent.beyond(number.value, above, True)
        for extent in list(self.objects.values()) if number.bits == 64 else ():
            above = extent.beyond(number.value, above, True)
        for product, parameter in self._world.products:
            if (
                self._space.matters(above)
                and algebra.magnitude(product.value) < 1 << product.bits - 1
            ):
                fitting = above & parameter.value[()].le_set(self._space.constant(high))
                above = above.subtract(fitting) | algebra.maybe_negative(
                    plus(product.value, number.value, -1), fitting
                )
        return below | above

    def fits(self, number: Integer, signed: bool, site: Site) -> bool:
        return not site.starts and not self._space.matters(self.unfit(number, signed, site.domain))

    @cached_property
    def objects(self) -> dict[Object, Extent]:
        """The offsets that surely lie in each object, or just past it."""
        run, algebra = self._run, self._world.algebra
        found: dict[Object, Extent] = defaultdict(self._extent)
        for access in run.accesses:
            if access.offset is not None:
                for end in (0, access.size):
                    found[access.base].add(
                        plus(access.offset, algebra.constant(end)),
                        self._plain(access.offset, must(access.condition)),
                    )
        for pointer, size, _, where in self.structs:
            found[pointer.base].add(
                plus(pointer.offset, algebra.constant(size)), self._plain(pointer.offset, where)
            )
        return found

    def _plain(self, offset: Polynomial, where: isl.Set) -> isl.Set:
        """Where it is the offset itself, and not that plus a multiple of `2 ** 64`."""
        top = self._space.constant(2 * LARGEST)
        for part in offset.values():
            if self._space.matters(far := where & (part.gt_set(top) | part.neg().gt_set(top))):
                where = where.subtract(far)
        return where

    @cached_property
    def structs(self) -> list[tuple[Pointer, int, int, isl.Set]]:
        """Where C names a member, the whole struct is there, with this size and alignment."""
        spans = (
            (self._run.frames[v.block or ""].value(v.operands[0]), v)
            for v in executed(self._run, "span")
        )
        return [
            (p, v.detail[0], v.detail[1], must(self._run.executed(v)))
            for p, v in spans
            if isinstance(p, Pointer)
        ]
