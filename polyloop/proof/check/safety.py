"""That the second version does nothing undefined where the first does not, and adds no store."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce

import islpy as isl

from polyloop.proof.check.defined import Definedness, executed, failing
from polyloop.proof.check.exposure import Exposure
from polyloop.proof.check.match import Matcher
from polyloop.proof.check.overflow import hazards
from polyloop.proof.code import Value
from polyloop.proof.failure import NoProof
from polyloop.proof.memory.regions import Memory
from polyloop.proof.model.choices import choose
from polyloop.proof.model.conditions import both, hinging, leaves, may, must, negated, tests
from polyloop.proof.model.operations import EFFECTS
from polyloop.proof.model.polynomial import Polynomial, has_address, plus
from polyloop.proof.model.records import Access, Risk
from polyloop.proof.model.run import Run
from polyloop.proof.model.space import content, number
from polyloop.proof.model.terms import (
    NOTHING,
    UNDEFINED,
    Cases,
    Input,
    Integer,
    Object,
    Op,
    Pointer,
    Site,
    Term,
    Truth,
)
from polyloop.proof.origins import stays_inside
from polyloop.tree.closure import closure

_DIVISIONS = ("sdiv", "udiv", "srem", "urem")
_TRAPPING = (*_DIVISIONS, "promise")
_POISONING = ("shl", "lshr", "ashr", "fptosi", "fptoui", "abs", "ctlz", "cttz")
_NO_POISON = frozenset({"EDOM", "ERANGE", "reassoc", "nsz", "contract", "arcp", "afn"})
_REQUIREMENTS = {
    "subscript": "a subscript may leave its row",
    "length": "an array may have a negative length",
    None: "it may reach what it calls impossible",
}
_SUMS = ("add", "sub", "mul", "shl", "phi", "select")
_IDLE = Input("no call")


@dataclass(frozen=True, eq=False)
class Deed:
    """An operation that is done where a condition holds."""

    op: Op
    condition: Term
    site: Site


def may_poison(op: Term) -> bool:
    if not isinstance(op, Op):
        return op is UNDEFINED
    name = op.name.partition(" ")[0]
    if name in ("shl", "lshr", "ashr") and not op.flags:
        return not (isinstance(by := op.operands[1], Integer) and 0 <= by.low <= by.high < by.bits)
    return name in _POISONING or not op.flags <= _NO_POISON


class Safety:
    def __init__(
        self, runs: Sequence[Run], memory: Memory, first: Definedness, matcher: Matcher
    ) -> None:
        self._runs, self._memory, self._first, self._matcher = runs, memory, first, matcher
        self._world, self._space = matcher.world, matcher.space
        self._exposures = first.exposure, Exposure(runs[1])
        self._sure_cells = cache(self._sure_cells_of)
        self._aligned = cache(self._aligned_for)
        self._risks = cache(self._risk)
        self._hints = cache(self._hints_for)

    def check_counters(self) -> None:
        """The model of the second version is right only if this holds."""
        for hazard in hazards(self._runs[1]):
            value, bad = hazard.value, hazard.bad
            if hazard.number:
                if not hazard.traps and self._only_addresses(value):
                    continue
                bad = self._first.unfit(
                    hazard.number, hazard.signed, may(self._exposures[1].of(value, hazard.traps))
                )
            if bad is not None and self._space.matters(bad):
                bad &= may(self._exposures[1].of(value, hazard.traps))
                self._require(
                    bad, "overflow", "an integer may overflow", value, f"overflow {value.opcode}"
                )
        for value in executed(self._runs[1], "require"):
            condition = failing(self._runs[1], value)
            if value.detail != "subscript" or isinstance(
                self._runs[1].frames[value.block or ""].value(value.operands[0]), Truth
            ):
                what = _REQUIREMENTS[value.detail]
                self._require(may(condition), "bounds", what, value, "require")

    def _only_addresses(self, value: Value) -> bool:
        """A product of sizes is taken to fit in an offset of 64 bits."""
        run = self._runs[1]
        reached = closure([value], lambda v: run.function.users[v] if v.opcode in _SUMS else ())

        def compares_addresses(user: Value) -> bool:
            sides = (
                map(run.frames[user.block].value, user.operands) if user.block in run.frames else ()
            )
            return user.opcode == "icmp" and any(
                isinstance(t, Integer) and has_address(t.value) for t in sides
            )

        others = (user for user in reached if user.opcode not in (*_SUMS, "offset", "allocate"))
        return value.element == "i64" and all(
            (user.block not in run.frames and user.block in run.members) or compares_addresses(user)
            for user in others
        )

    def _require(self, bad: isl.Set, cause: str, what: str, value: Value, kind: str) -> None:
        """That nothing matters of `bad`, or that the first version does the same there."""
        if self._space.matters(bad):
            others = [self._deed(0, own, kind) for own in executed(self._runs[0], value.opcode)]
            self._justify(self._deed(1, value, kind), bad, others, cause, what)

    def _deed(self, side: int, value: Value, kind: str) -> Deed:
        run = self._runs[side]
        frame = run.frame_of(value)
        site = frame.site_of(value)
        if kind == "require":
            return Deed(Op(kind, (), site=site), failing(run, value), site)
        operands = tuple(self._world.data(operand, site) for operand in run.computed[value][1])
        op = Op(f"{kind} {value.element} {value.detail}", operands, value.flags, site=site)
        return Deed(
            op, self._exposures[side].of(value, side == 1 and value.opcode in _TRAPPING), site
        )

    def _justify(
        self, deed: Deed, bad: isl.Set, others: Iterable[Deed], cause: str, what: str
    ) -> None:
        left = self.uncovered(deed, bad, others)
        if self._space.matters(left) and (not self._first.sharpen() or self._space.matters(left)):
            raise NoProof(
                cause,
                f"{what} where the first version is defined",
                deed.site.line,
                self._space.examples(left),
            )

    def uncovered(
        self, deed: Deed, left: isl.Set, others: Iterable[Deed], backward: bool = False
    ) -> isl.Set:
        """The points at which no other deed is known to be done with the same operands.

        The others are the first version's, or with `backward` the second's.
        """
        matcher = self._matcher
        alike = [other for other in others if other.op.name == deed.op.name]
        for is_direct in (True, False):
            for other in alike:
                one, two = (deed, other) if backward else (other, deed)
                for pairs in self._relations(one, two, is_direct):
                    pairs = (
                        pairs.intersect_domain(left) if backward else pairs.intersect_range(left)
                    )
                    if pairs.is_empty():
                        continue
                    ends = (UNDEFINED, _IDLE) if backward else (NOTHING, NOTHING)
                    terms = [
                        self._when(own, end) for own, end in zip((one, two), ends, strict=True)
                    ]
                    lost = matcher.lost(terms[0], terms[1], pairs, whole=False)
                    shown = pairs if lost.plain_is_empty() else pairs.subtract(lost)
                    left = self._space.tidy(
                        left.subtract(shown.domain() if backward else shown.range())
                    )
                    if left.plain_is_empty():
                        return left
        return left

    def _when(self, deed: Deed, otherwise: Term) -> Term:
        if isinstance(deed.condition, Truth):
            return deed.op
        return choose(self._world, deed.condition, deed.op, otherwise, deed.site)

    def _relations(self, first: Deed, second: Deed, is_direct: bool) -> Iterator[isl.Map]:
        """Guesses of the pairs of points at which the two do the same."""
        matcher = self._matcher
        pairs = isl.Map.from_domain_and_range(may(first.condition), may(second.condition))
        if is_direct:
            yield from (
                pairs & hint for hint in self._hints((first.op, second.op), first.site, second.site)
            )
            return
        is_closed = all(
            map(matcher.heads.is_closed, (first.op, second.op, first.condition, second.condition))
        )
        if first.op.name.partition(" ")[0] not in ("add", "mul"):
            for one, other in zip(first.op.operands, second.op.operands, strict=True):
                if isinstance(one, Integer | Pointer) and isinstance(other, Integer | Pointer):
                    pairs = matcher.equal_pairs(one, other, pairs)
        if not pairs.is_empty():
            yield from (
                pairs & hint
                for hint in self._hints(
                    (first.site.loops, second.site.loops), first.site, second.site
                )
            )
            if is_closed or not (first.site.loops and second.site.loops):
                yield pairs
            elif len(first.site.loops) == len(second.site.loops):
                yield pairs & self._space.alike((*range(len(first.site.loops)), self._space.lane))

    def _hints_for(self, key: Hashable, first: Site, second: Site) -> list[isl.Map]:
        found: list[isl.Map] = []
        for pairs in list(self._matcher.hints.get(key, ()))[::-1]:
            free = [
                self._space.alike((*range(len(s.loops)), *([self._space.lane] if s.lanes else [])))
                for s in (first, second)
            ]
            for piece in pairs.apply_domain(free[0]).apply_range(free[1]).get_basic_maps():
                if not any(isl.Map.from_basic_map(piece).is_subset(hint) for hint in found):
                    found.append(isl.Map.from_basic_map(piece.affine_hull().remove_divs()))
        return found

    def check_data(self) -> None:
        for access in self._runs[1].accesses:
            if access.size:
                self._check_access(access)
        self._check_addresses()
        for risk in filter(self._is_risky, self._runs[1].risks):
            deed, name = self._risk(1, risk), risk.op.name
            what = f"`{name.removeprefix('promise ').partition(' ')[0]}` may be undefined"
            self._justify(
                deed,
                may(deed.condition),
                (self._risks(0, own) for own in self._runs[0].risks if own.op.name == name),
                "undefined",
                what,
            )
        self._check_errno()
        self._check_tests()

    def _check_tests(self) -> None:
        """A choice on a test without a value is undefined even if its arms are the same."""
        run = self._runs[1]
        used = [
            (value, own)
            for value, (_, operands) in run.computed.items()
            for own in (operands[:1] if value.opcode == "select" else operands)
        ]
        for label, frame in run.frames.items():
            if test := run.function.blocks[label].test:
                used.append((Value("branch", block=label, line=test.line), frame.value(test)))
        for value, term in used:
            if (
                UNDEFINED in tests(term)
                and value.opcode != "freeze"
                and isinstance(leaves(term)[0], Truth)
            ):
                reached = hinging(term, UNDEFINED, self._world.false)
                if self._space.matters(may(both(reached, self._exposures[1].of(value)))):
                    raise NoProof("undefined", "a condition may have no value", value.line)

    def _risk(self, side: int, risk: Risk) -> Deed:
        op = risk.op
        traps = (
            op.name.startswith(_DIVISIONS)
            or risk.value.opcode == "promise"
            or bool(op.flags & EFFECTS)
        )
        condition = self._exposures[side].of(risk.value, traps)
        op = replace(op, flags=frozenset()) if op.flags and op.name.startswith(_DIVISIONS) else op
        return Deed(op, both(condition, Truth(risk.site.domain)), risk.site)

    def _is_risky(self, risk: Risk) -> bool:
        """In IR, an operation that gives poison is harmless if what it flows into is matched."""
        op, name = risk.op, risk.op.name.partition(" ")[0]
        if name in _TRAPPING:
            divisor = op.operands[1] if name != "promise" else None
            is_safe = (
                isinstance(divisor, Integer)
                and divisor.signed
                and (divisor.low > 0 or divisor.high < -1)
            )
            return not is_safe
        if op.name.endswith(" i1"):
            is_c = self._runs[1].function.is_c
            return any(
                t is UNDEFINED or (not is_c and may_poison(t)) for t in self._matcher.heads.cone(op)
            )
        is_steady = None not in map(self._world.key, op.operands)
        return may_poison(op) and (self._runs[1].function.is_c or is_steady)

    def _check_errno(self) -> None:
        """If calls can fail in only one way, the same calls leave the same `errno` in any order."""
        calls = [
            [self._risk(run.side, r) for r in run.risks if r.op.flags & EFFECTS]
            for run in self._runs
        ]
        kinds = {kind for own in calls for call in own for kind in call.op.flags & EFFECTS}
        if len(kinds) > 1:
            raise NoProof(
                "errno",
                "the order of the calls of the math library decides `errno`",
                (calls[1] or calls[0])[0].site.line,
            )
        for side, own in enumerate(calls):
            for call in own:
                call = self._failing(call) if not side else call
                left = self.uncovered(call, may(call.condition), calls[1 - side], backward=not side)
                if self._space.matters(left):
                    name = call.op.name.partition(" ")[0]
                    what = f"this call of {name} can set `errno`, and has no known counterpart"
                    raise NoProof("errno", what, call.site.line)

    def _failing(self, call: Deed) -> Deed:
        """A root that is a number has set no error."""
        if not call.op.name.startswith("sqrt "):
            return call
        kind = call.op.name.rpartition(" ")[2]
        is_number = self._world.test(Op(f"fcmp oeq {kind} i1", (call.op, call.op), site=call.site))
        return replace(call, condition=both(call.condition, negated(is_number)))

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
            self._justify(self._touch(access), left, others, "bounds", what)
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
        # A variable can be written, and its size is known.
        where = (
            may
            if is_store and base.kind == "global" and base.size and not base.is_constant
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
            self._justify(self._touch(access, "aligned"), left, others, "alignment", what)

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
                self._require(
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
