"""That no operation of the second version is undefined where the first version is defined."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from polyloop.proof.check.deeds import Deed, Deeds
from polyloop.proof.check.defined import executed, failing
from polyloop.proof.check.overflow import hazards
from polyloop.proof.code import Value
from polyloop.proof.failure import NoProof
from polyloop.proof.model.conditions import both, hinging, leaves, may, negated, tests
from polyloop.proof.model.polynomial import has_address
from polyloop.proof.model.records import Risk
from polyloop.proof.model.scalars import EFFECTS
from polyloop.proof.model.terms import (
    UNDEFINED,
    Integer,
    Op,
    Term,
    Truth,
)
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
_PASSING = ("freeze", "insertelement", "extractelement", "shufflevector", "vector")
_SUMS = ("add", "sub", "mul", "shl", "phi", "select")


def may_poison(op: Term) -> bool:
    if not isinstance(op, Op):
        return op is UNDEFINED
    name = op.name.partition(" ")[0]
    if name in ("shl", "lshr", "ashr") and not op.flags:
        return not (isinstance(by := op.operands[1], Integer) and 0 <= by.low <= by.high < by.bits)
    return name in _POISONING or not op.flags <= _NO_POISON


class Safety:
    def __init__(self, deeds: Deeds) -> None:
        self._deeds, self._runs, self._first, self._matcher = (
            deeds,
            deeds.runs,
            deeds.first,
            deeds.matcher,
        )
        self._world, self._space, self._exposures = (
            deeds.matcher.world,
            deeds.matcher.space,
            deeds.exposures,
        )
        self._risks = cache(self._risk)

    def check_counters(self) -> None:
        """The model of the second version is right only if this holds."""
        for hazard in hazards(self._runs[1]):
            value, bad = hazard.value, hazard.bad
            if hazard.traps and value.block not in self._runs[1].members:
                continue
            if hazard.number:
                if not hazard.traps and self._only_addresses(value):
                    continue
                bad = self._first.unfit(
                    hazard.number, hazard.signed, may(self._exposures[1].of(value, hazard.traps))
                )
            if bad is not None and self._space.matters(bad):
                bad &= may(self._exposures[1].of(value, hazard.traps))
                self._deeds.require(
                    bad, "overflow", "an integer may overflow", value, f"overflow {value.opcode}"
                )
        for value in executed(self._runs[1], "require"):
            condition = failing(self._runs[1], value)
            if value.detail != "subscript" or isinstance(
                self._runs[1].frames[value.block or ""].value(value.operands[0]), Truth
            ):
                what = _REQUIREMENTS[value.detail]
                self._deeds.require(may(condition), "bounds", what, value, "require")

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

    def check_data(self) -> None:
        for risk in filter(self._is_risky, self._runs[1].risks):
            deed, name = self._risk(1, risk), risk.op.name
            what = f"`{name.removeprefix('promise ').partition(' ')[0]}` may be undefined"
            self._deeds.justify(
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
                and value.opcode not in _PASSING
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
            is_old = divisor is not None and risk.value.block not in self._runs[1].members
            return not (is_safe or is_old)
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
        if self._world.lessons.orders_errno:
            return
        for side, own in enumerate(calls):
            for call in own:
                call = self._failing(call) if not side else call
                left = self._deeds.uncovered(
                    call, may(call.condition), calls[1 - side], backward=not side
                )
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
