"""That the second version stays in its objects, and writes no cell that the first does not."""

from __future__ import annotations

from functools import cache, cached_property, reduce

import islpy as isl

from polyloop.proof.check.deeds import Deed, Deeds
from polyloop.proof.check.defined import executed
from polyloop.proof.code import Value
from polyloop.proof.failure import NoProof
from polyloop.proof.memory.regions import Memory
from polyloop.proof.model.conditions import both, may, must
from polyloop.proof.model.polynomial import Polynomial, plus
from polyloop.proof.model.records import Access
from polyloop.proof.model.space import content, number
from polyloop.proof.model.terms import (
    Cases,
    Object,
    Op,
    Pointer,
    Term,
    Truth,
)
from polyloop.proof.origins import stays_inside
from polyloop.tree.closure import closure


class Bounds:
    def __init__(self, deeds: Deeds, memory: Memory) -> None:
        self._deeds, self._runs, self._memory, self._first = deeds, deeds.runs, memory, deeds.first
        self._world, self._space, self._exposures = (
            deeds.matcher.world,
            deeds.matcher.space,
            deeds.exposures,
        )
        self._sure_cells = cache(self._sure_cells_of)
        self._aligned = cache(self._aligned_for)

    def check(self) -> None:
        for access in self._runs[1].accesses:
            if access.size:
                self._check_access(access)
        self._check_addresses()

    def _check_access(self, access: Access) -> None:
        base, space, is_store = access.base, self._space, access.stored is not None
        if base.failure and space.matters(
            may(both(both(access.condition, self._world.test(base.failure)), self._world.facts))
        ):
            raise NoProof(
                "bounds",
                f"{base.name} may be used when its allocation has failed",
                access.site.line,
            )
        left, offset = access.site.domain, access.offset
        if offset is not None:
            end = plus(offset, self._world.algebra.constant(access.size))
            if base.kind == "local":
                left = self._outside(base, offset, end, left)
            if space.matters(left):
                cells = self._cells(access, left)
                sure = self._sure_cells(base, access.size, is_store, cells.dim(isl.dim_type.out))
                left = (
                    space.nowhere
                    if cells.range().is_subset(sure)
                    else cells.subtract_range(sure).domain()
                )
                if (
                    is_store
                    and base.kind == "global"
                    and not all(
                        isinstance(a.condition, Truth) for a in self._memory.apart.of(0, base)
                    )
                ):
                    left |= self._outside(base, offset, end, access.site.domain)
            if not is_store and base.kind != "local":
                left = self._outside(base, offset, end, left)
        if space.matters(left):
            kinds = (True,) if is_store and base.kind != "local" else (True, False)
            others = [
                self._touch(own)
                for own in self._memory.apart.of(0, base)
                if own.size and (own.stored is not None) in kinds
            ]
            what = f"it may {'write' if is_store else 'read'} another cell of {base.name}"
            self._deeds.justify(self._touch(access), left, others, "bounds", what)
        self._check_alignment(access)

    def _touch(self, access: Access, name: str = "") -> Deed:
        return Deed(
            Op(name or f"access {access.size}", (access.pointer,), site=access.site),
            access.condition,
            access.site,
        )

    def _cells(self, access: Access, where: isl.Set) -> isl.Map:
        shape, zero = self._memory.shapes[access.base], self._space.constant(0)
        if shape.is_regular:
            return shape.cells(access).intersect_domain(where)
        keys = dict.fromkeys(monomial for offset in shape.offsets.values() for monomial in offset)
        return self._world.algebra.coordinates(
            (shape.offsets[access].get(m, zero) for m in keys), where
        )

    def _sure_cells_of(self, base: Object, size: int, is_store: bool, count: int) -> isl.Set:
        own = [a for a in self._memory.apart.of(0, base) if a.offset is not None and a.size == size]
        # A variable can be written. But a pointer may lead to it as long as it is not.
        stored = {a.base.kind for a in self._runs[0].accesses if a.stored is not None}
        where = (
            may
            if is_store
            and base.kind == "global"
            and base.size
            and not base.is_constant
            and stored <= {"global", "local"}
            else must
        )
        cells = (
            self._cells(a, where(a.condition)).range()
            for a in own
            if a.stored is not None or not is_store
        )
        none = isl.Set.empty(isl.Space.set_alloc(isl.DEFAULT_CONTEXT, 0, count))
        return reduce(isl.Set.union, cells, none).coalesce()

    def _outside(self, base: Object, low: Polynomial, high: Polynomial, where: isl.Set) -> isl.Set:
        """The points at which these offsets are not known to lie in the object."""
        algebra = self._world.algebra
        if base.size is not None and self._space.matters(where):
            where = algebra.maybe_negative(low, where) | algebra.maybe_negative(
                plus(base.size, high, -1), where
            )
        return (
            self._first.objects[base].outside(low, high, where)
            if self._space.matters(where)
            else where
        )

    def _check_alignment(self, access: Access) -> None:
        align, space, offset = access.tags.align, self._space, access.offset
        firsts = [own for own in self._memory.apart.of(0, access.base) if own.size]
        if align == 1 or (offset is None and all(align <= _alignment(own) for own in firsts)):
            return
        left = access.site.domain
        if offset is not None:
            start = space.counter(space.lane).zero_set() if align > access.size else left
            odd = (part for part in offset.values() if content(part) % align)
            rests = space.union(part.mod_val(number(align)).non_zero_set() for part in odd)
            known = (
                space.everywhere
                if align <= access.base.align
                else self._aligned(access.base, align)
            )
            left = (left & start & rests) | left.subtract(known)
        if space.matters(left):
            is_whole = align > access.size
            own = (a for a in firsts if align <= (a.tags.align if is_whole else _alignment(a)))
            others = [
                self._touch(a, "aligned")
                for a in own
                if not is_whole or a.site.lanes == access.site.lanes
            ]
            what = f"its address may not be a multiple of {align}"
            self._deeds.justify(self._touch(access, "aligned"), left, others, "alignment", what)

    def _aligned_for(self, base: Object, align: int) -> isl.Set:
        """The inputs for which the first version shows that the object starts at such an
        address.
        """
        places = [
            (a.offset, must(a.condition))
            for a in self._memory.apart.of(0, base)
            if _alignment(a) >= align
        ]
        places += [
            (p.offset, where)
            for p, _, own, where in self._first.structs
            if p.base is base and own >= align
        ]
        even = (
            where
            for offset, where in places
            if offset and all(content(c) % align == 0 for c in offset.values())
        )
        return self._space.union(map(self._space.inputs, even)).coalesce()

    def _check_addresses(self) -> None:
        """An address that promises to stay in its object."""
        run, algebra = self._runs[1], self._world.algebra
        seen: set[Term] = set()
        for value in executed(run, "offset"):
            frame = run.frame_of(value)
            term, start = frame.value(value), run.computed[value][1][0]
            if not value.flags or (term in seen and run.function.is_c):
                continue
            seen.add(term)
            left = frame.site_of(value).domain
            if isinstance(term, Pointer) and isinstance(start, Pointer):
                backward = (
                    algebra.maybe_negative(plus(term.offset, start.offset, -1), left)
                    if "nuw" in value.flags
                    else None
                )
                room = plus(
                    algebra.constant(1 << self._world.pointer_bits - 2), {(): term.offset[()]}, -1
                )
                is_free = value.flags == {"nuw"}
                left = (
                    algebra.maybe_negative(room, left)
                    if is_free
                    else self._unaccessed(value, term, left)
                )
                if self._space.matters(left):
                    left = self._outside(
                        term.base,
                        term.offset,
                        term.offset,
                        left & may(self._exposures[1].of(value)),
                    )
                left = left if backward is None else left | backward
                if not stays_inside(value.operands[0]):
                    left |= self._outside(
                        start.base, start.offset, start.offset, frame.site_of(value).domain
                    )
            elif (
                isinstance(start, Pointer | Cases)
                and "nuw" not in value.flags
                and stays_inside(value.operands[0])
                and self._accesses(value)
            ):
                continue
            if self._space.matters(left):
                self._deeds.require(
                    left & may(self._exposures[1].of(value)),
                    "bounds",
                    "an address may leave its object",
                    value,
                    "address",
                )

    @cached_property
    def _by_address(self) -> dict[Term, list[Access]]:
        found: dict[Term, list[Access]] = {}
        for access in self._runs[1].accesses:
            if access.size and len(access.value.operands) == 1 + (access.stored is not None):
                frame = self._runs[1].frames[access.value.block or ""]
                found.setdefault(frame.value(access.value.address), []).append(access)
        return found

    def _accesses(self, address: Value, at: Value | None = None) -> list[Access]:
        """Those at this address that are made whenever it, or `at`, is computed."""
        run, label = self._runs[1], (at or address).block or ""
        if address.block not in run.frames or label not in run.frames:
            return []
        frame, term = run.frames[label], run.frames[address.block].value(address)
        own = self._by_address.get(term, ())
        graph = run.function.graph
        return [
            a
            for a in own
            if run.frames[a.value.block or ""] is frame
            and (
                graph.dominates(a.value.block or "", label)
                or frame.reach(a.value.block or "") is frame.reach(label)
            )
        ]

    def _unaccessed(self, value: Value, term: Pointer, where: isl.Set) -> isl.Set:
        """An address between the start of an object and a cell of it lies in the object."""
        algebra, users = self._world.algebra, self._runs[1].function.users
        if self._accesses(value):
            return self._space.nowhere
        later = closure([value], lambda v: (user for user in users[v] if user.opcode == "offset"))
        for access in (access for address in later for access in self._accesses(address, value)):
            if access.offset is not None and access.base is term.base:
                first = access.site.domain & (
                    self._space.counter(self._space.lane).zero_set() if access.site.lanes else where
                )
                ahead = algebra.maybe_negative(plus(access.offset, term.offset, -1), first & where)
                return algebra.maybe_negative(term.offset, where) | (
                    ahead.apply(self._space.alike(tuple(range(self._space.lane)))) & where
                )
        return where


def _alignment(access: Access) -> int:
    """That of each of its lanes."""
    return min(access.tags.align, access.size) if access.site.lanes else access.tags.align
