"""The term of a value, from those of its operands, for all that touches no memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, reduce

import islpy as isl

from polyloop.proof.code import Function, Value
from polyloop.proof.failure import NoProof
from polyloop.proof.model.choices import Move, Part, cases, choose
from polyloop.proof.model.conditions import combined
from polyloop.proof.model.integers import HUGE, integer
from polyloop.proof.model.reals import folded
from polyloop.proof.model.scalars import INTEGRAL, JOINED, Scalars, is_constant_table
from polyloop.proof.model.space import scaled
from polyloop.proof.model.terms import UNDEFINED, Cases, Integer, Op, Pointer, Site, Term
from polyloop.proof.model.world import World
from polyloop.proof.origins import stays_inside
from polyloop.proof.read.calls import LANEWISE

_EXTREMA = {"smin": "slt", "smax": "sgt", "umin": "ult", "umax": "ugt"}


class Operations(Scalars):
    def __init__(self, world: World, function: Function, reassociate: bool) -> None:
        super().__init__(world, function)
        self._reassociate = reassociate
        self._lane = cache(lambda at: Move(world, {world.space.lane: world.space.constant(at)}))

    def term(self, value: Value, operands: Sequence[Term], site: Site) -> Term:
        kind, opcode = value.element, value.opcode
        source = value.operands[0].element if value.operands else kind
        numbers = [
            own.constant
            for own in operands
            if isinstance(own, Integer) and own.signed and own.constant is not None
        ]
        if (
            0 < len(numbers) == len(operands)
            and (bits := folded(opcode, source, kind, numbers)) is not None
        ):
            return self._integers.constant(self._function.bits(kind), bits)
        match opcode:
            case "vector":
                return self._vector(operands, site)
            case "inttoptr" if numbers == [0]:
                return self._world.pointer(self._world.objects[None])
            case "restrict":
                return operands[0]
            case "select":
                return choose(self._world, operands[0], operands[1], operands[2], site)
            case "icmp" | "fcmp":
                self._is_inside = source == "ptr" and all(map(stays_inside, value.operands))
                return self.compare(opcode, value.detail, source, operands, site, value.flags)
            case "offset":
                return self._offset(value, operands, site)
            case "extractelement" | "insertelement" | "shufflevector":
                return self._on_lanes(value, operands, site)
            case "bitcast" if value.lanes == value.operands[0].lanes and "i1" not in (kind, source):
                return operands[0]
            case "zext" | "sext" | "trunc" | "ptrtoint":
                return self._resized(opcode, value.flags, operands[0], source, kind, site)
            case "freeze" if isinstance(operands[0], Integer):
                return self._world.data(
                    replace(operands[0], low=-HUGE, high=HUGE, signed=False, unsigned=False), site
                )
            case "freeze" if kind == "i1" or isinstance(operands[0], Pointer):
                return operands[0]
            case "extractvalue" if found := _inserted(operands[0], value.detail):
                return self._world.result(found, kind)
            case "fneg":
                return self._signed("xor", operands[0], kind, site)
            case "pure":
                return self._pure(value, operands, site)
            case _ if opcode in INTEGRAL or opcode in ("fadd", "fsub", "fmul"):
                return self.binary(opcode, value.flags, kind, operands[0], operands[1], site)
            case "bitcast" if found := self._joined_mask(value, operands[0], site):
                return found
            case "bitcast" | "extractvalue" | "insertvalue":
                return self._across_lanes(f"{opcode} {value.detail}", value, operands, site)
        return self._op(f"{opcode} {source}", kind, operands, site, value.flags)

    def _vector(self, parts: Sequence[Term], site: Site) -> Term:
        space = self._world.space
        lane = space.counter(space.lane)
        return cases(
            self._world, [(lane.eq_set(space.constant(at)), t) for at, t in enumerate(parts)], site
        )

    def lanes_of(self, term: Term, count: int, site: Site) -> list[Term]:
        return [self._lane(at).of(term, site) for at in range(count)] if count else [term]

    def _on_lanes(self, value: Value, operands: Sequence[Term], site: Site) -> Term:
        world, space, count = self._world, self._world.space, value.operands[0].lanes
        lane, index = space.counter(space.lane), operands[-1]
        if value.opcode == "shufflevector":
            masks = index.sources if isinstance(index, Cases) else []
            parts = [(s.where, s.term) for s in masks] or [(space.everywhere, index)]
            return cases(
                world,
                [
                    p
                    for where, mask in parts
                    for p in self._shuffled(operands, count, where, mask, site)
                ],
                site,
            )
        index = (
            isinstance(index, Integer) and self._integers.affine(index, False, site)
        ) or UNDEFINED
        if not isinstance(index, Integer) or space.matters(
            site.domain & index.value[()].ge_set(space.constant(count))
        ):
            raise NoProof("unsupported", "a lane that is not known to be in its vector", site.line)
        at = index.value[()]
        if value.opcode == "insertelement":
            return cases(
                world, [(lane.eq_set(at), operands[1]), (lane.ne_set(at), operands[0])], site
            )
        move = (
            Move(world, {space.lane: at}) if index.constant is None else self._lane(index.constant)
        )
        return world.result(move.of(operands[0], site), value.element)

    def _shuffled(
        self, operands: Sequence[Term], count: int, where: isl.Set, mask: Term, site: Site
    ) -> list[Part]:
        space = self._world.space
        if not isinstance(mask, Integer):
            return [(where, UNDEFINED)]
        at, end = mask.value[()], space.constant(count)
        sides = (at.lt_set(end), at, operands[0]), (at.ge_set(end), at.sub(end), operands[1])
        found: list[Part] = []
        for own, lane, term in sides:
            if space.matters(domain := site.domain & own & where):
                move = Move(self._world, {space.lane: space.simplified(lane, domain)})
                found.append((own & where, move.of(term, replace(site, domain=domain))))
        return found

    def _joined_mask(self, value: Value, mask: Term, site: Site) -> Term | None:
        """Lanes that hold the outcomes of a test, as fewer and wider ones."""
        world, count = self._world, value.operands[0].lanes
        ratio, bits = count // max(value.lanes, 1), self._function.bits(value.operands[0].element)
        if bits == 1:
            mask = choose(
                world, mask, self._integers.constant(8, 1), self._integers.constant(8, 0), site
            )
        if not (
            1 < ratio <= JOINED
            and ratio * max(value.lanes, 1) == count
            and is_constant_table(mask)
            and self._function.is_little
        ):
            return None
        lane = scaled(world.space.counter(world.space.lane), ratio if value.lanes else 0)
        parts = [
            Move(world, {world.space.lane: lane.add(world.space.constant(at))}).of(mask, site)
            for at in range(ratio)
        ]

        def joined(*own: Integer) -> Term:
            return self._integers.constant(
                bits * ratio, sum(part.low % 2**bits << at * bits for at, part in enumerate(own))
            )

        return combined(joined, *parts) if all(map(is_constant_table, parts)) else None

    def _across_lanes(self, name: str, value: Value, operands: Sequence[Term], site: Site) -> Term:
        """Each lane of the result may depend on all lanes of the operands."""
        pairs = zip(value.operands, operands, strict=True)
        parts = [
            lane for operand, term in pairs for lane in self.lanes_of(term, operand.lanes, site)
        ]
        if value.lanes:
            parts.append(
                integer(32, {(): self._world.space.counter(self._world.space.lane)}, 0, value.lanes)
            )
        types = " ".join(operand.type for operand in value.operands)
        return self._op(f"{name} {types} {value.lanes}", value.element, parts, site, value.flags)

    def _pure(self, value: Value, operands: Sequence[Term], site: Site) -> Term:
        name, kind, flags = value.detail, value.element, value.flags
        if name.startswith("vector.reduce."):
            lanes = [*operands[:-1], *self.lanes_of(operands[-1], value.operands[-1].lanes, site)]
            step = name.removeprefix("vector.reduce.")
            if step in _EXTREMA:
                return reduce(lambda a, b: self._extremum(step, kind, a, b, site), lanes)
            if step in INTEGRAL or step in ("fadd", "fmul"):
                return reduce(lambda a, b: self.binary(step, flags, kind, a, b, site), lanes)
        if name in _EXTREMA:
            return self._extremum(name, kind, operands[0], operands[1], site)
        if name == "fabs" and not flags:
            return self._signed("and", operands[0], kind, site)
        if name == "fmuladd" and self._reassociate:
            product = self.binary("fmul", flags, kind, operands[0], operands[1], site)
            return self.binary("fadd", flags, kind, product, operands[2], site)
        if name in LANEWISE:
            types = " ".join(operand.element for operand in value.operands)
            return self._op(f"{name} {types}", kind, operands, site, flags)
        return self._across_lanes(name, value, operands, site)

    def _extremum(self, name: str, kind: str, first: Term, second: Term, site: Site) -> Term:
        test = self.compare("icmp", _EXTREMA[name], kind, [first, second], site)
        return choose(self._world, test, first, second, site)


def _inserted(aggregate: Term, path: tuple[int, ...]) -> Term | None:
    """The scalar member that an `insertvalue` put there."""
    while (
        isinstance(aggregate, Op)
        and aggregate.name.startswith("insertvalue ")
        and len(aggregate.operands) == 2
    ):
        if aggregate.name.startswith(f"insertvalue {path} "):
            return aggregate.operands[1]
        if aggregate.name.startswith((f"insertvalue ({path[0]},)", f"insertvalue ({path[0]}, ")):
            return None
        aggregate = aggregate.operands[0]
    return None
