"""One version, executed symbolically from one point to the next points at which it stops."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from polyloop.cfg.loops import NaturalLoop
from polyloop.proof.code import Function, Value
from polyloop.proof.failure import NoProof
from polyloop.proof.model.choices import cases
from polyloop.proof.model.conditions import both, may, must, negated
from polyloop.proof.model.frames import Frame
from polyloop.proof.model.loops import Iterations
from polyloop.proof.model.operations import Operations
from polyloop.proof.model.polynomial import has_address
from polyloop.proof.model.records import Access, Irregular, Risk
from polyloop.proof.model.scalars import EFFECTS, INTEGRAL
from polyloop.proof.model.space import number
from polyloop.proof.model.terms import (
    UNDEFINED,
    Cases,
    Flow,
    Input,
    Integer,
    Object,
    Op,
    Pointer,
    Site,
    Source,
    Term,
    Truth,
)
from polyloop.proof.model.world import MEMORY, World
from polyloop.proof.origins import escapes, origin, prefers_unsigned, steers
from polyloop.tree.closure import closure

ANYWHERE = Object("memory at an address from data", "other")
_ERRNO = Object("errno", "global", is_hidden=True)
_UNWOUND = Input("whether the call threw")
_CHECKED = ("offset", "restrict")
_CHECKS = ("require", "promise", "multiple", "renew", "release", "span")


@dataclass(frozen=True)
class Setting:
    """`leaves` has the terms of the values that come from before the `start`.

    `outside` gives the object of a global, and `allocated` that of a local with this size.
    """

    function: Function
    start: str
    stops: frozenset[str]
    leaves: Mapping[Value, Term]
    outside: Callable[[Value], Object]
    allocated: Callable[[Value, Integer], Object]
    reassociate: bool


class Run:
    """`side` is 0 for the first version. `reads` is set once it is known what each load sees."""

    def __init__(self, world: World, side: int, setting: Setting, may_split: bool = True) -> None:
        self.world, self.side, self.setting, self.may_split = world, side, setting, may_split
        self.function, self.start = setting.function, setting.start
        blocks, stops = self.function.blocks, setting.stops
        self.members = closure(
            [self.start], lambda b: (t for t in blocks[b].targets if t not in stops)
        )
        self.blocks = [label for label in self.function.graph.order if label in self.members]
        self.operations = Operations(world, self.function, setting.reassociate)
        self.frames: dict[str, Frame] = {}
        self.computed: dict[Value, tuple[Frame, list[Term]]] = {}
        self.accesses: list[Access] = []
        self.risks: list[Risk] = []
        self.reads: Callable[[Access], Sequence[Source]] = lambda _: ()
        self._twins: dict[str, str | None] = {}
        self.root = Frame(self, None, None, Site(world.space.tidy(may(world.facts))), False)
        self.root.values.update(setting.leaves)

    @cached_property
    def exits(self) -> dict[str, list[str]]:
        """The blocks from which each stop is reached."""
        found: dict[str, list[str]] = {}
        for label in self.blocks:
            for target in self.function.blocks[label].targets:
                if target in self.setting.stops:
                    found.setdefault(target, []).append(label)
        return found

    def loops_around(self, label: str) -> Iterator[NaturalLoop]:
        """Those that are run as a whole, from the inside."""
        if innermost := self.function.graph.innermost.get(label):
            yield from (
                loop for loop in innermost.outwards() if loop.header not in self.setting.stops
            )

    def iterations(self, parent: Frame, loop: NaturalLoop, entry: Term) -> Iterations:
        return Iterations(parent, loop, entry)

    def twin(self, label: str) -> str | None:
        """An earlier block of the same loop that runs just when this one does."""
        if label not in self._twins:
            graph, blocks = self.function.graph, self.function.blocks
            loop, above = next(self.loops_around(label), None), graph.idom[label]
            while next(self.loops_around(above), None) is not loop:
                above = graph.idom[above]

            def leaves(target: str) -> bool:
                return target in self.setting.stops or (
                    loop is not None and (target == loop.header or target not in loop)
                )

            between = closure(
                [above], lambda b: (t for t in blocks[b].targets if t != label and not leaves(t))
            )
            is_sure = all(
                blocks[b].targets and not any(map(leaves, blocks[b].targets)) for b in between
            )
            self._twins[label] = above if is_sure else None
        return self._twins[label]

    def evaluate(self, frame: Frame, value: Value, is_executed: bool) -> Term:
        """A value that is not executed here is computed again from the leaves."""
        world = self.world
        match value.opcode:
            case "constant":
                return self._remembered(
                    frame,
                    value,
                    (value.element, value.detail),
                    lambda: self.operations.constant(value),
                )
            case "undefined":
                return world.result(UNDEFINED, value.element)
            case "global":
                return world.pointer(self.setting.outside(value))
            case "event":
                return UNDEFINED
            case "unwound":
                return world.test(_UNWOUND)
        assert is_executed or value.opcode not in ("load", "store", "phi"), "it should be a leaf"
        site = frame.site_of(value)
        operands = [self._narrowed(frame.value(operand), site) for operand in value.operands]
        # Poison from before the start does harm where it is used.
        is_late = not value.flags & EFFECTS and not (
            self.function.is_c or value.opcode == "allocate" or value.block is None
        )
        records = (is_executed or is_late) and not frame.is_guess
        if records:
            self.computed[value] = frame, operands
        if value.opcode in _CHECKS:
            if records:
                self._check(frame, value, operands, site)
            return UNDEFINED
        if value.opcode == "allocate":
            return self._allocate(frame, value, operands, site, records)
        if value.opcode == "store":
            frame.seen = {
                key: found for key, found in frame.seen.items() if found[0].opcode != "load"
            }
            return self._access(frame, value, operands[1:], site, world.data(operands[0], site))

        def compute() -> Term:
            if value.opcode == "load":
                return self._access(frame, value, operands, site, None)
            self.operations.made = []
            term = self.operations.term(value, operands, site)
            made = self.operations.made
            is_static = all(isinstance(own, Integer | Pointer) for own in (term, *operands))
            is_static |= isinstance(term, Truth) and all(
                isinstance(own, Integer) for own in operands
            )
            is_idle = value.opcode in INTEGRAL and (bool(made) or term in operands)
            if (
                value.flags
                and value.opcode not in _CHECKED
                and not (is_static or is_idle or any(op.flags for op in made))
            ):
                own = tuple(world.data(operand, site) for operand in operands)
                made = [
                    *made,
                    Op(f"promise {value.opcode} {value.detail}", own, value.flags, site=site),
                ]
            self.risks += [Risk(value, op, site) for op in made if records]
            if records and is_executed and value.flags & EFFECTS and world.lessons.orders_errno:
                self._fill(frame, value, world.pointer(_ERRNO), made[0], site)
            return term

        if not (records and self.function.is_c) or value.flags & EFFECTS:
            return compute()
        detail = (
            (value.detail, value.scope, origin(value.address))
            if value.opcode == "load"
            else value.detail
        )
        return self._remembered(
            frame, value, (value.opcode, value.type, detail, value.flags, *operands), compute
        )

    def _narrowed(self, term: Term, site: Site) -> Term:
        """Without the cases that do not arise here."""
        if isinstance(term, Cases) and term.site and term.site.lanes == site.lanes:
            parts = [
                (s.where, s.term)
                for s in term.sources
                if self.world.space.matters(s.where & site.domain)
            ]
            return cases(self.world, parts, site) if 0 < len(parts) < len(term.sources) else term
        return term

    def frame_of(self, value: Value) -> Frame:
        return self.frames.get(value.block or "", self.root)

    def executed(self, value: Value) -> Term:
        """The condition under which it is computed."""
        frame, label = (
            self.frame_of(value),
            value.block if value.block in self.frames else self.start,
        )
        return both(frame.condition(label or ""), Truth(frame.site_of(value).domain))

    def _remembered(
        self, frame: Frame, value: Value, key: Hashable, compute: Callable[[], Term]
    ) -> Term:
        """C computes the same thing again and again, and tests on data are told apart by
        identity.
        """
        earlier, term = frame.seen.get(key, (None, UNDEFINED))
        graph = self.function.graph
        if not earlier or (
            earlier.block and value.block and not graph.dominates(earlier.block, value.block)
        ):
            term = compute()
            frame.seen[key] = value, term
        return term

    def _check(self, frame: Frame, value: Value, operands: Sequence[Term], site: Site) -> None:
        if value.opcode == "promise":
            lanes = max([0, *(operand.lanes for operand in value.operands)])
            site = replace(frame.site_at(site.domain, lanes), line=site.line)
            own = tuple(self.world.data(operand, site) for operand in operands)
            self.risks.append(Risk(value, Op(f"promise {value.detail}", own, site=site), site))
        elif value.opcode == "require" and not (self.side or frame.loop):
            self.world.space.excuse(
                must(both(frame.reach(value.block or ""), negated(operands[0])))
            )
        elif (
            value.opcode in ("renew", "release")
            and not value.detail
            and (self._may_recur(frame) or escapes(self.function, value.operands[0]))
        ):
            self._fill(frame, value, operands[0], UNDEFINED, site)
        elif value.opcode == "multiple" and not self._is_multiple(operands[0], value.detail, site):
            raise NoProof("unsupported", "a block of memory that may end inside a cell", site.line)

    def _may_recur(self, frame: Frame) -> bool:
        """Whether a local could hold what an earlier iteration, or stretch, has left."""
        return bool(frame.loop) or len(self.setting.stops) > 2

    def _is_multiple(self, length: Term, size: int, site: Site) -> bool:
        if isinstance(length, Op):
            return size == 1 or (
                length.name.startswith("mul ")
                and any(self._is_multiple(t, size, site) for t in length.operands)
            )
        if not isinstance(length, Integer) or has_address(length.value):
            return size == 1
        rests = (part.mod_val(number(size)).non_zero_set() for part in length.value.values())
        return not any(self.world.space.matters(rest & site.domain) for rest in rests)

    def _allocate(
        self, frame: Frame, value: Value, operands: Sequence[Term], site: Site, records: bool
    ) -> Term:
        world, integers = self.world, self.world.integers
        size: Integer | None = integers.constant(world.pointer_bits, 1)
        for operand in operands[value.detail == "aligned_alloc" :]:
            size = (
                size and integers.exact("mul", size, operand, site)
                if isinstance(operand, Integer)
                else None
            )
        if size is None or world.key(size) is None:
            if frame.loop:
                raise Irregular(self.side, site.loops[0], site.line)
            raise NoProof("unsupported", f"the size of {value.name} depends on data", site.line)
        pointer = world.pointer(self.setting.allocated(value, size))
        if pointer.base.failure and frame.loop:
            raise Irregular(self.side, site.loops[0], site.line)
        if records and (value.detail == "calloc" or self._may_recur(frame)):
            self._fill(
                frame,
                value,
                pointer,
                integers.constant(8, 0) if value.detail == "calloc" else UNDEFINED,
                site,
            )
        return pointer

    def _order(self, value: Value, site: Site) -> tuple[int, ...]:
        function = self.function
        position = function.graph.position
        own = function.blocks[value.block or ""].values.index(value)
        return (
            *(position[header] << 16 for header in site.loops),
            (position[value.block or ""] << 16) + own,
        )

    def _fill(self, frame: Frame, value: Value, pointer: Term, stored: Term, site: Site) -> None:
        if isinstance(pointer, Pointer):
            frame.seen = {
                key: found for key, found in frame.seen.items() if found[0].opcode != "load"
            }
            # Nothing reads a block whose allocation failed, so it may as well be filled.
            condition = frame.condition(value.block or "")
            self.accesses.append(
                Access(
                    value,
                    site,
                    condition,
                    self._order(value, site),
                    pointer,
                    pointer.base,
                    None,
                    0,
                    stored,
                )
            )

    def _access(
        self, frame: Frame, value: Value, operands: Sequence[Term], site: Site, stored: Term | None
    ) -> Term:
        world, (pointer, *masks) = self.world, operands
        condition = both(frame.condition(value.block or ""), Truth(site.domain))
        if masks:
            condition = both(condition, masks[0])
            site = replace(site, domain=may(condition))
        if isinstance(pointer, Cases):
            own = [
                (s.where, replace(site, domain=site.domain & s.where), s.term)
                for s in pointer.sources
            ]
            live = [
                (where, part, term) for where, part, term in own if world.space.matters(part.domain)
            ]
            parts = [
                (where, self._access(frame, value, [term, *masks], part, stored))
                for where, part, term in live
            ]
            return cases(world, parts, site) if parts else world.result(UNDEFINED, value.element)
        base, size = self._base(frame, value, pointer), self.function.bytes(value.element)
        offset = None
        if isinstance(pointer, Pointer):
            offset = world.algebra.refactored(pointer.offset, site.domain)
            pointer = Pointer(base, offset)
        if offset is not None and value.lanes and not value.address.lanes:
            lane = world.space.counter(world.space.lane).scale_val(number(size))
            offset = {**offset, (): offset[()].add(lane)}
            pointer = Pointer(base, offset)
        elif value.lanes and not value.address.lanes:
            lane_term = world.index({(): world.space.counter(world.space.lane)})
            pointer = Op(f"offset {size}", (pointer, world.data(lane_term, site)), site=site)
        access = Access(
            value, site, condition, self._order(value, site), pointer, base, offset, size, stored
        )
        if not frame.is_guess:
            self.accesses.append(access)
        if stored is not None:
            return UNDEFINED
        key, is_index = world.key(pointer), steers(self.function, value)
        if (
            is_index
            and key is not None
            and key not in world.lessons.changing
            and base.kind != "local"
        ):
            access.steady = key
            title = (
                base.name if key == world.key(world.pointer(base)) and base.kind != "other" else ""
            )
            initial = world.op(f"load {size}", [MEMORY, pointer], site)
            return world.result(
                initial, value.element, title, not prefers_unsigned(self.function, value)
            )
        return world.result(Flow(lambda: self.reads(access), site=site), value.element)

    def _base(self, frame: Frame, value: Value, pointer: Term) -> Object:
        if isinstance(pointer, Pointer):
            return pointer.base
        while isinstance(pointer, Op) and pointer.name.startswith("offset "):
            pointer = pointer.operands[0]
        if isinstance(pointer, Pointer):
            return pointer.base
        roots = origin(value.address).roots
        root = next(iter(roots)) if len(roots) == 1 else None
        term = (
            frame.value(root)
            if root and root.opcode in ("argument", "global", "allocate")
            else None
        )
        return term.base if isinstance(term, Pointer) else ANYWHERE
